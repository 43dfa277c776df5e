"""Reading our players' sockets from compiled code.

Between two cycles a server has emptied the core's caches, so each step in Python is dear.
"""

import socket
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numba import types

from keepaway.backends.client.connections import Member
from keepaway.backends.network.udp import BUFFER
from keepaway.core.compiled import entry, kernel, subroutine
from keepaway.core.records import Record, allocate, as_array, view
from keepaway.player.datagrams import ClientState, receive
from keepaway.rcss.protocol.parse import BODY, BROKEN, SIGHT, TRUTH
from keepaway.rcss.protocol.text import has

THINK, STRANGER, NOTHING = range(BROKEN + 1, BROKEN + 4)  # More kinds of datagram.
JUST_ONE = 0

_THINK = b"(think)\0"
_MOST_PER_CYCLE = 4  # Datagrams for one player.
_ADDRESS_BYTES = 16
_recvfrom = types.ExternalFunction(
    "recvfrom", types.intp(types.intc, types.uintp, types.uintp, types.intc, *[types.uintp] * 2)
)


class Wire(Record):
    descriptor: int
    peer: Annotated[list[np.uint8], 6]  # The port and the host, as in a `sockaddr_in`.
    sender: Annotated[list[np.uint8], _ADDRESS_BYTES]
    sender_size: Annotated[list[np.uint32], 1]
    datagram: Annotated[list[np.uint8], BUFFER]


def wires_of(members: Sequence[Member]) -> list[Wire]:
    wires = allocate(Wire, len(members))
    for slot, member in enumerate(members):
        assert member.peer
        wire, (host, port) = view(wires, slot), member.peer
        wire.descriptor = member.udp.fileno()
        as_array(wire.peer)[:] = list(port.to_bytes(2) + socket.inet_aton(host))
    return wires


@entry
def read_wires(
    clients: list[ClientState], wires: list[Wire], slot: int, due: int
) -> tuple[int, bool, int, int, int]:
    """Read the cycle `due`, member by member, for as long as it comes as usual; or JUST_ONE.

    Return the slot that it stopped at, and whether that had its `sense_body`. Then follows what
    stopped it, which is for the caller to deal with: its kind, cycle and length.
    """
    has_body = False
    for _ in range(_MOST_PER_CYCLE * len(wires)):
        kind, clock, length = _read_one(clients, wires[slot], slot)
        if due == JUST_ONE:
            return slot, has_body, kind, clock, length
        if kind == BODY and clock == due:
            has_body = True
        elif kind == THINK and has_body:
            slot, has_body = slot + 1, False
            if slot == len(wires):
                break
        elif kind not in (SIGHT, TRUTH):
            return slot, has_body, kind, clock, length
    return slot, has_body, NOTHING, 0, 0


@subroutine
def _read_one(clients: list[ClientState], wire: Wire, slot: int) -> tuple[int, int, int]:
    wire.sender_size[0] = np.uint32(_ADDRESS_BYTES)
    into, sender, size = _address(wire.datagram), _address(wire.sender), _address(wire.sender_size)
    length = _recvfrom(wire.descriptor, into, BUFFER, 0, sender, size)
    if length < 0:  # Whatever the cause, the server's silence will show it if it lasts.
        return NOTHING, 0, 0
    for place in range(len(wire.peer)):
        if wire.sender[2 + place] != wire.peer[place]:
            return STRANGER, 0, length
    data: Any = wire.datagram[:length]  # The parsers read an array as they do bytes.
    if length == len(_THINK) and has(data, 0, _THINK):
        return THINK, 0, length
    kind, clock = receive(clients, slot, data)
    return kind, clock, length


@kernel
def _address(field: Any) -> Any:
    return field.ctypes.data
