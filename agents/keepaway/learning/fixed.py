"""The passing policies that do not learn."""

from keepaway.core.chance import Chance, pick
from keepaway.core.compiled import kernel
from keepaway.decisions.pending import HOLD
from keepaway.learning.methods import HAND_CODED, RANDOM
from keepaway.rcss.game import StateLayout


@kernel
def fixed_choice(
    policy: int, state: list[float], at: StateLayout, actions: int, chance: Chance
) -> int:
    if policy == RANDOM:
        return pick(chance, actions)
    return hand_coded(state, at, actions - 1) if policy == HAND_CODED else HOLD


@kernel
def hand_coded(state: list[float], at: StateLayout, mates: int) -> int:
    """The benchmark's policy (Stone, Kuhlmann, Taylor and Liu 2006)."""
    if state[at.takers_to_holder] > 5.0:
        return HOLD
    best, best_score = HOLD, 90.0
    for mate in range(mates):
        score = 4.0 * state[at.gaps + mate] + state[at.angles + mate]
        if score > best_score:
            best, best_score = mate + 1, score
    return best
