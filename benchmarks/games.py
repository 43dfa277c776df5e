"""One game beside two on the real server: speed, and learning by the hour. Run nothing else."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

import keepaway
from keepaway.reports.tables import readable_rows
from timing import time_in_turns

_FIRST_SEED = 201
# By games. Both then end at about the same time, and no pause outlasts a server's patience.
_TURN_SECONDS = {1: 1.0, 2: 0.6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=5)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = keepaway.train(
            "3v2",
            backend="sim",
            hours=20,
            alpha=1,
            epsilon=0.3,
            fade_hours=3,
            out=folder / "source",
        )
        keepaway.evaluate("3v2", "hold", backend="rcssserver", episodes=1, out=folder / "compiled")

        def command(seed: int, games: int) -> list[object]:
            job = ["train", "4v3", "--backend", "rcssserver", "--source", source.weights]
            job += ["--hours", options.hours, "--seed", seed, "--games", games]
            return [*job, "--out", f"runs/{games}-{seed}"]

        def gain(seed: int) -> float:
            turns = [(command(seed, games), seconds) for games, seconds in _TURN_SECONDS.items()]
            one, two = time_in_turns(turns, folder)
            print(f"Seed {seed}: {one:.1f} s with one game, {two:.1f} s with two")
            return one / two

        logs = np.log([gain(_FIRST_SEED + n) for n in range(options.seeds)])
        low, high = np.exp(stats.ttest_1samp(logs, 0).confidence_interval())
        print(f"Two games: {np.exp(logs.mean()):.2f} [{low:.2f}, {high:.2f}] times as fast as one")
        (study,) = keepaway.report(folder / "runs", out=folder / "report").studies
        for row in readable_rows(study):
            print("|", *(f"{cell} |" for cell in row))


if __name__ == "__main__":
    main()
