"""Cycles a second, beside the benchmark's learning keepers and a client that only answers.

Every figure for a command is its cycles divided by the time of its whole process, once compiled.
A shared machine's speed drifts, so the contestants take turns for some rounds, and each ratio is
taken within a round. Run nothing else meanwhile.
"""

import argparse
import os
import time
from contextlib import closing
from pathlib import Path

from arena import open_arena
from keepaway.backends.client.connections import Connections
from keepaway.backends.network.udp import BUFFER
from keepaway.backends.servers.rcssserver import start_server
from keepaway.backends.servers.supervisor import isolate
from keepaway.rcss.game import CYCLES_PER_HOUR, Game, Task
from timing import spread, timed

_HOURS = {"rcssserver": 2, "mock": 2, "sim": 100}
_PEER_CYCLES = 6000


def peer_speed(game: Game, server: Path, player: Path) -> float:
    began = time.perf_counter()
    with open_arena(game) as arena:
        arena.start_server(server)
        arena.add_peers(player, "keepers", "learn", stagger=False)
        arena.add_peers(player, "takers", "hand", stagger=False)
        return arena.play(_PEER_CYCLES).ends[-1] / (time.perf_counter() - began)


def idle_speed(game: Game) -> float:
    """The server's own limit, from its start to its end: each `(think)` gets a turn at once."""
    began, cycles = time.perf_counter(), _HOURS["rcssserver"] * CYCLES_PER_HOUR
    sides = ["keepers"] * game.task.keepers + ["takers"] * game.task.takers
    with closing(Connections(start_server(game, real_time=False), sides, game.task)) as connections:
        connections.monitor.kick_off()
        ends = [(member.udp.recv, member.udp.sendto, member.peer) for member in connections.members]
        for cycle in range(cycles):
            # The first player joined a cycle before the others.
            for receive, send, peer in ends if cycle else ends[:1]:
                while receive(BUFFER) != b"(think)\0":
                    pass
                send(b"(turn 10)(done)\0", peer)
    return cycles / (time.perf_counter() - began)


def learning(task: str, backend: str, hours: float) -> list[object]:
    source = [] if task == "3v2" else ["--source", "best-3v2", "--mapping", "all"]
    return ["train", task, "--backend", backend, "--hours", hours, *source]


def play_round(task: str, server: Path, player: Path) -> dict[str, float]:
    game = Game(Task.parse(task))
    speeds = {"benchmark": peer_speed(game, server, player), "answering": idle_speed(game)}
    for backend, hours in _HOURS.items():
        fixed = ["eval", task, "--backend", backend, "--hours", hours, "--workers", 1]
        for name, command in (("learning", learning(task, backend, hours)), ("hand", fixed)):
            speeds[f"{backend}, {name}"] = hours * CYCLES_PER_HOUR / timed(command).seconds
    hours = 2 * _HOURS["rcssserver"]
    both = timed([*learning(task, "rcssserver", hours), "--games", 2])
    return speeds | {"rcssserver, two games": hours * CYCLES_PER_HOUR / both.seconds}


def compare_with_peer(task: str, rounds: list[dict[str, float]]) -> None:
    for name in rounds[0]:
        cells = [spread([speeds[name] for speeds in rounds], ",.0f")]
        for rival, form in (("benchmark", ",.1f"), ("answering", ".0%")):
            cells.append(spread([speeds[name] / speeds[rival] for speeds in rounds], form))
        print(f"| {task} | {name} |", *(f"{cell} |" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path, help="an installed rcssserver")
    parser.add_argument("player", type=Path, help="an installed keepaway_player, built with -O2")
    parser.add_argument("tasks", nargs="*", default=["3v2", "4v3", "5v4"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    server, player = options.server.absolute(), options.player.absolute()
    isolate()
    os.environ["RCSSSERVER"] = str(server)
    for backend in ("sim", "mock"):
        timed(["eval", "3v2", "--backend", backend, "--episodes", 1])  # Compile.
    print("| Task | Players | Cycles a second | Times the benchmark | Of only answering |")
    for task in options.tasks:
        compare_with_peer(task, [play_round(task, server, player) for _ in range(options.rounds)])


if __name__ == "__main__":
    main()
