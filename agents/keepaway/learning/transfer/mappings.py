"""Which instances of a source task are found in a target task."""

import math
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import StrictInt

from keepaway.core.errors import InputError
from keepaway.core.options import Word
from keepaway.core.validation import Checked, read_toml
from keepaway.rcss.game import Task

FORMAT = 2
MAX_INSTANCES = 10_000
NAMED_MAPPINGS = ("nearest", "all", "single")

# An instance's state is copied out of the target's, or worked out for its own players alone.
States = Literal["copied", "own"]
type _Players = tuple[tuple[int, ...], tuple[int, ...]]


class Instance(NamedTuple):
    """Who plays beside the holder: ranks by distance to the holder, from 0, in order."""

    mates: tuple[int, ...]
    takers: tuple[int, ...]
    watched: tuple[int, ...]  # The takers who count in a team-mate's gap and angle.

    @property
    def actions(self) -> tuple[int, ...]:
        """The target action of each source action."""
        return (0, *(mate + 1 for mate in self.mates))


@dataclass(frozen=True)
class Mapping:
    target: Task
    source: Task
    instances: tuple[Instance, ...]
    states: States

    @classmethod
    def of(cls, target: Task, source: Task, players: Iterable[_Players], states: States) -> Self:
        everyone = whole(target).takers
        instances = tuple(
            Instance(mates, takers, everyone if states == "copied" else takers)
            for mates, takers in players
        )
        return cls(target, source, instances, states)


def whole(task: Task) -> Instance:
    """The instance of `task` in itself."""
    takers = tuple(range(task.takers))
    return Instance(tuple(range(task.keepers - 1)), takers, takers)


def check_fits(target: Task, source: Task) -> None:
    if source.keepers > target.keepers or source.takers > target.takers:
        raise InputError(f"a source cannot be larger than its target, as {source} is for {target}")


def check_count(count: int, what: str) -> None:
    if count > MAX_INSTANCES:
        raise InputError(f"{what} has {count:,} instances, and the limit is {MAX_INSTANCES:,}")


def named_mapping(name: str, target: Task, source: Task, states: States = "copied") -> Mapping:
    """`all` instances, those with the `nearest` takers, or the `single` one of the nearest players.

    The nearest players' instance comes first.
    """
    check_fits(target, source)
    mates = whole(source if name == "single" else target).mates
    takers = whole(target if name == "all" else source).takers
    count = math.comb(len(mates), source.keepers - 1) * math.comb(len(takers), source.takers)
    check_count(count, f"{target} from {source}")
    players = product(combinations(mates, source.keepers - 1), combinations(takers, source.takers))
    return Mapping.of(target, source, players, states)


def format_mapping(mapping: Mapping) -> str:
    rows = "".join(
        f"  {{ keepers = {[action + 1 for action in instance.actions]},"
        f" takers = {[taker + 1 for taker in instance.takers]} }},\n"
        for instance in mapping.instances
    )
    states = 'states = "own"\n' if mapping.states == "own" else ""
    return (
        "# Players are numbered by their distance to the holder, who is keeper 1.\n"
        f'format = {FORMAT}\ntarget = "{mapping.target}"\nsource = "{mapping.source}"\n'
        f"{states}instances = [\n{rows}]\n"
    )


class _WrittenInstance(Checked):
    keepers: list[StrictInt]
    takers: list[StrictInt]


class _WrittenMapping(Checked):
    target: str
    source: str
    states: Annotated[States, Word] | None = None
    instances: list[_WrittenInstance]


def read_mapping(path: Path, states: States | None = None) -> Mapping:
    """`states` is for a file that does not say."""
    return parse_mapping(read_toml(path, FORMAT), path, states)


def mapping_keys(mapping: Mapping) -> dict[str, Any]:
    """As a mapping file holds them."""
    values = tomllib.loads(format_mapping(mapping))
    del values["format"]
    return values


def parse_mapping(keys: dict[str, Any], path: Path, states: States | None = None) -> Mapping:
    written = _WrittenMapping.check(keys, path)
    try:
        target, source = Task.parse(written.target), Task.parse(written.source)
        check_fits(target, source)
        check_count(len(written.instances), "the mapping")
        if states and written.states not in (None, states):
            raise InputError(f"its states are {written.states}, and this run asks for {states}")
        if not written.instances:
            raise InputError("the mapping has no instances")
        numbers: dict[_Players, int] = {}
        for number, players in enumerate(written.instances, 1):
            instance = _instance(f"instance {number}", players, target, source)
            if numbers.setdefault(instance, number) != number:
                raise InputError(f"instance {number} repeats instance {numbers[instance]}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Mapping.of(target, source, numbers, written.states or states or "copied")


def _instance(name: str, written: _WrittenInstance, target: Task, source: Task) -> _Players:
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
    return tuple(mates), tuple(sorted(taker - 1 for taker in written.takers))
