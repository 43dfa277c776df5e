"""Stable-Baselines3's PPO in `parallel_env`, with one network for a whole side.

It needs `pip install stable-baselines3`.
"""

import argparse

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from keepaway.envs import parallel_env

_GAMES = 8
_MEASURED_EPISODES = 500


class SideAsVector(VecEnv):
    """Each agent of each game is one of the vector's environments."""

    def __init__(self, task: str, side: str, seed: int) -> None:
        self._games = [parallel_env(task, side, max_cycles=600) for _ in range(_GAMES)]
        self._seed, self.holds = seed, list[float]()
        first = self._games[0]
        self._agents, agent = first.possible_agents, first.possible_agents[0]
        super().__init__(
            _GAMES * len(self._agents), first.observation_space(agent), first.action_space(agent)
        )

    def reset(self) -> np.ndarray:
        starts = (game.reset(seed=self._seed + n)[0] for n, game in enumerate(self._games))
        return np.array([start[agent] for start in starts for agent in self._agents])

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = np.split(actions, _GAMES)

    def step_wait(self) -> tuple:
        rows = []
        for game, actions in zip(self._games, self._actions, strict=True):
            seen, rewards, _, cut, infos = game.step(dict(zip(self._agents, actions, strict=True)))
            if is_over := not game.agents:
                self.holds.append(infos[self._agents[0]]["hold_cycles"] / 10)
                for agent, info in infos.items():
                    info |= {"terminal_observation": seen[agent], "TimeLimit.truncated": cut[agent]}
                seen = game.reset()[0]
            rows += [(seen[agent], rewards[agent], is_over, infos[agent]) for agent in self._agents]
        *columns, details = zip(*rows, strict=True)
        return *map(np.array, columns), list(details)

    def get_attr(self, *_: object) -> list[None]:
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr


def measure(model: PPO, task: str, side: str, seed: int) -> str:
    games, scaling = SideAsVector(task, side, seed), model.get_vec_normalize_env()
    seen = games.reset()
    while len(games.holds) < _MEASURED_EPISODES:
        seen = games.step(model.predict(scaling.normalize_obs(seen))[0])[0]
    error = np.std(games.holds, ddof=1) / len(games.holds) ** 0.5
    return f"{np.mean(games.holds):.2f} ± {error:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=("keepers", "takers"))
    parser.add_argument("--task", default="3v2")
    parser.add_argument("--steps", type=int, default=1_000_000, help="over all agents")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    game = options.task, options.side
    games = VecNormalize(SideAsVector(*game, options.seed))
    model = PPO(
        "MlpPolicy",
        games,
        n_steps=256,
        batch_size=512,
        n_epochs=4,
        learning_rate=1e-3,
        seed=options.seed,
    )
    print("Before:", measure(model, *game, options.seed + 1000), flush=True)
    model.learn(options.steps)
    print("After:", measure(model, *game, options.seed + 1000))


if __name__ == "__main__":
    main()
