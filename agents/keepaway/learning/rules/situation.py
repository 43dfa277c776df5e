"""What a rule is given. It reads the same in plain Python and compiled."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from keepaway.core.chance import Chance, uniform
from keepaway.core.compiled import compiled_as, entry, kernel, specialise, with_compiled_methods
from keepaway.core.records import Floats, Integers, allocate, as_array
from keepaway.decisions.pending import BY_ADVICE, BY_EXPLORING, HOLD, NO_INSTANCE

# The places in `Situation.notes`. The first four count only if the rule returns the noted action.
NOTED_ACTION, REASON, INSTANCE, LEARNED_AS, ADDED_REWARD, NOTES = range(6)
ITSELF = -1


class Advice(NamedTuple):
    """The best that the source task offers: a target action, its Q', and the instance's index."""

    action: int
    value: float
    instance: int


@with_compiled_methods
class Situation(NamedTuple):
    """One keeper's decision. Action 0 holds, and k passes to the k-th nearest team-mate.

    With no source there are no instances. Once the ball is `lost`, the arrays mean nothing.
    """

    values: Floats  # Q(s, ·). A copy, which the rule may change before it chooses.
    state: Floats
    instance_states: Floats  # By instance and the source's variable.
    source_values: Floats  # Q', by instance and source action.
    target_actions: Integers  # Likewise.
    notes: Floats
    chance: Chance
    keeper: int
    step: int  # How many decisions this keeper has made in the episode before this one.
    reward: float  # The cycles since its last.
    hours: float  # Of learning so far.
    epsilon: float
    learning: bool
    lost: bool

    def random(self) -> float:
        """A number in [0, 1), from the run's seed."""
        return _draw(self.chance)

    def explores(self) -> bool:
        return 1.0 - self.random() <= self.epsilon

    def random_action(self) -> int:
        action = int(self.random() * len(self.values))
        return _note(self.notes, action, BY_EXPLORING, NO_INSTANCE, ITSELF)

    def greedy(self) -> int:
        """Ties are broken at random, or an untrained keeper would only ever hold."""
        best, ties = 0, 1
        for action in range(1, len(self.values)):
            if self.values[action] > self.values[best]:
                best, ties = action, 1
            elif self.values[action] == self.values[best]:
                ties += 1
                best = action if int(self.random() * ties) == 0 else best
        return best

    def epsilon_greedy(self) -> int:
        return self.random_action() if self.explores() else self.greedy()

    def advice(self) -> Advice:
        """Lines 6 to 19 of ε-Advice's Algorithm 1. With no Q' above 0, its instance is -1."""
        best = Advice(HOLD, 0.0, NO_INSTANCE)
        for instance in range(self.target_actions.shape[0]):
            for action in range(self.target_actions.shape[1]):
                if best.value < self.source_values[instance, action]:
                    value = self.source_values[instance, action]
                    best = Advice(self.target_actions[instance, action], value, instance)
        return best

    def follow(self, action: int, instance: int = NO_INSTANCE, learned_as: int = ITSELF) -> int:
        """Return `action`, counted as advice. SARSA updates Q of `learned_as` in its place."""
        return _note(self.notes, action, BY_ADVICE, instance, learned_as)


@kernel
def _note(notes: Floats, action: int, reason: int, instance: int, learned_as: int) -> int:
    notes[NOTED_ACTION], notes[REASON] = action, reason
    notes[INSTANCE], notes[LEARNED_AS] = instance, learned_as
    return action


@compiled_as(uniform)
def _draw(chance: Chance) -> float:
    """The generator's arithmetic is slow in plain Python, and overflows on purpose."""
    return _compiled_uniform()(chance)


@cache
def _compiled_uniform() -> Callable[[Any], float]:
    return specialise(entry(uniform), as_array(allocate(Chance))[0])
