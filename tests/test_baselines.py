"""The published rules, on numbers worked by hand."""

import math

import numpy as np
import pytest

import keepaway
from helpers import compiled
from keepaway.decisions.pending import BY_ADVICE, BY_POLICY, NO_INSTANCE
from keepaway.learning.agent import end_episode
from keepaway.learning.assembly import Policy, Rates, assemble, learned
from keepaway.learning.linking import Link
from keepaway.learning.methods import LEARNED
from keepaway.learning.rules.built_in import ExtraAction, PolicyReuse, epsilon_greedy, value_bonus
from keepaway.learning.rules.rule import Rule
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.transfer.mappings import named_mapping
from keepaway.learning.transfer.starts import advisor
from keepaway.learning.users.sources import SourceFunction
from keepaway.rcss.game import Field, Task
from scenes import decide, scene_of, values_of
from situations import choice, situation

VALUES = [2, 10, 6, 4]
ADVISES_3 = [[5, 9, 2], [7, 1, 30]]
OWN, ADVISED = (1, BY_POLICY, NO_INSTANCE), (3, BY_ADVICE, 1)


@pytest.mark.parametrize(("bonus", "expected"), [(5.9, OWN), (6.1, ADVISED)])
def test_a_bonus_must_close_the_gap_to_the_greedy_action(bonus, expected):
    assert choice(value_bonus, situation(VALUES, ADVISES_3), bonus=bonus) == expected


@pytest.mark.parametrize(("hours", "action"), [(0, 1), (2.7, 1), (2.9, 0)])
def test_patience_grows_with_learning(hours, action):
    """At 2.8 hours it is 8 of its 10 cycles, which is the gap to the greedy action."""
    now = situation(VALUES, ADVISES_3, hours=hours)
    assert choice(epsilon_greedy, now, patience=10).action == action


def test_the_extra_action_is_forced_at_first_and_then_competes():
    rule, low = ExtraAction(forced_episodes=2), situation([*VALUES, 9], ADVISES_3)
    chosen = []
    for _ in range(3):
        chosen.append(choice(rule.choose, low))
        rule.end(low)
    assert chosen == [ADVISED, ADVISED, OWN]
    assert choice(rule.choose, situation([*VALUES, 11], ADVISES_3)) == ADVISED
    assert choice(ExtraAction().choose, low._replace(learning=False)) == OWN


def share_advised(rule, now):
    return np.mean([choice(rule.choose, now) == ADVISED for _ in range(4000)])


def test_reuse_follows_the_source_less_at_each_step():
    rule = PolicyReuse()
    rule.reuses = True
    for step, psi in ((1, 0.95), (10, 0.599), (40, 0.129)):
        now = situation(VALUES, ADVISES_3, step=step)
        assert share_advised(rule, now) == pytest.approx(psi, abs=0.025)


def test_reuse_is_picked_by_a_softmax_of_mean_returns():
    rule, now = PolicyReuse(sharpening=0.01), situation(VALUES, ADVISES_3)
    assert share_advised(rule, now) == pytest.approx(0.5, abs=0.025)
    for reuses, rewards in ((True, (20, 30)), (True, (60, 10)), (False, (5, 25))):
        choice(rule.choose, now)
        choice(rule.choose, now._replace(step=1, reward=rewards[0]))
        rule.reuses = reuses
        rule.end(now._replace(reward=rewards[1]))
    assert (rule.reuse_mean, rule.own_mean) == (60, 30)
    softmax = math.exp(0.03 * 60) / (math.exp(0.03 * 60) + math.exp(0.03 * 30))
    assert share_advised(rule, now) == pytest.approx(softmax, abs=0.025)
    rule.own_mean, rule.own_episodes = 1e6, 10**6  # Its exponential would overflow.
    assert share_advised(rule, now) == 0


def learn_from_one_episode(name, extra_actions, **parameters):
    """Decisions at cycles 0 and 7, whose Q' peaks at 40 and 25. The ball is lost at 10."""
    task, peaks = Task(4, 3), iter([40.0, 25.0])
    source = SourceFunction("peaks", lambda _: np.diag([0, 0, next(peaks)]), Task(3, 2))
    q = ValueFunction(task, (Layer.blank(task, Tiling(), Field(), 1, extra_actions),))
    advice = advisor(source, named_mapping("nearest", task, source.task))
    policy = Policy(LEARNED, q, advice, Rates(0.5), Rule.of(name, None, parameters), learning=True)
    agent = assemble(policy, task, 0)
    link = Link(policy, agent)
    # The second is so far away that no tile of a distance or an angle is shared.
    first = 0j, [5, 5.5j, -6], [2 + 0.1j, 0.1 + 2.5j, -3 + 0.1j]
    second = 14, [14 + 12j, 14 - 14j, 30], [7.5, 7, 6.5]
    actions = [decide(agent, 0, scene_of(*each), at) for each, at in ((first, 0), (second, 7))]
    compiled(end_episode)(agent, 10, True)
    assert not link.has_failed
    return actions, [values_of(learned(q, agent), each) for each in (first, second)]


def test_shaping_adds_the_change_in_potential_which_ends_at_0():
    actions, (first, second) = learn_from_one_episode("shaping", 0, scale=2)
    assert first[actions[0]] == pytest.approx(0.5 * (7 + 50 - 80), abs=1e-3)
    assert second[actions[1]] == pytest.approx(0.5 * (3 + 0 - 50), abs=1e-3)


def test_the_extra_action_is_the_one_that_learns():
    actions, (first, second) = learn_from_one_episode("extra-action", 1, forced_episodes=1)
    assert actions == [3, 3]
    assert [*first, *second] == pytest.approx([0, 0, 0, 0, 3.5, 0, 0, 0, 0, 1.5], abs=1e-3)


@pytest.mark.parametrize("method", ["policy-reuse", "bonus", "extra-action", "shaping", "tied"])
def test_each_resumes_exactly_and_its_q_file_plays_and_advises(method, source):
    def train(out, hours, **options):
        run = keepaway.train(
            "4v3", backend="sim", method=method, source=source, hours=hours, out=out, **options
        )
        return run.episodes.ends.tolist()

    train("broken", 0.3)
    assert (
        train("broken", 0.6, resume=True)
        == train("whole", 0.6)
        == train("plain", 0.6, plain_python=True)
    )
    assert keepaway.evaluate("4v3", "whole", backend="sim", episodes=50).mean_hold_seconds > 3
    assert (
        keepaway.train("5v4", backend="sim", method="prior", source="whole", episodes=5).record[
            "instances"
        ]
        == 4
    )
