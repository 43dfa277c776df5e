"""The server's episode log: a commented header, then one row per episode."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keepaway.core.errors import InputError
from keepaway.core.files import read_text
from keepaway.rcss.game import CYCLES_PER_HOUR, CYCLES_PER_SECOND, Field, Game, Task

PLAYING, OUT, TAKEN, UNKNOWN = 0, ord("o"), ord("t"), ord("?")
MAX_MEGABYTES = 1024

_NUMBER = r"\d{1,12}[^\S\n]+"
_ROW = rf"{_NUMBER * 4}[A-Za-z?]"  # Changed servers write other letters.
_BAD_LINE = re.compile(rf"^(?![^\S\n]*+(?:{_ROW}[^\S\n]*+)?(?:#.*)?$).+", re.MULTILINE)
_CUT_ROW = re.compile(rf"\s*(?:{_NUMBER}){{0,4}}\d*")
_LETTER_CODES = {ord(letter): str(ord(letter)) for letter in f"{string.ascii_letters}?"}


class Episode(NamedTuple):
    """One episode as it ends: the cycle, and OUT, TAKEN or UNKNOWN."""

    end: int
    ending: int


@dataclass(frozen=True)
class EpisodeLog:
    """The rows of a `.kwy` file. Times are in cycles."""

    task: Task | None
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    endings: NDArray[np.str_]  # Letters.
    field: Field | None = None

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def went_out(self) -> NDArray[np.bool_]:
        return np.isin(self.endings, ["o", "O"])

    @property
    def hold_seconds(self) -> NDArray[np.float64]:
        return (self.ends - self.starts) / CYCLES_PER_SECOND

    @property
    def hours(self) -> float:
        return float((self.ends - self.starts).sum()) / CYCLES_PER_HOUR


def format_header(game: Game) -> str:
    """Eleven lines, as the server writes: the benchmark's tools skip that many unread."""
    return (
        f"# Keepers: {game.task.keepers}\n"
        f"# Takers:  {game.task.takers}\n"
        f"# Region:  {game.field.length:g} x {game.field.width:g}\n"
        "#\n"
        "# Columns:\n"
        "#   episode\n"
        "#   start cycle\n"
        "#   end cycle\n"
        "#   cycles\n"
        "#   ending (o: out, t: taken, ?: not known)\n"
        "#\n"
    )


def format_rows(episodes: Iterable[Episode], number: int, start: int) -> str:
    """Rows for consecutive episodes, of which the first has this `number` and `start`."""
    rows = []
    for end, ending in episodes:
        rows.append(f"{number}\t{start}\t{end}\t{end - start}\t{ending:c}\n")
        number, start = number + 1, end
    return "".join(rows)


def parse_row(row: str) -> Episode:
    _, _, end, _, ending = row.split()
    return Episode(int(end), ord(ending))


def read_kwy(path: str | Path) -> EpisodeLog:
    """Read anyone's log. A last row that was cut short is left out."""
    text = read_text(Path(path).expanduser(), MAX_MEGABYTES).rstrip()
    whole, _, last = text.rpartition("\n")
    if _CUT_ROW.fullmatch(last):
        text = whole
    if bad := _BAD_LINE.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        raise InputError(
            f"{path}: line {line} is not 'episode start end cycles letter': {bad[0]!r:.60}"
        )
    numbers = " ".join(re.sub("#.*", "", text).split("\N{NO-BREAK SPACE}"))
    rows = np.fromstring(numbers.translate(_LETTER_CODES).strip(), np.int64, sep=" ")
    episodes, starts, ends, cycles, endings = rows.reshape(-1, 5).T
    for faulty, fault in (
        (ends - starts != cycles, "its cycles are not its end minus its start"),
        (starts < np.append(0, ends)[:-1], "it starts before the one above ends"),
    ):
        if faulty.any():
            raise InputError(f"{path}: episode {episodes[faulty.argmax()]}: {fault}")
    sizes = re.search(r"#\s*Keepers:\s*(\d{1,2})\s*#\s*Takers:\s*(\d{1,2})", text)
    task = Task(int(sizes[1]), int(sizes[2])) if sizes else None
    region = re.search(r"#\s*Region:\s*(\d{1,4}(?:\.\d+)?)\s*x\s*(\d{1,4}(?:\.\d+)?)", text)
    field = Field(float(region[1]), float(region[2])) if region else None
    return EpisodeLog(task, starts, ends, endings.astype(np.uint32).view("U1"), field)
