"""A run's keepers: an agent for each of its games, which all learn in the same tables."""

import numpy as np

from keepaway.core.archive import Arrays, with_prefix
from keepaway.core.chance import derived_seed
from keepaway.core.records import Integers, as_array
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.linking import Link
from keepaway.player.learned_play import link_tactics
from keepaway.rcss.game import Task

_GAME_STREAM = 3
_FURTHER = "game"  # Begins the names of what the further games' rules remember.


def seed_of_game(seed: int, number: int) -> int:
    return derived_seed(seed, _GAME_STREAM, number) if number else seed


class Squad:
    """A rule has a memory for each game, since it may keep track of an episode."""

    def __init__(
        self,
        policy: Policy,
        task: Task,
        seeds: list[int],
        time: int = 0,
        memory: Arrays | None = None,
    ) -> None:
        first, *others = (assemble(policy, task, seed, time) for seed in seeds)
        shared = (agent._replace(q=agent.q._replace(table=first.q.table)) for agent in others)
        self.seeds, self.agents = seeds, list[Agent]([first, *shared])
        self.links = []
        for number, agent in enumerate(self.agents):
            link_tactics(agent)  # Now, before anyone waits for our players.
            self.links.append(Link(policy, agent, _memory_of_game(memory or {}, number)))
        records = [as_array(agent.records) for agent in self.agents]
        self._diverged = [own["diverged"] for own in records]
        self._tallies = [own["tally"].view(np.int64) for own in records]

    @property
    def first(self) -> Link:
        return self.links[0]

    @property
    def has_diverged(self) -> bool:
        return any(own[0] for own in self._diverged)

    @property
    def failed(self) -> Link | None:
        return next((link for link in self.links if link.has_failed), None)

    def count(self) -> Integers:
        """The decisions so far, as in a `Tally`."""
        return sum(self._tallies[1:], self._tallies[0].copy())

    def add_to_count(self, counts: Integers) -> None:
        self._tallies[0] += counts

    def memory(self) -> Arrays:
        return {
            _prefix(number) + name: array
            for number, link in enumerate(self.links)
            for name, array in link.memory().items()
        }


def _prefix(number: int) -> str:
    return f"{_FURTHER}{number}:" if number else ""


def _memory_of_game(memory: Arrays, number: int) -> Arrays:
    own = with_prefix(memory, _prefix(number))
    return {name: array for name, array in own.items() if ":" not in name}
