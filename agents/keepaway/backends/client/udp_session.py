"""Our players as UDP clients of any server, each with its own socket."""

import time as wall
from collections.abc import Callable
from functools import cache, partial
from threading import Lock
from typing import Any

import numpy as np

from keepaway.backends.client.connections import Connections
from keepaway.backends.client.inbox import Inbox
from keepaway.backends.client.wires import Wire, read_wires
from keepaway.backends.session import TURN_SECONDS, Session
from keepaway.core.compiled import specialise
from keepaway.core.errors import InputError, KeepawayError, ServerLostError
from keepaway.core.records import allocate, view
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import ALWAYS_HOLD
from keepaway.player.datagrams import ClientState, change_episode, respond
from keepaway.player.thinking import set_up_players
from keepaway.rcss.game import Game, Task
from keepaway.rcss.logs.kwy import UNKNOWN, Episode
from keepaway.rcss.logs.rcg import Frame
from keepaway.rcss.parameters import PATIENCE_SECONDS
from keepaway.rcss.protocol.commands import LONGEST_REPLY
from keepaway.rcss.requirements import NEEDS_NEWER_SERVER

_FIRST_CYCLES = 10
_ODD_CYCLES = 4


@cache
def compile_client() -> tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
    """Call this before joining a server, which will not wait for the compiler."""
    clients, agent = allocate(ClientState), assemble(Policy(ALWAYS_HOLD), Task(3, 2), 0)
    return (
        specialise(read_wires, clients, allocate(Wire), 0, 0),
        specialise(
            respond, clients, agent, np.zeros((1, 1), np.uint8), np.zeros(1, np.int64), 0, 0
        ),
        specialise(change_episode, clients, agent, 0, True),
    )


class UdpSession(Session):
    """Closing it closes the connections."""

    def __init__(
        self,
        game: Game,
        agent: Agent,
        time: int,
        connections: Connections,
        *,
        real_time: bool,
        tables: Lock | None = None,
    ) -> None:
        """Games that learn in the same tables share the lock `tables`."""
        super().__init__(agent, time)
        self._game, self._connections = game, connections
        self._server, self._members, self.facts = (
            connections.server,
            connections.members,
            connections.server.facts,
        )
        self._tables = tables or Lock()
        clients = allocate(ClientState)
        self._client = view(clients)
        self._client.synchronous = not real_time
        set_up_players(self._client.players, game, [member.index for member in self._members])
        replies = np.zeros((len(self._members), LONGEST_REPLY), np.uint8)
        self._replies = [row.data for row in replies]
        self._lengths = np.zeros(len(replies), np.int64)
        read, answer, change = compile_client()
        self._respond = partial(answer, clients, agent, replies, self._lengths)
        self._change = partial(change, clients, agent)
        self._change_episode(time, False)
        self._inbox = Inbox(
            connections.server,
            connections.members,
            partial(read, clients),
            not real_time,
            self.faults,
        )
        self._origin = (
            -time if connections.server.ours else None
        )  # The server's clock at our cycle 0.
        self._last_ending = 0
        self._ended: list[Episode] = []  # After a stall, there may be more than the caller wants.
        self._unanswered = self._was_slow = False
        self._answered_at = 0.0

    def advance(self, until: int, episodes: int) -> list[Episode]:
        turn_ends = wall.monotonic() + TURN_SECONDS
        while self.time < until and not self._ended and (now := wall.monotonic()) < turn_ends:
            self.act()
            if self._unanswered:
                break
            slow, self._was_slow = self._was_slow or self._is_late(now), False
            if self._inbox.gather(may_be_behind=slow):
                self._unanswered = True
                self._ended = self._follow_referee()
        ended, self._ended = self._ended[:episodes], self._ended[episodes:]
        return ended

    def act(self) -> None:
        now = wall.monotonic()
        if self._unanswered and self._answer():
            self._was_slow, self._answered_at = self._is_late(now), now

    def _is_late(self, now: float) -> bool:
        """Then the server may have gone on without us."""
        return now - self._answered_at > 0.8 * PATIENCE_SECONDS

    def _answer(self) -> bool:
        with self._tables:
            ready, odd, sights_in_a_row, missed = self._respond(self._inbox.clock, self.time)
        self.faults["missed_cycles"] = missed
        self.waiting = self._unanswered = not ready
        if odd > _ODD_CYCLES * len(self._members):
            self._refuse_odd_sides()
        if (
            sights_in_a_row > _FIRST_CYCLES and self.time <= 2 * _FIRST_CYCLES
        ):  # Nothing else tells.
            raise InputError(
                f"{self._server} sends a sight in every cycle, as rcssserver 18.0 does:"
                f" {NEEDS_NEWER_SERVER}"
            )
        if ready:
            self._send_replies()
        return bool(ready)

    def _send_replies(self) -> None:
        lengths = self._lengths.tolist()
        try:
            for member, reply, length in zip(self._members, self._replies, lengths, strict=True):
                member.udp.sendto(reply[:length], member.peer)  # type: ignore[arg-type]
        except OSError as error:  # A container's network goes down with it.
            raise ServerLostError(f"cannot reach {self._server}: {error.strerror}") from None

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

    def _change_episode(self, time: int, ball_was_lost: bool) -> None:
        with self._tables:
            self._change(time, ball_was_lost)

    def _end_episode(self, end: int) -> list[Episode]:
        if self._origin is None:  # We joined in mid-episode, which does not count.
            self._change_episode(self.time, False)
            self._origin, self._last_ending = end - self.time, end
            return []
        self._change_episode(end - self._origin, True)
        logged = [Episode(end, UNKNOWN)]
        if self._server.ours:  # The referee does not say how an episode ended, but the log does.
            logged = self._server.logged()
        if not logged:
            raise ServerLostError(f"{self._server} has stopped writing its log; is its disk full?")
        self._last_ending = logged[-1].end
        return [Episode(clock - self._origin, ending) for clock, ending in logged]

    def frame(self) -> Frame | None:
        try:
            frame = self._connections.monitor.latest_frame()
        except KeepawayError as error:  # It took this monitor before, so it has since hung or died.
            raise ServerLostError(str(error)) from None
        return frame._replace(time=self.time) if frame and frame.time == self._inbox.clock else None

    def stop_framing(self) -> None:
        self._connections.monitor.detach()

    def close(self) -> None:
        self._connections.close()
