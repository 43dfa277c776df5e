"""Each command on a small and a large input, from a cold cache on. Run nothing else meanwhile."""

import os
import tempfile
from pathlib import Path

from keepaway.backends.programs import has_server
from timing import time_commands

_EXPERIMENT = 'tasks = "4v3"\nmethods = ["sarsa", "tied"]\nbackend = "sim"\nsource.hours = 2\n'
_COMMANDS = [
    ("with the first compilation", "compare e.toml --seeds 4 --out first"),
    ("first compilation, sim", "eval 4v3 --backend sim --episodes 1"),
    ("first compilation, mock", "eval 4v3 --backend mock --episodes 1"),
    ("", "--help"),
    ("", "mapping 4v3 3v2"),
    ("", "mapping 11v11 3v2"),
    ("", "doctor"),
    ("", "eval 4v3 --backend sim --episodes 1"),
    ("", "eval 4v3 --backend mock --episodes 1"),
    *[("", "eval 4v3 --backend rcssserver --episodes 1")] * has_server(),
    ("", "run 4v3 --backend sim --out small"),
    ("", "eval 4v3 --backend sim --hours 300 --workers 1"),
    ("", "eval 4v3 --backend sim --hours 300"),
    ("", "train 4v3 --backend sim --hours 100"),
    ("", "train 4v3 --backend sim --hours 100 --games 4"),
    ("", "train 3v2 --backend sim --hours 300 --alpha 0.001 --out large"),
    ("", "eval 4v3 --backend sim --hours 1.5 --record all --out filmed"),
    ("", "report small"),
    ("", "report large"),
    ("", "replay small --html"),
    ("", "replay filmed --html"),
    ("", "replay small --gif"),
    ("", "compare e.toml --seeds 2 --hours 1"),
    ("", "compare e.toml --seeds 10"),
    ("all done already", "compare e.toml --seeds 10"),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "e.toml").write_text(_EXPERIMENT)
        for place, (note, command) in enumerate(_COMMANDS):
            os.environ["NUMBA_CACHE_DIR"] = f"{name}/cache-{bool(place)}"
            seconds, megabytes = time_commands([command.split()], Path(name))
            print(f"| `{command}` {note} | {seconds:.2f} s | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
