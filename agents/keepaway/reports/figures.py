"""A study's plots: learning curves, advice rates, and the spread of hold times."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from keepaway.core.records import Floats
from keepaway.reports.tables import printable
from keepaway.studies.intervals import Band
from keepaway.studies.measures import Measures
from keepaway.studies.statistics import Study

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#8C6D31")
_BASELINE = "#333333"
_DASHES = ("-", "--", ":", "-.")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Names are users' text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "svg.hashsalt": "keepaway",
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def draw(study: Study) -> dict[str, Figure]:
    """The figures that the study has data for, by name."""
    with styled():
        figures = {"curves": _curves(study)}
        if tested := [measures for measures in study.measures if measures.frozen]:
            figures["frozen"] = _frozen(study, tested)
        if advised := [measures for measures in study.measures if measures.advice.mean.any()]:
            figures["advice"] = _advice(study, advised)
        return figures | {"holds": _holds(study)}


def render(figure: Figure, kind: str) -> bytes:
    with styled():
        image = io.BytesIO()
        figure.savefig(
            image, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None}
        )
        return image.getvalue()


def _look(study: Study, measures: Measures) -> dict[str, Any]:
    """A method looks the same in every panel."""
    baseline = study.baseline and study.baseline.name
    if measures.arm.name == baseline:
        return {"color": _BASELINE, "linestyle": "-"}
    names = [name for name in dict.fromkeys(m.arm.name for m in study.measures) if name != baseline]
    return line_look(names.index(measures.arm.name))


def line_look(number: int) -> dict[str, Any]:
    dash, colour = divmod(number, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[dash % len(_DASHES)]}


def _panels(
    study: Study, shown: list[Measures], y_label: str
) -> tuple[Figure, list[tuple[Axes, list[Measures]]]]:
    """One panel for each source length. Arms with no source stand in all of them."""
    lengths = sorted({m.arm.source_hours for m in shown if m.arm.source_hours})
    columns = max(1, min(3, len(lengths)))
    rows = max(1, math.ceil(len(lengths) / columns))
    figure = Figure((4.4 + 3.4 * columns, 0.6 + 3.6 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    panels = []
    for axes, hours in zip(grid.flat, lengths or [0.0], strict=False):
        axes.set_title(
            study.task + (f" after {hours:.3g} h in the source" if hours else ""), loc="left"
        )
        axes.set_xlabel("Simulator hours in the target task" if hours else "Simulator hours")
        panels.append(
            (axes, [m for m in shown if not m.arm.source_hours or m.arm.source_hours == hours])
        )
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel(y_label)
    return figure, panels


def _plot_band(
    axes: Axes, study: Study, measures: Measures, hours: Floats, band: Band, legend: dict[str, Any]
) -> None:
    look = _look(study, measures)
    axes.fill_between(hours, band.low, band.high, color=look["color"], alpha=0.18, linewidth=0)
    (line,) = axes.plot(hours, band.mean, linewidth=1.4, **look)
    legend[_label(study, measures)] = line


def _label(study: Study, measures: Measures) -> str:
    mixed = len({other.arm.backend for other in study.measures}) > 1
    return printable(measures.arm.name)[:48] + (
        f" on {printable(measures.arm.backend)}" if mixed else ""
    )


def _finish(figure: Figure, legend: dict[str, Any]) -> Figure:
    figure.axes[0].set_xlim(left=0)
    size = "medium" if len(legend) <= 16 else "xx-small"
    figure.legend(
        legend.values(),
        legend,
        loc="outside right center",
        fontsize=size,
        ncols=1 + len(legend) // 32,
    )
    return figure


def _curves(study: Study) -> Figure:
    figure, panels = _panels(study, study.measures, "Hold time (s)")
    legend: dict[str, Any] = {}
    for axes, shown in panels:
        for measures in shown:
            _plot_band(axes, study, measures, measures.hours, measures.levels, legend)
    if not study.is_frozen:
        _mark_threshold(figure, study, legend)
    return _finish(figure, legend)


def _frozen(study: Study, tested: list[Measures]) -> Figure:
    """Time runs by its square root, since the tests begin densely."""
    figure, panels = _panels(study, tested, "Frozen hold time (s)")
    legend: dict[str, Any] = {}
    for axes, shown in panels:
        axes.set_xscale("function", functions=(lambda hours: np.sqrt(np.abs(hours)), np.square))
        axes.set_xticks([float(f"{study.hours * (step / 5) ** 2:.1g}") for step in range(6)])
        axes.xaxis.set_major_formatter("{x:g}")
        for measures in shown:
            assert measures.frozen and measures.frozen_hours is not None
            _plot_band(axes, study, measures, measures.frozen_hours, measures.frozen, legend)
        axes.set_xlim(0, study.hours)
    if study.is_frozen:
        _mark_threshold(figure, study, legend)
    return _finish(figure, legend)


def _mark_threshold(figure: Figure, study: Study, legend: dict[str, Any]) -> None:
    for axes in figure.axes if study.threshold else ():
        line = axes.axhline(study.threshold or 0, color="#777777", linestyle=":", linewidth=1)
        legend["threshold"] = line


def _advice(study: Study, advised: list[Measures]) -> Figure:
    figure, panels = _panels(study, advised, "Decisions that followed advice")
    legend: dict[str, Any] = {}
    for axes, shown in panels:
        axes.set_ylim(0, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        for measures in shown:
            _plot_band(axes, study, measures, measures.hours, measures.advice, legend)
    return _finish(figure, legend)


def _holds(study: Study) -> Figure:
    samples = [
        np.concatenate([trial.last_holds(study.hours, study.window) for trial in m.arm.trials])
        for m in study.measures
    ]
    longest = np.percentile(np.concatenate([[1.0], *samples]), 98)
    width = math.ceil(longest / 4) / 10  # A whole number of cycles, or the bars would alias.
    edges = np.arange(0.05, longest + width, width)
    figure, panels = _panels(study, study.measures, "Share of episodes")
    legend: dict[str, Any] = {}
    for axes, shown in panels:
        axes.set_xlabel(f"Hold time in the last {study.window:.3g} h (s)")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        for measures, holds in zip(study.measures, samples, strict=True):
            if any(measures is other for other in shown):
                shares = np.histogram(holds, edges)[0] / max(1, len(holds))
                look = _look(study, measures)
                legend[_label(study, measures)] = axes.stairs(shares, edges, linewidth=1.3, **look)
    return _finish(figure, legend)
