"""Learners of the user's own: what they are told, and how they are kept."""

import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path

import pytest

import keepaway
from helpers import EAGER, KEEPAWAY, command, record, results, rows, wait_for

LEARNER = """
class Learner:
    decisions = 0

    def start(self, state):
        self.decisions += 1
        if self.decisions == {fails_at}:
            open("no such file")
        return 0

    def step(self, reward, state):
        return self.start(state)

    def end(self, reward):
        pass

    def save(self, folder):
        with (folder / "saved").open("a") as file:
            print(self.decisions, file=file)
"""
TRAIN = ["train", "3v2", "--backend", "sim", "--policy", "mine:Learner", "--out", "a"]


def test_a_learner_that_raises_is_saved_and_shows_its_traceback():
    Path("mine.py").write_text(LEARNER.format(fails_at=200))
    done = subprocess.run([*KEEPAWAY, *TRAIN], capture_output=True, text=True)
    assert (done.returncode, record("a")["status"]) == (1, "failed")
    assert 'mine.py", line 8, in start' in done.stderr
    assert "200" in rows("a", "saved")
    assert record("a")["episodes"] == len(rows("a")) > 10


def test_a_learner_that_is_killed_was_saved_at_each_checkpoint(capsys):
    Path("mine.py").write_text(LEARNER.format(fails_at=0))
    with subprocess.Popen([sys.executable, "-c", EAGER, *TRAIN, "--hours", "9999"]) as process:
        try:
            wait_for(lambda: len(rows("a", "saved")) > 6)
        finally:
            process.kill()
    assert command("train", "3v2", "--backend", "sim", "--out", "a") == 2
    assert "--resume" in capsys.readouterr().err
    hours = record("a")["cycles"] / 36_000 + 1
    subprocess.run([*KEEPAWAY, *TRAIN, "--resume", "--hours", str(hours)], check=True)
    assert sum(map(int, rows("a", "saved")[-3:])) == record("a")["decisions"]


class Forgetful:
    """Its play depends on all that it has met: alone, as a class, and in its generator."""

    met = [0]  # noqa: RUF012

    def __init__(self, setup, stride=1):
        self.setup, self.stride, self.counts = setup, stride, defaultdict(lambda: 0)

    def start(self, state):
        states, values, actions = self.setup.instances()
        assert (states.shape, states[0, 1], actions[2, 1]) == ((3, 13), state[1], 2)
        assert values.max() == self.setup.advice().value
        self.counts[int(state[0])] += self.stride
        self.met[0] += 1
        return (self.counts[int(state[0])] + self.met[0] + self.setup.rng.integers(2)) % 4

    def step(self, reward, state):
        return self.start(state)

    def end(self, reward):
        self.counts[0] += int(reward)


def test_a_learner_sees_the_instances_and_resumes_as_if_unbroken():
    def train(out, hours, **options):
        Forgetful.met = [0]
        given = {"backend": "sim", "source": "best-3v2", "hours": hours, "out": out}
        return rows(keepaway.train("4v3", Forgetful, **given, **options).folder)

    train("broken", 0.0503)
    assert train("broken", 0.1, resume=True) == train("whole", 0.1)
    assert train("other", 0.1, parameters={"stride": 3}) != rows("whole")


def test_a_learner_that_cannot_be_pickled_plays_but_does_not_resume(caplog):
    class Writer:
        def __init__(self):
            self.lock = threading.Lock()

        start = step = end = staticmethod(lambda *_: 0)

    assert keepaway.train("3v2", Writer, backend="sim", episodes=3, out="a").mean_hold_seconds
    assert caplog.text.count("cannot be pickled") == 1
    with pytest.raises(keepaway.InputError, match="cannot be resumed"):
        keepaway.train("3v2", Writer, episodes=5, out="a", resume=True)


def test_a_learner_is_told_every_learner_option():
    told = []

    class Listener:
        def __init__(self, setup):
            told.append((setup.trace_decay, setup.shared, setup.fade_hours, setup.tilings))

        start = step = end = staticmethod(lambda *_: 0)

    options = {"trace_decay": 0.5, "shared": True, "fade_hours": 2, "tilings": 3}
    keepaway.train("3v2", Listener, backend="sim", episodes=1, **options)
    assert told == [(0.5, True, 2, 3)] * 3


def test_a_users_own_compiled_class():
    """In a process of its own, where nothing has been compiled before it."""
    script = """
import keepaway.backends.sim
from numba import float64
from numba.experimental import jitclass

@jitclass([("total", float64)])
class Total:
    def __init__(self):
        self.total = 2.0

print(Total().total)
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"2.0\n"


SHARING = """
import numpy as np

in_module = [0]


class Learner:
    in_class = [0]

    def start(self, state):
        {place}[0] += 1
        return int({place}[0] > 300)

    def step(self, reward, state):
        return self.start(state)

    def end(self, reward):
        pass

    def values(self, states):
        return np.full((len(states), 3), {place}[0])


class Rule:
    in_class = Learner.in_class

    def choose(self, now):
        return Learner.start(self, now.state)
"""
HEAD = 'tasks = "4v3"\nbackend = "sim"\nhours = 0.05\nfrozen_hours = 0\n'


def write_study(file, kind, place, rest=""):
    """Each test has its own module, since a name stays with the first file imported by it."""
    module = f"sharing_{Path.cwd().name}"
    Path(f"{module}.py").write_text(SHARING.format(place=place))
    Path(file).write_text(f'{HEAD}methods = ["mine:{kind}"]\n{rest}'.replace("mine", module))
    return file


AS_SOURCE = 'source = { method = "mine:Learner", hours = 0.05 }'


@pytest.mark.parametrize("place", ["self.in_class", "in_module"])
@pytest.mark.parametrize("kind", ["Learner", "Rule"])
def test_a_trial_starts_with_nothing_of_the_one_before_it(kind, place):
    both = keepaway.compare(write_study("both.toml", kind, place), seeds=2, workers=1)
    alone = keepaway.compare(write_study("alone.toml", kind, place, "first_seed = 2"), seeds=1)
    second, only = (each.studies[0].measures[0].arm.trials[-1] for each in (both, alone))
    assert second.durations.tolist() == only.durations.tolist()


def test_a_learner_starts_with_nothing_of_a_source_of_its_own_class():
    for name, source in (("with", AS_SOURCE), ("without", "")):
        file = write_study(f"{name}.toml", "Learner", "self.in_class", source)
        keepaway.compare(file, seeds=1, out=name)
    assert results("with")[0]["area"] == results("without")[0]["area"]


def test_a_source_that_learns_in_a_global_is_refused():
    file = write_study("e.toml", "Learner", "in_module", AS_SOURCE)
    with pytest.raises(keepaway.InputError, match="not in a global"):
        keepaway.compare(file, seeds=1)


def test_a_learner_in_the_running_script_is_refused_by_a_study(monkeypatch, refused):
    monkeypatch.setattr(sys.modules["__main__"], "Learner", Forgetful, raising=False)
    Path("e.toml").write_text(HEAD + 'methods = ["__main__:Learner"]')
    refused("a module of its own", "compare", "e.toml")
