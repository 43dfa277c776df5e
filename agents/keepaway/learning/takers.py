"""Takers by name, and the files of learned ones."""

from pathlib import Path

from keepaway.core.archive import load_archive, save_archive
from keepaway.core.errors import InputError
from keepaway.core.records import Floats
from keepaway.core.validation import suggest
from keepaway.learning.methods import CHASE, NAMED_TAKERS
from keepaway.learning.tactics import Tactic, checked_weights
from keepaway.rcss.game import Task

FORMAT = 1
FILE_NAME = "takers.npz"
_KIND = "takers file"
_SHIPPED = Path(__file__).parent / "shipped" / "takers"


def load_takers(name: str, task: Task, folder: Path = Path()) -> Tactic:
    """A file, or the folder that holds it, is looked for from `folder`."""
    if name == "standard":
        return Tactic(name)
    if name == "chase":
        return Tactic(name, CHASE)
    shipped = _SHIPPED / ("3v2.npz" if task.takers == 2 else "4v3.npz")
    path = shipped if name == "learned" else folder / Path(name).expanduser()
    if not path.exists():
        raise InputError(
            f"{name!r} is no kind of takers, nor a file; {suggest(name, NAMED_TAKERS)}"
        )
    path = path / FILE_NAME if path.is_dir() else path
    weights = checked_weights(load_archive(path, _KIND, FORMAT)[1].get("weights"), path)
    return Tactic.learned(name, weights)


def save_takers(path: Path, weights: Floats) -> None:
    save_archive(path, _KIND, FORMAT, {}, {"weights": weights})
