"""Nothing is lost, doubled or overwritten."""

import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import assert_consecutive, command, record, rows, started, wait_for
from keepaway.rcss.logs.rcg import read_rcg
from keepaway.runs.checkpoint import load_checkpoint

TRAIN = ["train", "4v3", "--backend", "sim", "--source", "best-3v2"]
# The command line, saving far more often than it does for users.
EAGER = "import keepaway.cli as c, keepaway.runs.runner as r; r.CHECKPOINT_SECONDS = 0.05; c.main()"


def same_run(one, other):
    for name in ("episodes.kwy", "decisions.csv"):
        assert rows(one, name) == rows(other, name)
    assert np.array_equal(*(keepaway.load_q(folder).layers[0].table for folder in (one, other)))
    assert record(one)["advice_taken"] == record(other)["advice_taken"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_rows_of_an_unbroken_one(stop):
    assert command(*TRAIN, "--hours", 20, "--out", "whole") == 0
    for episodes in (1, 3000, 6000):
        arguments = [
            sys.executable,
            "-c",
            EAGER,
            *TRAIN,
            "--hours",
            "20",
            "--out",
            "cut",
            "--resume",
        ]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
            wait_for(lambda: len(rows("cut")) >= episodes)  # noqa: B023
            process.send_signal(stop)
        assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    assert 0 < load_checkpoint(Path("cut/checkpoint.npz")).progress.episodes < len(rows("whole"))
    assert command(*TRAIN, "--out", "cut", "--resume") == 0
    same_run("cut", "whole")


@pytest.mark.parametrize(
    "options", [["--method", "tied", "--lambda", 0.5], ["--shared", "--fade-hours", 1]]
)
def test_a_longer_budget_carries_on_in_mid_episode(options):
    assert command(*TRAIN, *options, "--hours", 0.5, "--out", "whole") == 0
    assert command(*TRAIN, *options, "--hours", 0.123, "--out", "cut") == 0
    assert command(*TRAIN, *options, "--hours", 0.5, "--out", "cut", "--resume") == 0
    same_run("cut", "whole")
    assert read_rcg(Path("cut/replay.rcg")).clips[-1].number == len(rows("cut"))


def test_resuming_on_every_backend(backend):
    keepaway.train("3v2", backend=backend, episodes=5, out="a")
    before, table = rows("a"), keepaway.load_q("a").layers[0].table
    keepaway.train("3v2", backend=backend, episodes=6, out="a", resume=True)
    assert rows("a")[:5] == before
    assert 0 < np.abs(keepaway.load_q("a").layers[0].table - table).sum() < np.abs(table).sum()
    assert_consecutive("a")


def test_the_main_job_resumes():
    job = ["run", "4v3", "--backend", "sim", "--source-hours", 0.5]
    assert command(*job, "--hours", 0.4, "--out", "whole") == 0
    assert command(*job, "--hours", 0.2, "--out", "cut") == 0
    assert command(*job, "--source-hours", 1, "--out", "cut", "--resume") == 2
    assert command(*job, "--hours", 0.4, "--out", "cut", "--resume") == 0
    same_run("cut", "whole")


def test_other_settings_are_refused_by_name(source, capsys):
    command(*TRAIN, "--hours", 0.1, "--out", "a")
    before = rows("a")
    changes = ["--alpha", 0.2, "--seed", 4, "--source", source, "--hours", 0.01]
    assert command(*TRAIN, "--out", "a", "--resume", *changes) == 2
    error = capsys.readouterr().err
    for cause in (
        "alpha was 0.125, now 0.2",
        "seed was 0, now 4",
        "the source holds",
        "budget is less",
    ):
        assert cause in error
    assert rows("a") == before


def test_folders_are_never_overwritten_or_shared(capsys):
    Path("mine").mkdir()
    Path("mine/episodes.kwy").write_text("precious")
    for resume in ([], ["--resume"]):
        assert command(*TRAIN, "--out", "mine", *resume) == 2
    assert Path("mine/episodes.kwy").read_text() == "precious"
    assert command(*TRAIN, "--out", "mine/episodes.kwy") == 2
    with started(*TRAIN, "--hours", 1000, "--out", "busy"):
        wait_for(lambda: rows("busy"))
        assert command(*TRAIN, "--out", "busy", "--resume") == 2
    assert "in use" in capsys.readouterr().err
    assert command(*TRAIN, "--out", "busy") == 2
    assert "--resume" in capsys.readouterr().err


def test_a_full_disk_leaves_the_last_checkpoint_whole():
    assert command(*TRAIN, "--hours", 0.2, "--out", "a") == 0
    before = Path("a/checkpoint.npz").read_bytes()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    with started(
        *TRAIN, "--hours", 0.4, "--out", "a", "--resume", preexec_fn=limit_file_size
    ) as process:
        error = process.communicate()[1]
    assert (process.returncode, error.count("\n")) == (1, 1)
    assert Path("a/checkpoint.npz").read_bytes() == before
    assert command(*TRAIN, "--hours", 0.4, "--out", "a", "--resume") == 0
    assert_consecutive("a")


def test_a_folder_of_format_1_opens_whole():
    """Made by the first release. Whatever the simulator has since become, the run carries on."""
    shutil.copytree(Path(__file__).with_name("stored") / "format-1", "a")
    before = rows("a")
    assert keepaway.Run.load("a").record["episodes"] == len(before) == 8
    assert keepaway.load_q("a").layers[0].table.sum() == pytest.approx(392.16, rel=1e-4)
    keepaway.train("3v2", backend="mock", shared=True, tilings=4, episodes=10, out="a", resume=True)
    assert rows("a")[:8] == before
    assert_consecutive("a")


def test_a_checkpoint_with_another_layout_replays_only_the_cut_episode():
    command(*TRAIN, "--hours", 0.1, "--out", "a")
    before, arrays = rows("a"), dict(np.load("a/checkpoint.npz", max_header_size=1 << 17))
    np.savez("a/checkpoint.npz", **arrays | {"live_match": np.zeros(3)})
    assert command(*TRAIN, "--hours", 0.2, "--out", "a", "--resume") == 0
    assert rows("a")[: len(before)] == before
    assert_consecutive("a")
