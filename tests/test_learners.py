"""Learners of the user's own, when things go wrong."""

import subprocess
import sys
from pathlib import Path

import keepaway
from helpers import EAGER, KEEPAWAY, command, record, rows, wait_for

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
    assert "--resume" not in capsys.readouterr().err
    assert command(*TRAIN, "--resume") == 2
    assert "cannot be resumed" in capsys.readouterr().err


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
