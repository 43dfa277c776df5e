"""The 4v3 study's `tied`, learned on `sim`, and tested on the real server and on `sim`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

import keepaway

_FIRST_SEED, _FIRST_TEST_SEED = 201, 5000
_TEST_HOURS = {"rcssserver": 0.3, "sim": 3}


def holds(seed: int, folder: Path) -> list[list[float]]:
    """At hour 0 and at the end, on each backend."""
    learning = {"backend": "sim", "method": "tied", "seed": seed, "record": "none"}
    source = keepaway.train("3v2", hours=1, field=20, out=folder / "source", **learning).weights
    target = keepaway.train("4v3", hours=30, source=source, out=folder / "target", **learning)
    testing = {"seed": _FIRST_TEST_SEED + seed, "record": "none", "workers": 1}
    return [
        [
            keepaway.evaluate(
                "4v3", q, backend=backend, hours=hours, out=q.parent / backend, **testing
            ).mean_hold_seconds
            for backend, hours in _TEST_HOURS.items()
        ]
        for q in (source, target.weights)
    ]


def with_interval(values: np.ndarray) -> str:
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{values.mean():.2f} [{low:.2f}, {high:.2f}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=25)
    seeds = range(_FIRST_SEED, _FIRST_SEED + parser.parse_args().seeds)
    with tempfile.TemporaryDirectory() as folder:
        table = np.array([holds(seed, Path(folder, str(seed))) for seed in seeds])
    print("| Hour | rcssserver | sim | Difference |")
    for hour, (real, simulated) in zip((0, 30), table.transpose(1, 2, 0), strict=True):
        cells = map(with_interval, (real, simulated, real - simulated))
        print(f"| {hour} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
