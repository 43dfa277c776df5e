"""Learners written in plain Python: three calls, and nothing of soccer."""

import importlib
import inspect
import operator
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from keepaway.core.errors import InputError, mark_as_users
from keepaway.core.records import Floats
from keepaway.decisions.desk import DecisionDesk
from keepaway.decisions.pending import NO_INSTANCE, Decision
from keepaway.decisions.rewards import PASSING
from keepaway.learning.rules import Advice
from keepaway.learning.tables.tiling import Tiling
from keepaway.rcss.game import Task


class Learner(Protocol):
    """One keeper's learner. Action 0 holds, and k passes to the k-th nearest team-mate."""

    def start(self, state: Floats) -> int:
        """The keeper's first decision of an episode."""

    def step(self, reward: float, state: Floats) -> int:
        """A later one. `reward` is the cycles since its last."""

    def end(self, reward: float) -> None:
        """The ball is lost. Not called if the keeper decided nothing, or the episode was cut."""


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


def names_learner(policy: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.]*:\w[\w.]*", policy)) and not policy.endswith(".npz")


def import_learner(name: str) -> type[Learner]:
    """The class called `module:Class`. The module may be in the current directory."""
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        learner: type[Learner] = operator.attrgetter(attribute)(importlib.import_module(module))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot load the learner {name}: {error}") from None
    except Exception as error:
        mark_as_users(error, name)
        raise
    for method in ("start", "step", "end"):
        if not (inspect.isclass(learner) and callable(getattr(learner, method, None))):
            raise InputError(f"the learner {name} must be a class with a {method} method")
    return learner


class Learners:
    """One learner for each keeper, answering the passing decisions."""

    def __init__(
        self,
        learner: type[Learner],
        desk: DecisionDesk,
        task: Task,
        seed: int,
        options: Mapping[str, Any],
    ) -> None:
        """`options` are the fields of `Setup` that come from the run's settings."""
        self._desk, self._name = desk, f"the learner {learner.__qualname__}"
        self._have_decided: list[int] = []  # In this episode.
        make: Callable[..., Learner] = learner
        self._members = []
        for keeper, rng in enumerate(np.random.default_rng(seed).spawn(task.keepers)):
            advice = partial(_advice, desk.details(keeper))
            setup = Setup(task=task, keeper=keeper, rng=rng, advice=advice, **options)
            with self._users_code():
                self._members.append(make(setup) if _wants_setup(learner) else make())

    def answer(self) -> None:
        while decision := self._desk.next_open():
            learner, state = self._members[decision.player], decision.state.copy()
            try:
                if decision.reward is None:
                    self._have_decided.append(decision.player)
                    action = learner.start(state)
                else:
                    action = learner.step(decision.reward, state)
            except Exception as error:  # As `_users_code`, which is too slow for every decision.
                mark_as_users(error, self._name)
                raise
            self._desk.answer(decision, action)

    def end_episode(self) -> None:
        with self._users_code():
            for keeper in self._have_decided:
                self._members[keeper].end(self._desk.final_reward(PASSING, keeper))
        self.cut_episode()

    def cut_episode(self) -> None:
        self._have_decided.clear()

    def save(self, folder: Path) -> None:
        with self._users_code():
            for learner in self._members:
                if hasattr(learner, "save"):
                    learner.save(folder)

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            mark_as_users(error, self._name)
            raise


def _advice(decision: Decision) -> Advice | None:
    if decision.instance == NO_INSTANCE:
        return None
    return Advice(
        int(decision.advised_action), float(decision.advised_value), int(decision.instance)
    )


def _wants_setup(learner: type[Learner]) -> bool:
    """A first parameter with a default is the class's own, unless it is called `setup`."""
    first = next(iter(inspect.signature(learner).parameters.values()), None)
    return first is not None and (first.default is first.empty or first.name == "setup")
