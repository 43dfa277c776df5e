"""What every backend offers: a game that can be played on a piece at a time."""

from abc import ABC, abstractmethod
from collections import Counter
from types import TracebackType
from typing import Any, Self

from keepaway.core.archive import Arrays
from keepaway.core.errors import InputError
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import desk_of
from keepaway.rcss.logs.kwy import Episode
from keepaway.rcss.logs.rcg import Frame

TURN_SECONDS = 0.25  # How long `advance` may wait on a network before the caller has a turn.


class Session(ABC):
    """A game in progress. Times are in cycles since the start of the run."""

    def __init__(self, agent: Agent, time: int) -> None:
        self.agent = agent
        self.time = time
        self.desk = desk_of(agent)
        self.waiting = False  # For answers to the decisions that are open at the desk.
        self.faults: Counter[str] = Counter()
        self.facts: dict[str, object] = {}  # For the run's record.

    @abstractmethod
    def advance(self, until: int, episodes: int) -> list[Episode]:
        """Play on, and return the episodes that ended.

        It stops at the cycle `until`, after `episodes` endings, when it is `waiting`, or to let
        the caller have a turn. It stops after the referee has judged a cycle, and before the
        players act in it.
        """

    @abstractmethod
    def frame(self) -> Frame | None:
        """The true state in the present cycle, if it can be had. Only for people to look at."""

    def act(self) -> None:  # noqa: B027 (optional)
        """Let the players act now, so that a server has work until the next `advance`."""

    @property
    def watched(self) -> Session:
        """The game that the frames are of, and on whose clock."""
        return self

    @property
    def is_watched_mid_episode(self) -> bool:
        """Only of several games: the latest ending was not that of the one that is watched."""
        return False

    def stop_framing(self) -> None:  # noqa: B027 (optional)
        """No frames are needed for now."""

    def snapshot(self) -> Arrays:
        """The live arrays that hold all of the game, if this backend can stop in mid-episode."""
        return {}

    def reload(self) -> None:  # noqa: B027 (optional)
        """The arrays of the `snapshot` have been overwritten."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Release every socket, process and container."""

    def __reduce__(self) -> tuple[Any, ...]:
        raise InputError("a game on a server cannot be copied or pickled: use the backend sim")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
