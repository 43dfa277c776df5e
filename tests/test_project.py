"""The manual, the layout, the compiler's cache, and installing."""

import ast
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, record, started

PACKAGE = ROOT / "agents" / "keepaway"
LAYERS = [
    "core",
    "rcss",
    "decisions",
    "learning",
    "player",
    "simulator",
    "backends",
    "runs",
    "studies",
    "searches",
    "pages",
    "reports",
    "replays",
    "api",
    "adapters",
    "cli",
]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    example
    for page in PAGES
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_run(example, capsys):
    Path("launch").symlink_to(ROOT / "launch")
    exec(example, {"__name__": "example"})
    assert re.search(r"\d", capsys.readouterr().out)


def test_the_manuals_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_imports_run_one_way():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    for rank, layer in enumerate(LAYERS):
        allowed = set(LAYERS[: rank + 1]) - ({"player"} if layer == "simulator" else set())
        for path in (PACKAGE / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("keepaway."):
                    assert node.module.split(".")[1] in allowed, (path, node.module)


def test_help_imports_nothing_heavy():
    script = "import sys, keepaway.cli as c; c.dispatch(['run', '--help']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "--backend" in words
    assert not {"numpy", "numba", "matplotlib"} & set(words)


def test_editing_a_kernel_recompiles_its_callers_in_other_files():
    """From a copy of the package that the cache is never written into, by processes at once."""
    shutil.copytree(PACKAGE, "keepaway", ignore=shutil.ignore_patterns("__pycache__", "shipped"))
    Path("keepaway/rcss/logs/inner.py").write_text(
        "from keepaway.core.compiled import kernel\n@kernel\ndef inner(): return 1\n"
    )
    Path("keepaway/rcss/outer.py").write_text(
        "from keepaway.core.compiled import entry\n"
        "from keepaway.rcss.logs.inner import inner\n@entry\ndef outer(): return inner()\n"
    )

    def call(cache, processes=1):
        script = (
            "from keepaway.rcss.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        started = [
            subprocess.Popen(
                [sys.executable, "-B", "-c", script], env=environment, stdout=subprocess.PIPE
            )
            for _ in range(processes)
        ]
        return [process.communicate()[0].split() for process in started]

    assert [value for value, _ in call("cache", 3)] == [b"1"] * 3
    assert call("cache") == [[b"1", b"1"]]
    Path("keepaway/rcss/logs/inner.py").write_text(
        Path("keepaway/rcss/logs/inner.py").read_text().replace("1", "2")
    )
    assert call("cache") == call("keepaway/envs.py/unwritable") == [[b"2", b"0"]]
    assert not list(Path("keepaway").rglob("*.nbi"))


@pytest.mark.parametrize(
    ("cache", "promise"),
    [("cache", "once."), ("/dev/null/cache", "every time: set NUMBA_CACHE_DIR")],
)
def test_the_first_compilation_says_if_it_is_kept_and_stops_on_sigterm(cache, promise):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    with started("train", "3v2", "--backend", "sim", "--hours", 9999, env=environment) as process:
        assert promise in [process.stdout.readline() for _ in range(2)][1]
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 130


def test_a_signal_in_one_of_the_compilers_callbacks_is_not_swallowed():
    script = """
import ctypes, os, signal
from numba.core import event
from keepaway.core.compiled import entry, specialise

class InACallback(event.Listener):
    on_end = lambda *_: None
    on_start = lambda *_: ctypes.CFUNCTYPE(None)(lambda: os.kill(os.getpid(), signal.SIGINT))()

signal.signal(signal.SIGINT, signal.default_int_handler)
event.register("numba:compile", InACallback())
try:
    specialise(entry(lambda: 1))
except KeyboardInterrupt:
    print("stopped")
"""
    Path("script.py").write_text(script)
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    assert subprocess.check_output([sys.executable, "script.py"], env=environment) == b"stopped\n"


@pytest.mark.packaging
def test_the_wheel_works_outside_the_checkout():
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", "dist", ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", "fresh"], check=True)
    subprocess.run(["fresh/bin/pip", "install", "--quiet", *Path("dist").glob("*.whl")], check=True)
    for arguments in (
        "run 4v3 --backend sim --out job",
        "eval 4v3 --backend sim --policy best-4v3 --out best",
        "replay job --html --gif",
        "doctor",
    ):
        subprocess.run(["fresh/bin/keepaway", *arguments.split()], check=True)
    assert record("best")["mean_hold_seconds"] > 10
    assert {"report.html", "replay.html", "replay.gif"} < {
        path.name for path in Path("job").iterdir()
    }


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [("KEEPAWAY_VENV", "old", "old has an older one"), ("PYTHON", "old/bin/python", "$PYTHON is")],
)
def test_the_launcher_names_a_python_that_is_too_old(name, value, remedy):
    python = Path("old/bin/python")
    python.parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\nexit 1\n")
    python.chmod(0o755)
    done = subprocess.run(
        [ROOT / "launch/run_keepaway.sh", "4v3"],
        env=os.environ | {"KEEPAWAY_VENV": "new", name: value},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert f"Python 3.14 or later is needed; {remedy}" in done.stderr
    assert python.exists()
    assert not Path("new").exists()


@pytest.mark.packaging
def test_the_launcher_works_from_elsewhere_and_from_a_path_with_spaces():
    ignored = shutil.ignore_patterns(".git", ".venv", ".*_cache", ".hypothesis", "__pycache__")
    launcher = (
        shutil.copytree(ROOT, Path("a clone").absolute(), ignore=ignored) / "launch/run_keepaway.sh"
    )
    environment = {name: value for name, value in os.environ.items() if name != "KEEPAWAY_VENV"}
    output = subprocess.check_output(
        [launcher, "4v3", "--backend", "sim", "--out", "my run"], env=environment, text=True
    )
    assert output.startswith("Backend: sim.")
    assert record("my run")["cycles"] == 360_000
