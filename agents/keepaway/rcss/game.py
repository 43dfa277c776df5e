"""What is played: the teams' sizes and their state, the region, and how much the players see."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from keepaway.core.errors import InputError

CYCLES_PER_SECOND = 10
CYCLES_PER_HOUR = 3600 * CYCLES_PER_SECOND
MAX_SIDE = 11
MAX_PLAYERS = 2 * MAX_SIDE

Vision = Literal["360", "90", "exact"]
Side = Literal["keepers", "takers"]


class StateLayout(NamedTuple):
    """Where each block of the holder's state starts. Variable 0 is its distance to the centre."""

    mates_to_holder: int
    takers_to_holder: int
    mates_to_centre: int
    takers_to_centre: int
    gaps: int  # From each team-mate to its nearest taker.
    angles: int  # At the holder, from each team-mate to its nearest taker. The rest are metres.
    variables: int


def state_layout(mates: int, takers: int) -> StateLayout:
    """The order of Stone, Sutton and Kuhlmann (2005). Compiled code calls this too."""
    to_centre, gaps = 1 + mates + takers, 1 + 2 * (mates + takers)
    return StateLayout(
        1, 1 + mates, to_centre, to_centre + mates, gaps, gaps + mates, gaps + 2 * mates
    )


@dataclass(frozen=True, order=True)
class Task:
    """The number of players on each side."""

    keepers: int
    takers: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\d{1,4})[\s_-]*vs?\.?[\s_-]*(\d{1,4})\s*", text, re.IGNORECASE)
        if not match:
            raise InputError(f"{text!r} is not a task: write keepers v takers, such as 4v3")
        task = cls(int(match[1]), int(match[2]))
        if not (3 <= task.keepers <= MAX_SIDE and 2 <= task.takers <= MAX_SIDE):
            raise InputError(f"task {task} is out of range: use 3 to 11 keepers, 2 to 11 takers")
        return task

    @property
    def players(self) -> int:
        return self.keepers + self.takers

    @property
    def layout(self) -> StateLayout:
        return state_layout(self.keepers - 1, self.takers)

    @property
    def variables(self) -> int:
        return self.layout.variables

    @property
    def variable_names(self) -> list[str]:
        """Team-mates and takers are numbered from the one nearest the holder."""
        mates = [f"team-mate {rank}" for rank in range(1, self.keepers)]
        takers = [f"taker {rank}" for rank in range(1, self.takers + 1)]
        return [
            "holder to centre",
            *(f"holder to {player}" for player in mates + takers),
            *(f"{player} to centre" for player in mates + takers),
            *(f"{mate} to nearest taker" for mate in mates),
            *(f"open angle of {mate}" for mate in mates),
        ]

    @property
    def action_names(self) -> list[str]:
        return ["hold", *(f"pass to team-mate {rank}" for rank in range(1, self.keepers))]

    def __str__(self) -> str:
        return f"{self.keepers}v{self.takers}"


@dataclass(frozen=True)
class Field:
    """The keepaway region in metres, centred on the pitch."""

    length: float = 25.0
    width: float = 25.0

    @classmethod
    def parse(cls, text: str) -> Self:
        size = r"\s*(\d{1,4}(?:\.\d*)?)\s*m?\s*"
        match = re.fullmatch(f"{size}(?:[x\N{MULTIPLICATION SIGN}]{size})?", text, re.IGNORECASE)
        if not match:
            raise InputError(f"{text!r} is not a field: write metres, such as 25 or 28x22.5")
        field = cls(float(match[1]), float(match[2] or match[1]))
        # Smaller, and the ball starts in the wrong half; larger, and play reaches the pitch's edge.
        if not (10 <= field.length <= 90 and 10 <= field.width <= 60):
            raise InputError(f"field {field} is out of range: use 10x10 to 90x60 metres")
        return field

    @property
    def ball_start(self) -> complex:
        return complex(4 - self.length / 2, 4 - self.width / 2)

    def __str__(self) -> str:
        return f"{self.length:g}x{self.width:g}"


@dataclass(frozen=True)
class Game:
    task: Task
    field: Field = Field()
    vision: Vision = "360"

    @property
    def visible_angle(self) -> int:
        return 90 if self.vision == "90" else 360
