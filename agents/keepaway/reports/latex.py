"""A study's tables for a paper. They need the packages booktabs and graphicx."""

import re
from collections.abc import Sequence

from keepaway.reports.tables import caption, facts_line, meanings_line, printable, readable_rows
from keepaway.studies.statistics import Study

_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # After a row's end they would be options.
    | {letter: f"${letter}$" for letter in "<>|"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "·": r"$\cdot$",
        "α": r"$\alpha$",
        "ε": r"$\varepsilon$",
        "λ": r"$\lambda$",
    }
)
_INTERVAL = re.compile(r"(.*) (\[[-\d., ]+\])")


def as_latex(studies: Sequence[Study]) -> str:
    return "% Needs \\usepackage{booktabs,graphicx}.\n" + "\n".join(map(_table, studies))


def _table(study: Study) -> str:
    cells = readable_rows(study)
    headings, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in cells)
    words = f"{facts_line(study)} {meanings_line(study)} {caption(study)}"
    lines = [
        r"\begin{table}",
        rf"\caption{{{_escaped(words)}}}",
        r"\resizebox{\linewidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}",
        r"\toprule",
        headings,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    if parts := _INTERVAL.fullmatch(text):
        return rf"{_escaped(parts[1])} {{\scriptsize {_escaped(parts[2])}}}"
    return _escaped(text)


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)
