"""The state variables of Stone, Sutton and Kuhlmann (2005), for any choice of the players.

The geometry is worked out once per decision, as a `Scene`. Each instance of a smaller task then
only picks from it.
"""

from typing import Annotated

from keepaway.core.compiled import kernel
from keepaway.core.geometry import bearing, length, wrap
from keepaway.core.records import Record
from keepaway.rcss.game import MAX_SIDE, Task

MAX_VARIABLES = Task(MAX_SIDE, MAX_SIDE).variables


class Neighbour(Record):
    """A team-mate or a taker, as the holder believes."""

    player: int
    pos: complex
    to_holder: float
    to_centre: float
    direction: float
    # For a team-mate, by the takers' ranks:
    gaps: Annotated[list[float], MAX_SIDE]
    angles: Annotated[list[float], MAX_SIDE]


class Scene(Record):
    """Players-mates and takers, each nearest the holder first."""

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
        for rank in range(scene.taker_count):
            mate.gaps[rank] = length(scene.takers[rank].pos - mate.pos)
            mate.angles[rank] = abs(wrap(scene.takers[rank].direction - mate.direction))


@kernel
def fill_state(state: list[float], scene: Scene, lineup: Lineup) -> int:
    """Write the state of an instance, and return how many variables it has."""
    mates, takers = lineup.mate_count, lineup.taker_count
    to_holder, to_centre, openness = 1, 1 + mates + takers, 1 + 2 * (mates + takers)
    state[0] = length(scene.holder)
    for slot in range(takers):
        taker = scene.takers[lineup.takers[slot]]
        state[to_holder + mates + slot] = taker.to_holder
        state[to_centre + mates + slot] = taker.to_centre
    for slot in range(mates):
        mate = scene.mates[lineup.mates[slot]]
        state[to_holder + slot], state[to_centre + slot] = mate.to_holder, mate.to_centre
        gap, angle = 1e3, 180.0
        for taker_slot in range(lineup.watched_count):
            rank = lineup.watched[taker_slot]
            gap, angle = min(gap, mate.gaps[rank]), min(angle, mate.angles[rank])
        state[openness + slot], state[openness + mates + slot] = gap, angle
    return openness + 2 * mates
