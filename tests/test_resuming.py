"""Nothing is lost, doubled or overwritten."""

import errno
import os
import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import keepaway
from helpers import EAGER, assert_consecutive, command, record, rows, started, wait_for
from keepaway.rcss.logs.rcg import GameLog
from keepaway.runs.checkpoint import load_checkpoint

TRAIN = ["train", "4v3", "--backend", "sim", "--source", "best-3v2"]


def same_run(one, other):
    for name in ("episodes.kwy", "decisions.csv"):
        assert rows(one, name) == rows(other, name)
    assert np.array_equal(*(keepaway.load_q(folder).layers[0].table for folder in (one, other)))
    assert record(one)["advice_taken"] == record(other)["advice_taken"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_rows_of_an_unbroken_one(stop):
    assert command(*TRAIN, "--hours", 10, "--out", "whole") == 0
    for episodes in (1, 600, 1200):
        arguments = [
            sys.executable,
            "-c",
            EAGER,
            *TRAIN,
            "--hours",
            "10",
            "--out",
            "cut",
            *["--resume"] * (episodes > 1),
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
    assert list(GameLog(Path("cut/replay.rcg")).clips())[-1].number == len(rows("cut"))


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
        f"alpha was {record('a')['alpha']:g}, now 0.2",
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
    assert "a/checkpoint.npz" in error
    assert Path("a/checkpoint.npz").read_bytes() == before
    assert command(*TRAIN, "--hours", 0.4, "--out", "a", "--resume") == 0
    assert_consecutive("a")


def test_a_disk_with_no_room_at_all_is_named_and_the_run_is_marked_failed(monkeypatch, capsys):
    def fill(_):
        if rows("a"):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill)
    assert command(*TRAIN, "--hours", 0.2, "--out", "a") == 1
    assert "a/episodes.kwy: No space left" in capsys.readouterr().err
    assert record("a")["status"] == "failed"


def test_a_checkpoint_with_another_layout_replays_only_the_cut_episode():
    command(*TRAIN, "--hours", 0.1, "--out", "a")
    before, path = rows("a"), Path("a/checkpoint.npz")
    replace(load_checkpoint(path), live={"match": np.zeros(3)}).save(path)
    assert command(*TRAIN, "--hours", 0.2, "--out", "a", "--resume") == 0
    assert rows("a")[: len(before)] == before
    assert_consecutive("a")


@pytest.mark.parametrize("name", ["live_last_cells", "live_match"])
def test_an_edited_checkpoint_is_refused(name, refused):
    command(*TRAIN, "--hours", 0.1, "--out", "a")
    arrays = dict(np.load("a/checkpoint.npz", max_header_size=1 << 17))
    edited = arrays[name]["players"]["members"] if arrays[name].dtype.names else arrays[name]
    edited += 10**9
    np.savez("a/checkpoint.npz", **arrays)
    refused("edited", *TRAIN, "--hours", 0.2, "--out", "a", "--resume")


def test_options_that_are_left_out_are_those_of_the_run():
    assert command(*TRAIN, "--shared", "--seed", 3, "--hours", 0.3, "--out", "whole") == 0
    assert command(*TRAIN, "--shared", "--seed", 3, "--hours", 0.1, "--out", "cut") == 0
    assert command("train", "4v3", "--hours", 0.3, "--out", "cut", "--resume") == 0
    same_run("cut", "whole")


def test_a_main_job_that_stopped_in_its_source_keeps_its_budgets(refused):
    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        keepaway.run("4v3", 0.6, backend="sim", hours=0.3, out="k", observer=stop)
    assert not Path("k/checkpoint.npz").exists()
    refused("add --resume", "run", "4v3", "--backend", "sim", "--out", "k")
    refused("seed was 0, now 1", "run", "4v3", "--out", "k", "--resume", "--seed", 1)
    assert command("run", "4v3", "--out", "k", "--resume") == 0
    assert (record("k")["cycles"], record("k/source")["cycles"]) == (10_800, 21_600)


def test_resuming_a_mistyped_folder_is_refused(refused):
    refused("no run to resume in lnog", *TRAIN, "--out", "lnog", "--resume")
    assert not Path("lnog").exists()
