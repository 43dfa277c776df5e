"""Rules that choose an action: 0 holds, and k passes to the k-th nearest team-mate."""

from typing import NamedTuple

from keepaway.core.chance import Chance, pick, uniform
from keepaway.core.compiled import kernel
from keepaway.core.records import Floats, Integers

HOLD = 0
NO_INSTANCE = -1
BY_POLICY, BY_EXPLORING, BY_ADVICE = range(3)
REASONS = ("policy", "explore", "advice")


class Advice(NamedTuple):
    """The best that the source task offers: a target action, its Q', and the instance's index."""

    action: int
    value: float
    instance: int


class Choice(NamedTuple):
    action: int
    reason: int
    overruled: bool  # Advice was taken, and differed from the greedy action.


@kernel
def best_advice(source_values: Floats, target_actions: Integers) -> Advice:
    """Lines 6 to 19 of Algorithm 1. Both arrays are by instance and source action."""
    best = Advice(HOLD, 0.0, NO_INSTANCE)
    for instance in range(target_actions.shape[0]):
        for action in range(target_actions.shape[1]):
            if best.value < source_values[instance, action]:
                value = source_values[instance, action]
                best = Advice(target_actions[instance, action], value, instance)
    return best


@kernel
def epsilon_advice(epsilon: float, values: Floats, advice: Advice, chance: Chance) -> Choice:
    """Algorithm 1 of Partalas, Tsoumakas, Tzevanidis and Vlahavas (2009).

    With no advice it is ε-greedy.
    """
    if 1.0 - uniform(chance) <= epsilon:
        return Choice(pick(chance, len(values)), BY_EXPLORING, False)
    current = greedy(values, chance)
    if advice.instance != NO_INSTANCE and advice.value - values[current] > values[advice.action]:
        return Choice(advice.action, BY_ADVICE, advice.action != current)
    return Choice(current, BY_POLICY, False)


@kernel
def greedy(values: Floats, chance: Chance) -> int:
    """Ties are broken at random, or an untrained keeper would only ever hold."""
    best, ties = 0, 1
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best, ties = action, 1
        elif values[action] == values[best]:
            ties += 1
            best = action if pick(chance, ties) == 0 else best
    return best


@kernel
def hand_coded(state: list[float], mates: int, variables: int) -> int:
    """The benchmark's policy (Stone, Kuhlmann, Taylor and Liu 2006)."""
    nearest_taker, gaps, angles = state[1 + mates], variables - 2 * mates, variables - mates
    if nearest_taker > 5.0:
        return HOLD
    best, best_score = HOLD, 90.0
    for mate in range(mates):
        score = 4.0 * state[gaps + mate] + state[angles + mate]
        if score > best_score:
            best, best_score = mate + 1, score
    return best
