"""Where a player looks, and when."""

import numpy as np

from keepaway.core.compiled import kernel
from keepaway.core.geometry import bearing, wrap
from keepaway.learning.tactics import Column, highest
from keepaway.player.belief import Belief
from keepaway.player.running import turn_by
from keepaway.rcss.messages import NARROW, NORMAL, SAME_VIEW, TURN, Command
from keepaway.rcss.parameters import MAX_NECK
from keepaway.rcss.rules import Rules, half_view, inertia

_BALL_LOST = 8
_NECKS = np.linspace(-MAX_NECK, MAX_NECK, 7)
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
def look_around(command: Command, belief: Belief, rules: Rules, worths: Column) -> None:
    """With a restricted view, turn the neck to what has gone unseen longest, the ball first."""
    body = belief.body + (command.direction / inertia(belief.vel) if command.kind == TURN else 0.0)
    cone = half_view(rules, NORMAL) - 8.0
    for place in range(len(_NECKS)):
        worths[place] = np.float32(0)
    for index in range(rules.players + 1):
        track = belief.players[index] if index < rules.players else belief.ball
        worth = min(track.age + 1, _STALEST) * (1.0 if index < rules.players else _BALL_WEIGHT)
        direction = bearing(track.pos + track.vel - belief.pos - belief.vel) - body
        for place in range(len(_NECKS)):
            off_centre = abs(wrap(direction - _NECKS[place]))
            worths[place] += np.float32(worth * (1.0 - 0.002 * off_centre) * (off_centre < cone))
    command.neck = _NECKS[highest(worths, len(_NECKS))] - belief.neck
