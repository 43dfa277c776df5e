"""Charts as vector figures."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import PercentFormatter

from keepaway.reports.charts import Chart, Look

_FEW_LINES = 12
_LABEL_LETTERS = 52
# For Chinese, Japanese and Korean, if the machine has one. An SVG uses its reader's fonts.
_WIDER_FONTS = (
    "Noto Sans CJK JP",
    "Hiragino Sans",
    "Arial Unicode MS",
    "IPAGothic",
    "Droid Sans Fallback",
)
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Names are users' text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "svg.hashsalt": "keepaway",
    "svg.fonttype": "none",
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE | {"font.family": _fonts()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@cache
def _fonts() -> list[str]:
    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", *[name for name in _WIDER_FONTS if name in installed][:1], "sans-serif"]


def render(figure: Figure, kind: str) -> bytes:
    with styled():
        image, undated = io.BytesIO(), {"Date" if kind == "svg" else "CreationDate": None}
        figure.savefig(image, format=kind, metadata=undated, bbox_inches="tight")
        return image.getvalue()


def pen_of(look: Look) -> dict[str, Any]:
    return {"color": look.colour, "linestyle": (0, look.dashes) if look.dashes else "-"}


def draw(chart: Chart, title: str, labels: Sequence[str], looks: Sequence[Look]) -> Figure:
    """The legend hangs below, so that the plot keeps its size however many rows there are."""
    is_crowded = len(chart.lines) > _FEW_LINES
    with styled():
        figure = Figure((11, 6.5) if is_crowded else (8, 4.4))
        axes = figure.subplots()
        _frame(axes, chart, title)
        for row, x, mean, low, high in chart.lines:
            if low is not None and high is not None and not is_crowded:
                axes.fill_between(x, low, high, color=looks[row].colour, alpha=0.18, linewidth=0)
            label = textwrap.fill(
                f"{row + 1}  {labels[row]}", _LABEL_LETTERS, subsequent_indent="    "
            )
            axes.plot(
                x, mean, linewidth=0.9 if is_crowded else 1.5, label=label, **pen_of(looks[row])
            )
            if is_crowded:  # Staggered, so that fewer cover one another.
                place = round((len(x) - 1) * (1 - row % 10 / 20))
                axes.text(x[place], mean[place], str(row + 1), color=looks[row].colour, size=7)
        if chart.threshold:
            axes.axhline(
                chart.threshold, color="#777777", linestyle=":", linewidth=1, label="threshold"
            )
        axes.legend(
            loc="upper left",
            bbox_to_anchor=(0, -0.1 if is_crowded else -0.15),
            ncols=3 if is_crowded else 2,
            fontsize="x-small" if is_crowded else "medium",
        )
    return figure


def _frame(axes: Axes, chart: Chart, title: str) -> None:
    axes.set_title(title, loc="left")
    if chart.is_by_root:
        axes.set_xscale("function", functions=(lambda hours: np.sqrt(np.abs(hours)), np.square))
    axes.set(
        xlabel=chart.x_label, ylabel=chart.y_label, xticks=chart.x_ticks, xlim=(0, chart.x_end)
    )
    axes.xaxis.set_major_formatter("{x:g}")
    if chart.is_share:
        axes.set_ylim(0, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
