"""One game beside two on the real server: speed, and learning by the hour. Run nothing else."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

import keepaway
from keepaway.reports.tables import readable_rows
from timing import time_commands

_FIRST_SEED = 201


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--seeds", type=int, default=6)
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

        def seconds(seed: int, games: int) -> float:
            command = ["train", "4v3", "--backend", "rcssserver", "--source", source.weights]
            command += ["--hours", options.hours, "--seed", seed, "--games", games]
            return time_commands([[*command, "--out", f"runs/{games}-{seed}"]], folder).seconds

        def gain(seed: int) -> float:
            # Each goes first in turn, so that a machine's drift favours neither.
            taken = {games: seconds(seed, games) for games in ((1, 2) if seed % 2 else (2, 1))}
            print(f"Seed {seed}: {taken[1]:.1f} s with one game, {taken[2]:.1f} s with two")
            return taken[1] / taken[2]

        logs = np.log([gain(_FIRST_SEED + n) for n in range(options.seeds)])
        low, high = np.exp(stats.ttest_1samp(logs, 0).confidence_interval())
        print(f"Two games: {np.exp(logs.mean()):.2f} [{low:.2f}, {high:.2f}] times as fast as one")
        (study,) = keepaway.report(folder / "runs", out=folder / "report").studies
        for row in readable_rows(study):
            print("|", *(f"{cell} |" for cell in row))


if __name__ == "__main__":
    main()
