import csv
import json
import re
import signal
import threading
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

import keepaway
from helpers import ROOT, command, is_gone, started, wait_for
from keepaway.core.archive import load_archive
from keepaway.studies.experiment import read_experiment
from keepaway.studies.statistics import Arm, Trial, study

EXPERIMENT = """
tasks = "4v3"
backend = "sim"
hours = 0.4
seeds = 3
methods = ["sarsa", "advice", { method = "tied", name = "=1+<b>$x$", alpha = 0.1 }]
[source]
hours = 0.5
"""


def trials(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder, "trials").glob("*.npz")}


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())["results"]


def steps(*seconds):
    """A trial with an hour of episodes of each length."""
    durations = np.concatenate([np.full(3600 // length, 10 * length) for length in seconds])
    return Trial(durations, int(durations.sum()))


def test_measures_worked_by_hand():
    plain = Arm("4v3", "sarsa", "sim", [steps(4, 4, 5, 8)] * 2, is_baseline=True)
    helped = Arm("4v3", "prior", "sim", [steps(9, 9, 9, 10), steps(5, 5, 6, 6)], source_hours=1.5)
    (found,) = study([plain, helped])
    baseline, other = found.measures
    assert (found.threshold, found.window) == (8, 1)
    assert (baseline.area.mean, baseline.target_hours.mean, baseline.reached) == (21, 4, 2)
    assert (other.start, other.jump_start, other.final) == ((7, 5, 9), (3, 1, 5), (8, 6, 10))
    # The second trial never reaches 8 s. It is counted, as its whole 4 hours.
    assert (other.reached, other.target_hours, other.total_hours.mean) == (1, (2.5, 1, 4), 4)
    assert (other.target_speed_up, other.total_speed_up.mean) == ((1.6, 1, 4), 1)


def test_the_threshold_is_the_baselines_level_at_30_hours():
    plain = Arm("4v3", "sarsa", "sim", [steps(*[4] * 29, 6, 9, 9)], is_baseline=True)
    assert study([plain])[0].threshold == 6
    assert study([plain], 8.9)[0].measures[0].target_hours == (31, None, None)


def test_compare_reports_and_keeps_its_trials(capsys):
    Path("e.toml").write_text(EXPERIMENT)
    assert command("compare", "e.toml", "--out", "a") == 0
    assert "=1+<b>$x$" in capsys.readouterr().out
    first, figures = trials("a"), results("a")
    assert len(first) == 3 * 3 + 3  # Each seed's source serves both methods.
    assert figures[1]["jump_start_low"] < figures[1]["jump_start"] < figures[1]["jump_start_high"]
    assert [
        row["method"] for row in csv.DictReader(Path("a/results.csv").read_text().splitlines())
    ][2] == "'=1+<b>$x$"
    page = Path("a/report.html").read_text()
    assert "=1+&lt;b&gt;$x$" in page
    assert not re.search("<b>|<script|https?:", page)
    for name in ("curves", "advice", "holds"):
        assert Path(f"a/figures/4v3-{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in Path(f"a/figures/4v3-{name}.svg").read_text()

    Path("e.toml").write_text(EXPERIMENT.replace("hours = 0.5", "hours = 0.5\nepsilon = 0.05"))
    keepaway.compare("e.toml", out="a")
    assert first.items() <= trials("a").items()
    assert len(trials("a")) == len(first) + 2 * 3 + 3
    assert [new == old for new, old in zip(results("a"), figures, strict=True)] == [
        True,
        False,
        False,
    ]
    keepaway.report(["a"], out="b")
    assert results("b") == results("a")
    assert (command("report", "a", "--out", "b"), command("report", "a", "--out", "a")) == (0, 2)


def test_a_changed_mapping_or_learner_is_never_served_an_old_result():
    def keys():
        return [plan.jobs[0].key for plan in read_experiment(Path("e.toml"))[1]]

    Path("own_learner.py").write_text("class Holder:\n    start = step = end = lambda *_: 0\n")
    Path("m.toml").write_text((ROOT / "mappings/4v3-from-3v2-single.toml").read_text())
    methods = '["own_learner:Holder", "hold", { method = "advice", mapping = "m.toml" }]'
    Path("e.toml").write_text(re.sub("methods = .*", f"methods = {methods}", EXPERIMENT))
    own, fixed, _ = keepaway.compare("e.toml", seeds=2).studies[0].measures
    assert own.area == fixed.area
    before = keys()
    Path("m.toml").write_text(Path("m.toml").read_text().replace("[1, 2, 3]", "[1, 2, 4]"))
    Path("own_learner.py").write_text(Path("own_learner.py").read_text().replace("0", "1"))
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [False, True, False]


def test_a_cluster_that_loses_a_worker_gives_the_same_results():
    from distributed import LocalCluster

    Path("e.toml").write_text(EXPERIMENT.replace("hours = 0.4", "hours = 2"))
    keepaway.compare("e.toml", out="here")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        victim = psutil.Process(cluster.workers[0].pid)
        killer = threading.Thread(
            target=lambda: wait_for(lambda: len(trials("there")) >= 4) and victim.kill()
        )
        killer.start()
        keepaway.compare("e.toml", out="there", scheduler=cluster.scheduler_address)
        killer.join()
    assert is_gone(victim)
    assert results("there") == results("here")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_a_comparison(stop):
    Path("e.toml").write_text(EXPERIMENT.replace("hours = 0.4", "hours = 500"))
    in_background = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    with started("compare", "e.toml", "--out", "a", preexec_fn=in_background) as process:
        wait_for(lambda: list(Path("a").glob(".scratch/*/episodes.kwy")))
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert process.wait(20) == (130 if stop == signal.SIGINT else -stop)
        wait_for(lambda: all(map(is_gone, family)), 20)


@pytest.mark.rcssserver
def test_on_the_real_server_no_two_trials_share_a_second():
    Path("e.toml").write_text('tasks = "3v2"\nmethods = "sarsa"\nseeds = 3\nhours = 0.02')
    keepaway.compare("e.toml", out="a", backend="rcssserver")
    runs = [load_archive(path, "trial", 1)[0]["run"] for path in Path("a/trials").iterdir()]
    assert len({run["server_seed"] for run in runs}) == 3


def test_sources_chain():
    chain = '{ method = "prior", source_tasks = ["3v2", "4v3"] }'
    Path("e.toml").write_text(
        re.sub("methods = .*", f"methods = [{chain}]", EXPERIMENT.replace('"4v3"', '"5v4"'))
    )
    (measures,) = keepaway.compare("e.toml", seeds=1, out="a").studies[0].measures
    assert (measures.arm.source_hours, len(trials("a"))) == (1, 3)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "launch").glob("*.toml")), ids=lambda path: path.name
)
def test_the_shipped_experiments_keep_tuning_apart_from_reporting(path):
    seeds = {job.settings.seed for plan in read_experiment(path)[1] for job in plan.jobs}
    assert min(seeds) >= 1000 if path.stem == "tuning" else max(seeds) < 1000


def test_report_groups_runs_by_settings_and_reads_anyones_logs():
    for seed in range(3):
        keepaway.train(
            "3v2",
            backend="sim",
            hours=0.3,
            seed=seed,
            alpha=0.1 + 0.1 * (seed == 2),
            out=f"all/{seed}",
        )
    Path("theirs.kwy").write_text(
        "".join(f"{n + 1} {n * 50} {n * 50 + 50} 50 t\n" for n in range(300))
    )
    assert command("report", "all", "theirs.kwy", "--out", "a") == 0
    assert [(row["method"].split()[0], row["seeds"]) for row in results("a")] == [
        ("sarsa", 2),
        ("sarsa", 1),
        ("theirs", 1),
    ]
    assert len({row["method"] for row in results("a")}) == 3
    assert results("a")[2]["final"] == 5
