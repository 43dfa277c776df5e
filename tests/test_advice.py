"""Algorithm 1, on numbers worked by hand."""

from collections import Counter

import numpy as np
import pytest

from helpers import compiled
from keepaway.decisions.pending import BY_ADVICE, BY_EXPLORING, BY_POLICY, NO_INSTANCE
from keepaway.learning.fixed import hand_coded
from keepaway.learning.rules.built_in import epsilon_advice
from keepaway.learning.rules.situation import Advice
from keepaway.rcss.game import Task
from situations import TARGET_ACTIONS, choice, situation

NO_ADVICE = Advice(0, 0.0, NO_INSTANCE)


def choose(epsilon, values, advice, times=1):
    source_values = np.zeros(TARGET_ACTIONS.shape)
    source_values[advice.instance, TARGET_ACTIONS[advice.instance] == advice.action] = advice.value
    now = situation(values, source_values, epsilon=epsilon)
    return [choice(epsilon_advice, now) for _ in range(times)]


@pytest.mark.parametrize(
    ("source_values", "expected"),
    [
        ([[5, 9, 2], [7, 1, 3]], (1, 9, 0)),
        ([[5, 9, 2], [7, 1, 30]], (3, 30, 1)),  # The second pass of that instance is pass 3.
        ([[5, 9, 2], [7, 9, 3]], (1, 9, 0)),  # Line 12 is strict, so the first of equals stays.
        ([[0, -1, -2], [-3, 0, -4]], NO_ADVICE),
    ],
)
def test_advice_is_the_best_source_action_mapped_back(source_values, expected):
    assert situation([0] * 4, source_values).advice() == expected


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        (Advice(3, 14.1, 1), (3, BY_ADVICE, 1)),  # 14.1 - 10 > 4
        (
            Advice(3, 14.0, 1),
            (1, BY_POLICY, NO_INSTANCE),
        ),  # 14 - 10 = 4, and line 21 is strict
        (Advice(3, 12.0, 1), (1, BY_POLICY, NO_INSTANCE)),
        (Advice(1, 20.5, 0), (1, BY_ADVICE, 0)),  # 20.5 - 10 > 10, but nothing changes
    ],
)
def test_line_21(advice, expected):
    assert choose(0.0, [2, 10, 6, 4], advice) == [expected]


def test_advice_by_the_mean_and_scaled():
    now = situation([2, 10, 6, 4], [[20, 18, 29], [28, 9, 1]])  # Means: 24, 18, 19 and 1.
    assert choice(epsilon_advice, now) == (2, BY_ADVICE, 0)
    assert choice(epsilon_advice, now, mean=True) == (0, BY_ADVICE, 1)
    assert choice(epsilon_advice, now, scale=0.56).action == 2  # 16.24 - 10 > 6
    assert choice(epsilon_advice, now, scale=0.55).action == 1  # 15.95 - 10 < 6


def test_without_a_positive_source_value_there_is_no_advice():
    # Here line 21 alone would hold: 0 - (-1) > -5.
    assert choose(0.0, [-5, -1, -3, -4], NO_ADVICE) == [(1, BY_POLICY, NO_INSTANCE)]


def test_exploring_ignores_advice_and_tries_every_action():
    choices = choose(0.2, [2, 10, 6, 4], Advice(3, 99.0, 1), 4000)
    explored = Counter(choice.action for choice in choices if choice.reason == BY_EXPLORING)
    assert [explored[action] for action in range(4)] == pytest.approx([200] * 4, abs=45)
    assert {choice.action for choice in choices if choice.reason != BY_EXPLORING} == {3}


def test_ties_are_broken_evenly():
    chosen = Counter(choice.action for choice in choose(0.0, [1, 0, 1, 1], NO_ADVICE, 1500))
    assert [chosen[action] for action in range(4)] == pytest.approx([500, 0, 500, 500], abs=60)


@pytest.mark.parametrize(
    ("taker", "gaps", "angles", "action"),
    [
        (5.1, (20, 20), (90, 90), 0),
        (5.0, (10, 12), (51, 44), 2),  # 91 and 92
        (3.0, (10, 12), (60, 44), 1),
        (3.0, (10, 10), (50, 20), 0),  # 90 is not above 90
    ],
)
def test_hand_coded_policy(taker, gaps, angles, action):
    state = np.array([1, 9, 9, taker, 9, 1, 1, 1, 1, *gaps, *angles], float)
    assert compiled(hand_coded)(state, Task(3, 2).layout, 2) == action
