"""Playing a stretch on `sim` in one call, with nothing written."""

from typing import Any, NamedTuple

import numpy as np

from keepaway.backends.sim import SimSession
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
    game: Game, policy: Policy, seed: int, cycles: int, members: list[Any] | None = None
) -> Played:
    """`members` are the rule's objects, if they are not to be new ones."""
    agent = assemble(policy, game.task, seed)
    link, session = Link(policy, agent, members=members), SimSession(game, agent, seed)
    ends: list[int] = []
    while session.time < cycles:
        ends += [episode.end for episode in session.advance(cycles, cycles)]
        if link.has_failed:
            raise link.failure()
    return Played(agent, cycles, np.array(ends, np.int64))
