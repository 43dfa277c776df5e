"""What learned tactics may adjust in the skills. With a weight of 0, each is as hand-coded."""

from typing import NamedTuple

from keepaway.core.compiled import kernel
from keepaway.core.geometry import clamp
from keepaway.learning.tactics import Tactics


class Adjustable(NamedTuple):
    place: int  # In `Tactics.skills`.
    usual: float
    step: float  # For each unit of weight: a change that matters, but ruins nothing.
    least: float
    most: float


# A keeper's.
ARRIVAL_SPEED = Adjustable(0, 1.6, 0.4, 0.2, 3.0)
SPEED_PER_METRE = Adjustable(1, 0.0, 0.03, -0.06, 0.2)  # Beyond what the ball loses in rolling.
LEAD_CYCLES = Adjustable(2, 1.5, 2.0, -5.0, 15.0)
AIM_ASIDE = Adjustable(3, 0.0, 1.0, -5.0, 5.0)  # Metres, away from the taker nearest the lane.
AIM_INWARDS = Adjustable(4, 0.0, 0.1, -0.5, 0.8)  # A share of the way to the centre.
FAST_ENOUGH = Adjustable(5, 0.8, 0.2, 0.0, 1.2)  # The share of the wanted speed to kick at once.
HURRIED = Adjustable(6, 2.5, 1.0, 0.5, 10.0)  # A taker this near leaves no time to set a pass up.
OUTER_SPOTS = Adjustable(7, 0.7, 0.15, 0.2, 1.0)  # In half-lengths of the region.
INNER_SPOTS = Adjustable(8, 0.35, 0.1, 0.05, 0.9)
SPOTS_SHIFT = Adjustable(9, 0.0, 0.15, -0.6, 0.6)  # A share of the passer's position.
NEAR_ENOUGH = Adjustable(10, 1.5, 0.8, 0.2, 5.0)
FORESIGHT = Adjustable(11, 0.0, 3.0, -5.0, 15.0)  # Cycles for which others are taken to run on.

# A taker's.
MARKING_DISTANCE = Adjustable(0, 4.0, 2.5, 0.0, 15.0)
CLOSING_SHARE = Adjustable(1, 0.3, 0.25, 0.0, 1.5)
MARKING_SLACK = Adjustable(2, 1.0, 0.7, 0.0, 4.0)
MARKING_LEAD = Adjustable(3, 0.0, 3.0, -5.0, 15.0)


@kernel
def adjusted(tactics: Tactics, skill: Adjustable) -> float:
    return clamp(skill.usual + skill.step * tactics.skills[skill.place], skill.least, skill.most)
