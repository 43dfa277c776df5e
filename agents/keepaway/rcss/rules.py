"""The rules that the simulator applies and that players plan with."""

from keepaway.core.compiled import kernel
from keepaway.core.geometry import bearing, length
from keepaway.core.records import Record
from keepaway.rcss.game import Game
from keepaway.rcss.parameters import (
    BACK_DASH_RATE,
    INERTIA_MOMENT,
    KICK_POWER_RATE,
    KICKABLE_MARGIN,
    SIDE_DASH_RATE,
    TOUCHING,
)


class Rules(Record):
    """A `Game` for compiled code. Players are indexed keepers first, each side by number."""

    keepers: int
    players: int
    half_length: float
    half_width: float
    visible_angle: float
    exact: bool


def set_rules(rules: Rules, game: Game) -> None:
    rules.keepers, rules.players = game.task.keepers, game.task.players
    rules.half_length, rules.half_width = game.field.length / 2, game.field.width / 2
    rules.visible_angle, rules.exact = game.visible_angle, game.vision == "exact"


@kernel
def is_inside(rules: Rules, point: complex, margin: float) -> bool:
    return (
        abs(point.real) < rules.half_length - margin and abs(point.imag) < rules.half_width - margin
    )


@kernel
def dash_rate(direction: float) -> float:
    """The share of a dash's power that takes effect, by its direction from the body's."""
    from_side = 1.0 - abs(direction) * (1 / 90)
    if from_side < 0.0:
        return SIDE_DASH_RATE - (BACK_DASH_RATE - SIDE_DASH_RATE) * from_side
    return SIDE_DASH_RATE + (1.0 - SIDE_DASH_RATE) * from_side


@kernel
def inertia(velocity: complex) -> float:
    """What a turn's moment is divided by."""
    return 1.0 + INERTIA_MOMENT * length(velocity)


@kernel
def awkwardness(ball_offset: complex, heading: complex) -> float:
    """0 for a ball that touches the kicker's front, up to 0.5 for one far behind."""
    angle = abs(bearing(ball_offset * heading.conjugate()))
    return angle * (0.25 / 180) + (length(ball_offset) - TOUCHING) * (0.25 / KICKABLE_MARGIN)


@kernel
def kick_rate(ball_offset: complex, heading: complex) -> float:
    """The ball's acceleration per unit of kick power."""
    return KICK_POWER_RATE * (1.0 - awkwardness(ball_offset, heading))


@kernel
def half_view(rules: Rules, width: int) -> float:
    """Half the cone of a player who sees every `width` cycles (protocol 18)."""
    return rules.visible_angle * width * (1 / 3)
