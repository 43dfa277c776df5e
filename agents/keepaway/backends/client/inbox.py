"""Waiting for a cycle's messages, on a network that may lose, repeat, reorder or damage them.

A player is due to act once a `sense_body` of a new cycle has been followed by `(think)`. A lone
`(think)` is never answered in play: one `(done)` too many would leave us a cycle behind for good.
"""

import re
import select
import socket
import struct
import time
from collections import Counter
from collections.abc import Callable, Sequence

from keepaway.backends.client.connections import Member
from keepaway.backends.client.wires import JUST_ONE, NOTHING, STRANGER, THINK, Wire, wires_of
from keepaway.backends.network.server import Server
from keepaway.backends.network.udp import send_text
from keepaway.backends.session import TURN_SECONDS
from keepaway.core.errors import ServerLostError
from keepaway.core.records import as_array
from keepaway.rcss.protocol.parse import BODY, BROKEN, OTHER, STALE

SILENCE_SECONDS = 5.0

_EPISODE_END = re.compile(rb"\(hear (\d{1,10}) referee training Keepaway")
_EXPECTED = (b"(hear ", b"(ok ", b"(server_param ", b"(player_", b"(change_player_type ")
_SLICE_SECONDS = 0.01
_STRAGGLER_SECONDS = 0.2
_REAL_TIME_SIGHT_SECONDS = 0.02


class Inbox:
    def __init__(
        self,
        server: Server,
        members: Sequence[Member],
        read: Callable[[list[Wire], int, int], tuple[int, bool, int, int, int]],
        synchronous: bool,
        faults: Counter[str],
    ) -> None:
        self._server, self._members, self._read = server, members, read
        self._synchronous, self._faults = synchronous, faults
        self._wires = wires_of(members)
        self._slots = {member.udp: slot for slot, member in enumerate(members)}
        self._is_in_step = False  # Every member was asked in the last cycle, and has had no more.
        self._silence = 0.0
        self._latest = 0
        self.clock = 0  # Of the last cycle gathered.
        self.endings: set[int] = set()  # The cycles in which the referee called a new episode.
        # Unlike `settimeout`, this costs no second system call for each datagram.
        patience = struct.pack("ll", 0, int(_STRAGGLER_SECONDS * 1e6))
        for member in members:
            member.udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, patience)

    def gather(self, *, may_be_behind: bool) -> bool:
        """Read the next cycle. False if it has not come yet."""
        self._server.pump()
        hurry, self._is_in_step = self._is_in_step and not may_be_behind, False
        if hurry and self._gather_in_order():
            self._is_in_step = True
        elif self._gather_whatever_comes():
            self._is_in_step = self._synchronous and self._is_complete()
        else:
            return False
        self.clock, self._silence = self._latest, 0.0
        for member in self._members:
            member.asked = False
        return True

    def _gather_in_order(self) -> bool:
        """The usual case, with the fewest system calls."""
        due = self.clock + 1
        slot, has_body, kind, clock, length = self._read(self._wires, 0, due)
        for member in self._members[: slot + has_body]:
            member.clock, member.asked, self._latest = due, True, due
        if slot == len(self._members):
            return True
        self._members[slot].asked = False
        self._note(slot, kind, clock, length)
        return False

    def _is_complete(self) -> bool:
        return all(member.asked and member.clock == self._latest for member in self._members)

    def _gather_whatever_comes(self) -> bool:
        """Read until the sockets are empty, so as to answer only the newest cycle."""
        grace = _STRAGGLER_SECONDS if self._synchronous else _REAL_TIME_SIGHT_SECONDS
        turn_ends = time.monotonic() + TURN_SECONDS
        while (began := time.monotonic()) < turn_ends:
            complete = self._is_complete()
            ready = select.select(self._slots, [], [], 0 if complete else _SLICE_SECONDS)[0]
            news = [self._take(self._slots[udp]) for udp in ready]
            # If this process was itself paused, that is no silence of the server's.
            waited = min(time.monotonic() - began, 2 * _SLICE_SECONDS)
            self._silence = 0.0 if any(news) else self._silence + waited
            if self._latest > self.clock and ((complete and not ready) or self._silence >= grace):
                if self._synchronous:
                    self._faults["lost"] += sum(not member.asked for member in self._members)
                return True
            self._server.pump()
        self._server.check()
        if self._silence >= SILENCE_SECONDS:
            raise ServerLostError(f"{self._server} has been silent for {SILENCE_SECONDS:g} s")
        return False

    def _take(self, slot: int) -> bool:
        return self._note(slot, *self._read(self._wires, slot, JUST_ONE)[2:])

    def _note(self, slot: int, kind: int, clock: int, length: int) -> bool:
        """Deal with one datagram. True if it shows that the server is going on."""
        member = self._members[slot]
        if kind in (STRANGER, NOTHING):
            self._faults["stranger"] += kind == STRANGER
            return False
        if kind == THINK:
            return self._take_think(member)
        if kind == BODY:
            if self.clock and clock > member.clock + 1:
                self._faults["lost"] += clock - member.clock - 1
            member.clock, member.asked = clock, False
            self._latest = max(self._latest, clock)
        elif kind == OTHER:
            self._take_other(as_array(self._wires)["datagram"][slot, :length].tobytes())
            return False
        elif kind == BROKEN or (kind == STALE and self._latest):
            self._faults["damaged" if kind == BROKEN else "out_of_turn"] += 1
            return False
        return True

    def _take_think(self, member: Member) -> bool:
        if member.clock > self.clock and not member.asked:
            member.asked = True
        elif not member.clock and member.peer:  # Before the kick-off, the clock stands at 0.
            send_text(member.udp, "(done)", member.peer)
        else:
            self._faults["out_of_turn"] += 1
            return False
        return True

    def _take_other(self, data: bytes) -> None:
        if ending := _EPISODE_END.match(data):
            self.endings.add(int(ending[1]))
        elif data.startswith((b"(error ", b"(warning ")):
            self._faults["error_replies"] += "only_init" not in str(data)
        elif not data.startswith(_EXPECTED):
            self._faults["damaged"] += 1
