"""The simulator and the players in one compiled loop: no sockets, no text."""

from functools import partial

import numpy as np

from keepaway.backends.session import Session
from keepaway.core.archive import Arrays
from keepaway.core.compiled import entry, specialise
from keepaway.core.records import Integers, Record, allocate, as_array, view
from keepaway.learning.agent import UNANSWERED, Agent
from keepaway.player.team import Players, set_up_players, start_episode, think
from keepaway.rcss.game import Game
from keepaway.rcss.logs.kwy import PLAYING, Episode
from keepaway.rcss.logs.rcg import Frame
from keepaway.simulator.physics import step
from keepaway.simulator.referee import judge, place_everyone
from keepaway.simulator.sensors import sense
from keepaway.simulator.world import World, frame_of, set_up_world

_EPISODES_PER_CALL = 256


class Match(Record):
    world: World
    team: Players
    under_way: bool


def set_up_match(match: Match, game: Game, seed: int, time: int = 0) -> None:
    set_up_world(match.world, game, seed, time)
    set_up_players(match.team, game, range(game.task.players))


@entry
def play(
    matches: list[Match], agent: Agent, ended: Integers, until: int, episodes: int, answer: int
) -> tuple[int, int, bool]:
    """Play the first match. Return its time, how many rows of `ended` are new, and if it waits."""
    match, count = matches[0], 0
    world, team = match.world, match.team
    if not match.under_way:
        place_everyone(world)
        start_episode(team, agent, world.time, match.under_way)
        match.under_way = True
    while world.time < until and count < episodes:
        for index in range(0 if team.waiting else team.members):
            sense(world, index, team.percepts[index])
        if not think(team, agent, world.time, world.time, answer):
            break
        step(world, team.commands)
        ending = judge(world)
        if ending != PLAYING:
            start_episode(team, agent, world.time, match.under_way)
            ended[count, 0], ended[count, 1] = world.time, ending
            count += 1
    return world.time, count, team.waiting


class SimSession(Session):
    def __init__(self, game: Game, agent: Agent, seed: int, time: int = 0) -> None:
        super().__init__(agent, time)
        self._matches = allocate(Match)
        self._match = view(self._matches)
        set_up_match(self._match, game, seed, time)
        self._ended = np.zeros((_EPISODES_PER_CALL, 2), np.int64)
        fixed = self._matches, agent, self._ended
        self._play = partial(specialise(play, *fixed, 0, 0, 0), *fixed)

    def advance(self, until: int, episodes: int, answer: int = UNANSWERED) -> list[Episode]:
        self.time, count, self.waiting = self._play(
            until, min(episodes, _EPISODES_PER_CALL), answer
        )
        return list(map(Episode._make, self._ended[:count].tolist())) if count else []

    def frame(self) -> Frame:
        self.advance(self.time, 0)  # Places the players, if nothing has been played yet.
        return frame_of(self._match.world)

    def snapshot(self) -> Arrays:
        agent = self.agent
        return {
            "match": as_array(self._matches),
            "plans": as_array(agent.plans),
            "last_cells": agent.last_cells,
            "weight_traces": agent.weight_traces,
            "summed_traces": agent.summed_traces,
        }
