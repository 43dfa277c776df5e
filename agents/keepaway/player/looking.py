"""Where a player looks, and when."""

from keepaway.core.compiled import kernel
from keepaway.core.geometry import bearing, wrap
from keepaway.player.belief import Belief, Track
from keepaway.player.running import turn_by
from keepaway.rcss.messages import NARROW, NORMAL, SAME_VIEW, TURN, Command
from keepaway.rcss.parameters import MAX_NECK
from keepaway.rcss.rules import Rules, half_view, inertia

_BALL_LOST = 8
_NECK_STEP = 30
_BALL_WEIGHT = 8.0
_STALEST = 12


@kernel
def knows_ball(belief: Belief) -> bool:
    return belief.located and belief.ball.age < _BALL_LOST


@kernel
def search(command: Command, belief: Belief, rules: Rules) -> None:
    """After each sight that did not show the ball, turn to the next."""
    if belief.just_saw:
        turn_by(command, belief, 1.8 * half_view(rules, NORMAL))


@kernel
def keep_rhythm(command: Command, belief: Belief, was_narrow: bool, time: int) -> None:
    """See in alternate cycles by number, whichever cycle the player happened to join in.

    One cycle of the narrow view, which sees at once, shifts the rhythm.
    """
    out_of_step = belief.just_saw and (time + belief.index) % 2 == 1
    command.view_width = NORMAL if was_narrow else NARROW if out_of_step else SAME_VIEW


@kernel
def look_around(command: Command, belief: Belief, rules: Rules) -> None:
    """With a restricted view, turn the neck to what has gone unseen longest, the ball first."""
    body = belief.body + (command.direction / inertia(belief.vel) if command.kind == TURN else 0.0)
    cone = half_view(rules, NORMAL) - 8.0
    best, most = 0.0, -1.0
    for neck in range(-int(MAX_NECK), int(MAX_NECK) + 1, _NECK_STEP):
        worth = _BALL_WEIGHT * _worth_seeing(belief, belief.ball, body + neck, cone)
        for index in range(rules.players):
            worth += _worth_seeing(belief, belief.players[index], body + neck, cone)
        if worth > most:
            best, most = neck, worth
    command.neck = best - belief.neck


@kernel
def _worth_seeing(belief: Belief, track: Track, gaze: float, cone: float) -> float:
    off_centre = abs(wrap(bearing(track.pos + track.vel - belief.pos - belief.vel) - gaze))
    return min(track.age + 1, _STALEST) * (1.0 - 0.002 * off_centre) if off_centre < cone else 0.0
