"""A learner that replays its experience: least-squares policy iteration (Lagoudakis and Parr 2003).

Q is piecewise linear in each variable. All passes share their weights, so any task has as many.
"""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

import keepaway
from keepaway.rcss.game import StateLayout, Task

type Floats = NDArray[np.floating]

_TO_CENTRE, _TO_TAKER = (0, 4, 8, 12, 16), (0.5, 1.5, 3, 4.5, 6.5, 10, 16)
_TO_MATE, _GAP, _ANGLE = (3, 8, 12, 16, 22), (1, 4, 8, 13, 20), (0, 10, 20, 32, 50, 90)
_CONSTANT = 30  # Large, so that the ridge leaves its weights free.
_KEPT, _FIRST_FIT, _GROWTH, _ITERATIONS = 30_000, 150, 1.15, 4


def _ramps(*knots: tuple[float, ...]) -> Floats:
    """Each is a variable, and two neighbouring knots. A ridge on their weights keeps Q smooth."""
    return np.array([(at, *pair) for at, own in enumerate(knots) for pair in pairwise(own)], float)


_OF_HOLDER = _ramps(_TO_CENTRE, _TO_TAKER, _TO_TAKER)
_OF_MATE = _ramps(_TO_MATE, _TO_CENTRE, _GAP, _ANGLE)
_MATES_PART = 1 + len(_OF_HOLDER)
_PART = _MATES_PART + len(_OF_MATE)
_WEIGHTS = 2 * _PART + len(_OF_MATE)


@njit(cache=True)
def _height(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


@njit(cache=True)
def _features(states: Floats, at: StateLayout, keepers: int) -> Floats:
    """By state and action: a part for all actions, one for holding, and one for passing."""
    rows = np.zeros((len(states), keepers, _WEIGHTS), np.float32)
    of_holder = 0, at.takers_to_holder, at.takers_to_holder + 1
    of_mate = at.mates_to_holder, at.mates_to_centre, at.gaps, at.angles
    for place, state in enumerate(states):
        row, most_open = rows[place], state[at.angles :].argmax()
        row[:, 0] = row[0, _PART] = _CONSTANT
        for ramp, (variable, low, high) in enumerate(_OF_HOLDER):
            height = _height(state[of_holder[int(variable)]], low, high)
            row[:, 1 + ramp] = row[0, _PART + 1 + ramp] = height
        for ramp, (variable, low, high) in enumerate(_OF_MATE):
            passes, first = row[1:, 2 * _PART + ramp], of_mate[int(variable)]
            for mate in range(keepers - 1):
                passes[mate] = _height(state[first + mate], low, high)
            row[:, _MATES_PART + ramp] = passes.mean()
            row[0, _PART + _MATES_PART + ramp] = passes[most_open]
    return rows


class Choice(NamedTuple):
    state: Floats
    prior: Floats
    action: int


class Experience:
    """The latest steps, and the weights that fit them."""

    def __init__(self, task: Task, discount: float, ridge: float, patience: float) -> None:
        self._shape, self._discount, self._ridge = (task.layout, task.keepers), discount, ridge
        self._steps: deque[tuple[Choice, float, Choice, bool]] = deque(maxlen=_KEPT)
        self._seen, self._next_fit = 0, float(_FIRST_FIT)
        self.weights = np.zeros(_WEIGHTS)
        self.patience = patience * np.eye(task.keepers)[0]

    def features(self, states: Floats) -> Floats:
        return _features(states, *self._shape)

    def add(self, before: Choice, cycles: float, after: Choice | None) -> None:
        self._steps.append((before, cycles, after or before, after is not None))
        self._seen += 1
        if self._seen >= self._next_fit:
            self._next_fit *= _GROWTH
            self._fit()

    def _fit(self) -> None:
        befores, cycles, afters, goes_on = zip(*self._steps, strict=True)
        states, priors, actions = map(np.array, zip(*befores, strict=True))
        next_states, next_priors, _ = map(np.array, zip(*afters, strict=True))
        each = np.arange(len(states))
        taken = self.features(states)[each, actions].astype(float)
        offered = self.features(next_states)
        discounts = self._discount ** np.array(cycles)
        earned = (1 - discounts) / (1 - self._discount) - priors[each, actions]
        discounts *= goes_on
        spread = taken.T @ taken + self._ridge * np.eye(len(self.weights))
        for _ in range(_ITERATIONS):
            values = offered @ self.weights.astype(np.float32) + next_priors
            best = (values + self.patience).argmax(axis=1)
            solved = np.linalg.solve(
                spread - taken.T @ (discounts[:, None] * offered[each, best]),
                taken.T @ (earned + discounts * next_priors[each, best]),
            )
            self.weights = (self.weights + solved) / 2  # Whole steps swing between policies.


class LeastSquares:
    """With a source, it learns a term beside the mean Q' of the instances that have each action."""

    latest: Experience | None = None

    def __init__(
        self,
        setup: keepaway.Setup,
        discount: float = 0.99,
        ridge: float = 10.0,
        patience: float = 0.5,
    ) -> None:
        if not (setup.shared and setup.keeper):
            LeastSquares.latest = Experience(setup.task, discount, ridge, patience)
        self._setup, self._experience = setup, LeastSquares.latest
        self._epsilon, self._learns = setup.epsilon, setup.learning

    def start(self, state: Floats) -> int:
        rng, prior = self._setup.rng, self._prior()
        values = self.values(state[None])[0] + prior
        if rng.random() < self._epsilon or not values.any():
            action = rng.integers(len(values))
        else:
            action = (values + self._experience.patience).argmax()
        self._last = Choice(state, prior, int(action))
        return self._last.action

    def step(self, reward: float, state: Floats) -> int:
        before, action = self._last, self.start(state)
        if self._learns:
            self._experience.add(before, reward, self._last)
        return action

    def end(self, reward: float) -> None:
        if self._learns:
            self._experience.add(self._last, reward, None)

    def freeze(self) -> None:
        self._epsilon, self._learns = 0.0, False

    def values(self, states: Floats) -> Floats:
        return self._experience.features(states) @ self._experience.weights

    def _prior(self) -> Floats:
        _, values, actions = self._setup.instances()
        keepers = self._setup.task.keepers
        counts = np.bincount(actions.ravel(), minlength=keepers)
        return np.bincount(actions.ravel(), values.ravel(), keepers) / np.maximum(counts, 1)
