"""What commands show: a progress bar on a terminal, plain lines in a log, and tables."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

from keepaway.runs.status import Observer, Status

_LINE_SECONDS = 5.0


class _Lines(logging.Handler):
    """Looks `sys.stdout` up each time, because a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(
            record.getMessage(),
            file=sys.stderr if record.levelno > logging.INFO else sys.stdout,
            flush=True,
        )


@contextmanager
def reporting() -> Iterator[Observer]:
    """Show the package's notices, and yield an observer that shows progress."""
    logger, handler = logging.getLogger("keepaway"), _Lines()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    display = _Display()
    try:
        yield display.show
    finally:
        display.stop()
        logger.removeHandler(handler)


class _Display:
    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._first: Status | None = None
        self._began = self._printed = 0.0

    def show(self, status: Status) -> None:
        now = time.monotonic()
        if self._first is None or status.label != self._first.label:
            self.stop()
            self._first, self._began, self._printed = status, now, now
        details, finished = status.details, status.done == 1
        if status.done and not finished and (gained := status.done - (self._first.done or 0)) > 0:
            left = (now - self._began) * (1 - status.done) / gained
            details += f", {timedelta(seconds=round(left))} left"
        if sys.stdout.isatty():
            self._draw(status, details)
        elif finished or now - self._printed >= _LINE_SECONDS:
            self._printed = now
            share = "" if status.done is None else f" {status.done:.0%}"
            print(f"{status.label}{share}: {details}", flush=True)
        if finished:
            self.stop()

    def _draw(self, status: Status, details: str) -> None:
        if not self._bar:
            self._bar = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(16),
                TaskProgressColumn(),
                TextColumn("{task.fields[details]}", markup=False),
                refresh_per_second=4,
            )
            self._bar.add_task(status.label, total=None if status.done is None else 1, details="")
            self._bar.start()
        self._bar.update(TaskID(0), completed=status.done or 0, details=details)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = self._first = None


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """On a narrow terminal, intervals go under their means. No figure is ever cut."""
    console = Console()
    table = _table(rows)
    unbounded = console.options.update_width(1000)
    if console.is_terminal and console.measure(table, options=unbounded).maximum > console.width:
        headings, *body = rows
        stacked = [[cell.replace(" [", "\n[").replace(", ", ",") for cell in row] for row in body]
        table = _table([[heading.replace(" ", "\n") for heading in headings], *stacked])
    Console(width=console.measure(table, options=unbounded).maximum).print(table)


def _table(rows: Sequence[Sequence[str]]) -> Table:
    table = Table(box=None, pad_edge=False)
    for place, heading in enumerate(rows[0]):
        table.add_column(Text(heading), justify="right" if place else "left", no_wrap=True)
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    return table
