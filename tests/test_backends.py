"""One contract, on every backend."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import KEEPAWAY, assert_consecutive, command, record, rows
from keepaway.rcss.logs.notes import parse_decisions
from keepaway.rcss.logs.rcg import GameLog


@pytest.mark.figures
def test_the_whole_job(backend, capsys):
    assert (
        command(
            "run", "4v3", "--backend", backend, "--hours", 0.15, "--source-hours", 2, "--out", "a b"
        )
        == 0
    )
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith(f"Backend: {backend}.")
    assert lines[-3].startswith("Transfer ")
    assert f"Backend: {backend}{'; sim' * (backend != 'sim')}. Source: 2 h of 3v2" in "".join(lines)
    assert {"advice", "tied", "sarsa", "hand"} < {line.partition(" ")[0] for line in lines}
    run = record("a b")
    assert (run["backend"], run["cycles"], run["status"]) == (backend, 5400, "done")
    assert run["missed_cycles"] == run["error_replies"] == run["restarts"] == 0
    assert run["advice_taken"] > run["advice_changed_action"] > 0 < run["play_seconds"]
    assert run["mean_hold_seconds"] == pytest.approx(
        keepaway.read_kwy("a b/episodes.kwy").hold_seconds.mean()
    )
    assert_consecutive("a b")
    assert (str(keepaway.load_q("a b").task), str(keepaway.load_q("a b/source").task)) == (
        "4v3",
        "3v2",
    )
    assert "data:image/svg+xml" in Path("a b/report.html").read_text()
    if backend == "rcssserver":
        assert rows("a b") == rows("a b/server", "rcssserver.kwy")

    clips, lengths = (
        list(GameLog(Path("a b/replay.rcg")).clips()),
        keepaway.read_kwy("a b/episodes.kwy").hold_seconds,
    )
    assert [clip.number for clip in clips[:3]] == [1, 2, 3]
    assert clips[-1].number >= run["episodes"]
    for clip in clips:
        assert len(clip.frames) == pytest.approx(10 * lengths[clip.number - 1], abs=2)
        assert {(len(frame.keepers), len(frame.takers)) for frame in clip.frames} == {(4, 3)}
    assert any(
        made.reason == "advice" and 1 <= made.instance <= 3
        for made in parse_decisions(clips[0].notes).values()
    )


@pytest.mark.parametrize(
    "backend", ["mock", pytest.param("rcssserver", marks=pytest.mark.rcssserver)]
)
@pytest.mark.lengthy
def test_hold_times_are_within_five_per_cent_of_sims(backend):
    """With a standard error of 1%, this bound catches nine in ten gaps of 5%."""
    expected = keepaway.evaluate("4v3", "random", backend="sim", episodes=20_000, seed=1)
    run = keepaway.evaluate("4v3", "random", backend=backend, episodes=1400, record="none")
    assert run.record["hold_error_seconds"] < 0.011 * run.mean_hold_seconds
    assert run.mean_hold_seconds == pytest.approx(expected.mean_hold_seconds, rel=0.037)


@pytest.mark.parametrize("vision", ["90", "exact"])
@pytest.mark.lengthy
def test_hold_times_agree_with_sim_in_other_games(backend, vision):
    game = {"field": "22x27", "vision": vision}
    expected = keepaway.evaluate("4v4", "random", backend="sim", episodes=3000, seed=1, **game)
    run = keepaway.evaluate("4v4", "random", backend=backend, episodes=120, **game)
    assert run.mean_hold_seconds == pytest.approx(
        expected.mean_hold_seconds, abs=4.5 * run.record["hold_error_seconds"]
    )
    assert run.episodes.went_out.mean() == pytest.approx(expected.episodes.went_out.mean(), abs=0.2)


class Counting:
    def __init__(self, setup):
        self.setup, self.calls = setup, []

    def start(self, state):
        return self.step(None, state)

    def step(self, reward, state):
        self.calls.append((reward, len(state), self.setup.advice().action))
        return self.setup.advice().action

    def end(self, reward):
        self.calls.append((reward, None, None))

    def save(self, folder):
        (folder / f"calls-{self.setup.keeper}.json").write_text(json.dumps(self.calls))


def test_a_learner_in_python_plays_with_advice(backend, source):
    run = keepaway.train("4v3", Counting, backend=backend, episodes=20, source=source)
    calls = [json.loads((run.folder / f"calls-{keeper}.json").read_text()) for keeper in range(4)]
    assert sum(size == 19 for own in calls for _, size, _ in own) == run.record["decisions"] > 20
    for own in calls:
        shape = "".join("s" if reward is None else "t" if size else "e" for reward, size, _ in own)
        assert set(shape.replace("t", "").split("se")) == {""}
        assert sum(reward or 0 for reward, _, _ in own) < run.record["cycles"]
    assert np.unique(
        [action for own in calls for *_, action in own if action is not None]
    ).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "backend", ["mock", pytest.param("rcssserver", marks=pytest.mark.rcssserver)]
)
def test_real_time(backend):
    run = keepaway.evaluate("3v2", "hold", backend=backend, episodes=1, real_time=True)
    assert run.record["play_seconds"] > 0.08 * run.record["cycles"] > 1
    assert run.mean_hold_seconds < 9


def test_an_episode_that_outlasts_the_budget_is_cut(backend):
    run = keepaway.evaluate("3v2", "hold", backend=backend, field="90x60", hours=30 / 36_000)
    assert (run.record["cycles"], run.record["episodes"], run.mean_hold_seconds) == (30, 0, None)


def test_without_a_server_the_default_is_sim_and_a_named_backend_is_never_swapped():
    def attempt(*options):
        arguments = [*KEEPAWAY, "eval", "3v2", "--episodes", "2", *options]
        return subprocess.run(
            arguments,
            env={**os.environ, "PATH": "", "RCSSSERVER": ""},
            capture_output=True,
            text=True,
        )

    assert attempt().stdout.startswith("Backend: sim.")
    refused = attempt("--backend", "rcssserver", "--out", "never")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "github.com/rcsoccersim/rcssserver" in refused.stderr
    assert not Path("never").exists()
