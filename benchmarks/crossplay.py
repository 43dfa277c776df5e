"""Hold time when the benchmark's C++ players take one side or both.

Each MATCH is TASK,KEEPERS,TAKERS[,mock]. KEEPERS is `peer` (its hand-coded policy), or one of our
policies; TAKERS is `peer` or `ours`. With `mock`, the server is `keepaway serve`.
"""

import argparse
import time
from pathlib import Path

from arena import open_arena
from keepaway.backends.servers.supervisor import isolate
from keepaway.backends.starting import compile_backend
from keepaway.rcss.game import Game, Task
from summary import Sample

_CYCLES_PER_GAME = 6000  # Many short games, since the peers' strength varies with how they join.


def play(match: str, options: argparse.Namespace) -> Sample:
    task, keepers, takers, *mock = match.split(",")
    sample, deadline = Sample(), time.monotonic() + 60 * options.minutes
    while not sample.is_within(options.error) and time.monotonic() < deadline:
        with open_arena(Game(Task.parse(task))) as arena:
            if mock:
                arena.start_mock()
            else:
                arena.start_server(options.server.absolute())
            for side, who in (("keepers", keepers), ("takers", takers)):
                if who == "peer":
                    arena.add_peers(options.player.absolute(), side, "hand")
                else:
                    arena.add_ours(side, who)
            sample.add(arena.play(options.cycles))
    return sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path, help="an installed rcssserver")
    parser.add_argument("player", type=Path, help="an installed keepaway_player")
    parser.add_argument("matches", nargs="+", metavar="MATCH")
    parser.add_argument("--error", type=float, default=0.029, help="the standard error to reach")
    parser.add_argument("--minutes", type=float, default=30, help="the most for one match")
    parser.add_argument("--cycles", type=int, default=_CYCLES_PER_GAME, help="of each game")
    options = parser.parse_args()
    isolate()
    compile_backend("mock")
    for match in options.matches:
        print(f"| {match} | {play(match, options)} |", flush=True)


if __name__ == "__main__":
    main()
