"""Starting, losing and stopping the real server."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import keepaway
from helpers import (
    ROOT,
    assert_consecutive,
    command,
    is_gone,
    record,
    rows,
    server_of,
    started,
    wait_for,
)
from keepaway.backends.programs import find_server

_TRY = "from keepaway.backends.servers.supervisor import isolate; isolate()"
_CAN_ISOLATE = subprocess.run([sys.executable, "-c", _TRY], capture_output=True).returncode == 0
REAL = pytest.mark.rcssserver
ISOLATED = pytest.mark.skipif(not _CAN_ISOLATE, reason="this system gives no private network")
TRAIN = ["train", "3v2", "--backend", "rcssserver", "--out", "a"]


def use_script(monkeypatch, text):
    Path("server").write_text(f"#!/bin/sh\n{text}\n")
    Path("server").chmod(0o755)
    monkeypatch.setenv("RCSSSERVER", "./server")


@ISOLATED
def test_a_binary_that_cannot_load_its_libraries(monkeypatch, capsys):
    use_script(
        monkeypatch, "echo 'error while loading shared libraries: librcssbase.so' >&2; exit 127"
    )
    assert command(*TRAIN) == 1
    assert "librcssbase.so" in capsys.readouterr().err
    assert not Path("a").exists()
    assert command("doctor") == 0
    assert "librcssbase.so" in capsys.readouterr().out


@REAL
@pytest.mark.parametrize("port", ["port", "coach_port", "olcoach_port"])
def test_a_port_that_is_taken_first(port, monkeypatch):
    """The wrapper takes the port, once, and then becomes the server."""
    Path("taker.py").write_text(
        "import os, socket, sys\n"
        "udp = socket.socket(type=socket.SOCK_DGRAM)\n"
        f"if not os.path.exists(mark := {str(Path('taken').absolute())!r}):\n"
        f"    udp.bind(('', int(dict(a.split('=') for a in sys.argv[2:])['server::{port}'])))\n"
        "    udp.set_inheritable(True)\n"
        "    open(mark, 'w')\n"
        "os.execv(sys.argv[1], sys.argv[1:])\n"
    )
    wrapper = [sys.executable, str(Path("taker.py").absolute()), str(find_server())]
    use_script(monkeypatch, f'exec {shlex.join(wrapper)} "$@"')
    assert command(*TRAIN, "--episodes", 2) == 0
    assert Path("taken").exists()


@REAL
def test_a_late_server_with_a_stale_configuration_and_a_decimal_comma(monkeypatch):
    Path(".rcssserver").mkdir()
    Path(".rcssserver/server.conf").write_text("server::ball_decay = 0.1\nserver::nonsense = 1\n")
    keepaway.evaluate("3v2", backend="rcssserver", episodes=1)  # Finds the cache before HOME moves.
    use_script(
        monkeypatch, f'echo "locale $LC_ALL"; sleep 1; {shlex.quote(str(find_server()))} "$@"'
    )
    for name, value in {
        "HOME": Path.cwd(),
        "RCSS_CONF_DIR": Path(".rcssserver").absolute(),
        "LC_ALL": "de_DE.UTF-8",
    }.items():
        monkeypatch.setenv(name, str(value))
    run = keepaway.evaluate("3v2", "random", backend="rcssserver", field="24.5", episodes=40)
    assert run.mean_hold_seconds > 4.5
    assert "24.5 x 24.5" in (run.folder / "server/rcssserver.kwy").read_text()
    assert "locale C" in (run.folder / "server/rcssserver.log").read_text()
    assert server_of(os.getpid()) is None


@REAL
@ISOLATED
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_server_is_private_and_never_outlives_its_run(stop):
    with started(*TRAIN, start_new_session=True) as process:
        wait_for(lambda: rows("a"))
        server = server_of(process.pid)
        assert Path(f"/proc/{server.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        folder, family = Path(server.cwd()), psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, stop)
        wait_for(lambda: all(map(is_gone, family)) and not folder.exists(), 10)


def without_a_private_network(*arguments):
    """Inside a private network of its own, so that a server is still out of reach."""
    script = (
        "from keepaway.backends.servers.supervisor import isolate; isolate();"
        "import keepaway.backends.programs as p; p.has_private_network = lambda: False;"
        "import keepaway.cli; keepaway.cli.main()"
    )
    command = [sys.executable, "-c", script, *arguments, "--episodes", "2"]
    return subprocess.run(command, capture_output=True, text=True)


@ISOLATED
def test_without_a_private_network_no_server_starts_unasked(monkeypatch):
    use_script(monkeypatch, f"touch {shlex.quote(str(Path('started').absolute()))}")
    usual, named = without_a_private_network("train", "3v2"), without_a_private_network(*TRAIN)
    assert (usual.returncode, named.returncode) == (0, 2)
    assert usual.stdout.startswith("Backend: sim.")
    for done in (usual, named):
        assert done.stderr.count("\n") == done.stderr.count("--open-ports") == 1
    assert not Path("started").exists()


@REAL
@ISOLATED
def test_without_a_private_network_a_server_starts_when_asked():
    assert without_a_private_network(*TRAIN, "--open-ports").returncode == 0
    assert (record("a")["private_network"], record("a")["episodes"]) == (False, 2)


@ISOLATED
@pytest.mark.parametrize("version", ["15.6.0", "17.0.1", "18.0.0"])
def test_an_old_server_is_named(version, monkeypatch, capsys, refused):
    use_script(monkeypatch, f"echo rcssserver-{version}; sleep 0.2")
    cause = f"rcssserver {version} is too old: install rcssserver 18.1 or later"
    refused(cause, *TRAIN)
    assert command("doctor") == 0
    assert cause in capsys.readouterr().out


@REAL
def test_a_server_of_ours_is_checked_too(monkeypatch, refused):
    use_script(monkeypatch, f'exec {shlex.quote(str(find_server()))} "$@" server::ball_rand=0.5')
    refused("ball_rand=0.5", *TRAIN)


@REAL
@pytest.mark.parametrize("mishap", ["kill", "suspend"])
@pytest.mark.lengthy
def test_a_server_that_dies_or_hangs_is_replaced(mishap):
    with started(*TRAIN, "--episodes", 150) as process:
        wait_for(lambda: len(rows("a")) > 5)
        getattr(server := server_of(process.pid), mishap)()
        assert process.wait(60) == 0
    assert is_gone(server)
    assert (record("a")["restarts"], len(rows("a"))) == (1, 150)
    assert_consecutive("a")
    logged = rows("a/server", "rcssserver.kwy") + rows("a/server", "rcssserver-2.kwy")
    assert {tuple(row.split()[3:]) for row in rows("a")} <= {
        tuple(row.split()[3:]) for row in logged
    }


@REAL
def test_restarts_are_bounded_and_the_weights_are_saved():
    with started(*TRAIN) as process:
        for _ in range(4):
            played = len(rows("a"))
            wait_for(lambda: len(rows("a")) > played + 2)  # noqa: B023
            server_of(process.pid).kill()
            time.sleep(0.2)
        assert "the run so far is saved" in process.communicate(timeout=30)[1]
    assert (process.returncode, record("a")["status"], record("a")["restarts"]) == (1, "failed", 3)
    assert keepaway.load_q("a").layers[0].table.any()


@REAL
@pytest.mark.parametrize(
    ("who", "seconds", "restarts"), [("run", 30, 1), ("run", 2, 0), ("server", 2, 0)]
)
@pytest.mark.lengthy
def test_a_stall(who, seconds, restarts):
    with started(*TRAIN, "--episodes", 100) as process:
        wait_for(lambda: len(rows("a")) > 5)
        stalled = psutil.Process(process.pid) if who == "run" else server_of(process.pid)
        stalled.suspend()
        time.sleep(seconds)
        stalled.resume()
        assert process.wait(60) == 0
    assert record("a")["restarts"] == restarts
    # Having caught up, it misses no more.
    assert (who == "run") <= record("a")["missed_cycles"] <= seconds + 1
    assert_consecutive("a")


@REAL
@ISOLATED
def test_joining_a_real_server_whose_takers_drop_out():
    script = f"""
import json, sys, time
sys.path.insert(0, {str(ROOT / "benchmarks")!r})
import psutil
from arena import open_arena
from keepaway import read_kwy
from keepaway.backends.programs import find_server
from keepaway.backends.servers.supervisor import isolate
from keepaway.rcss.game import Game, Task
isolate()
with open_arena(Game(Task(3, 2))) as arena:
    arena.start_server(find_server())
    arena.add_ours("keepers", "random")
    arena.add_ours("takers", "hand")
    arena.play(2000)
    _, keepers, takers = sorted(psutil.Process().children(), key=lambda process: process.pid)
    takers.kill()
    status = keepers.wait(30)
    logs = arena.log, arena.folder / "keepers" / "episodes.kwy"
    print(json.dumps([status, *(read_kwy(log).ends.tolist() for log in logs)]))
"""
    keepaway.evaluate("3v2", backend="rcssserver", episodes=1)
    status, theirs, ours = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert (status, ours) == (0, theirs[: len(ours)])
    assert ours[-1] >= 2000
