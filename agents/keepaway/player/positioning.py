"""Where to stand: a keeper who gets open, and a taker who marks.

The costs are in single precision, so that eight are worked out at once.
"""

import numpy as np
from numpy import float32 as single

from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, length
from keepaway.learning.tactics import OPTIONS, Options, Tactics, highest
from keepaway.player.adjustments import CLOSING_SHARE, MARKING_DISTANCE, adjusted
from keepaway.player.belief import UNSEEN, Belief
from keepaway.rcss.game import MAX_SIDE
from keepaway.rcss.rules import Rules

LANE_SLOPE = 0.3
_COST_PER_METRE = 0.005  # Without it, keepers cross the region for a slightly better spot.
_BLOCKED = single(2**15)  # Beyond any other cost, yet a sum with it keeps their digits.
_LANES = 8
_PASS_X, _PASS_Y, _PASS_SQUARED = range(3)  # Columns of `Options.features`.

# A 5 x 5 grid with a 15% margin, in half-lengths of the region. Repeating points up to a round
# number lets the processor score them in whole vectors.
SPOTS = 25
_CENTRE = SPOTS // 2
_STEPS = np.array([-0.7, -0.35, 0.0, 0.35, 0.7])
_SPOTS_X, _SPOTS_Y = np.resize(np.repeat(_STEPS, 5), OPTIONS), np.resize(_STEPS, OPTIONS)
_SPOTS_Y[SPOTS:] = _SPOTS_Y[: OPTIONS - SPOTS]


@kernel
def spot_at(index: int, half_length: float, half_width: float) -> complex:
    return complex(_SPOTS_X[index] * half_length, _SPOTS_Y[index] * half_width)


@kernel
def offset_of(options: Options, spot: int, origin: complex) -> tuple[single, single]:
    return options.x[spot] - single(origin.real), options.y[spot] - single(origin.imag)


@kernel
def size_of(x: single, y: single) -> single:
    return single(np.sqrt(x * x + y * y))


@kernel
def _nearness(x: single, y: single) -> single:
    return single(1) / (size_of(x, y) + single(1e-3))


@kernel
def open_spot(belief: Belief, rules: Rules, passer: complex, options: Options) -> int:
    """The least crowded point of the grid that a pass can reach, or else the centre."""
    scores, me = options.scores, belief.pos
    half_length, half_width = rules.half_length, rules.half_width
    for spot in range(OPTIONS):
        _put(options, spot, spot_at(spot, half_length, half_width))
        scores[spot] = -single(_COST_PER_METRE) * size_of(*offset_of(options, spot, me))
    for spot in range(OPTIONS):
        _aim(options, spot, passer)
    for index in range(rules.players):
        pos = belief.players[index].pos
        if index != belief.index and belief.players[index].age < UNSEEN:
            for spot in range(OPTIONS):
                scores[spot] -= _nearness(*offset_of(options, spot, pos))
            for spot in range(OPTIONS if index >= rules.keepers else 0):
                scores[spot] -= _blocking(options, spot, passer, pos)
    best = highest(scores, SPOTS)
    return best if scores[best] > -_BLOCKED else _CENTRE


@kernel
def _put(options: Options, spot: int, point: complex) -> None:
    options.x[spot], options.y[spot] = single(point.real), single(point.imag)


@kernel
def _aim(options: Options, spot: int, passer: complex) -> None:
    """Work out the lane to a spot once for all takers."""
    columns = options.features
    x, y = offset_of(options, spot, passer)
    columns[_PASS_X][spot], columns[_PASS_Y][spot], columns[_PASS_SQUARED][spot] = (
        x,
        y,
        x * x + y * y,
    )


@kernel
def _blocking(options: Options, spot: int, passer: complex, taker: complex) -> single:
    """The cost of a taker who stands in the lane to a spot."""
    x, y = single((taker - passer).real), single((taker - passer).imag)
    lane_x, lane_y = options.features[_PASS_X][spot], options.features[_PASS_Y][spot]
    in_cone = abs(lane_x * y - lane_y * x) < single(LANE_SLOPE) * (lane_x * x + lane_y * y)
    is_nearer = x * x + y * y < options.features[_PASS_SQUARED][spot]
    return _BLOCKED if in_cone & is_nearer else single(0)


@kernel
def marking_spot(keeper: complex, passer: complex, tactics: Tactics) -> complex:
    return keeper + along(passer - keeper) * adjusted(tactics, MARKING_DISTANCE)


@kernel
def closing_spot(belief: Belief, keeper: complex, passer: complex, tactics: Tactics) -> complex:
    """A point on the lane to `keeper` that moves in to the ball as the taker nears it.

    Two takers who both run straight at the ball end up side by side, and are easily passed around.
    """
    share = adjusted(tactics, CLOSING_SHARE)
    return passer + along(keeper - passer) * (length(passer - belief.pos) * share)


@kernel
def most_open_keeper(
    belief: Belief, rules: Rules, tactics: Tactics, holder: int, passer: complex, options: Options
) -> int:
    """The one whose lane the fewest other takers cover; of those, the nearest to mark."""
    scores, me, distance = options.scores, belief.pos, single(adjusted(tactics, MARKING_DISTANCE))
    for index in range(rules.keepers):
        _put(options, index, belief.players[index].pos)
    for first in range(0, rules.keepers, _LANES):
        for lane in range(_LANES):
            lane_x, lane_y = offset_of(options, first + lane, passer)
            share = _nearness(lane_x, lane_y) * distance
            x, y = offset_of(options, first + lane, me)
            x, y = x - lane_x * share, y - lane_y * share
            scores[first + lane] = -(x * x + y * y)
        for lane in range(_LANES):
            _aim(options, first + lane, passer)
    scores[holder] = -_BLOCKED * single(MAX_SIDE)
    for other in range(rules.keepers, rules.players - 1):
        taker = belief.players[other + (other >= belief.index)].pos
        for first in range(0, rules.keepers, _LANES):
            for lane in range(_LANES):
                scores[first + lane] -= _blocking(options, first + lane, passer, taker)
    return highest(scores, rules.keepers)
