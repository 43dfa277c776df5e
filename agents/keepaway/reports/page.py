"""`report.html`, which needs no network, and the files that go with it."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path

from keepaway.core.files import replacing, write_text
from keepaway.reports.figures import draw, render
from keepaway.reports.latex import as_latex
from keepaway.reports.tables import as_json, caption, printable, readable_rows, results_csv
from keepaway.reports.tidy import curves_csv, tests_csv, trials_csv
from keepaway.runs.folder import REPORT
from keepaway.studies.statistics import Study

_FIGURE_FOLDER = "figures"
_WRITERS = {
    "results.csv": results_csv,
    "results.json": as_json,
    "results.tex": as_latex,
    "trials.csv": trials_csv,
    "curves.csv": curves_csv,
    "tests.csv": tests_csv,
}
FILES = {REPORT, _FIGURE_FOLDER, *_WRITERS}

_FIGURES = {
    "curves": "Hold time while learning. Bands are 95% bootstrap intervals over seeds.",
    "frozen": "Hold time in frozen tests, with no learning or exploring.",
    "advice": "How often advice was followed.",
    "holds": "How long single episodes lasted at the end. The longest 2% lie beyond the axis.",
}
_FIGURE_FILE = re.compile(rf"(\d+v\d+|Keepaway)(-\d+)?-({'|'.join(_FIGURES)})\.(svg|pdf)")
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 1240px; margin: 2em auto;
  padding: 0 1em }
.rows { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .3em .6em; text-align: right; border-bottom: 1px solid #ddd }
td { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
figure { margin: 2em 0 }
img { max-width: 100% }
p, figcaption, small { color: #555 }
"""


def write_report(
    studies: Sequence[Study], notes: Sequence[str], title: str, folder: Path, *, with_files: bool
) -> Path:
    """`with_files` adds the measures as CSV, JSON and LaTeX, and each figure as SVG and PDF."""
    body = [f"<h1>{escape(title)}</h1>", *(f"<p>{escape(printable(note))}</p>" for note in notes)]
    tables_of_task, figures = Counter[str](), set[str]()
    for study in studies:
        tables_of_task[study.task] += 1
        number = tables_of_task[study.task]
        body += [
            f"<h2>{escape(printable(study.title))}</h2>",
            _table(study),
            f"<p>{escape(caption(study))}</p>",
        ]
        for name, figure in draw(study).items():
            svg = render(figure, "svg")
            body.append(
                f'<figure><img alt="{_FIGURES[name]}"'
                f' src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'
                f"<figcaption>{_FIGURES[name]}</figcaption></figure>"
            )
            if with_files:
                stem = re.sub(r"\W", "_", study.task) + f"-{number}" * (number > 1) + f"-{name}"
                figures.add(stem)
                _save(folder / _FIGURE_FOLDER / f"{stem}.svg", svg)
                _save(folder / _FIGURE_FOLDER / f"{stem}.pdf", render(figure, "pdf"))
    if with_files:
        # Those of an earlier report would mislead.
        for path in (folder / _FIGURE_FOLDER).glob("*"):
            if _FIGURE_FILE.fullmatch(path.name) and path.stem not in figures:
                path.unlink()
        for name, writer in _WRITERS.items():
            write_text(folder / name, writer(studies))
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    write_text(
        folder / REPORT, "\n".join(['<!doctype html><html lang="en">', head, *body, "</html>\n"])
    )
    return folder / REPORT


def _save(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as file:
        file.write(data)


def _stacked(cell: str) -> str:
    """With its interval underneath, so that the table fits the page."""
    return re.sub(r" (\[[-\d., ]+\])$", r"<br><small>\1</small>", escape(cell))


def _table(study: Study) -> str:
    rows = (
        "".join(f"<{tag}>{_stacked(cell)}</{tag}>" for cell in row)
        for place, row in enumerate(readable_rows(study))
        for tag in ["td" if place else "th"]
    )
    return f'<div class="rows"><table>{"".join(f"<tr>{row}</tr>" for row in rows)}</table></div>'
