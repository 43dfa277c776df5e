"""What earlier releases stored opens whole. The samples were written by those releases."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import ROOT, assert_consecutive, command, record, results, rows
from keepaway.runs.results import identity_of
from scenes import scatter, values_of

STORED = Path(__file__).with_name("stored")
SMALL = "--backend sim --tilings 1 --tile-metres 6 --tile-degrees 30 --shared"


@pytest.fixture(autouse=True)
def _among_the_samples():
    shutil.copytree(STORED / "first-release", ".", dirs_exist_ok=True)
    Path("mappings").symlink_to(ROOT / "mappings")


def test_a_folder_of_format_1_opens_whole():
    """Made by the first release. Whatever the simulator has since become, the run carries on."""
    shutil.copytree(STORED / "format-1", "a")
    before = rows("a")
    assert keepaway.Run.load("a").record["episodes"] == len(before) == 8
    assert keepaway.load_q("a").layers[0].table.sum() == pytest.approx(392.16, rel=1e-4)
    keepaway.train("3v2", backend="mock", shared=True, tilings=4, episodes=10, out="a", resume=True)
    assert rows("a")[:8] == before
    assert_consecutive("a")


@pytest.mark.parametrize("name", ["sarsa", "advice", "copy", "reuse", "prior", "tied", "chained"])
def test_q_files_have_the_values_that_they_had_and_play(name):
    q, rng = keepaway.load_q(f"q/{name}.npz"), np.random.default_rng(0)
    for expected in json.loads(Path("q/values.json").read_text())[name]:
        assert values_of(q, scatter(rng, q.task)) == pytest.approx(expected, abs=0.002)
    assert keepaway.evaluate(str(q.task), q, backend="sim", episodes=20).mean_hold_seconds > 3


@pytest.mark.parametrize(
    ("folder", "start"),
    [
        ("advised", "train 4v3 --source source --mapping mappings/4v3-from-3v2.toml"),
        ("prior", "train 4v3 --method prior --source best-3v2"),
        ("job", "run 4v3 --source-hours 0.2"),
    ],
)
def test_a_run_resumes_with_the_command_that_started_it(folder, start):
    before = rows(folder)
    for hours in (0.2, 0.3):  # The second time from a checkpoint of today's format.
        arguments = *start.split(), *SMALL.split(), "--hours", hours, "--out", folder, "--resume"
        assert command(*arguments) == 0
    run = record(folder)
    assert (run["alpha"], run["epsilon"], run["fade_hours"]) == (0.125, 0.01, 0)
    assert (run["instances"], run["states"], run["cycles"]) == (9, "own", 10_800)
    assert rows(folder)[: len(before)] == before
    assert_consecutive(folder)


def test_a_stored_run_is_not_resumed_with_the_other_reading(refused):
    refused(
        "mapping holds something else",
        "train",
        "4v3",
        "--out",
        "prior",
        "--resume",
        "--states",
        "copied",
    )


def test_a_main_job_that_stopped_in_its_source_resumes():
    shutil.copytree("job/source", "early/source")
    arguments = "--hours", 0.1, "--source-hours", 0.3, "--out", "early", "--resume"
    assert command("run", "4v3", *SMALL.split(), *arguments) == 0
    assert (record("early/source")["alpha"], record("early")["source_hours"]) == (0.125, 0.3)


def test_folders_are_reported_with_the_figures_that_they_had():
    before = results("comparison")
    keepaway.report("comparison", out="again")
    for old, new in zip(before, results("again"), strict=True):
        for name in (
            "method",
            "seeds",
            "source_hours",
            "start",
            "final",
            "area_low",
        ):
            assert new[name] == pytest.approx(old[name])
    (study,) = keepaway.report(["advised", "prior", "job"]).studies
    assert [each.arm.name.split()[0] for each in study.measures] == [
        "advice",
        "prior",
        "advice",
        "hand",
        "sarsa",
    ]


def test_comparing_again_keeps_the_stored_results():
    before = results("comparison")
    keepaway.compare("small.toml", out="comparison")
    assert results("comparison/earlier-1") == before
    (study,) = keepaway.report("comparison/earlier-1").studies
    assert np.allclose(
        [each.final.mean for each in study.measures], [row["final"] for row in before]
    )


def test_a_stored_source_is_known_by_the_record_beside_it():
    run = keepaway.train("4v3", backend="sim", episodes=1, source="source")
    assert (run.record["source_task"], run.record["source_hours"]) == ("3v2", 1)


def test_stored_runs_know_how_their_sources_were_learned():
    """So that those whose sources differ only in their seeds make one row."""
    for folder, source in (("advised", "source"), ("job", "job/source")):
        expected = keepaway.train("4v3", backend="sim", episodes=1, source=source).record["recipes"]
        run = keepaway.Run.load(folder)
        assert identity_of(run.record, run.folder).recipes == expected
