"""Memory and speed through a long run of 4v3 with ε-Advice: `endurance.py BACKEND HOURS`."""

import sys
import tempfile
import time

import psutil

import keepaway
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.runs.status import Status

_PARTS = 5


def main() -> None:
    backend, hours = sys.argv[1], float(sys.argv[2])
    marks: list[tuple[float, float]] = []

    def observe(status: Status) -> None:
        if (done := status.done or 0) * _PARTS < len(marks):
            return
        marks.append((done, time.perf_counter()))
        if len(marks) > 1:
            (before, then), (_, now) = marks[-2:]
            speed = (done - before) * hours * CYCLES_PER_HOUR / (now - then)
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            memory = ", ".join(f"{process.memory_info().rss >> 20} MB" for process in family)
            print(f"{done * hours:,.0f} h: {speed:,.0f} cycles/s; {memory}", flush=True)

    with tempfile.TemporaryDirectory() as out:
        run = keepaway.train(
            "4v3", backend=backend, hours=hours, source="best-3v2", out=out, observer=observe
        )
    print(
        {key: run.record[key] for key in ("cycles", "missed_cycles", "error_replies", "restarts")}
    )


if __name__ == "__main__":
    main()
