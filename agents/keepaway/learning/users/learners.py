"""Learners written in plain Python: three calls, and nothing of soccer.

Each is played as a rule that ignores our Q.
"""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from keepaway.core.errors import InputError, users_code
from keepaway.core.records import Floats, Integers
from keepaway.decisions.pending import NO_INSTANCE
from keepaway.learning.rules.rule import Rule, bind_parameters
from keepaway.learning.rules.situation import Advice, Situation
from keepaway.learning.tables.tiling import Tiling
from keepaway.rcss.game import Task

_CALLS = ("start", "step", "end")


class Learner(Protocol):
    """One keeper's learner. Action 0 holds, and k passes to the k-th nearest team-mate."""

    def start(self, state: Floats) -> int:
        """The keeper's first decision of an episode."""

    def step(self, reward: float, state: Floats) -> int:
        """A later one. `reward` is the cycles since its last."""

    def end(self, reward: float) -> None:
        """The ball is lost. Not called if the keeper decided nothing, or the episode was cut."""


class Instances(NamedTuple):
    """Each by instance. With no source there are none."""

    states: Floats
    source_values: Floats  # Q', by source action.
    target_actions: Integers  # Likewise.


@dataclass(frozen=True)
class Setup:
    """What a learner's constructor is given, if it takes an argument."""

    task: Task
    keeper: int  # From 0.
    learning: bool  # False under `eval`, where alpha and epsilon are 0 too.
    alpha: float
    epsilon: float
    rng: np.random.Generator
    advice: Callable[[], Advice | None]  # For the decision being made, from the source's Q'.
    # The other learner options, for the learner to use as it sees fit.
    trace_decay: float = 0.0
    fade_hours: float = 0.0
    shared: bool = False
    tilings: int = Tiling().tilings
    tile_metres: float = Tiling().tile_metres
    tile_degrees: float = Tiling().tile_degrees
    instances: Callable[[], Instances] | None = None  # Of the decision being made.


def is_learner(code: Any) -> bool:
    return hasattr(code, "start") or hasattr(code, "step")


def can_freeze(learner: Any) -> bool:
    return callable(getattr(learner, "freeze", None))


class _Seat:
    """One keeper's learner, and the decision that it is making."""

    learner: Any
    _now: Situation

    def choose(self, now: Situation) -> Any:
        self._now = now
        return (
            self.learner.step(now.reward, now.state) if now.step else self.learner.start(now.state)
        )

    def end(self, now: Situation) -> None:
        self.learner.end(now.reward)

    def advice(self) -> Advice | None:
        action, value, instance = self._now.advice()
        return None if instance == NO_INSTANCE else Advice(int(action), float(value), instance)

    def instances(self) -> Instances:
        now = self._now
        return Instances(now.instance_states, now.source_values, now.target_actions.copy())


@dataclass(frozen=True)
class LearnerRule(Rule):
    plain_python: bool = True
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)  # The run's part of `Setup`.

    @property
    def title(self) -> str:
        return f"the learner {self.name}"

    def members(self, keepers: int) -> list[Any]:
        seats = []
        for keeper, rng in enumerate(np.random.default_rng(self.seed).spawn(keepers)):
            seats.append(seat := _Seat())
            setup = Setup(
                keeper=keeper, rng=rng, advice=seat.advice, instances=seat.instances, **self.options
            )
            with users_code(self.title):
                seat.learner = self.code(*[setup] * _wants_setup(self.code), **self.parameters)
        return seats

    def freeze(self, members: list[Any]) -> None:
        with users_code(self.title):
            for seat in members:
                seat.learner.freeze()

    def save(self, members: Sequence[Any], folder: Path) -> None:
        with users_code(self.title):
            for seat in members:
                if hasattr(seat.learner, "save"):
                    seat.learner.save(folder)


def learner_rule(
    name: str, learner: Any, given: Mapping[str, Any], seed: int, options: Mapping[str, Any]
) -> LearnerRule:
    for call in _CALLS:
        if not (inspect.isclass(learner) and callable(getattr(learner, call, None))):
            raise InputError(f"the learner {name} must be a class with a {call} method")
    bound = bind_parameters(f"the learner {name}", learner, given, _wants_setup(learner))
    return LearnerRule(name, learner, bound, seed=seed, options=options)


def mean_values(members: Sequence[Any], states: Floats) -> Any:
    """Q' from learners that have `values(states)`."""
    return np.mean([seat.learner.values(states) for seat in members], axis=0)


def _wants_setup(learner: type[Learner]) -> bool:
    """A first parameter with a default is the class's own, unless it is called `setup`."""
    first = next(
        iter(inspect.signature(learner, annotation_format=Format.STRING).parameters.values()), None
    )
    return first is not None and (first.default is first.empty or first.name == "setup")
