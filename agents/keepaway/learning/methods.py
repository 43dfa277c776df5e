"""The policies and methods by name. A method is a start plus a rule, with tuned defaults."""

import re
from dataclasses import dataclass
from typing import Literal

# Who answers a kind of decision. The last three are each for one kind.
HAND_CODED, IN_PYTHON, LEARNED, ALWAYS_HOLD, RANDOM, CHASE = range(6)
FIXED_POLICIES = {"hold": ALWAYS_HOLD, "random": RANDOM, "hand": HAND_CODED}
NAMED_TAKERS = ("standard", "chase", "learned")

# Each built-in rule's name in rules/built_in.py.
RULES = {
    "greedy": "epsilon_greedy",
    "advice": "epsilon_advice",
    "policy-reuse": "PolicyReuse",
    "bonus": "value_bonus",
    "extra-action": "ExtraAction",
    "shaping": "Shaping",
}
# Which layers Q begins with. The first two hold nothing of the source.
Start = Literal["blank", "extra", "copy", "prior", "tied"]


@dataclass(frozen=True)
class Method:
    start: Start
    rule: str
    mapping: str | None  # None if it takes no source.
    alpha: float
    epsilon: float
    fade_hours: float
    patience: float = 0.0  # The parameter of the rule `greedy`.

    @property
    def takes_one_instance(self) -> bool:
        return self.mapping == "single"

    @property
    def starts_from_source(self) -> bool:
        return self.start not in ("blank", "extra")


# The mappings and the rates come from the searches in launch/.
METHODS = {
    "sarsa": Method("blank", "greedy", None, 1, 0.03, 1),
    "advice": Method("blank", "advice", "nearest", 1.5, 0.001, 0.5),
    "policy-reuse": Method("blank", "policy-reuse", "nearest", 1, 0.01, 1),
    "bonus": Method("blank", "bonus", "nearest", 1.5, 0.01, 0.5),
    "extra-action": Method("extra", "extra-action", "nearest", 0.5, 0.001, 0.5),
    "shaping": Method("blank", "shaping", "nearest", 0.5, 0.01, 3),
    "copy": Method("copy", "greedy", "single", 0.5, 0.03, 3),
    "reuse": Method("prior", "greedy", "single", 0.5, 0.03, 3),
    "prior": Method("prior", "greedy", "nearest", 0.25, 0.001, 1),
    "tied": Method("tied", "greedy", "nearest", 0.04, 0.001, 3, patience=4),
}
# Those that can do without a source, which takes other rates.
WITHOUT_SOURCE = {
    "sarsa": METHODS["sarsa"],
    "tied": Method("tied", "greedy", None, 0.35, 0.01, 0.5, patience=1.5),
}
# In 3v2 it is the quick source. It explores more, for the sake of the tasks that follow.
QUICK_SOURCE = Method("tied", "greedy", None, 0.22, 0.2, 0.9)
BEST_METHOD = "tied"
# A source is plain SARSA, with the settings and the length whose advice did best.
SOURCE_SETTINGS = {"alpha": 1, "epsilon": 0.3, "fade_hours": 3}
SOURCE_HOURS = 20.0
# For a learner of the user's own, which nothing was tuned for.
UNTUNED = Method("blank", "greedy", "nearest", 0.125, 0.01, 0)


def names_code(name: str) -> bool:
    """Whether it has the form `module:name`."""
    return bool(re.fullmatch(r"\w[\w.]*:\w[\w.]*", name)) and not name.endswith(".npz")


def preset(name: str | None, task: str, *, has_source: bool) -> Method:
    if (name, task, has_source) == ("tied", "3v2", False):
        return QUICK_SOURCE
    table = METHODS if has_source else METHODS | WITHOUT_SOURCE
    return table.get(str(name), UNTUNED)
