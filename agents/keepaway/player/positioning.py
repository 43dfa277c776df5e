"""Where to stand: a keeper who gets open, and a taker who marks."""

import math

import numpy as np

from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, cross, dot, length, squared
from keepaway.learning.tactics import OPTIONS, Tactics
from keepaway.player.adjustments import CLOSING_SHARE, MARKING_DISTANCE, adjusted
from keepaway.player.belief import UNSEEN, Belief
from keepaway.rcss.rules import Rules

LANE_SLOPE = 0.3
_COST_PER_METRE = 0.005  # Without it, keepers cross the region for a slightly better spot.
_BLOCKED = 1e6

# A 5 x 5 grid with a 15% margin, in half-lengths of the region. Repeating points up to a round
# number lets the processor score them in whole vectors.
SPOTS, PADDED_SPOTS = 25, OPTIONS
_CENTRE = SPOTS // 2
_STEPS = np.array([-0.7, -0.35, 0.0, 0.35, 0.7])
_SPOTS_X, _SPOTS_Y = np.resize(np.repeat(_STEPS, 5), PADDED_SPOTS), np.resize(_STEPS, PADDED_SPOTS)
_SPOTS_Y[SPOTS:] = _SPOTS_Y[: PADDED_SPOTS - SPOTS]


@kernel
def _blocks(lane: complex, taker: complex) -> bool:
    """Both are relative to where the pass starts."""
    in_cone = abs(cross(lane, taker)) < LANE_SLOPE * dot(lane, taker)
    return in_cone & (squared(taker) < squared(lane))


@kernel
def spot_at(index: int, half_length: float, half_width: float) -> complex:
    return complex(_SPOTS_X[index] * half_length, _SPOTS_Y[index] * half_width)


@kernel
def open_spot(belief: Belief, rules: Rules, passer: complex, crowding: list[float]) -> int:
    """The least crowded point of the grid that a pass can reach, or else the centre."""
    half_length, half_width = rules.half_length, rules.half_width
    for spot in range(PADDED_SPOTS):
        crowding[spot] = _COST_PER_METRE * length(
            spot_at(spot, half_length, half_width) - belief.pos
        )
    for index in range(rules.players):
        pos, penalty = belief.players[index].pos, _BLOCKED if index >= rules.keepers else 0.0
        if index != belief.index and belief.players[index].age < UNSEEN:
            for spot in range(PADDED_SPOTS):
                point = spot_at(spot, half_length, half_width)
                blocked = penalty if _blocks(point - passer, pos - passer) else 0.0
                crowding[spot] += blocked + 1.0 / math.sqrt(squared(point - pos) + 1e-6)
    best, least = 0, crowding[0]
    for spot in range(SPOTS):
        if crowding[spot] < least:
            best, least = spot, crowding[spot]
    return best if least < _BLOCKED else _CENTRE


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
    belief: Belief, rules: Rules, tactics: Tactics, holder: int, passer: complex
) -> int:
    """The one whose lane the fewest other takers cover; of those, the nearest to mark."""
    best, least = 0, 1e9
    for index in range(rules.keepers):
        keeper = belief.players[index].pos
        cost = squared(marking_spot(keeper, passer, tactics) - belief.pos)
        for taker in range(rules.keepers, rules.players):
            if taker != belief.index and _blocks(
                keeper - passer, belief.players[taker].pos - passer
            ):
                cost += _BLOCKED
        if index != holder and cost < least:
            best, least = index, cost
    return best
