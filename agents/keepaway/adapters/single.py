"""Keepaway as a Gymnasium environment: one controller decides for whichever keeper has the ball."""

from typing import Any

import gymnasium

from keepaway.adapters.stepping import METADATA, EnvSettings, SteppedGame
from keepaway.core.records import Singles


class KeepawayEnv(gymnasium.Env[Any, Any]):
    metadata = METADATA

    def __init__(self, task: str = "4v3", **terms: Any) -> None:
        agreed = EnvSettings.of(task, **terms)
        self.observation_space, self.action_space = (
            agreed.observation_space(),
            agreed.action_space(),
        )
        self.render_mode = agreed.render_mode
        self._turns = SteppedGame(agreed)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        super().reset(seed=seed)
        info = self._turns.reset(seed, self.np_random)
        return self._turns.observation(), info

    def step(self, action: Any) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        reward, terminated, truncated, info = self._turns.step(action)
        return self._turns.observation(), reward, terminated, truncated, info

    def render(self) -> Any:
        return self._turns.render()

    def close(self) -> None:
        self._turns.close()
