"""Algorithm 1, on numbers worked by hand."""

from collections import Counter

import numpy as np
import pytest

from helpers import compiled
from keepaway.core.chance import Chance, seed_chance
from keepaway.core.records import allocate, view
from keepaway.decisions.pending import BY_ADVICE, BY_EXPLORING, BY_POLICY, NO_INSTANCE
from keepaway.learning.fixed import hand_coded
from keepaway.learning.rules import Advice, Situation, best_advice, epsilon_advice
from keepaway.rcss.game import Task

# Two 3v2 instances of 4v3: with team-mates 1 and 2, and with 2 and 3.
TARGET_ACTIONS = np.array([[0, 1, 2], [0, 2, 3]])
NO_ADVICE = Advice(0, 0.0, NO_INSTANCE)


def choose(epsilon, values, advice, times=1):
    chance = view(allocate(Chance))
    seed_chance(chance, 1)
    source_values = np.zeros(TARGET_ACTIONS.shape)
    source_values[advice.instance, TARGET_ACTIONS[advice.instance] == advice.action] = advice.value
    states = np.zeros(19), np.zeros((2, 13))
    now = Situation(
        np.array(values, float), *states, source_values, TARGET_ACTIONS, 0, epsilon, chance
    )
    return [compiled(epsilon_advice)(now) for _ in range(times)]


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
    assert compiled(best_advice)(np.array(source_values, float), TARGET_ACTIONS) == expected


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        (Advice(3, 14.1, 1), (3, BY_ADVICE, 1, True)),  # 14.1 - 10 > 4
        (
            Advice(3, 14.0, 1),
            (1, BY_POLICY, NO_INSTANCE, False),
        ),  # 14 - 10 = 4, and line 21 is strict
        (Advice(3, 12.0, 1), (1, BY_POLICY, NO_INSTANCE, False)),
        (Advice(1, 20.5, 0), (1, BY_ADVICE, 0, False)),  # 20.5 - 10 > 10, but nothing changes
    ],
)
def test_line_21(advice, expected):
    assert choose(0.0, [2, 10, 6, 4], advice) == [expected]


def test_without_a_positive_source_value_there_is_no_advice():
    # Here line 21 alone would hold: 0 - (-1) > -5.
    assert choose(0.0, [-5, -1, -3, -4], NO_ADVICE) == [(1, BY_POLICY, NO_INSTANCE, False)]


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
