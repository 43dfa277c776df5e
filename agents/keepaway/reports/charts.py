"""What a study's charts show. The page and the vector figures both draw these."""

import colorsys
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from keepaway.core.records import Floats
from keepaway.reports.tables import printable, source_of
from keepaway.studies.intervals import Band
from keepaway.studies.statistics import Study

CHARTS = {
    "frozen": "Frozen tests",
    "curves": "While learning",
    "advice": "Advice",
    "holds": "Single episodes",
}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#8C6D31")
_DASHES = ((), (7, 3), (2, 2), (8, 2, 2, 2))
_GOLDEN_TURN = 0.381966
_HOURS = "Simulator hours in this task"


class Look(NamedTuple):
    colour: str
    dashes: tuple[int, ...] = ()


class Line(NamedTuple):
    row: int
    x: Floats
    mean: Floats
    low: Floats | None = None  # One seed has no band.
    high: Floats | None = None


@dataclass(frozen=True)
class Chart:
    name: str
    description: str
    y_label: str
    lines: list[Line]
    x_end: float
    x_label: str = _HOURS
    x_unit: str = "h"
    threshold: float | None = None
    is_share: bool = False
    is_by_root: bool = False  # Then x runs by its square root.

    @property
    def title(self) -> str:
        return CHARTS[self.name]

    @property
    def caption(self) -> str:
        has_bands = any(line.low is not None for line in self.lines)
        return self.description + " Bands are 95% bootstrap intervals over seeds." * has_bands

    @property
    def x_ticks(self) -> list[float]:
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, self.x_end)
        if self.is_by_root:
            ticks = [float(f"{self.x_end * (step / 5) ** 2:.1g}") for step in range(6)]
        return [float(f"{tick:.6g}") for tick in ticks if tick <= self.x_end * 1.001]


def look_of(number: int) -> Look:
    """No two numbers look the same."""
    if number < len(_COLOURS):
        return Look(_COLOURS[number])
    shade = colorsys.hls_to_rgb(number * _GOLDEN_TURN % 1, 0.36 + 0.06 * (number % 3), 0.7)
    return Look(to_hex(shade), _DASHES[number // len(_COLOURS) % len(_DASHES)])


def looks(study: Study) -> list[Look]:
    numbers = iter(range(len(study.measures)))
    return [
        Look("#737373") if each.arm is study.baseline else look_of(next(numbers))
        for each in study.measures
    ]


def labels(study: Study) -> list[str]:
    """The rows' names, with whatever else it takes to tell them apart."""
    arms = [each.arm for each in study.measures]
    namesakes, is_mixed = Counter(arm.name for arm in arms), len({arm.backend for arm in arms}) > 1
    return [
        printable(arm.name)
        + f" from {source_of(arm)}" * (namesakes[arm.name] > 1 and bool(source_of(arm)))
        + f" on {printable(arm.backend)}" * is_mixed
        for arm in arms
    ]


def charts(study: Study) -> list[Chart]:
    """Those that the study has data for. The first is the one that it is judged by."""
    rows = list(enumerate(study.measures))

    def line(row: int, hours: Floats, band: Band) -> Line:
        return Line(row, hours, *band[: 3 if study.measures[row].arm.trials[1:] else 1])

    learning = Chart(
        "curves",
        f"Mean hold time over the last {study.window:.3g} h, while learning and exploring.",
        "Hold time (s)",
        [line(row, each.hours, each.levels) for row, each in rows],
        study.hours,
        threshold=None if study.is_frozen else study.threshold,
    )
    tested = [
        line(row, each.frozen_hours, each.frozen)
        for row, each in rows
        if each.frozen and each.frozen_hours is not None
    ]
    # A policy that does not learn is always frozen.
    fixed = [learning.lines[row] for row, each in rows if not (each.frozen or each.arm.learns)]
    frozen = Chart(
        "frozen",
        "Hold time in tests on sim, with no learning or exploring. Time runs by its square root.",
        "Frozen hold time (s)",
        sorted(tested + fixed, key=lambda own: own.row) if tested else [],
        study.hours,
        threshold=study.threshold if study.is_frozen else None,
        is_by_root=True,
    )
    advice = Chart(
        "advice",
        "How often advice was followed.",
        "Share of decisions",
        [line(row, each.hours, each.advice) for row, each in rows if each.advice.mean.any()],
        study.hours,
        is_share=True,
    )
    levels = [frozen, learning] if study.is_frozen else [learning, frozen]
    return [chart for chart in (*levels, advice, _holds(study)) if chart.lines]


def _holds(study: Study) -> Chart:
    samples = [
        np.concatenate([trial.last_holds(study.hours, study.window) for trial in each.arm.trials])
        for each in study.measures
    ]
    longest = math.ceil(np.percentile(np.concatenate([[1.0], *samples]), 98))
    seconds = np.linspace(0, longest, 100)
    return Chart(
        "holds",
        f"How many of the episodes of the last {study.window:.3g} h lasted longer than each time.",
        "Share of episodes",
        [
            Line(row, seconds, 1 - np.searchsorted(np.sort(holds), seconds, "right") / len(holds))
            for row, holds in enumerate(samples)
            if len(holds)
        ],
        longest,
        x_label="Hold time (s)",
        x_unit="s",
        is_share=True,
    )
