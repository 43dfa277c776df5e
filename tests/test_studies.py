import csv
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import psutil
import pytest

import keepaway
from helpers import ROOT, command, free_port, is_gone, results, started, wait_for
from keepaway.core.archive import load_archive
from keepaway.studies.experiment import read_experiment
from keepaway.studies.planning import plan_rows

EXPERIMENT = """
tasks = "4v3"
backend = "sim"
hours = 0.4
seeds = 3
methods = ["sarsa", "advice", { method = "tied", name = "=1+<b>$x$", alpha = 0.1 }]
[source]
hours = 0.5
"""


def planned(path):
    return plan_rows(read_experiment(Path(path)), Path(path))


def experiment(methods, rest=""):
    Path("e.toml").write_text(re.sub("methods = .*", f"methods = {methods}", EXPERIMENT) + rest)


def trials(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder, "trials").glob("*.npz")}


@pytest.mark.figures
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
    assert not re.search("<b>|https?:", page)
    for name in ("curves", "frozen", "advice", "holds"):
        assert Path(f"a/figures/4v3-{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in Path(f"a/figures/4v3-{name}.svg").read_text()

    Path("e.toml").write_text(EXPERIMENT.replace("hours = 0.5", "hours = 0.5\nepsilon = 0.04"))
    keepaway.compare("e.toml", out="a")
    assert first.items() <= trials("a").items()
    assert len(trials("a")) == len(first) + 2 * 3 + 3
    assert [new == old for new, old in zip(results("a"), figures, strict=True)] == [
        True,
        False,
        False,
    ]
    assert r"=1+$<$b$>$\$x\$ & " in Path("a/results.tex").read_text()
    keepaway.report(["a"], out="b")
    assert results("b") == results("a")
    assert (command("report", "a", "--out", "b"), command("report", "a", "--out", "a")) == (0, 2)


def test_a_changed_mapping_or_learner_is_never_served_an_old_result():
    def keys():
        return [plan.jobs[0].key for plan in planned("e.toml")]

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


@pytest.mark.lengthy
def test_a_cluster_that_loses_a_worker_gives_the_same_results():
    from distributed import LocalCluster

    Path("e.toml").write_text(EXPERIMENT.replace("hours = 0.4", "hours = 2"))
    keepaway.compare("e.toml", out="here")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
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
    "path", sorted((ROOT / "launch").rglob("*.toml")), ids=lambda path: path.name
)
def test_the_shipped_experiments_keep_tuning_apart_from_reporting(path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    seeds = {job.settings.seed for plan in planned(path) for job in plan.jobs}
    read, is_tuning = read_experiment(path), path.parent.name == "tuning"
    assert min(seeds) >= 1000 if is_tuning or read.tuning else max(seeds) < 1000
    assert is_tuning or read.first_seed + read.seeds <= 1000


FOLLOWER = """
class Follower:
    def __init__(self, setup):
        self.advice = setup.advice

    def start(self, state):
        import {helper}

        return self.advice().action * {helper}.FOLLOWS

    def step(self, reward, state):
        return self.start(state)

    def end(self, reward):
        pass
"""


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_learner_gets_the_source_and_follows_the_modules_that_it_imports(on_cluster):
    from distributed import LocalCluster

    name = f"follower_{on_cluster}"
    Path(f"{name}.py").write_text(FOLLOWER.format(helper=f"{name}_helper"))
    experiment(f'["{name}:Follower", "hold"]')
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) if on_cluster else nullcontext() as cluster:
        where = {"scheduler": cluster.scheduler_address} if cluster else {"workers": 1}
        for follows in (True, False):
            Path(f"{name}_helper.py").write_text(f"FOLLOWS = {follows}\n")
            own, hold = keepaway.compare("e.toml", seeds=1, **where).studies[0].measures
            assert own.arm.source_hours == 0.5
            assert own.area.mean > 1.3 * hold.area.mean if follows else own.area == hold.area


def test_only_the_code_that_a_trial_runs_is_in_its_key():
    shutil.copytree(
        ROOT / "agents/keepaway", "keepaway", ignore=shutil.ignore_patterns("__pycache__")
    )
    script = """
from pathlib import Path
from keepaway.runs.code import own_code
for name in ("backends/servers/docker", "reports/page", "learning/tables/sarsa", "runs/runner"):
    before = own_code("sim"), own_code("docker")
    with Path(f"keepaway/{name}.py").open("a") as file:
        file.write("#")
    own_code.cache_clear()
    print(own_code("sim") != before[0], own_code("docker") != before[1])
"""
    changed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert changed == ["False", "True", "False", "False", "True", "True", "True", "True"]


def test_a_row_that_diverges_is_marked_and_the_rest_finish(capsys):
    Path("e.toml").write_text(
        'tasks = "3v2"\nbackend = "sim"\nhours = 0.3\nseeds = 2\n'
        'methods = [{ method = "sarsa", alpha = [50, 0.1] }]'
    )
    assert command("compare", "e.toml", "--out", "a") == 0
    assert re.search("sarsa, alpha 50 +failed", capsys.readouterr().out)
    good, bad = results("a")
    assert (good["seeds"], good["failure"], bad["final"]) == (2, None, None)
    assert "diverged" in bad["failure"]


def test_a_learner_that_raises_fails_its_own_row_only():
    Path("raiser.py").write_text(
        "class Raiser:\n    start = step = end = lambda *_: open('absent')\n"
    )
    Path("e.toml").write_text('tasks = "3v2"\nhours = 0.1\nmethods = ["raiser:Raiser", "hold"]')
    with pytest.raises(FileNotFoundError) as caught:
        command("compare", "e.toml", "--backend", "sim", "--seeds", 2, "--out", "a")
    assert "raiser.py" in str(caught.value.__cause__)
    assert [(row["method"], row["seeds"]) for row in results("a")] == [
        ("hold", 2),
        ("raiser:Raiser", 0),
    ]


def test_files_of_one_name_keep_their_own_reports():
    for folder, policy in (("a", "hold"), ("b", "random")):
        Path(folder).mkdir()
        Path(folder, "x.toml").write_text(
            f'tasks = "3v2"\nbackend = "sim"\nhours = 0.1\nseeds = 1\nmethods = "{policy}"'
        )
    places = [keepaway.compare(f"{folder}/x.toml").report.parent for folder in "aba"]
    assert places == [Path("runs/x"), Path("runs/x-2"), Path("runs/x")]
    assert [results(place)[0]["method"] for place in places] == ["hold", "random", "hold"]


@pytest.mark.parametrize("tuning", ["", "[tuning]\nseeds = 2"])
def test_too_many_trials_are_refused(tuning, refused):
    experiment('[{ method = "sarsa", alpha = [0.1, 0.2], field = [20, 25] }]', tuning)
    text = Path("e.toml").read_text().replace("[source]\nhours = 0.5\n", "")
    Path("e.toml").write_text(text.replace("seeds = 3", "seeds = 50000\nfirst_seed = 5000"))
    refused("limit of 100,000 trials", "compare", "e.toml")


def test_a_chain_past_the_limit_is_refused_before_any_training(refused):
    chain = '{ method = "prior", name = "long", mapping = "all", source_tasks = ["3v2", "5v4"] }'
    experiment(f"[{chain}]")
    Path("e.toml").write_text(Path("e.toml").read_text().replace('"4v3"', '"8v7"'))
    refused("long in 8v7: the chain of sources has", "compare", "e.toml", "--out", "a")
    assert not Path("a").exists()


@pytest.mark.parametrize(
    ("methods", "rest", "cause"),
    [
        ('["sarsa", "hand"]', "", "[source] would have no effect"),
        ('["advice", { method = "hand", alpha = 0.1 }]', "", "alpha would have no effect"),
        ('["advice", { method = "sarsa", mapping = "all" }]', "", "mapping would have no effect"),
        (
            '["advice", { method = "sarsa", source_tasks = "3v2" }]',
            "",
            "source_tasks would have no",
        ),
        ('["advice", { method = "sarsa", source_hours = 1 }]', "", "uses no source"),
    ],
)
def test_what_would_have_no_effect_is_refused(methods, rest, cause, refused):
    experiment(methods, rest)
    refused(cause, "compare", "e.toml")


def test_any_learner_option_takes_a_list():
    entry = '{ method = "tied", mapping = ["all", "nearest"], source_hours = [0, 1] }'
    experiment(f"[{entry}]", "epsilon = [0.1, 0.2]\n[settings]\ntilings = [4, 8]")
    jobs = {row.name: row.jobs[0] for row in planned("e.toml")}
    assert len(jobs) == 2 + 2 * 2 * 2
    job = jobs["tied, tilings 8, mapping all, source epsilon 0.2"]
    assert (job.settings.tilings, len(job.inputs.mapping.instances)) == (8, 9)
    assert (job.source.settings.tilings, job.source.settings.epsilon) == (8, 0.2)
    assert jobs["tied, tilings 4"].source is None


@pytest.mark.lengthy
def test_a_scheduler_that_dies_is_one_line_and_the_trials_are_kept():
    Path("e.toml").write_text(EXPERIMENT.replace("hours = 0.4", "hours = 10"))
    address, dask = f"127.0.0.1:{free_port()}", [sys.executable, "-m", "dask"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]
    with (
        subprocess.Popen([*dask, "scheduler", *local, address], **quiet) as scheduler,
        subprocess.Popen(
            [*dask, "worker", address, "--no-nanny", "--nthreads=1", *local, "127.0.0.1"], **quiet
        ) as worker,
        started("compare", "e.toml", "--out", "a", "--scheduler", address) as process,
    ):
        try:
            kept = wait_for(lambda: trials("a"))
            scheduler.kill()
            error = process.communicate(timeout=60)[1]
        finally:
            scheduler.kill()
            worker.kill()
    assert (process.returncode, error.count("\n")) == (1, 1), error
    assert "lost the Dask scheduler" in error
    assert kept.items() <= trials("a").items()
