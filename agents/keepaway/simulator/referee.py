"""The server's Keepaway referee."""

from keepaway.core.chance import pick, uniform
from keepaway.core.compiled import kernel
from keepaway.core.geometry import squared
from keepaway.rcss.logs.kwy import OUT, PLAYING, TAKEN
from keepaway.rcss.parameters import KICKABLE, STAMINA_MAX
from keepaway.rcss.rules import is_inside
from keepaway.simulator.world import World

_CYCLES_TO_TAKE = 4
_CORNER_SIZE = 3.0
_BALL_INSET = 4.0


@kernel
def judge(world: World) -> int:
    """How the episode ended, or PLAYING. After an ending, the next episode is set up."""
    inside = is_inside(world.rules, world.ball.pos, 0.0)
    if not inside or world.cycles_taken >= _CYCLES_TO_TAKE:
        place_everyone(world)
        return TAKEN if inside else OUT
    for index in range(world.rules.players - 1, -1, -1):  # A taker in range outweighs any keeper.
        if squared(world.players[index].body.pos - world.ball.pos) < KICKABLE**2:
            world.cycles_taken = world.cycles_taken + 1 if index >= world.rules.keepers else 0
            break
    return PLAYING


@kernel
def place_everyone(world: World) -> None:
    """Start an episode. Bodies keep pointing the way they did."""
    rules = world.rules
    rotation = pick(world.chance, rules.keepers)
    for index in range(rules.players):
        x, y = uniform(world.chance), uniform(world.chance)
        corner_x = rules.half_length - _CORNER_SIZE * x
        corner_y = rules.half_width - _CORNER_SIZE * y
        place = (index + rotation) % rules.keepers
        if index >= rules.keepers:
            start = complex(-corner_x, corner_y)
        elif place < 3:
            start = complex(
                corner_x if place > 0 else -corner_x, corner_y if place > 1 else -corner_y
            )
        else:
            start = complex(2.0 * x - 1.0, 2.0 * y - 1.0)
        player = world.players[index]
        player.body.pos, player.body.vel = start, 0j
        player.stamina, player.effort, player.recovery = STAMINA_MAX, 1.0, 1.0
    world.ball.pos = complex(_BALL_INSET - rules.half_length, _BALL_INSET - rules.half_width)
    world.ball.vel = 0j
    world.cycles_taken = 0
