"""`report.html`, which needs no network, and the files that go with it."""

import base64
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keepaway.core.files import replacing, write_text
from keepaway.pages.rendering import render_page
from keepaway.reports.charts import CHARTS, Chart, charts, labels, looks
from keepaway.reports.figures import draw, render
from keepaway.reports.latex import as_latex
from keepaway.reports.results import as_json, results_csv
from keepaway.reports.tables import best_of, caption, facts, printable, table
from keepaway.reports.tidy import curves_csv, tests_csv, trials_csv
from keepaway.runs.folder import REPORT
from keepaway.studies.statistics import Study

_FIGURE_FOLDER = "figures"
_FIGURE_FILE = re.compile(rf"(\d+v\d+|Keepaway)(-\d+)?-({'|'.join(CHARTS)})\.(svg|pdf)")
# The page holds the first, so that it can be passed on alone. The others may be large.
_HELD = {"results.csv": results_csv, "results.tex": as_latex}
_BESIDE = {
    "results.json": as_json,
    "trials.csv": trials_csv,
    "curves.csv": curves_csv,
    "tests.csv": tests_csv,
}
_MEDIA = {
    ".csv": "text/csv",
    ".tex": "text/plain",
    ".svg": "image/svg+xml",
    ".pdf": "application/pdf",
}
FILES = {REPORT, _FIGURE_FOLDER, *_HELD, *_BESIDE}


class _Link(NamedTuple):
    name: str
    address: str


def write_report(
    title: str,
    studies: Sequence[Study],
    verdicts: Sequence[str],
    folder: Path,
    *,
    notes: Sequence[str] = (),
    replays: Mapping[str, str] = {},
) -> Path:
    """`replays` are pages to show within this one, by their titles."""
    for path in (folder / _FIGURE_FOLDER).glob("*"):
        if _FIGURE_FILE.fullmatch(path.name):  # Those of an earlier report would mislead.
            path.unlink()
    tables_of_task, sections = Counter[str](), []
    for study, verdict in zip(studies, verdicts, strict=True):
        tables_of_task[study.task] += 1
        number = tables_of_task[study.task]
        stem = re.sub(r"\W", "_", study.task) + f"-{number}" * (number > 1)
        sections.append(_section(study, folder / _FIGURE_FOLDER / stem) | {"verdict": verdict})
    for name, writer in _BESIDE.items():
        write_text(folder / name, writer(studies))
    held = [
        _saved(folder / name, writer(studies).encode(errors="backslashreplace"))
        for name, writer in _HELD.items()
    ]
    page = render_page(
        "report",
        title=printable(title),
        sections=sections,
        tables=held,
        beside=_BESIDE,
        notes=list(map(printable, notes)),
        replays=replays,
    )
    write_text(folder / REPORT, page)
    return folder / REPORT


def _section(study: Study, figures: Path) -> dict[str, Any]:
    columns, shown, pens = table(study), charts(study), looks(study)
    rows: list[dict[str, Any]] = [
        {"cells": cells, "look": None, "marks": []} for cells in zip(*columns.values(), strict=True)
    ]
    best = best_of(study.measures) if study.measures[1:] else None
    for row, measures, look in zip(rows, study.measures, pens, strict=False):
        marks = ["★ best"] * (measures is best) + ["baseline"] * (measures.arm is study.baseline)
        row |= {"look": look, "marks": marks}
    return {
        "facts": facts(study),
        "columns": list(columns),
        "rows": rows,
        "caption": "The best row has the most area under its curve. " * bool(best) + caption(study),
        "charts": shown,
        "figures": save_figures(study, shown, figures),
        "plotted": {
            "rows": [
                look._asdict() | {"name": label}
                for look, label in zip(pens, labels(study), strict=True)
            ],
            "charts": list(map(_plain, shown)),
        },
    }


def _plain(chart: Chart) -> dict[str, Any]:
    lines = [
        {"row": row}
        | {
            name: values.round(4 if name == "x" else 3).tolist()
            for name, values in zip(("x", "mean", "low", "high"), columns, strict=True)
            if values is not None
        }
        for row, *columns in chart.lines
    ]
    return vars(chart) | {"lines": lines, "caption": chart.caption, "x_ticks": chart.x_ticks}


def save_figures(study: Study, shown: list[Chart], stem: Path) -> dict[str, list[_Link]]:
    stem.parent.mkdir(exist_ok=True)
    links = {}
    for chart in shown:
        figure = draw(chart, study.task, labels(study), looks(study))
        links[chart.title] = [
            _saved(stem.with_name(f"{stem.name}-{chart.name}.{kind}"), render(figure, kind))
            for kind in ("svg", "pdf")
        ]
    return links


def _saved(path: Path, data: bytes) -> _Link:
    with replacing(path) as file:
        file.write(data)
    return _Link(path.name, f"data:{_MEDIA[path.suffix]};base64,{base64.b64encode(data).decode()}")
