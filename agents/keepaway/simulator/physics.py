"""One cycle of movement, in the server's order: commands, motion, collisions, stamina."""

from keepaway.core.chance import Chance, scatter, uniform
from keepaway.core.compiled import kernel
from keepaway.core.geometry import clamp, compass, length, limit, squared, unit, wrap
from keepaway.rcss.messages import DASH, KICK, SAME_VIEW, TURN, Command
from keepaway.rcss.parameters import (
    BALL_ACCEL_MAX,
    BALL_DECAY,
    BALL_SPEED_MAX,
    DASH_POWER_RATE,
    EFFORT_DEC,
    EFFORT_INC,
    EFFORT_MIN,
    EXTRA_STAMINA,
    KICKABLE,
    MAX_NECK,
    MAX_POWER,
    PLAYER_DECAY,
    PLAYER_SPEED_MAX,
    RECOVER_DEC,
    RECOVER_MIN,
    RESTED_SHARE,
    STAMINA_MAX,
    TIRED_SHARE,
)
from keepaway.rcss.rules import awkwardness, dash_rate, inertia, kick_rate
from keepaway.simulator.collisions import collide
from keepaway.simulator.world import Body, Player, World


@kernel
def step(world: World, commands: list[Command]) -> None:
    for index in range(world.rules.players):
        _obey(world, world.players[index], commands[index])
    for index in range(world.rules.players):
        player = world.players[index]
        player.heading = unit(player.angle)
        _move(player.body, PLAYER_SPEED_MAX, PLAYER_DECAY, world.player_rand, world.chance)
        _recover(player, world.stamina_inc_max)
        player.hit_ball = player.hit_player = False
    world.ball.push = limit(world.ball.push, BALL_ACCEL_MAX)
    _move(world.ball, BALL_SPEED_MAX, BALL_DECAY, world.ball_rand, world.chance)
    collide(world)
    world.time += 1


@kernel
def _obey(world: World, player: Player, command: Command) -> None:
    direction = clamp(command.direction, -180.0, 180.0)
    power = clamp(command.power, -MAX_POWER, MAX_POWER)
    if command.kind == DASH:
        _dash(player, max(0.0, power), round(direction))
    elif command.kind == TURN:
        _turn(world, player, direction)
    elif command.kind == KICK:
        _kick(world, player, power, direction)
    player.neck = clamp(player.neck + clamp(command.neck, -180.0, 180.0), -MAX_NECK, MAX_NECK)
    if command.view_width != SAME_VIEW:
        player.view_width = command.view_width
        player.view_changes += 1


@kernel
def _dash(player: Player, power: float, direction: int) -> None:
    power = min(power, player.stamina + EXTRA_STAMINA)
    player.stamina = max(0.0, player.stamina - power)
    strength = power * player.effort * DASH_POWER_RATE * dash_rate(float(direction))
    player.body.push = player.heading * compass(direction) * strength
    player.dashes += 1


@kernel
def _turn(world: World, player: Player, moment: float) -> None:
    error = 1.0 + world.player_rand * (2.0 * uniform(world.chance) - 1.0)
    player.angle = wrap(player.angle + error * moment / inertia(player.body.vel))
    player.turns += 1


@kernel
def _kick(world: World, player: Player, power: float, direction: float) -> None:
    offset = world.ball.pos - player.body.pos
    if squared(offset) > KICKABLE**2:
        return
    speed_share = length(world.ball.vel) / (BALL_SPEED_MAX * BALL_DECAY)
    difficulty = 1.0 + awkwardness(offset, player.heading) + 0.5 * speed_share
    world.ball.push += unit(player.angle + direction) * (power * kick_rate(offset, player.heading))
    world.ball.push += scatter(world.chance, world.kick_rand * power / MAX_POWER * difficulty)
    player.kicks += 1


@kernel
def _move(body: Body, top_speed: float, decay: float, noise: float, chance: Chance) -> None:
    velocity = limit(body.vel + body.push, top_speed)
    velocity += scatter(chance, noise * length(velocity))
    body.pos += velocity
    body.vel, body.push = velocity * decay, 0j


@kernel
def _recover(player: Player, stamina_inc_max: float) -> None:
    if player.stamina <= TIRED_SHARE * STAMINA_MAX:
        player.recovery = max(RECOVER_MIN, player.recovery - RECOVER_DEC)
        player.effort = max(EFFORT_MIN, player.effort - EFFORT_DEC)
    elif player.stamina >= RESTED_SHARE * STAMINA_MAX:
        player.effort = min(1.0, player.effort + EFFORT_INC)
    player.stamina = min(STAMINA_MAX, player.stamina + player.recovery * stamina_inc_max)
