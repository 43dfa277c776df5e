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
from keepaway.backends.network.server import Server
from keepaway.backends.network.udp import BUFFER, send_text
from keepaway.backends.session import TURN_SECONDS
from keepaway.core.errors import ServerLostError
from keepaway.rcss.protocol.parse import BODY, BROKEN, OTHER, STALE

SILENCE_SECONDS = 5.0

_THINK = b"(think)\0"
_EPISODE_END = re.compile(rb"\(hear (\d{1,10}) referee training Keepaway")
_EXPECTED = (b"(hear ", b"(ok ", b"(server_param ", b"(player_", b"(change_player_type ")
_SLICE_SECONDS = 0.01
_STRAGGLER_SECONDS = 0.2
_REAL_TIME_SIGHT_SECONDS = 0.02
_MOST_PER_CYCLE = 64  # Beyond this many datagrams for one player, something is flooding it.


class Inbox:
    def __init__(
        self,
        server: Server,
        members: Sequence[Member],
        read: Callable[[int, bytes, bytes], tuple[int, int]],
        synchronous: bool,
        faults: Counter[str],
    ) -> None:
        self._server, self._members, self._read = server, members, read
        self._synchronous, self._faults = synchronous, faults
        self._names = [f'"{member.side}"'.encode() for member in members]
        self._slots = {member.udp: (slot, member) for slot, member in enumerate(members)}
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
        hurry = self._synchronous and self.clock and not may_be_behind and not self._silence
        if not ((hurry and self._gather_in_order()) or self._gather_whatever_comes()):
            return False
        self.clock, self._silence = self._latest, 0.0
        for member in self._members:
            member.asked = False
        return True

    def _gather_in_order(self) -> bool:
        """The usual case, with the fewest system calls."""
        try:
            for slot, member in enumerate(self._members):
                for _ in range(_MOST_PER_CYCLE):
                    self._take(slot, member)
                    if member.asked:
                        break
        except BlockingIOError:
            return False
        return self._is_complete()

    def _is_complete(self) -> bool:
        return all(member.asked and member.clock == self._latest for member in self._members)

    def _gather_whatever_comes(self) -> bool:
        """Read until the sockets are empty, so as to answer only the newest cycle."""
        grace = _STRAGGLER_SECONDS if self._synchronous else _REAL_TIME_SIGHT_SECONDS
        turn_ends = time.monotonic() + TURN_SECONDS
        while (began := time.monotonic()) < turn_ends:
            complete = self._is_complete()
            ready = select.select(self._slots, [], [], 0 if complete else _SLICE_SECONDS)[0]
            news = [self._take(*self._slots[udp]) for udp in ready]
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

    def _take(self, slot: int, member: Member) -> bool:
        """Read one datagram. True if it shows that the server is going on."""
        data, sender = member.udp.recvfrom(BUFFER)
        if sender != member.peer:
            self._faults["stranger"] += 1
            return False
        if data == _THINK:
            return self._take_think(member)
        kind, clock = self._read(slot, self._names[slot], data)
        if kind == BODY:
            if self.clock and clock > member.clock + 1:
                self._faults["lost"] += clock - member.clock - 1
            member.clock, member.asked = clock, False
            self._latest = max(self._latest, clock)
        elif kind == OTHER:
            self._take_other(data)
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
