"""Files of format 2 open whole. The samples were written by the release that brought it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import assert_consecutive, command, record, results, rows
from scenes import scatter, values_of

SAMPLES = Path(__file__).with_name("stored") / "format-2"
VALUES = json.loads((SAMPLES / "values.json").read_text())


@pytest.fixture(autouse=True)
def _among_the_samples():
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)


def lines(path):
    return Path(path).read_text().splitlines()


@pytest.mark.parametrize("folder", VALUES)
def test_q_files_have_the_values_that_they_had_and_play(folder):
    q, rng = keepaway.load_q(folder), np.random.default_rng(0)
    for expected in VALUES[folder]:
        assert values_of(q, scatter(rng, q.task)) == pytest.approx(expected, abs=0.002)
    assert keepaway.evaluate(str(q.task), q, backend="sim", episodes=20).mean_hold_seconds > 3


@pytest.mark.parametrize(
    ("start", "folder"), [("run", "job"), ("train", "guided"), ("train", "games")]
)
def test_a_run_resumes(start, folder):
    before, settings = rows(folder), record(folder)
    assert command(start, "4v3", "--hours", 0.2, "--out", folder, "--resume") == 0
    assert rows(folder)[: len(before)] == before != rows(folder)
    assert_consecutive(folder)
    for name in ("method", "alpha", "instances", "states", "games", "source_hours"):
        assert record(folder)[name] == settings[name]


@pytest.mark.parametrize(("side", "folder"), [("keepers", "team"), ("takers", "takers")])
def test_a_search_resumes(side, folder):
    before = lines(f"{folder}/generations.csv")
    keepaway.search(side, "3v2", generations=3, workers=1, out=folder, resume=True)
    assert lines(f"{folder}/generations.csv")[:-1] == before


def test_a_team_plays_against_stored_takers():
    run = keepaway.evaluate("3v2", "team", takers="takers", backend="sim", episodes=20)
    assert run.record["positioning"] != "hand"
    assert len(rows(run.folder)) == 20


@pytest.mark.parametrize("folder", ["comparison", "job"])
def test_folders_are_reported_with_the_figures_that_they_had(folder):
    keepaway.report(folder, out="again")
    before, again = (
        sorted((row["start"], row["final"], row["frozen_final"] or 0) for row in results(each))
        for each in (folder, "again")
    )
    assert np.allclose(again, before)
