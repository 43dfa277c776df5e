"""Hold time on sim for each of the shipped keepers against each kind of takers."""

import tempfile

import keepaway
from keepaway.learning.methods import NAMED_TAKERS

_HOURS = 10
_SEED = 201


def hold(task: str, **options: str) -> str:
    with tempfile.TemporaryDirectory() as out:
        given = {"backend": "sim", "hours": _HOURS, "seed": _SEED, "record": "none", "out": out}
        record = keepaway.evaluate(task, **given, **options).record
    return f"{record['mean_hold_seconds']:.3g} ± {record['hold_error_seconds']:.2g}"


def relearned(task: str, out: str) -> str:
    """Passing that is learned anew, under the positioning that was learned in 3v2 alone."""
    options = {"method": "tied", "shared": True, "positioning": "team-3v2", "record": "none"}
    return str(keepaway.train(task, backend="sim", hours=30, seed=2000, out=out, **options).weights)


def main() -> None:
    print("| Task | Keepers |", *(f"`{takers}` |" for takers in NAMED_TAKERS))
    for task in ("3v2", "4v3", "5v4"):
        with tempfile.TemporaryDirectory() as out:
            keepers = {f"`{name}`": name for name in ("hand", f"best-{task}", f"team-{task}")}
            if task != "3v2":
                keepers["`team-3v2`, with no training"] = "team-3v2"
                keepers["`team-3v2`'s positioning, passing learned anew"] = relearned(task, out)
            for name, policy in keepers.items():
                cells = (f"{hold(task, policy=policy, takers=takers)} |" for takers in NAMED_TAKERS)
                print(f"| {task} | {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
