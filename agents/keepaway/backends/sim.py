"""The simulator and the players in one compiled loop: no sockets, no text."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from keepaway.backends.session import Session
from keepaway.core.archive import Arrays
from keepaway.core.compiled import entry, specialise
from keepaway.core.records import Integers, Record, allocate, as_array, view
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import ALWAYS_HOLD
from keepaway.player.learned_play import link_tactics
from keepaway.player.thinking import Players, set_up_players, start_episode, think
from keepaway.rcss.game import Game, Task
from keepaway.rcss.logs.kwy import PLAYING, Episode
from keepaway.rcss.logs.rcg import Frame
from keepaway.simulator.physics import step
from keepaway.simulator.referee import judge, place_everyone
from keepaway.simulator.sensors import sense
from keepaway.simulator.world import World, frame_of, set_up_world

_EPISODES_PER_CALL = 256


class Match(Record):
    players: Players
    world: World
    under_way: bool


def set_up_match(match: Match, game: Game, seed: int, time: int = 0) -> None:
    set_up_world(match.world, game, seed, time)
    set_up_players(match.players, game, range(game.task.players))


@entry
def play(
    matches: list[Match], agent: Agent, ended: Integers, until: int, episodes: int
) -> tuple[int, int, bool]:
    """Play the first match. Return its time, how many rows of `ended` are new, and if it waits."""
    match, count = matches[0], 0
    world, players = match.world, match.players
    if not match.under_way:
        place_everyone(world)
        start_episode(players, agent, world.time, match.under_way)
        match.under_way = True
    while world.time < until and count < episodes:
        if not players.waiting:
            sense(world, players.percepts)
        if not think(players, agent, world.time, world.time):
            break
        step(world, players.commands)
        ending = judge(world)
        if ending != PLAYING:
            start_episode(players, agent, world.time, match.under_way)
            ended[count, 0], ended[count, 1] = world.time, ending
            count += 1
    return world.time, count, players.waiting


@cache
def _compiled_play() -> Callable[..., Any]:
    agent = assemble(Policy(ALWAYS_HOLD), Task(3, 2), 0)
    return specialise(play, allocate(Match), agent, np.zeros((1, 2), np.int64), 0, 0)


class SimSession(Session):
    def __init__(self, game: Game, agent: Agent, seed: int, time: int = 0) -> None:
        matches = allocate(Match)
        set_up_match(view(matches), game, seed, time)
        self.__setstate__((agent, matches))

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (SimSession,), (self.agent, self.matches)

    def __setstate__(self, state: tuple[Agent, list[Match]]) -> None:
        """Views are made anew, since a copy of a view would be cut off from its array."""
        agent, self.matches = state
        link_tactics(agent)
        self._match = view(self.matches)
        super().__init__(agent, int(self._match.world.time))
        self.waiting = bool(self._match.players.waiting)
        self._ended = np.zeros((_EPISODES_PER_CALL, 2), np.int64)
        self._play = partial(_compiled_play(), self.matches, agent, self._ended)

    def advance(self, until: int, episodes: int) -> list[Episode]:
        self.time, count, self.waiting = self._play(until, min(episodes, _EPISODES_PER_CALL))
        return list(map(Episode._make, self._ended[:count].tolist())) if count else []

    def frame(self) -> Frame:
        self.advance(self.time, 0)  # Places the players, if nothing has been played yet.
        return frame_of(self._match.world)

    def reload(self) -> None:
        self.time = int(self._match.world.time)

    def snapshot(self) -> Arrays:
        agent = self.agent
        return {
            "match": as_array(self.matches),
            "agent": as_array(agent.records),
            "last_cells": agent.last_cells,
            "weight_traces": agent.weight_traces,
            "summed_traces": agent.summed_traces,
        }
