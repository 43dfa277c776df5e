"""How the cost of a decision grows with the instances. Run nothing else meanwhile.

The same game is played with ever more instances, whose advice is scaled so as never to be taken.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import keepaway
from keepaway.learning.transfer.mappings import format_mapping, named_mapping
from keepaway.rcss.game import Task

_COUNTS = (1, 10, 45, 150, 450, 1000, 2025)
_ROUNDS = 3


def microseconds(count: int) -> tuple[float, int]:
    """Of play for each decision, and how many decisions there were."""
    every = named_mapping("all", Task(11, 10), Task(3, 2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mapping.toml")
        path.write_text(format_mapping(replace(every, instances=every.instances[:count])))
        record = keepaway.evaluate(
            "11v10",
            "best-3v2",
            field=45,
            backend="sim",
            hours=0.4,
            rule="advice",
            parameters={"scale": -1e9},
            source="best-3v2",
            mapping=path,
            record="none",
            out=Path(folder, "run"),
        ).record
    return 1e6 * record["play_seconds"] / record["decisions"], record["decisions"]


def main() -> None:
    costs = []
    for count in _COUNTS:
        cost, decisions = min(microseconds(count) for _ in range(_ROUNDS))
        costs.append(cost)
        print(f"| {count} | {cost:.1f} | {decisions} |", flush=True)
    slope, rest = np.polyfit(_COUNTS, costs, 1)
    fit = np.corrcoef(_COUNTS, costs)[0, 1] ** 2
    print(f"{rest:.0f} µs, and {1000 * slope:.0f} ns for each instance (R² = {fit:.4f})")


if __name__ == "__main__":
    main()
