"""Rules: how a learning keeper chooses. Action 0 holds; k passes to the k-th nearest team-mate."""

from typing import NamedTuple

from keepaway.core.chance import Chance, pick, uniform
from keepaway.core.compiled import kernel
from keepaway.core.records import Floats, Integers
from keepaway.decisions.pending import BY_ADVICE, BY_EXPLORING, BY_POLICY, NO_INSTANCE
from keepaway.learning.methods import EPSILON_ADVICE

HOLD = 0


class Situation(NamedTuple):
    """All that a rule is given. With no source there are no instances."""

    values: Floats  # Q(s, ·).
    state: Floats
    instance_states: Floats  # By instance and the source's variable.
    source_values: Floats  # Q', by instance and source action.
    target_actions: Integers  # Likewise.
    time: int
    epsilon: float
    chance: Chance


class Choice(NamedTuple):
    action: int
    reason: int
    instance: int  # The one whose advice was taken, or NO_INSTANCE.
    overruled: bool  # Advice was taken, and differed from the greedy action.


class Advice(NamedTuple):
    """The best that the source task offers: a target action, its Q', and the instance's index."""

    action: int
    value: float
    instance: int


@kernel
def apply_rule(rule: int, now: Situation) -> Choice:
    if rule == EPSILON_ADVICE:
        return epsilon_advice(now)
    return epsilon_greedy(now)


@kernel
def epsilon_greedy(now: Situation) -> Choice:
    if 1.0 - uniform(now.chance) <= now.epsilon:
        return Choice(pick(now.chance, len(now.values)), BY_EXPLORING, NO_INSTANCE, False)
    return Choice(greedy(now.values, now.chance), BY_POLICY, NO_INSTANCE, False)


@kernel
def epsilon_advice(now: Situation) -> Choice:
    """Algorithm 1 of Partalas, Tsoumakas, Tzevanidis and Vlahavas (2009)."""
    own = epsilon_greedy(now)
    advice = best_advice(now.source_values, now.target_actions)
    if own.reason == BY_EXPLORING or advice.instance == NO_INSTANCE:
        return own
    if advice.value - now.values[own.action] > now.values[advice.action]:
        return Choice(advice.action, BY_ADVICE, advice.instance, advice.action != own.action)
    return own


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
