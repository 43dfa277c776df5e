"""Keepaway as a Gymnasium environment: one controller decides for whichever keeper has the ball."""

from typing import Any

import gymnasium

from keepaway.adapters.settings import METADATA, EnvSettings, warn_of_unknown
from keepaway.adapters.stepping import SteppedGame
from keepaway.core.records import Singles


class KeepawayEnv(gymnasium.Env[Any, Any]):
    metadata = METADATA

    def __init__(self, task: str = "4v3", **options: Any) -> None:
        env = EnvSettings.of(task, **options)
        self.observation_space, self.action_space = (
            env.observation_space(),
            env.action_space(),
        )
        self.render_mode = env.render_mode
        self._game = SteppedGame(env)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        warn_of_unknown(options)
        super().reset(seed=seed)
        info = self._game.reset(seed, self.np_random)
        return self._game.observation(), info

    def step(self, action: Any) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        return self._game.step(action)

    def render(self) -> Any:
        return self._game.render()

    def close(self) -> None:
        self._game.close()
