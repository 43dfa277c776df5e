"""Transfer learning in RoboCup Keepaway. See docs/api.md."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keepaway.api.main_job import run as run
    from keepaway.api.network import join as join
    from keepaway.api.network import serve as serve
    from keepaway.api.playing import evaluate as evaluate
    from keepaway.api.playing import train as train
    from keepaway.api.plotting import plot as plot
    from keepaway.api.searching import search as search
    from keepaway.api.studies import compare as compare
    from keepaway.api.studies import report as report
    from keepaway.core.errors import InputError as InputError
    from keepaway.core.errors import KeepawayError as KeepawayError
    from keepaway.learning.rules.situation import Situation as Situation
    from keepaway.learning.tables.qfile import load_q as load_q
    from keepaway.learning.users.learners import Learner as Learner
    from keepaway.learning.users.learners import Setup as Setup
    from keepaway.rcss.logs.kwy import read_kwy as read_kwy
    from keepaway.runs.results import Run as Run

# Imported on first use, so that `keepaway --help` does not wait for Numba.
_HOMES = {
    "run": "api.main_job",
    "join": "api.network",
    "serve": "api.network",
    "evaluate": "api.playing",
    "train": "api.playing",
    "plot": "api.plotting",
    "search": "api.searching",
    "compare": "api.studies",
    "report": "api.studies",
    "InputError": "core.errors",
    "KeepawayError": "core.errors",
    "Run": "runs.results",
    "Learner": "learning.users.learners",
    "Setup": "learning.users.learners",
    "Situation": "learning.rules.situation",
    "load_q": "learning.tables.qfile",
    "read_kwy": "rcss.logs.kwy",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'keepaway' has no attribute {name!r}")
    return getattr(importlib.import_module(f"keepaway.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
