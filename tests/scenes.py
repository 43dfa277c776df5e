"""Positions for the learning tests."""

import numba
import numpy as np

from helpers import compiled
from keepaway.core.records import allocate, view
from keepaway.decisions.pending import pose
from keepaway.decisions.rewards import PASSING
from keepaway.decisions.scene import Scene, add_to_scene, begin_scene, measure_scene
from keepaway.learning.agent import answer_passing
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import LEARNED
from keepaway.learning.tables.tiles import evaluate


@numba.njit
def _fill(scene, holder, others, mates):
    begin_scene(scene, holder)
    for player, pos in enumerate(others):
        add_to_scene(scene, player, pos, player < mates)
    measure_scene(scene)


def scene_of(holder, mates, takers):
    scene = view(allocate(Scene))
    _fill(scene, holder, np.array([*mates, *takers]), len(mates))
    return scene


@numba.njit
def decide(agent, keeper, scene, time):
    decision = pose(agent.records[0].decisions, PASSING, keeper, scene.mate_count + 1, time)
    answer_passing(agent, decision, scene)
    return decision.action


def scatter(rng, task, spread=12):
    """The holder, then team-mates and takers, each nearest first."""
    holder, *others = rng.uniform(-spread, spread, (task.players, 2)) @ [1, 1j]
    sides = others[: task.keepers - 1], others[task.keepers - 1 :]
    return holder, *(sorted(side, key=lambda pos: abs(pos - holder)) for side in sides)


def values_of(q, position, learner=0):
    tiles = assemble(Policy(LEARNED, q), q.task, 0).q
    compiled(evaluate)(tiles, learner, scene_of(*position))
    return tiles.values[0]
