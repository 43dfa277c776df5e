"""Reading and answering a game's decisions from Python, straight in the compiled code's arrays."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from keepaway.core.errors import InputError
from keepaway.core.records import Floats, view
from keepaway.decisions.pending import UNANSWERED, Decision
from keepaway.decisions.rewards import NO_REWARD


class OpenDecision(NamedTuple):
    kind: int
    player: int  # Keepers first, each side by number, from 0.
    actions: int
    reward: float | None  # None at the player's first decision of this kind in an episode.
    team_reward: float
    state: Floats  # A view, which the player's next decision overwrites.


def checked_action(action: Any, actions: int) -> int:
    try:
        index = operator.index(action)
    except TypeError:
        index = UNANSWERED
    if not 0 <= index < actions:
        raise InputError(f"an action is a whole number from 0 to {actions - 1}, not {action!r}")
    return index


class DecisionDesk:
    """The one way for Python to see decisions: the open ones, and those that were made."""

    def __init__(self, decisions: NDArray[Any]) -> None:
        """`decisions` is an array of one `Decisions` record."""
        self._records: Any = decisions["by_player"][0]
        self._states = list(self._records["state"])
        # A memoryview is indexed several times as fast as an array.
        self._times, self._kinds, self._choices, self._variables = (
            self._records[name].data for name in ("time", "kind", "actions", "variables")
        )
        self._rewards, self._team_rewards, self._actions = (
            self._records[name].data for name in ("reward", "team_reward", "action")
        )
        self._open, self._open_count = decisions["open"][0].data, decisions["open_count"].data
        rewards = decisions["rewards"]
        self._began, self._held = rewards["began"].data, rewards["held"].data
        self._final = rewards["final"][0].data

    def next_open(self) -> OpenDecision | None:
        for place in range(self._open_count[0]):
            if self._actions[player := self._open[place]] == UNANSWERED:
                return self._describe(player)
        return None

    def posed(self) -> list[OpenDecision]:
        """All that this cycle leaves to Python, answered or not."""
        return [self._describe(player) for player in self._open[: self._open_count[0]]]

    def _describe(self, player: int) -> OpenDecision:
        reward = self._rewards[player]
        return OpenDecision(
            self._kinds[player],
            player,
            self._choices[player],
            None if reward == NO_REWARD else float(reward),
            max(0.0, float(self._team_rewards[player])),
            self._states[player][: self._variables[player]],
        )

    def answer(self, decision: OpenDecision, action: Any) -> None:
        self._actions[decision.player] = checked_action(action, decision.actions)

    def details(self, player: int) -> Decision:
        """All of a player's latest decision. Slow beside `next_open`."""
        decision: Decision = view(self._records, player)
        return decision

    def made_at(self, time: int, kind: int) -> Iterator[Decision]:
        for player, posed_at in enumerate(self._times.tolist()):
            if posed_at == time and self._kinds[player] == kind:
                yield self.details(player)

    def final_reward(self, kind: int, player: int) -> float:
        """For a player who decided something before the ball was last lost."""
        return float(self._final[kind, player])

    @property
    def episode_began(self) -> int:
        return int(self._began[0])

    @property
    def last_hold(self) -> int:
        return int(self._held[0])
