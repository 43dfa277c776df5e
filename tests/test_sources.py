"""Sources of every kind, and looking inside a Q file."""

from pathlib import Path

import numpy as np
import pytest

import keepaway
import naive
from helpers import command, results, rows
from keepaway.rcss.game import Task
from keepaway.studies.experiment import read_experiment
from keepaway.studies.planning import plan_rows
from scenes import scatter, values_of

EXPERIMENT = 'tasks = "4v3"\nbackend = "sim"\nhours = 0.4\nseeds = 2\nmethods = {}\n[source]\n{}'
LEARNER = """
import numpy as np

class Counter:
    def __init__(self, setup, favourite=0):
        self.favourite, self.episodes = favourite, 0

    start = step = lambda *_: 0

    def end(self, reward):
        self.episodes += 1

    def values(self, states):
        return np.eye(3)[[self.favourite] * len(states)] * 1000 * self.episodes
"""


def train(task="4v3", **options):
    return keepaway.train(task, **{"backend": "sim", "hours": 0.3} | options)


def test_values_are_those_that_the_keepers_act_on(source):
    q, rng = keepaway.load_q(train(method="tied", source=source).weights), np.random.default_rng(0)
    positions = [scatter(rng, q.task) for _ in range(5)]
    states = np.array([naive.state(*position) for position in positions])
    by_keeper = [[values_of(q, position, keeper) for position in positions] for keeper in range(4)]
    assert q.values(states, keeper=2) == pytest.approx(np.array(by_keeper[2]), abs=0.2)
    assert q.values(states) == pytest.approx(np.mean(by_keeper, axis=0), abs=0.2)
    assert np.array_equal(q.values(states[1].tolist()), q.values(states)[1])
    assert q.values(states[:0]).shape == (0, 4)
    for bad in (states[:, 1:], states * np.nan):
        with pytest.raises(keepaway.InputError, match="19 finite numbers"):
            q.values(bad)
    own = keepaway.load_q(train(method="prior", source=source, states="own", hours=0.01).weights)
    with pytest.raises(keepaway.InputError, match="own states"):
        own.values(states)


def test_the_plot_names_each_variable_and_action_and_keeps_an_earlier_one():
    assert command("plot", "best-3v2") == command("plot", "best-3v2") == 0
    text, task = Path("best-3v2-values.svg").read_text(), Task(3, 2)
    assert Path("best-3v2-values-2.svg").exists()
    assert all(name in text for name in (*task.variable_names, *task.action_names))
    assert task.variable_names[task.layout.gaps + 1] == "team-mate 2 to nearest taker"


def test_a_function_advises_as_the_q_file_behind_it_does(backend):
    options = {"backend": backend, "hours": 0.02}
    run = train(source=keepaway.load_q("best-3v2").values, **options)
    assert (run.record["source_task"], run.record["advice_rate"] > 0.8) == ("3v2", True)
    assert backend == "rcssserver" or rows(run.folder) == rows(
        train(source="best-3v2", **options).folder
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"source": lambda states: states}, "must give 3 finite values"),
        ({"source": lambda states: states[:, :3] * np.inf}, "must give 3 finite values"),
        ({"source": lambda states: states[:, :3], "method": "prior"}, "has none"),
    ],
)
def test_functions_that_will_not_do(options, cause):
    with pytest.raises(keepaway.InputError, match=cause):
        train(**options)


def test_a_function_that_changes_is_not_resumed_with():
    train(source=lambda states: states[:, :3], out="a", hours=0.01)
    with pytest.raises(keepaway.InputError, match="the source holds something else"):
        train(source=lambda states: states[:, 1:4], out="a", hours=0.02, resume=True)


@pytest.mark.parametrize("method", ["sarsa", "tied"])
def test_a_warm_start_begins_where_its_source_ended(method):
    first = train("3v2", method=method, hours=6)
    again = train("3v2", method="copy", source=first.weights, field=30, hours=1e-4)
    before, after = (keepaway.load_q(run.weights) for run in (first, again))
    states = np.random.default_rng(0).uniform(0, 20, (9, 13))
    assert np.array_equal(before.values(states, keeper=1), after.values(states, keeper=1))
    assert [layer.rate for layer in before.layers[:3]] == [layer.rate for layer in after.layers[:3]]
    assert method == "sarsa" or before.layers[3].rate < after.layers[3].rate < 0
    warm = train("3v2", method="copy", source=first.weights, hours=2)
    assert warm.mean_hold_seconds > 0.85 * first.episodes.hold_seconds[-200:].mean()


def test_a_long_trained_file_still_learns_against_other_takers():
    run = train(method="copy", source="best-4v3", takers="learned", hours=6, shared=True)
    assert run.episodes.hold_seconds[-500:].mean() > 1.05 * run.episodes.hold_seconds[:200].mean()


def test_a_q_file_plays_a_larger_task_as_a_prior_that_learns_nothing():
    frozen = keepaway.evaluate("5v4", "best-3v2", backend="sim", hours=0.5)
    prior = train("5v4", method="prior", source="best-3v2", alpha=1e-30, epsilon=0, hours=0.5)
    assert rows(frozen.folder) == rows(prior.folder)
    assert frozen.mean_hold_seconds > 7


def test_a_source_has_its_own_game_method_and_budget():
    source = 'field = [18, 20]\nvision = "90"\nmethod = "tied"\nepisodes = 30'
    Path("e.toml").write_text(EXPERIMENT.format('["prior"]', source))
    job = plan_rows(read_experiment(Path("e.toml")), Path("e.toml"))[1].jobs[0]
    own = job.source.settings
    assert (own.field, own.vision, own.method, own.episodes, own.hours) == (
        "20x20",
        "90",
        "tied",
        30,
        None,
    )
    assert (job.settings.field, job.settings.vision) == ("25x25", "360")
    keepaway.compare("e.toml", out="a", workers=1)
    assert [(row["method"], row["seeds"]) for row in results("a")] == [
        ("prior, source field 18", 2),
        ("prior, source field 20", 2),
    ]
    assert all(0.02 < row["source_hours"] < 0.1 for row in results("a"))


def test_a_learner_a_file_or_a_function_is_the_source_of_an_experiment():
    Path("counting.py").write_text(
        LEARNER + "\n\ndef hold(states):\n    return np.eye(3)[[0] * len(states)] * 1e4"
    )
    methods = """[
      { method = "advice", epsilon = 0 },
      { method = "advice", name = "function", epsilon = 0, source = { file = "counting:hold" } },
      { method = "advice", name = "file", source = { file = "best-3v2" } },
      "hold",
    ]"""
    source = 'method = "counting:Counter"\nhours = 0.1\nparameters = { favourite = [0, 1] }'
    Path("e.toml").write_text(EXPERIMENT.format(methods, source))
    keepaway.compare("e.toml", out="a", workers=1)
    holds, passes, function, file, hold = results("a")
    assert passes["area"] != holds["area"] == function["area"] == hold["area"] < file["area"] / 2
    assert (holds["source_hours"], function["source_hours"]) == (0.1, None)
