"""Decisions for the tests of rules."""

from typing import NamedTuple

import numpy as np

from keepaway.core.chance import Chance, seed_chance
from keepaway.core.records import allocate, view
from keepaway.decisions.pending import BY_POLICY, NO_INSTANCE
from keepaway.learning.rules.situation import INSTANCE, NOTED_ACTION, NOTES, REASON, Situation

# Two 3v2 instances of 4v3: with team-mates 1 and 2, and with 2 and 3.
TARGET_ACTIONS = np.array([[0, 1, 2], [0, 2, 3]])


class Choice(NamedTuple):
    action: int
    reason: int
    instance: int


def situation(values, source_values, **fields):
    chances = allocate(Chance)
    seed_chance(view(chances), 1)
    states = np.zeros(19), np.zeros((2, 13))
    arrays = np.array(values, float), *states, np.array(source_values, float), TARGET_ACTIONS
    now = Situation(*arrays, np.zeros(NOTES), chances[0], 0, 0, 0.0, 0.0, 0.0, True, False)
    return now._replace(**fields)


def choice(rule, now, **parameters):
    now.notes[NOTED_ACTION] = -1
    action = rule(now._replace(values=now.values.copy()), **parameters)
    if now.notes[NOTED_ACTION] != action:
        return Choice(action, BY_POLICY, NO_INSTANCE)
    return Choice(action, now.notes[REASON], now.notes[INSTANCE])
