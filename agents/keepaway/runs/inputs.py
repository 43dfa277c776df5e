"""Reading and checking the files and the code that a run's settings name."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.learning.assembly import HAND_POSITIONING
from keepaway.learning.methods import FIXED_POLICIES, names_code
from keepaway.learning.tables.qfile import SHIPPED, find_q, load_q
from keepaway.learning.tables.value_function import Origin, ValueFunction
from keepaway.learning.tactics import Tactic
from keepaway.learning.takers import load_takers
from keepaway.learning.transfer.mappings import NAMED_MAPPINGS, Mapping, named_mapping, read_mapping
from keepaway.learning.users.importing import import_code
from keepaway.learning.users.sources import Source, SourceFunction
from keepaway.rcss.game import Task
from keepaway.runs.migrations import origin_from_folder
from keepaway.runs.settings import Settings
from keepaway.runs.typed import split_takers

USUAL_SOURCE = Task(3, 2)


@dataclass(frozen=True)
class Inputs:
    """Each is what the setting of its name stands for."""

    policy: Any = None  # A value function, or a learner's class.
    rule: Any = None  # The user's function or class, or a `Rule` made of it.
    source: Any = None  # A `Source`; or, until it is read, any function.
    mapping: Mapping | None = None
    takers: tuple[Tactic, ...] = ()
    positioning: Tactic | None = None


NOTHING = Inputs()


def read_inputs(settings: Settings, given: Inputs = NOTHING, folder: Path = Path()) -> Inputs:
    """Fill in what is not `given`. Files are looked for from `folder`."""
    policy = given.policy or _policy(settings.policy, folder)
    rule = given.rule
    if not rule and names_code(settings.rule or ""):
        rule = import_code(str(settings.rule))
    source = _source(settings, given.source, folder) if settings.source else None
    return Inputs(
        policy,
        rule,
        source,
        given.mapping or (choose_mapping(settings, source.task, folder) if source else None),
        given.takers
        or tuple(
            load_takers(name, settings.game.task, folder) for name in split_takers(settings.takers)
        ),
        given.positioning or _positioning(settings, policy, source, folder),
    )


def named_policies() -> list[str]:
    return [*FIXED_POLICIES, *(file.stem for file in sorted(SHIPPED.glob("*.npz")))]


def _policy(name: str | None, folder: Path) -> Any:
    if not name or name.lower() in FIXED_POLICIES:
        return None
    if names_code(name):
        return import_code(name)
    named = named_policies()
    if re.fullmatch(r"[\w-]*", name) and name not in named and not (folder / name).exists():
        raise InputError(f"{name!r} is no policy or Q file; {suggest(name, named)}")
    return _load(name, folder)


def _source(settings: Settings, given: Any, folder: Path) -> Source:
    name = str(settings.source)
    source = (
        given
        if given is not None
        else import_code(name)
        if names_code(name)
        else _load(name, folder)
    )
    if isinstance(source, ValueFunction | SourceFunction):
        return source
    if not callable(source) or isinstance(source, type):
        raise InputError(f"the source {name} must be a function from states to their values")
    task = Task.parse(str(getattr(source, "task", None) or source_task(settings, folder)))
    return SourceFunction(name, source, task)


def source_task(settings: Settings, folder: Path = Path()) -> Task:
    """For a source that does not say: that of the mapping file, or else the usual one."""
    name = str(settings.mapping)
    is_named = name.lower() in NAMED_MAPPINGS
    return USUAL_SOURCE if is_named else read_mapping(folder / Path(name).expanduser()).source


def _positioning(settings: Settings, policy: Any, source: Any, folder: Path) -> Tactic:
    name = settings.positioning
    if name and name.lower() == HAND_POSITIONING.name:
        return HAND_POSITIONING
    if name:
        if (weights := _load(name, folder).positioning) is None:
            raise InputError(f"{name} holds no learned positioning: keepaway search learns one")
        return Tactic.learned(name, weights)
    for name, q in ((settings.policy, policy), (settings.source, source)):
        if isinstance(q, ValueFunction) and q.positioning is not None:
            return Tactic.learned(str(name), q.positioning)
    return HAND_POSITIONING


def _load(name: str, folder: Path) -> ValueFunction:
    beside = folder / Path(name).expanduser()
    path = find_q(beside if beside.exists() else name)
    q = load_q(path)
    return q if q.origin != Origin() else replace(q, origin=origin_from_folder(path))


def choose_mapping(settings: Settings, source: Task, folder: Path = Path()) -> Mapping:
    target, name = settings.game.task, str(settings.mapping)
    if name.lower() in NAMED_MAPPINGS:
        mapping = named_mapping(name.lower(), target, source, settings.states or "copied")
    else:
        mapping = read_mapping(folder / Path(name).expanduser(), settings.states)
    if (mapping.target, mapping.source) != (target, source):
        raise InputError(
            f"{name} maps {mapping.target} from {mapping.source},"
            f" and this run needs {target} from {source}"
        )
    if settings.preset.takes_one_instance and len(mapping.instances) > 1:
        raise InputError(
            f"{settings.method} takes one instance, and {name} has {len(mapping.instances)}"
        )
    return mapping
