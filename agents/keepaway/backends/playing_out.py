"""Playing a stretch on `sim` in one call, with nothing written."""

from typing import NamedTuple

import numpy as np

from keepaway.backends.sim import SimSession
from keepaway.core.archive import Arrays
from keepaway.core.records import Integers
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.linking import Link
from keepaway.rcss.game import CYCLES_PER_SECOND, Game


class Played(NamedTuple):
    agent: Agent
    cycles: int
    ends: Integers

    @property
    def hold_seconds(self) -> float:
        """The episode that was cut counts its cycles, or long episodes would be left out."""
        return self.cycles / max(1, len(self.ends)) / CYCLES_PER_SECOND


def play_out(
    game: Game, policy: Policy, seed: int, cycles: int, memory: Arrays | None = None
) -> Played:
    """`memory` is the rule's, as `Link.memory` gives it."""
    agent = assemble(policy, game.task, seed)
    link, session = Link(policy, agent, memory), SimSession(game, agent, seed)
    ends: list[int] = []
    while session.time < cycles:
        ends += [episode.end for episode in session.advance(cycles, cycles)]
        if link.has_failed:
            raise link.failure()
    return Played(agent, cycles, np.array(ends, np.int64))
