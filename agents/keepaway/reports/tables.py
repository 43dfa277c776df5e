"""A study's table for people: the same in the terminal, on the page and in LaTeX."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from keepaway.studies.arms import Arm
from keepaway.studies.intervals import Estimate
from keepaway.studies.measures import Measures
from keepaway.studies.statistics import Study

HIGHER, LOWER = 1, -1


class Column(NamedTuple):
    heading: str
    meaning: str = ""
    better: int = 0


class Cell(NamedTuple):
    text: str = ""
    value: float | None = None
    interval: str = ""
    is_best: bool = False


_MEASURES = {
    "start": Column("Start (s)", "Mean hold time in the first {window}, while learning.", HIGHER),
    "final": Column("Final (s)", "Mean hold time in the last {window}, while learning.", HIGHER),
    "frozen_start": Column(
        "Frozen start (s)", "Hold time before any training in this task.", HIGHER
    ),
    "frozen_final": Column("Frozen final (s)", "Hold time at the end, with no exploring.", HIGHER),
    "target_hours": Column(
        "Target time (h)", "Until the curve rises to the threshold, and stays.", LOWER
    ),
    "total_hours": Column(
        "Total time (h)",
        "Until the curve rises to the threshold and stays, with the source's hours.",
        LOWER,
    ),
    "target_speed_up": Column(
        "Speed-up", "How many times sooner than the baseline it gets there.", HIGHER
    ),
    "total_speed_up": Column(
        "Speed-up with source",
        "How many times sooner than the baseline, with the source's hours counted.",
        HIGHER,
    ),
    "transfer_speed_up": Column(
        "Due to transfer", "The same, but over this very learner with no source.", HIGHER
    ),
}
_P = Column(
    "p",
    "For the area under its curve beside the baseline's, corrected for all tests in the table.",
    LOWER,
)
_BOUNDS = {
    "≥": "A row that ends below the threshold counts as the whole span, so its time is a bound.",
    "≤": "No time under the first window can be measured, so such a time is a bound.",
}


def printable(text: str) -> str:
    return "".join(
        letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text
    )


def source_of(arm: Arm) -> str:
    hours = f"{arm.source_hours:.3g} h of " if arm.source_hours else ""
    return printable(f"{hours}{arm.source_task or 'a source'}" if hours or arm.source_task else "")


def _seeds_of(arm: Arm) -> str:
    """Runs on a real server may all have the same seed, and bare logs have none."""
    seeds = [trial.settings.get("seed") for trial in arm.trials]
    if None in seeds or len(set(seeds)) < len(seeds):
        return f"{len(seeds)} run{'s' * (len(seeds) > 1)}"
    ordered = sorted(int(str(seed)) for seed in seeds)
    stretches = groupby(enumerate(ordered), lambda each: each[1] - each[0])
    ends = ([seed for _, seed in stretch] for _, stretch in stretches)
    return ", ".join(f"{own[0]} to {own[-1]}" if own[1:] else str(own[0]) for own in ends)


# Each is a column if the rows differ in it.
_TRAITS: dict[str, Callable[[Arm], str]] = {
    "Backend": lambda arm: printable(arm.backend),
    "Source": source_of,
    "Seeds": _seeds_of,
}


def facts(study: Study) -> dict[str, str]:
    """What was played."""
    game, arms = study.game, [each.arm for each in study.measures]
    traits = {name: _listed(map(trait, arms)) or "none" for name, trait in _TRAITS.items()}
    found = {
        "Task": game.get("task"),
        "Field": game.get("field") and f"{game['field']} m",
        "Vision": game.get("vision"),
        "Takers": game.get("takers"),
        "Our players": game.get("our_players"),
        "Backend": traits["Backend"],
        "Source": traits["Source"],
        "Seed" if traits["Seeds"].isdigit() else "Seeds": traits["Seeds"],
        "Span": f"{study.hours:.3g} simulator h",
    }
    return {name: printable(str(value)) for name, value in found.items() if value}


def _listed(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, values)))
    return "; ".join(distinct) if len(distinct) <= 4 else "as in the table"


def facts_line(study: Study) -> str:
    return " ".join(f"{name}: {value}." for name, value in facts(study).items())


def caption(study: Study) -> str:
    sentences = list(map(printable, study.notes))
    bounds = {measures.hours_bound for measures in study.measures}
    sentences += [sentence for bound, sentence in _BOUNDS.items() if bound in bounds]
    if any(len(measures.arm.trials) > 1 for measures in study.measures):
        sentences.append("Brackets hold 95% bootstrap intervals over seeds.")
    else:
        sentences.append("Each row is one run; keepaway compare gives intervals over many.")
    return " ".join(sentences)


def best_of(rows: list[Measures]) -> Measures:
    return max(rows, key=lambda measures: float(measures.by_seed["area"].mean()))


def table(study: Study) -> dict[Column, list[Cell]]:
    """A cell for each arm, and then for each that failed. Empty columns are left out."""
    arms, failed = [each.arm for each in study.measures], study.failed
    columns = {Column("Method"): [Cell(printable(arm.name)) for arm in arms + failed]}
    for name, trait in _TRAITS.items():
        if len(set(map(trait, arms))) > 1:
            columns[Column(name)] = [Cell(trait(arm)) for arm in arms + failed]
    for place, name in enumerate(_shown(study)):
        column = _MEASURES[name]
        column = column._replace(meaning=column.meaning.format(window=f"{study.window:.3g} h"))
        cells = _with_best([_cell(each, name) for each in study.measures], column.better)
        columns[column] = cells + [Cell("" if place else "failed")] * len(failed)
    chances = map(study.p_of, arms + failed)
    columns[_P] = [Cell() if p is None else Cell(f"{p:.2g}", p) for p in chances]
    return {column: cells for column, cells in columns.items() if any(cell.text for cell in cells)}


def _shown(study: Study) -> list[str]:
    """The files hold every measure."""
    rows = study.measures
    levels = ["start", "final"] * (not (study.is_frozen and all(each.frozen for each in rows)))
    if study.is_frozen and all(each.arm.source_hours is not None for each in rows):
        times = ["total_hours", "total_speed_up"]
    else:
        times = ["target_hours", "target_speed_up"]
        times += ["total_speed_up"] * any(each.arm.source_hours for each in rows)
    return [*levels, "frozen_start", "frozen_final", *times, "transfer_speed_up"]


def _with_best(cells: list[Cell], better: int) -> list[Cell]:
    values = {better * cell.value for cell in cells if cell.value is not None}
    if len(values) < 2:
        return cells
    return [cell._replace(is_best=cell.value == better * max(values)) for cell in cells]


def _cell(measures: Measures, name: str) -> Cell:
    estimate: Estimate | None = getattr(measures, name)
    if estimate is None:
        return Cell()
    bound = measures.speed_up_bound if name.endswith("speed_up") else ""
    if name == "transfer_speed_up":
        bound = measures.transfer_bound
    elif name.endswith("hours"):
        bound = measures.hours_bound
    places = 0 if abs(estimate.mean) >= 100 else 1 if abs(estimate.mean) >= 10 else 2
    mean, low, high = (f"{value or 0:.{places}f}" for value in estimate)
    return Cell(bound + mean, estimate.mean, "" if estimate.low is None else f"[{low}, {high}]")


def readable(measures: Measures, name: str) -> str:
    return _text(_cell(measures, name))


def _text(cell: Cell) -> str:
    return f"{cell.text} {cell.interval}" if cell.interval else cell.text


def readable_rows(study: Study) -> list[list[str]]:
    """The headings, and then the rows."""
    columns = [[column.heading, *map(_text, cells)] for column, cells in table(study).items()]
    return [list(row) for row in zip(*columns, strict=True)]


def meanings_line(study: Study) -> str:
    return " ".join(
        f"{column.heading}: {column.meaning}" for column in table(study) if column.meaning
    )
