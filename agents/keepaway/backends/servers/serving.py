"""The mock server alone, as a session in which other people's clients play."""

import time as wall

from keepaway.backends.servers.mock import MockServer
from keepaway.backends.session import TURN_SECONDS, Session
from keepaway.learning.agent import Agent
from keepaway.rcss.logs.kwy import Episode
from keepaway.rcss.logs.rcg import Frame


class ServingSession(Session):
    def __init__(self, server: MockServer, agent: Agent) -> None:
        super().__init__(agent, 0)
        self._server, self.faults = server, server.faults

    def advance(self, until: int, episodes: int) -> list[Episode]:
        turn_ends = wall.monotonic() + TURN_SECONDS
        ended: list[Episode] = []
        while self.time < until and not ended and wall.monotonic() < turn_ends:
            self._server.pump(TURN_SECONDS)
            self.time, ended = self._server.clock, self._server.logged()
        return ended

    def frame(self) -> Frame | None:
        return self._server.frame() if self.time else None

    def close(self) -> None:
        self._server.close()
