"""Which instances of a smaller source task are found in a target task."""

import math
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from pydantic import StrictInt

from keepaway.core.errors import InputError
from keepaway.core.validation import Checked, read_toml
from keepaway.rcss.game import Task

FORMAT = 1
MAX_INSTANCES = 10_000


class Instance(NamedTuple):
    """Who plays beside the holder: ranks by distance to the holder, from 0, in order."""

    mates: tuple[int, ...]
    takers: tuple[int, ...]

    @property
    def actions(self) -> tuple[int, ...]:
        """The target action of each source action."""
        return (0, *(mate + 1 for mate in self.mates))


@dataclass(frozen=True)
class Mapping:
    target: Task
    source: Task
    instances: tuple[Instance, ...]


def nearest(task: Task) -> Instance:
    """The instance of `task` made of the players nearest the holder."""
    return Instance(tuple(range(task.keepers - 1)), tuple(range(task.takers)))


def check_smaller(target: Task, source: Task) -> None:
    if source == target or source.keepers > target.keepers or source.takers > target.takers:
        raise InputError(
            f"a source must be smaller than its target, and {source} is not for {target}"
        )


def check_count(count: int, what: str) -> None:
    if count > MAX_INSTANCES:
        raise InputError(f"{what} has {count:,} instances, and the limit is {MAX_INSTANCES:,}")


def single_mapping(target: Task, source: Task) -> Mapping:
    check_smaller(target, source)
    return Mapping(target, source, (nearest(source),))


def full_mapping(target: Task, source: Task) -> Mapping:
    """Every instance, the nearest players' first."""
    check_smaller(target, source)
    mates, takers = nearest(target)
    count = math.comb(len(mates), source.keepers - 1) * math.comb(len(takers), source.takers)
    check_count(count, f"{target} from {source}")
    instances = tuple(
        Instance(some_mates, some_takers)
        for some_mates in combinations(mates, source.keepers - 1)
        for some_takers in combinations(takers, source.takers)
    )
    return Mapping(target, source, instances)


def format_mapping(mapping: Mapping) -> str:
    rows = "".join(
        f"  {{ keepers = {[action + 1 for action in instance.actions]},"
        f" takers = {[taker + 1 for taker in instance.takers]} }},\n"
        for instance in mapping.instances
    )
    return (
        "# Players are numbered by their distance to the holder, who is keeper 1.\n"
        f'format = {FORMAT}\ntarget = "{mapping.target}"\nsource = "{mapping.source}"\n'
        f"instances = [\n{rows}]\n"
    )


class _WrittenInstance(Checked):
    keepers: list[StrictInt]
    takers: list[StrictInt]


class _WrittenMapping(Checked):
    target: str
    source: str
    instances: list[_WrittenInstance]


def read_mapping(path: Path) -> Mapping:
    written = _WrittenMapping.check(read_toml(path, FORMAT), path)
    try:
        target, source = Task.parse(written.target), Task.parse(written.source)
        check_smaller(target, source)
        check_count(len(written.instances), "the mapping")
        if not written.instances:
            raise InputError("the mapping has no instances")
        numbers: dict[Instance, int] = {}
        for number, players in enumerate(written.instances, 1):
            instance = _instance(f"instance {number}", players, target, source)
            if numbers.setdefault(instance, number) != number:
                raise InputError(f"instance {number} repeats instance {numbers[instance]}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Mapping(target, source, tuple(numbers))


def _instance(name: str, written: _WrittenInstance, target: Task, source: Task) -> Instance:
    for role, players, needed, available in (
        ("keeper", written.keepers, source.keepers, target.keepers),
        ("taker", written.takers, source.takers, target.takers),
    ):
        if len(players) != needed:
            raise InputError(f"{name} names {len(players)} {role}s, and {source} has {needed}")
        for player in players:
            if not 1 <= player <= available:
                raise InputError(f"{name} names {role} {player}, and {target} has 1 to {available}")
            if players.count(player) > 1:
                raise InputError(f"{name} repeats {role} {player}")
    if 1 not in written.keepers:
        raise InputError(f"{name} is missing keeper 1, the holder")
    mates = sorted(keeper - 2 for keeper in written.keepers if keeper != 1)
    return Instance(tuple(mates), tuple(sorted(taker - 1 for taker in written.takers)))
