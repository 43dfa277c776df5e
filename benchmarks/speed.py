"""Cycles a second, beside the benchmark's learning keepers and a client that only answers.

Every figure for a command is its cycles divided by the time of its whole process, once compiled.
Run nothing else meanwhile.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from arena import open_arena
from keepaway.backends.rcssserver import start_server
from keepaway.backends.squad import Squad
from keepaway.backends.starting import compile_backend
from keepaway.backends.supervisor import isolate
from keepaway.backends.udp import BUFFER
from keepaway.rcss.game import CYCLES_PER_HOUR, Game, Task
from timing import Timing, time_commands

_HOURS = {"rcssserver": 2, "mock": 2.5, "sim": 100}
_PEER_CYCLES = 6000
_IDLE_CYCLES = 30_000


def peer_speed(game: Game, server: Path, player: Path) -> float:
    began = time.perf_counter()
    with open_arena(game) as arena:
        arena.start_server(server)
        arena.add_peers(player, "keepers", "learn", stagger=False)
        arena.add_peers(player, "takers", "hand", stagger=False)
        return arena.play(_PEER_CYCLES).ends[-1] / (time.perf_counter() - began)


def idle_speed(game: Game) -> float:
    """The server's own limit: play alone is timed, and each `(think)` gets a turn at once."""
    sides = ["keepers"] * game.task.keepers + ["takers"] * game.task.takers
    with closing(Squad(start_server(game, real_time=False), sides, game.task)) as squad:
        squad.monitor.kick_off()
        ends = [(member.udp.recv, member.udp.sendto, member.peer) for member in squad.members]
        began = 0.0
        for cycle in range(-10, _IDLE_CYCLES):
            began = began if cycle else time.perf_counter()
            # The first player joined a cycle before the others.
            for receive, send, peer in ends[:1] if cycle == -10 else ends:
                while receive(BUFFER) != b"(think)\0":
                    pass
                send(b"(turn 10)(done)\0", peer)
        return _IDLE_CYCLES / (time.perf_counter() - began)


def learning(task: str, backend: str, hours: float) -> list[object]:
    source = [] if task == "3v2" else ["--source", "best-3v2"]
    return ["train", task, "--backend", backend, "--hours", hours, *source]


def _timed(*commands: Sequence[object]) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        return time_commands(commands, Path(folder))


def compare_with_peer(task: str, server: Path, player: Path) -> None:
    game = Game(Task.parse(task))
    peer, idle = peer_speed(game, server, player), idle_speed(game)
    print(
        f"| {task} | benchmark | {peer:,.0f} | | |\n| {task} | only answering | | {idle:,.0f} | |"
    )
    for backend, hours in _HOURS.items():
        learns = _timed(learning(task, backend, hours))
        fixed = _timed(["eval", task, "--backend", backend, "--hours", hours])
        speeds = [hours * CYCLES_PER_HOUR / timing.seconds for timing in (learns, fixed)]
        cells = [f"{speed:,.0f} ({speed / peer:,.1f}x)" for speed in speeds]
        share = f"{speeds[0] / idle:.0%}" if backend == "rcssserver" else ""
        print(
            f"| {task} | {backend} | {' | '.join(cells)} | {share} | {learns.megabytes:.0f} MB |",
            flush=True,
        )


def scale() -> None:
    trial = learning("4v3", "sim", 100)
    one, two = _timed(trial), _timed(trial, trial)
    print(f"Two trials at once: {2 * one.seconds / two.seconds:.2f}x one")
    for task, hours in (("8v7", 10), ("11v11", 2)):
        timing = _timed(learning(task, "sim", hours))
        speed = hours * CYCLES_PER_HOUR / timing.seconds
        print(f"{task} on sim: {speed:,.0f}, {timing.megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path, help="an installed rcssserver")
    parser.add_argument("player", type=Path, help="an installed keepaway_player, built with -O2")
    parser.add_argument("tasks", nargs="*", default=["3v2", "4v3", "5v4"])
    options = parser.parse_args()
    isolate()
    os.environ["RCSSSERVER"] = str(options.server.absolute())
    for backend in ("sim", "mock"):
        compile_backend(backend)
    print("| Task | Players | Learning | Hand-coded | Of only answering | Memory |")
    for task in options.tasks:
        compare_with_peer(task, options.server.absolute(), options.player.absolute())
    scale()


if __name__ == "__main__":
    main()
