"""Joining a server: the `init` exchange for each of our players."""

import re
import select
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from keepaway.backends.monitor import CONNECT_SECONDS
from keepaway.backends.server import Server
from keepaway.backends.udp import BUFFER, Address, send_text, text_of
from keepaway.core.errors import InputError, KeepawayError
from keepaway.rcss.game import Side, Task
from keepaway.rcss.parameters import PROTOCOL

_RETRY_SECONDS = 0.25
_REFUSALS = {
    "no_more_team": "it already has two teams with other names",
    "no_more_player": f"the side is full, or it does not speak protocol {PROTOCOL}",
    "illegal_client_version": f"it does not speak protocol {PROTOCOL}; use rcssserver 18 or later",
}


@dataclass(slots=True)
class Member:
    """One of our players, as a client."""

    side: Side
    udp: socket.socket
    peer: Address | None = None  # The port that the server answers this player from.
    index: int = -1
    clock: int = 0  # Of its latest `sense_body`.
    asked: bool = False  # A `(think)` has followed that.


def enrol(members: Sequence[Member], server: Server, task: Task) -> None:
    """The first goes alone, since the first team to arrive keeps."""
    for batch in (members[:1], members[1:]):
        for _ in range(round(CONNECT_SECONDS / _RETRY_SECONDS)):
            if waiting := [member for member in batch if not member.peer]:
                _ask(waiting, server, task)
        if not all(member.peer for member in batch):
            raise KeepawayError(f"{server} did not take our players in {CONNECT_SECONDS} s")


def _ask(members: list[Member], server: Server, task: Task) -> None:
    """Asking again is safe: the server knows a player by its address."""
    for member in members:
        send_text(member.udp, f"(init {member.side} (version {PROTOCOL}))", server.address)
        server.pump()
    for member in members:
        if select.select([member.udp], [], [], _RETRY_SECONDS)[0]:
            data, sender = member.udp.recvfrom(BUFFER)
            if sender[0] == server.address[0]:
                _read_answer(member, text_of(data), sender, server, task)
        if not member.peer:
            server.check()
            return


def _read_answer(member: Member, text: str, sender: Address, server: Server, task: Task) -> None:
    if refusal := re.fullmatch(r"\(error (?!only_init)(\w+)\)", text):
        cause = next((why for key, why in _REFUSALS.items() if key in refusal[1]), refusal[1])
        raise KeepawayError(f"{server} refused our {member.side}: {cause}")
    if welcome := re.match(r"\(init ([lr]) (\d\d?) ", text):
        member.peer, number, keeps = sender, int(welcome[2]), member.side == "keepers"
        if keeps != (welcome[1] == "l"):
            raise InputError(
                f"{server} put our {member.side} on the wrong side: the first team to join keeps"
            )
        if not 1 <= number <= (task.keepers if keeps else task.takers):
            raise InputError(f"{server} now has {number} {member.side}, too many for {task}")
        member.index = number - 1 if keeps else task.keepers + number - 1
