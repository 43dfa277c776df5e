"""Our players as UDP clients of any server, each with its own socket."""

import logging
import time as wall
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np

from keepaway.backends.enrolment import Member, enrol
from keepaway.backends.inbox import Inbox
from keepaway.backends.monitor import Monitor
from keepaway.backends.server import Server
from keepaway.backends.session import Session
from keepaway.backends.udp import send_text
from keepaway.core.compiled import specialise
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.records import allocate, view
from keepaway.learning.agent import UNANSWERED, Agent
from keepaway.player.team import set_up_team
from keepaway.player.wire import Wire, change_episode, receive, respond
from keepaway.rcss.commands import LONGEST_REPLY
from keepaway.rcss.game import MAX_PLAYERS, Game, Side
from keepaway.rcss.kwy import OUT, TAKEN, Episode
from keepaway.rcss.parameters import PATIENCE_SECONDS
from keepaway.rcss.rcg import Frame

_TURN_SECONDS = 0.25
_FIRST_CYCLES = 10
_ODD_CYCLES = 4


class UdpSession(Session):
    """Make one, which compiles, and only then start a server and `connect`: it will not wait."""

    def __init__(self, game: Game, agent: Agent, time: int, *, real_time: bool = False) -> None:
        super().__init__(agent, time)
        self._game = game
        self._wires = allocate(Wire)
        self._wire = view(self._wires)
        self._wire.synchronous = not real_time
        replies = np.zeros((MAX_PLAYERS, LONGEST_REPLY), np.uint8)
        self._replies = [row.data for row in replies]
        self._lengths = np.zeros(MAX_PLAYERS, np.int64)
        fixed = self._wires, agent, replies, self._lengths
        self._respond = partial(specialise(respond, *fixed, 0, 0, 0), *fixed)
        self._receive = partial(specialise(receive, self._wires, 0, b"", b""), self._wires)
        self._change_episode = partial(specialise(change_episode, *fixed[:2], 0, True), *fixed[:2])
        self._resources = ExitStack()
        self._members: list[Member] = []
        self._origin: int | None = None  # The server's clock at the run's cycle 0.
        self._last_ending = 0
        self._unanswered = False
        self._answered_at = 0.0

    def connect(self, server: Server, sides: Sequence[Side]) -> None:
        """Join with one player for each of `sides`. Closing the session closes `server`."""
        self._resources.callback(server.close)
        self._server, self.facts = server, server.facts
        self._monitor = Monitor(server)
        self._resources.callback(self._monitor.close)
        for side in sides:
            self._members.append(Member(side, self._resources.enter_context(server.open_socket())))
        enrol(self._members, server, self._game.task)
        set_up_team(self._wire.team, self._game, [member.index for member in self._members])
        self._change_episode(self.time, False)
        synchronous = bool(self._wire.synchronous)
        self._inbox = Inbox(server, self._members, self._receive, synchronous, self.faults)
        if server.ours:
            self._origin = -self.time
            self._monitor.attach()
            self._monitor.kick_off()
            self._monitor.detach()
        else:
            self.facts["endings"] = "judged by our players"
            logging.getLogger(__name__).info("Joined %s. Waiting for the kick-off.", server)

    def advance(self, until: int, episodes: int, answer: int = UNANSWERED) -> list[Episode]:
        turn_ends = wall.monotonic() + _TURN_SECONDS
        ended: list[Episode] = []
        while self.time < until and not ended and (now := wall.monotonic()) < turn_ends:
            # Had we been slow, the server will have gone on without us.
            slow = now - self._answered_at > 0.8 * PATIENCE_SECONDS
            if self._unanswered:
                if not self._answer(answer):
                    break
                self._answered_at = now
            if self._inbox.gather(may_be_behind=slow):
                self._unanswered = True
                ended = self._follow_referee()
        self.faults["missed_cycles"] = int(self._wire.missed_cycles)
        return ended[:episodes]

    def _answer(self, answer: int) -> bool:
        ready, odd_sights = self._respond(self._inbox.clock, self.time, answer)
        self.waiting = self._unanswered = not ready
        if odd_sights > _ODD_CYCLES * len(self._members):
            self._refuse_odd_sides()
        if ready:
            lengths = self._lengths.tolist()
            for member, reply, length in zip(self._members, self._replies, lengths, strict=False):
                member.udp.sendto(reply[:length], member.peer)  # type: ignore[arg-type]
        return bool(ready)

    def _refuse_odd_sides(self) -> None:
        if self.time <= 2 * _FIRST_CYCLES:
            raise InputError(f"the teams on {self._server} are not those of {self._game.task}")
        raise ServerLostError(f"a player has dropped out of {self._server}")

    def _follow_referee(self) -> list[Episode]:
        inbox, ended = self._inbox, []
        if self._origin is None and inbox.clock <= _FIRST_CYCLES:
            self._origin = -self.time
        for end in sorted(inbox.endings):
            if self._last_ending < end <= inbox.clock:
                ended += self._end_episode(end)
        if inbox.endings:
            inbox.endings = {end for end in inbox.endings if end > inbox.clock}
        if self._origin is not None:
            self.time = inbox.clock - self._origin
        return ended

    def _end_episode(self, end: int) -> list[Episode]:
        if self._origin is None:  # We joined in mid-episode, which does not count.
            self._change_episode(self.time, False)
            self._origin, self._last_ending = end - self.time, end
            return []
        went_out = self._change_episode(end - self._origin, True)
        # The referee does not tell players how an episode ended, but the server's log says.
        logged = self._server.logged() if self._server.ours else [Episode(end, OUT if went_out else TAKEN)]
        self._last_ending = end
        return [Episode(clock - self._origin, ending) for clock, ending in logged]

    def frame(self) -> Frame | None:
        frame = self._monitor.latest_frame()
        return frame._replace(time=self.time) if frame and frame.time == self._inbox.clock else None

    def stop_framing(self) -> None:
        self._monitor.detach()

    def close(self) -> None:
        for member in self._members:
            if member.peer and not self._server.ours:
                send_text(member.udp, "(bye)", member.peer)
        self._resources.close()
