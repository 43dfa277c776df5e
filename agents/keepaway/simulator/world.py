"""The true state of a game."""

from collections.abc import Container
from typing import Annotated

from keepaway.core.chance import Chance, seed_chance
from keepaway.core.compiled import kernel
from keepaway.core.records import Record, as_array
from keepaway.rcss import parameters
from keepaway.rcss.game import MAX_PLAYERS, Game
from keepaway.rcss.logs.rcg import Frame, Pose
from keepaway.rcss.messages import NORMAL
from keepaway.rcss.rules import Rules, set_rules
from keepaway.simulator.survey import Survey, mark, mark_flags

_WORLD_STREAM = 0


class Body(Record):
    """What the ball and a player have in common."""

    pos: complex
    vel: complex
    push: complex
    escape: complex  # The sum of the places that this cycle's collisions send it to.
    contacts: int
    collided: bool


class Player(Record):
    body: Body
    angle: float
    heading: complex  # The unit vector of `angle`.
    neck: float
    stamina: float
    effort: float
    recovery: float
    view_width: int
    cycles_unsighted: int
    hit_ball: bool
    hit_player: bool
    kicks: int
    dashes: int
    turns: int
    neck_turns: int
    view_changes: int
    says: int


class World(Record):
    survey: Survey
    rules: Rules
    chance: Chance
    ball_rand: float
    player_rand: float
    kick_rand: float
    stamina_inc_max: float
    time: int
    cycles_taken: int
    ball: Body
    players: Annotated[list[Player], MAX_PLAYERS]


def set_up_world(world: World, game: Game, seed: int, time: int = 0) -> None:
    """Prepare a zeroed world. The referee then places everyone."""
    set_rules(world.rules, game)
    seed_chance(world.chance, seed, _WORLD_STREAM, time)
    mark_flags(world.survey)
    world.time = time
    world.ball_rand, world.player_rand = parameters.BALL_RAND, parameters.PLAYER_RAND
    world.kick_rand, world.stamina_inc_max = parameters.KICK_RAND, parameters.STAMINA_INC_MAX
    for player in world.players:
        player.heading, player.view_width = 1, NORMAL


@kernel
def mark_everyone(world: World) -> None:
    """Enter the players in the survey, and then the ball."""
    for index in range(world.rules.players + 1):
        body = world.players[index].body if index < world.rules.players else world.ball
        mark(world.survey, index, body.pos, body.vel)


def frame_of(world: World, present: Container[int] = range(MAX_PLAYERS)) -> Frame:
    keepers, count = int(world.rules.keepers), int(world.rules.players)
    players = as_array(world.players)[:count]  # By column, which is far quicker than by record.
    columns = players["body"]["pos"], players["body"]["vel"], players["angle"], players["neck"]
    frame = Frame(int(world.time), Pose(complex(world.ball.pos), complex(world.ball.vel)), {}, {})
    for index, pose in enumerate(map(Pose, *(column.tolist() for column in columns), strict=True)):
        if index in present:
            side, first = (frame.keepers, 0) if index < keepers else (frame.takers, keepers)
            side[index - first + 1] = pose
    return frame
