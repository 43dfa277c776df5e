"""Frozen tests, sweeps, tuning, and the tidy files."""

import csv
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import ROOT, results, rows

HEAD = 'tasks = "4v3"\nbackend = "sim"\nhours = 0.3\nseeds = 2\n'


def read(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


@pytest.mark.parametrize("method", ["advice", "policy-reuse", "tied"])
def test_frozen_tests_leave_the_run_alone_and_survive_resuming(method, source):
    def train(out, hours=1.2, **options):
        given = {"method": method, "source": source, "trace_decay": 0.3, "hours": hours}
        return keepaway.train("4v3", backend="sim", out=out, **given, **options)

    tested = train("a", frozen_hours=0.2)
    assert rows("a") == rows(train("b").folder)
    assert tested.frozen[:, 0].tolist() == [0, 0.1, 0.25, 0.5, 0.75, 1, 1.2]
    train("c", 0.5, frozen_hours=0.2)
    assert np.array_equal(train("c", resume=True).frozen, tested.frozen)


def test_a_frozen_test_neither_explores_nor_learns(backend):
    options = {"method": "copy", "source": "best-4v3", "epsilon": 1, "fade_hours": 0, "alpha": 1e-9}
    run = keepaway.train("4v3", backend=backend, hours=0.05, frozen_hours=2, **options)
    assert run.frozen[:, 1] == pytest.approx([14, 14], rel=0.12)
    assert run.frozen[0, 1] != run.frozen[1, 1]  # Each has a seed of its own.
    assert (run.mean_hold_seconds < 8, run.record["missed_cycles"]) == (True, 0)


class Countdown:
    """The team passes at random for its first decisions, and then holds."""

    left = None

    def __init__(self, setup):
        self.rng, self.stride = setup.rng, 1
        Countdown.left = self.left or [200]

    def start(self, state):
        self.left[0] -= self.stride
        return self.rng.integers(4) if self.left[0] > 0 else 0

    def step(self, reward, state):
        return self.start(state)

    def end(self, reward):
        pass

    def freeze(self):
        self.stride = 0


def test_a_learner_is_tested_as_it_was_at_the_time_and_goes_on_learning(backend, monkeypatch):
    monkeypatch.setattr(Countdown, "left", None)
    run = keepaway.train("4v3", Countdown, backend=backend, hours=0.05, frozen_hours=0.5)
    assert run.frozen[:, 1] == pytest.approx([5, 3.5], rel=0.08)  # Random play, and holding.
    assert Countdown.left == [200 - run.record["decisions"]]


def test_a_frozen_test_leaves_the_attributes_of_a_rules_class_alone():
    def train(out, **options):
        class Counting:
            met = [0]  # noqa: RUF012

            def choose(self, now):
                self.met[0] += 1
                return self.met[0] % 4

        given = {"backend": "sim", "hours": 0.15, "plain_python": True, "out": out}
        return rows(keepaway.train("4v3", rule=Counting, **given, **options).folder), Counting.met

    assert train("a", frozen_hours=0.02) == train("b")


def test_a_learner_that_cannot_freeze_is_told_what_it_lacks(monkeypatch):
    monkeypatch.delattr(Countdown, "freeze")
    with pytest.raises(keepaway.InputError, match=r"needs a method freeze\(\)"):
        keepaway.train("4v3", Countdown, backend="sim", frozen_hours=1)


def test_any_setting_is_swept_and_is_a_column():
    Path("e.toml").write_text(
        HEAD + "field = [20, 25]\nkeep_weights = true\n"
        'methods = [{ method = "bonus", parameters = { bonus = [1, 50] }, trace_decay = 0.5 }]\n'
        "[source]\nhours = 0.2\nepsilon = [0.1, 0.4]"
    )
    assert len(keepaway.compare("e.toml", out="a").studies) == 2
    trials, curves = read("a/trials.csv"), read("a/curves.csv")
    names = "field", "param_bonus", "source_epsilon", "seed"
    assert len({tuple(row[name] for name in names) for row in trials}) == len(trials) == 16
    assert {(row["trace_decay"], row["takers"], row["source_hours"]) for row in trials} == {
        ("0.5", "standard", "0.2")
    }
    assert all(row["source_field"] == row["field"] for row in trials)
    last = trials[-1]
    own = [row for row in curves if all(row[name] == last[name] for name in names)]
    assert [row["curve"] for row in own] == ["learning"] * 4 + ["frozen"] * 4
    assert (own[3]["hold_seconds"], own[-1]["hold_seconds"]) == (
        last["final"],
        last["frozen_final"],
    )
    assert keepaway.load_q(Path("a", last["q_file"])).guidance.parameters == {"bonus": 50}
    assert len(read("a/tests.csv")) == 2 * 6 * 3


def test_the_best_is_picked_on_some_seeds_and_reported_on_others(refused):
    methods = 'methods = [{ method = "tied", epsilon = [1, 0.05], source_hours = 0 }, "hand"]\n'
    Path("e.toml").write_text(HEAD + "frozen_hours = 0\n" + methods + "[tuning]\nseeds = 3")
    keepaway.compare("e.toml", out="a", hours=1)
    assert [row["method"] for row in results("a")] == ["tied, epsilon 0.05", "hand"]
    assert {row["seed"] for row in read("a/trials.csv")} == {"1", "2"}
    tried = read("a/tuning/trials.csv")
    assert (len(tried), {row["seed"] for row in tried}) == (9, {"1000", "1001", "1002"})
    refused("must be other than", "compare", "e.toml", "--seeds", 1000)


def test_the_shipped_learner_is_frozen_in_a_study_and_is_a_source(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    learner = 'method = "launch.least_squares:LeastSquares"\nshared = true\nepsilon = 0.15\n'
    methods = f"[[methods]]\n{learner}source_hours = [0, 0.2]\n"
    Path("e.toml").write_text(f"{HEAD}frozen_hours = 0.2\n{methods}[source]\n{learner}")
    blank, advised = keepaway.compare("e.toml").studies[0].measures
    assert blank.frozen_start.mean == pytest.approx(5, rel=0.06)  # Random play.
    assert min(blank.frozen_final.mean, advised.frozen_start.mean) > 9
