"""The state variables of Stone, Sutton and Kuhlmann (2005), for any choice of the players.

The geometry is worked out once per decision, as a `Scene`. Each instance of a smaller task then
only picks from it.
"""

from typing import Annotated

from keepaway.core.compiled import kernel
from keepaway.core.geometry import bearing, length, wrap
from keepaway.core.records import Record
from keepaway.rcss.game import MAX_SIDE, StateLayout, Task, state_layout

MAX_VARIABLES = Task(MAX_SIDE, MAX_SIDE).variables

layout_of = kernel(state_layout)


class Neighbour(Record):
    """A team-mate or a taker, as the holder believes."""

    player: int
    pos: complex
    to_holder: float
    to_centre: float
    direction: float
    # For a team-mate: the least over all takers, and then by the takers' ranks.
    gap: float
    angle: float
    gaps: Annotated[list[float], MAX_SIDE]
    angles: Annotated[list[float], MAX_SIDE]


class Scene(Record):
    """Team-mates and takers, each nearest the holder first."""

    holder: complex
    mate_count: int
    taker_count: int
    mates: Annotated[list[Neighbour], MAX_SIDE]
    takers: Annotated[list[Neighbour], MAX_SIDE]


class Lineup(Record):
    """The ranks of the team-mates and takers who take part in an instance."""

    mate_count: int
    taker_count: int
    mates: Annotated[list[int], MAX_SIDE]
    takers: Annotated[list[int], MAX_SIDE]
    watched_count: int
    watched: Annotated[list[int], MAX_SIDE]


def set_lineup(
    lineup: Lineup, mates: tuple[int, ...], takers: tuple[int, ...], watched: tuple[int, ...]
) -> None:
    lineup.watched_count, lineup.watched[: len(watched)] = len(watched), watched
    lineup.mate_count, lineup.taker_count = len(mates), len(takers)
    lineup.mates[: len(mates)], lineup.takers[: len(takers)] = mates, takers


@kernel
def begin_scene(scene: Scene, holder: complex) -> None:
    scene.holder, scene.mate_count, scene.taker_count = holder, 0, 0


@kernel
def add_to_scene(scene: Scene, player: int, pos: complex, is_mate: bool) -> None:
    neighbours = scene.mates if is_mate else scene.takers
    rank = scene.mate_count if is_mate else scene.taker_count
    distance = length(pos - scene.holder)
    while rank > 0 and neighbours[rank - 1].to_holder > distance:
        nearer, farther = neighbours[rank - 1], neighbours[rank]
        farther.player, farther.pos, farther.to_holder = nearer.player, nearer.pos, nearer.to_holder
        rank -= 1
    neighbours[rank].player, neighbours[rank].pos, neighbours[rank].to_holder = (
        player,
        pos,
        distance,
    )
    scene.mate_count += is_mate
    scene.taker_count += not is_mate


@kernel
def measure_scene(scene: Scene) -> None:
    for rank in range(scene.taker_count):
        taker = scene.takers[rank]
        taker.to_centre, taker.direction = length(taker.pos), bearing(taker.pos - scene.holder)
    for mate_rank in range(scene.mate_count):
        mate = scene.mates[mate_rank]
        mate.to_centre, mate.direction = length(mate.pos), bearing(mate.pos - scene.holder)
        mate.gap, mate.angle = 1e3, 180.0
        for rank in range(scene.taker_count):
            mate.gaps[rank] = length(scene.takers[rank].pos - mate.pos)
            mate.angles[rank] = abs(wrap(scene.takers[rank].direction - mate.direction))
            mate.gap, mate.angle = (
                min(mate.gap, mate.gaps[rank]),
                min(mate.angle, mate.angles[rank]),
            )


@kernel
def fill_state(state: list[float], scene: Scene, lineup: Lineup) -> StateLayout:
    """Write the state of an instance."""
    at = layout_of(lineup.mate_count, lineup.taker_count)
    state[0] = length(scene.holder)
    for slot in range(lineup.taker_count):
        taker = scene.takers[lineup.takers[slot]]
        state[at.takers_to_holder + slot] = taker.to_holder
        state[at.takers_to_centre + slot] = taker.to_centre
    for slot in range(lineup.mate_count):
        mate = scene.mates[lineup.mates[slot]]
        state[at.mates_to_holder + slot] = mate.to_holder
        state[at.mates_to_centre + slot] = mate.to_centre
        gap, angle = mate.gap, mate.angle
        if lineup.watched_count < scene.taker_count:
            gap, angle = 1e3, 180.0
            for place in range(lineup.watched_count):
                rank = lineup.watched[place]
                gap, angle = min(gap, mate.gaps[rank]), min(angle, mate.angles[rank])
        state[at.gaps + slot], state[at.angles + slot] = gap, angle
    return at


@kernel
def scene_of(scene: Scene, state: list[float], mates: int, takers: int) -> None:
    """The inverse of `fill_state`, as far as lineups that watch every taker can tell."""
    at = layout_of(mates, takers)
    scene.holder, scene.mate_count, scene.taker_count = complex(state[0]), mates, takers
    for rank in range(takers):
        taker = scene.takers[rank]
        taker.to_holder = state[at.takers_to_holder + rank]
        taker.to_centre = state[at.takers_to_centre + rank]
    for rank in range(mates):
        mate = scene.mates[rank]
        mate.to_holder = state[at.mates_to_holder + rank]
        mate.to_centre = state[at.mates_to_centre + rank]
        mate.gap, mate.angle = state[at.gaps + rank], state[at.angles + rank]
