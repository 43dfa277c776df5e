"""Keepaway as a PettingZoo AEC environment: the keeper with the ball acts."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import OrderEnforcingWrapper

from keepaway.adapters.settings import METADATA, EnvSettings, warn_of_unknown
from keepaway.adapters.stepping import SteppedGame
from keepaway.core.records import Singles


class KeepawayAEC(AECEnv):  # type: ignore[misc]
    """Every keeper earns every cycle, so `last()` gives it the cycles since its own last action.

    A keeper observes the state of its own latest decision, and zeros before its first.
    """

    metadata: ClassVar[dict[str, Any]] = {
        **METADATA,
        "name": "keepaway_v0",
        "is_parallelizable": False,
    }

    def __init__(self, env: EnvSettings) -> None:
        super().__init__()
        self.render_mode = env.render_mode
        self.possible_agents = [
            f"keeper_{index}" for index in range(env.settings.game.task.keepers)
        ]
        self.observation_spaces = {name: env.observation_space() for name in self.possible_agents}
        self.action_spaces = {name: env.action_space() for name in self.possible_agents}
        self._game, self._rng = SteppedGame(env), np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        warn_of_unknown(options)
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        info = self._game.reset(seed, self._rng)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._observations = {name: space.low for name, space in self.observation_spaces.items()}
        self._settle(0.0, False, False, info)

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        outcome = self._game.step(action)[1:]
        self._cumulative_rewards[agent] = 0.0
        self._settle(*outcome)
        self._accumulate_rewards()

    def _settle(
        self, reward: float, terminated: bool, truncated: bool, info: dict[str, Any]
    ) -> None:
        self.rewards = dict.fromkeys(self.agents, reward)
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {name: dict(info) for name in self.agents}
        if "keeper" in info:
            self.agent_selection: str = self.agents[info["keeper"]]
            self._observations[self.agent_selection] = self._game.observation()

    def observe(self, agent: str) -> Singles:
        return np.array(self._observations[agent], np.float32)

    def render(self) -> Any:
        return self._game.render()

    def close(self) -> None:
        self._game.close()


class OrderedAEC(OrderEnforcingWrapper):  # type: ignore[misc]
    def last(self, observe: bool = True) -> Any:
        """Through the wrapper, looking up its five parts would take longer than a step."""
        return self.env.last(observe) if self._has_reset else super().last(observe)
