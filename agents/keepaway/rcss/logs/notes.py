"""What our game logs note of the players' decisions. Players go by their shirts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

_SHIRTS, _VALUES = r"((?: \d\d?)*)", r"((?: -?\d{1,9}(?:\.\d*)?)*)"
_DECISION = re.compile(rf"decision (\d\d?) (\d\d?) (\w+) (\d{{1,9}}){_VALUES}")
_MATES = re.compile(rf"mates{_SHIRTS}")
_ADVICE = re.compile(r"advice (\d{1,9}) (-?\d{1,9}\.\d+)")
_INSTANCE = re.compile(rf"instance (\d{{1,9}}) mates{_SHIRTS} takers{_SHIRTS} values{_VALUES}")
_SPOT = re.compile(r"spot (\d\d?) (-?\d{1,3}\.\d+) (-?\d{1,3}\.\d+)")


class InstanceNote(NamedTuple):
    number: int  # From 1.
    mates: list[int]
    takers: list[int]
    values: list[float]  # Q' of holding, and then of passing to each of `mates`.


@dataclass
class DecisionNote:
    keeper: int
    action: int  # 0 holds; k passes to the k-th of `mates`.
    reason: str  # policy, explore or advice.
    instance: int  # The number of the one that advised; else 0.
    values: list[float]
    mates: list[int] = field(default_factory=list)  # Nearest first; not in 0.1.0's logs.
    instance_count: int = 0
    scale: float = 0.0  # Of Q' in ε-Advice's test; 0 under any other rule.
    instances: list[InstanceNote] = field(default_factory=list)  # The keenest.


class SpotNote(NamedTuple):
    keeper: int
    x: float
    y: float


def format_decision(made: DecisionNote) -> list[str]:
    notes = [
        f"decision {made.keeper} {made.action} {made.reason} {made.instance}{_values(made.values)}",
        f"mates{_shirts(made.mates)}",
    ]
    if made.instances:
        notes.append(f"advice {made.instance_count} {made.scale:.4f}")
    return notes + [
        f"instance {number} mates{_shirts(mates)} takers{_shirts(takers)} values{_values(values)}"
        for number, mates, takers, values in made.instances
    ]


def format_spot(spot: SpotNote) -> str:
    return f"spot {spot.keeper}{_values([spot.x, spot.y])}"


def _values(values: Iterable[float]) -> str:
    return "".join(f" {value:.2f}" for value in values)


def _shirts(shirts: Iterable[int]) -> str:
    return "".join(f" {shirt}" for shirt in shirts)


def parse_decisions(notes: Iterable[tuple[int, str]]) -> dict[int, DecisionNote]:
    """By frame, as `Clip.notes` are. Of two in one frame, the last counts."""
    decisions: dict[int, DecisionNote] = {}
    for frame, text in notes:
        if found := _DECISION.fullmatch(text):
            keeper, action, reason, instance, values = found.groups()
            decisions[frame] = DecisionNote(
                int(keeper), int(action), reason, int(instance), _floats(values)
            )
        elif not (made := decisions.get(frame)):
            continue
        elif found := _MATES.fullmatch(text):
            made.mates = _integers(found[1])
        elif found := _ADVICE.fullmatch(text):
            made.instance_count, made.scale = int(found[1]), float(found[2])
        elif found := _INSTANCE.fullmatch(text):
            number, mates, takers, values = found.groups()
            made.instances.append(
                InstanceNote(int(number), _integers(mates), _integers(takers), _floats(values))
            )
    return decisions


def parse_spots(notes: Iterable[tuple[int, str]]) -> list[tuple[int, SpotNote]]:
    return [
        (frame, SpotNote(int(found[1]), float(found[2]), float(found[3])))
        for frame, text in notes
        if (found := _SPOT.fullmatch(text))
    ]


def _floats(text: str) -> list[float]:
    return list(map(float, text.split()))


def _integers(text: str) -> list[int]:
    return list(map(int, text.split()))
