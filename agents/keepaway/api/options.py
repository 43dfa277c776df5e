"""The keyword arguments that the functions share. docs/commands.md explains each."""

from pathlib import Path
from typing import TypeAlias, TypedDict

from keepaway.backends.choice import Backend
from keepaway.rcss.game import Vision
from keepaway.runs.settings import Method
from keepaway.runs.status import Observer

PathLike: TypeAlias = str | Path


class Options(TypedDict, total=False):
    backend: Backend
    image: str
    field: str | float
    vision: Vision
    real_time: bool
    hours: float
    episodes: int
    seed: int
    record: str

    method: Method
    source: PathLike
    mapping: PathLike
    shared: bool
    alpha: float
    epsilon: float
    trace_decay: float
    fade_hours: float
    tilings: int
    tile_metres: float
    tile_degrees: float

    out: PathLike
    resume: bool
    watch: bool
    observer: Observer
