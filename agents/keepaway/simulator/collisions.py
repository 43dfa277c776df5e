"""Parting bodies that overlap. A set of players is an integer, with a bit for each."""

from numba.cpython.unsafe.numbers import trailing_zeros

from keepaway.core.chance import Chance, pick
from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, compass, squared
from keepaway.rcss.parameters import PLAYER_SIZE, TOUCHING
from keepaway.simulator.world import Body, World

_ROUNDS = 10
_REBOUND = -0.1


@kernel
def collide(world: World) -> None:
    collided = 0
    for _ in range(_ROUNDS):
        touching = _find_contacts(world, collided)
        if not touching:
            break
        collided |= touching
        _escape(world.ball)
        while touching:
            index, touching = _take_first(touching)
            _escape(world.players[index].body)
    _rebound(world.ball)
    while collided:
        index, collided = _take_first(collided)
        _rebound(world.players[index].body)


@kernel
def _take_first(players: int) -> tuple[int, int]:
    return trailing_zeros(players), players & (players - 1)


@kernel
def _find_contacts(world: World, collided: int) -> int:
    """After the first round, only what has collided has moved, and can touch anything."""
    found, count = 0, world.rules.players
    suspects = collided if collided and not world.ball.collided else (1 << count) - 1
    while suspects:
        index, suspects = _take_first(suspects)
        player = world.players[index]
        if squared(player.body.pos - world.ball.pos) < TOUCHING**2:
            _part(player.body, world.ball, TOUCHING, world.chance)
            player.hit_ball = True
            found |= 1 << index
        others = _touching(world, player.body, count * player.body.collided if collided else index)
        others &= ~(collided >> index << index)  # They find the pair in their own turn.
        while others:
            place, others = _take_first(others)
            _part(player.body, world.players[place].body, 2 * PLAYER_SIZE, world.chance)
            player.hit_player = world.players[place].hit_player = True
            found |= 1 << index | 1 << place
    return found


@kernel
def _touching(world: World, body: Body, end: int) -> int:
    """Of the players before `end`."""
    players = 0
    for index in range(end):
        apart = squared(body.pos - world.players[index].body.pos)
        players |= (apart < (2 * PLAYER_SIZE) ** 2) << index
    return players


@kernel
def _part(one: Body, other: Body, distance: float, chance: Chance) -> None:
    """Send both away from their midpoint until they just touch."""
    apart = along(one.pos - other.pos) if one.pos != other.pos else compass(pick(chance, 360))
    middle, half = (one.pos + other.pos) * 0.5, apart * (distance * 0.5 + 1e-10)
    one.escape += middle + half
    other.escape += middle - half
    one.contacts += 1
    other.contacts += 1


@kernel
def _escape(body: Body) -> None:
    if body.contacts > 0:
        body.pos = body.escape * (1.0 / body.contacts)
        body.escape, body.contacts, body.collided = 0j, 0, True


@kernel
def _rebound(body: Body) -> None:
    if body.collided:
        body.vel, body.collided = body.vel * _REBOUND, False
