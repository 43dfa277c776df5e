"""This checkout beside an earlier release's, on one core of `sim`. Run nothing else meanwhile.

Each figure is for a whole process, and each ratio is taken within a round.
"""

import argparse
import os
import tempfile
from pathlib import Path

from keepaway.rcss.game import CYCLES_PER_HOUR
from timing import Timing, spread, timed

_OURS = Path(__file__).parent.parent
_ADVICE = "--backend sim --source best-3v2"
# What 0.1.0 does by default.
_SAME_JOB = "--mapping all --states own --alpha 0.125 --epsilon 0.01 --fade-hours 0"
# The arguments, the hours, and what only this checkout is given.
_JOBS = {
    "4v3, the same settings": (f"train 4v3 {_ADVICE}", 100, _SAME_JOB),
    "4v3, each one's defaults": (f"train 4v3 {_ADVICE}", 100, ""),
    "11v11, each one's defaults": (f"train 11v11 {_ADVICE}", 30, ""),
}


def run_in(checkout: Path, cache: str, arguments: str) -> Timing:
    os.environ |= {"PYTHONPATH": str(checkout.absolute() / "agents"), "NUMBA_CACHE_DIR": cache}
    return timed(arguments.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of 0.1.0")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rounds = []
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as cache:
            jobs = [("eval 4v3 --backend sim --episodes 1", "")]
            jobs += [(f"{job} --hours {hours}", own) for job, hours, own in _JOBS.values()]
            rounds.append(
                [
                    (run_in(options.checkout, cache, job), run_in(_OURS, cache, f"{job} {own}"))
                    for job, own in jobs
                ]
            )
    print("| Job | Theirs | Ours | Times as fast |")
    for name, pairs in zip(["First compilation", *_JOBS], zip(*rounds, strict=True), strict=True):
        seconds = [[timing.seconds for timing in side] for side in zip(*pairs, strict=True)]
        if name in _JOBS:
            cycles = _JOBS[name][1] * CYCLES_PER_HOUR
            cells = [spread([cycles / each for each in side], ",.0f") for side in seconds]
        else:
            cells = [f"{spread(side, '.1f')} s" for side in seconds]
        gain = spread([theirs.seconds / ours.seconds for theirs, ours in pairs], ".2f")
        print(f"| {name} |", *(f"{cell} |" for cell in (*cells, gain)))


if __name__ == "__main__":
    main()
