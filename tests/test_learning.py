from pathlib import Path

import numpy as np
import pytest

import keepaway
import naive
from helpers import compiled, rows
from keepaway.core.records import allocate, view
from keepaway.decisions.scene import Lineup, fill_state, set_lineup
from keepaway.learning.agent import end_episode
from keepaway.learning.assembly import Policy, Rates, assemble, learned
from keepaway.learning.methods import LEARNED
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.transfer.mappings import named_mapping, whole
from keepaway.learning.transfer.tied import tied
from keepaway.rcss.game import Field, Task
from scenes import decide, scatter, scene_of, values_of

TARGET = Task(4, 3)


def state_of(scene, instance):
    lineup, state = view(allocate(Lineup)), np.zeros(64)
    set_lineup(lineup, *instance)
    return state[: compiled(fill_state)(state, scene, lineup).variables]


def learner(rates, learners=4, **tiling):
    q = ValueFunction(TARGET, (Layer.blank(TARGET, Tiling(**tiling), Field(), learners),))
    return q, assemble(Policy(LEARNED, q, None, rates), TARGET, 3)


def test_a_state_worked_by_hand():
    scene = scene_of(3 + 4j, [3 - 4j, 9 + 4j], [3 - 1j, 6 + 8j])
    distances = [5, 6, 8, 5, 5, 97**0.5, 5, 10**0.5, 10, 5, 3]
    assert state_of(scene, whole(Task(3, 2))) == pytest.approx([*distances, 53.1301, 0], abs=1e-4)


@pytest.mark.parametrize(("task", "count"), [("3v2", 13), ("4v3", 19), ("5v4", 25), ("11v11", 63)])
def test_state_matches_the_obvious_version(task, count):
    task = Task.parse(task)
    holder, mates, takers = scatter(np.random.default_rng(0), task)
    state = state_of(scene_of(holder, mates[::-1], takers[::-1]), whole(task))
    assert len(state) == count
    assert state == pytest.approx(naive.state(holder, mates, takers), abs=1e-5)


def test_with_their_own_states_the_nine_instances_are_3v2_games_of_their_players():
    instances, rng = (
        named_mapping("all", TARGET, Task(3, 2), "own").instances,
        np.random.default_rng(1),
    )
    assert len(set(instances)) == 9
    for holder, mates, takers in (scatter(rng, TARGET) for _ in range(20)):
        scene = scene_of(holder, mates, takers)
        for instance in instances:
            five = holder, [mates[i] for i in instance.mates], [takers[i] for i in instance.takers]
            assert state_of(scene, instance) == pytest.approx(naive.state(*five), abs=1e-5)


def test_a_copied_state_is_picked_out_of_the_targets():
    position = scatter(np.random.default_rng(5), TARGET)
    state = np.array(naive.state(*position))
    for instance in named_mapping("all", TARGET, Task(3, 2)).instances:
        mates, takers = np.array(instance.mates), np.array(instance.takers)
        picks = [0, *1 + mates, *4 + takers, *7 + mates, *10 + takers, *13 + mates, *16 + mates]
        assert state_of(scene_of(*position), instance) == pytest.approx(state[picks], abs=1e-5)


def test_a_copied_state_sees_a_third_taker_in_the_lane():
    scene = scene_of(0j, [10 + 0j, 11j, -12 + 0j], [-2j, -3 - 1j, 8 + 0j])
    copied, own = (
        state_of(scene, named_mapping("single", TARGET, Task(3, 2), states).instances[0])
        for states in ("copied", "own")
    )
    assert (copied[9], copied[11]) == pytest.approx((2, 0), abs=1e-4)
    assert (own[9], own[11]) == pytest.approx((104**0.5, 90), abs=1e-4)


@pytest.mark.parametrize("trace_decay", [0, 0.8])
def test_sarsa_on_several_layers_matches_the_obvious_version(trace_decay):
    blank = Layer.blank(TARGET, Tiling(tilings=4), Field(), 1)
    q = ValueFunction(TARGET, tied((blank,), Field(), 0.3))
    agent = assemble(Policy(LEARNED, q, None, Rates(0.2, 0.5, trace_decay)), TARGET, 3)
    slow, rng, last = naive.LayeredSarsa(q.layers, 0.2, trace_decay), np.random.default_rng(6), None
    for time in range(0, 150, 5):
        position = scatter(rng, TARGET, 4)
        expected = [slow.value(position, action) for action in range(4)]
        action = decide(agent, 0, scene_of(*position), time)
        assert agent.q.values[0] == pytest.approx(expected, abs=2e-3)
        if last:
            slow.update(*last, 5 + expected[action])
        last = position, action
    assert min(expected) > 3


@pytest.mark.parametrize(
    ("trace_decay", "shared", "tilings"),
    [(0, False, 32), (0, True, 5), (0.7, False, 32), (1, True, 8)],
)
def test_tiles_and_sarsa_match_the_obvious_version(trace_decay, shared, tilings):
    q, agent = learner(Rates(0.3, 0.5, trace_decay), 1 if shared else 4, tilings=tilings)
    slow, rng, time = (
        [naive.Sarsa(4, 0.3, trace_decay) for _ in range(4)],
        np.random.default_rng(2),
        0,
    )
    for keeper in slow[1:] if shared else ():
        keeper.weights = slow[0].weights
    for _ in range(4):
        last = {}
        for _ in range(12):
            position, keeper, time = (
                scatter(rng, TARGET, 4),
                int(rng.integers(2)),
                time + int(rng.integers(1, 9)),
            )
            active = naive.tiles(naive.state(*position), 3, tilings)
            expected = [slow[keeper].value(active, action) for action in range(4)]
            action = decide(agent, keeper, scene_of(*position), time)
            assert agent.q.values[0] == pytest.approx(expected, abs=1e-3)
            if keeper in last:
                tiles, taken, then = last[keeper]
                slow[keeper].update(tiles, taken, time - then + expected[action])
            last[keeper] = active, action, time
        time += 5
        compiled(end_episode)(agent, time, True)
        for keeper, (tiles, taken, then) in sorted(last.items()):
            slow[keeper].update(tiles, taken, time - then)
            slow[keeper].traces.clear()
    assert max(expected) > 1
    assert shared or not learned(q, agent).layers[0].table[2:].any()


@pytest.mark.parametrize(
    ("fade_hours", "lost", "value"), [(0, True, 5), (1, True, 2.5), (0, False, 0)]
)
def test_one_update_worked_by_hand(fade_hours, lost, value):
    """A reward of 40 with α = 1/8; α halves after `fade_hours`; a cut episode teaches nothing."""
    q, agent = learner(Rates(0.125, 0, 0, fade_hours))
    position = scatter(np.random.default_rng(3), TARGET)
    action = decide(agent, 2, scene_of(*position), 36_000 - 40)
    compiled(end_episode)(agent, 36_000, lost)
    assert values_of(learned(q, agent), position, 2) == pytest.approx(
        np.eye(4)[action] * value, abs=1e-4
    )


def test_states_beyond_the_tables_are_clamped():
    q, _ = learner(Rates())
    q.layers[0].table[:] = 1
    assert values_of(q, scatter(np.random.default_rng(4), TARGET, 5000)) == pytest.approx([19] * 4)


def test_sarsa_learns_to_beat_the_random_policy():
    chance = keepaway.evaluate("3v2", "random", backend="sim", episodes=500).mean_hold_seconds
    run = keepaway.train("3v2", backend="sim", hours=10, seed=7)
    assert run.episodes.hold_seconds[-300:].mean() > 1.5 * chance


def test_advice_gives_a_jump_start_and_is_counted(source):
    plain = keepaway.train("4v3", backend="sim", hours=1)
    advised = keepaway.train("4v3", backend="sim", hours=1, source=source)
    assert advised.mean_hold_seconds > 1.1 * plain.mean_hold_seconds
    counts = [advised.record[key] for key in ("advice_changed_action", "advice_taken", "decisions")]
    assert 0 < counts[0] < counts[1] < counts[2]
    assert plain.record["advice_taken"] == 0


@pytest.mark.lengthy
def test_with_the_defaults_advice_starts_ahead_fades_and_keeps_up():
    Path("e.toml").write_text(
        'tasks = "4v3"\nbackend = "sim"\nhours = 20\nseeds = 3\nmethods = ["sarsa", "advice"]'
    )
    plain, advised = keepaway.compare("e.toml", frozen_hours=0).studies[0].measures
    late = advised.hours > 16
    assert advised.advice.mean[late].mean() < advised.advice.mean[0] / 2
    assert advised.start.mean > 1.5 * plain.start.mean
    ours, theirs = (each.levels.mean[late].mean() for each in (advised, plain))
    assert ours > max(1.1 * advised.start.mean, 0.97 * theirs)


def test_a_seed_gives_the_same_rows_whatever_is_recorded():
    for out, seed, which in (("a", 1, "ends"), ("b", 1, "all"), ("c", 2, "ends")):
        keepaway.train("4v3", backend="sim", hours=0.2, seed=seed, record=which, out=out)
    assert rows("a") == rows("b") != rows("c")
