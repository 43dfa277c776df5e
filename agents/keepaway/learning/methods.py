"""The policies and methods by name. A method is a start plus a rule, with tuned defaults."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

# Who answers a kind of decision. Only passing has policies besides the first two.
HAND_CODED, IN_PYTHON, ALWAYS_HOLD, RANDOM, LEARNED = range(5)
FIXED_POLICIES = {"hold": ALWAYS_HOLD, "random": RANDOM, "hand": HAND_CODED}

EPSILON_GREEDY, EPSILON_ADVICE = range(2)
Start: TypeAlias = Literal["blank", "copy", "prior", "tied"]  # Which layers Q begins with.


@dataclass(frozen=True)
class Method:
    start: Start
    rule: int
    mapping: str | None  # None if it takes no source.
    alpha: float
    epsilon: float
    fade_hours: float

    @property
    def takes_one_instance(self) -> bool:
        return self.mapping == "single"


# The mappings and the rates won the search in launch/tuning/.
METHODS = {
    "sarsa": Method("blank", EPSILON_GREEDY, None, 1, 0.03, 1),
    "advice": Method("blank", EPSILON_ADVICE, "nearest", 1.5, 0.001, 0.5),
    "copy": Method("copy", EPSILON_GREEDY, "single", 0.5, 0.03, 3),
    "reuse": Method("prior", EPSILON_GREEDY, "single", 0.5, 0.03, 3),
    "prior": Method("prior", EPSILON_GREEDY, "nearest", 0.25, 0.001, 1),
    "tied": Method("tied", EPSILON_GREEDY, "nearest", 0.125, 0.001, 3),
}
# Those that can do without a source, which takes other rates.
WITHOUT_SOURCE = {
    "sarsa": METHODS["sarsa"],
    "tied": Method("tied", EPSILON_GREEDY, None, 0.5, 0.01, 0.5),
}
BEST_METHOD = "tied"
# A source is plain SARSA, with the settings and the length whose advice did best.
SOURCE_SETTINGS = {"alpha": 1, "epsilon": 0.3, "fade_hours": 3}
SOURCE_HOURS = 20.0
# For a learner of the user's own, which nothing was tuned for.
UNTUNED = Method("blank", EPSILON_GREEDY, "nearest", 0.125, 0.01, 0)


def preset(name: str | None, *, has_source: bool) -> Method:
    table = METHODS if has_source else METHODS | WITHOUT_SOURCE
    return table.get(str(name), UNTUNED)
