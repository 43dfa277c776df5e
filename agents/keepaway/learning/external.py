"""Learners written in plain Python: three calls, and nothing of soccer."""

import importlib
import inspect
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from keepaway.core.errors import InputError
from keepaway.core.records import Floats, as_array, view
from keepaway.learning.agent import Agent
from keepaway.learning.choice import NO_INSTANCE, Advice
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


def import_learner(name: str) -> type[Learner]:
    """The class called `module:Class`. The module may be in the current directory."""
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        learner: type[Learner] = operator.attrgetter(attribute)(importlib.import_module(module))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot load the learner {name}: {error}") from None
    for method in ("start", "step", "end"):
        if not (inspect.isclass(learner) and callable(getattr(learner, method, None))):
            raise InputError(f"the learner {name} must be a class with a {method} method")
    return learner


class Questions:
    """The decision that an agent is waiting on, read straight from its arrays."""

    def __init__(self, agent: Agent, task: Task) -> None:
        self._latest = view(agent.plans).latest
        self._keeper = as_array(agent.plans)["latest"]["keeper"]
        self.state: Floats = as_array(self._latest.state)[: task.variables]  # A live view.
        self._actions = task.keepers

    @property
    def keeper(self) -> int:
        return int(self._keeper[0])

    def advice(self) -> Advice | None:
        latest = self._latest
        advice = Advice(
            int(latest.advised_action), float(latest.advised_value), int(latest.instance)
        )
        return None if advice.instance == NO_INSTANCE else advice

    def checked(self, action: Any) -> int:
        try:
            if 0 <= (index := operator.index(action)) < self._actions:
                return index
        except TypeError:
            pass
        raise InputError(
            f"an action is a whole number from 0 to {self._actions - 1}, not {action!r}"
        )


class Learners:
    """One learner for each keeper, and the rewards that each is owed."""

    def __init__(self, learner: type[Learner], agent: Agent, task: Task, seed: int) -> None:
        self._questions = Questions(agent, task)
        self._decided_at: dict[int, int] = {}
        plan = view(agent.plans)
        alpha, epsilon = float(plan.alpha), float(plan.epsilon)
        make: Callable[..., Learner] = learner
        self._members = []
        for keeper, rng in enumerate(np.random.default_rng(seed).spawn(task.keepers)):
            setup = Setup(task, keeper, alpha > 0, alpha, epsilon, rng, self._questions.advice)
            self._members.append(make(setup) if _wants_setup(learner) else make())

    def answer(self, time: int) -> int:
        keeper, state = self._questions.keeper, self._questions.state.copy()
        learner, since = self._members[keeper], self._decided_at.get(keeper)
        self._decided_at[keeper] = time
        action = learner.start(state) if since is None else learner.step(float(time - since), state)
        return self._questions.checked(action)

    def end_episode(self, time: int) -> None:
        for keeper, since in self._decided_at.items():
            self._members[keeper].end(float(time - since))
        self.cut_episode()

    def cut_episode(self) -> None:
        self._decided_at.clear()

    def save(self, folder: Path) -> None:
        for learner in self._members:
            if hasattr(learner, "save"):
                learner.save(folder)


def _wants_setup(learner: type[Learner]) -> bool:
    """A first parameter with a default is the class's own, unless it is called `setup`."""
    first = next(iter(inspect.signature(learner).parameters.values()), None)
    return first is not None and (first.default is first.empty or first.name == "setup")
