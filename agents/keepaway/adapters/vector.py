"""Many Gymnasium environments on `sim`, stepped on every core."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from keepaway.adapters.settings import METADATA, EnvSettings, warn_of_unknown
from keepaway.backends.batch import STAND_STILL, START_ANEW, STEP, EnvStep, stepper
from keepaway.backends.sim import Match, set_up_match
from keepaway.core.errors import InputError
from keepaway.core.records import Floats, Singles, allocate, as_array, view
from keepaway.core.workers import count_cores
from keepaway.learning.agent import AgentRecord
from keepaway.learning.assembly import assemble, seed_agent
from keepaway.player.learned_play import link_tactics
from keepaway.runs.settings import FOREVER
from keepaway.simulator.world import frame_of

MAX_ENVIRONMENTS = 4096
_FEWEST_PER_THREAD = 16  # Waking a thread costs about as much as stepping this many.

type _Flags = NDArray[np.bool_]


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """By process, since threads do not survive a fork."""
    return ThreadPoolExecutor(count_cores())


class KeepawayVectorEnv(VectorEnv[Singles, Any, Any]):
    """After `reset(seed=s)`, environment i plays as a single one does with the seed s + i."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        task: str = "4v3",
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self._env = env = EnvSettings.of(task, **options)
        if env.settings.backend != "sim":
            raise InputError("only sim has a native vector form: use vectorization_mode='sync'")
        if not 1 <= num_envs <= MAX_ENVIRONMENTS:
            raise InputError(f"num_envs is from 1 to {MAX_ENVIRONMENTS}, not {num_envs}")
        if max_episode_steps is not None and max_episode_steps < 1 and max_episode_steps != -1:
            raise InputError(f"max_episode_steps should be at least 1, not {max_episode_steps}")
        self.num_envs, self.render_mode = num_envs, env.render_mode
        self.single_observation_space = space = env.observation_space()
        self.single_action_space = env.action_space()
        self.observation_space = batch_space(space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._game = env.settings.game
        self._most_steps = FOREVER if max_episode_steps in (None, -1) else max_episode_steps

        self._blank = assemble(env.policy, self._game.task, 0)
        self._matches, self._records = allocate(Match, num_envs), allocate(AgentRecord, num_envs)
        self._steps: Any = as_array(allocate(EnvStep, num_envs))
        self._steps["high"][:, : len(space.high)] = space.high
        self._steps_taken = np.zeros(num_envs, np.int64)
        self._is_seeded, self._is_over = np.zeros(num_envs, bool), np.zeros(num_envs, bool)
        self._share_out()

    def _share_out(self) -> None:
        link_tactics(self._blank)
        threads = max(1, min(count_cores(), self.num_envs // _FEWEST_PER_THREAD))
        ends = np.linspace(0, self.num_envs, threads + 1, dtype=int)
        self._shares = [
            stepper(self._matches[share], self._records[share], self._steps[share], self._blank)
            for share in starmap(slice, pairwise(ends))
        ]

    def __getstate__(self) -> dict[str, Any]:
        """The shares hold views, and a copy of a view would be cut off from its array."""
        return self.__dict__ | {"_shares": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state
        self._share_out()

    def reset(
        self,
        *,
        seed: int | Iterable[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Singles, dict[str, Any]]:
        warn_of_unknown(options, "reset_mask")
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not chosen.any():
            raise InputError(f"reset_mask is {self.num_envs} booleans, of which some are true")
        for index, own in enumerate(self._seeds(seed)):
            if chosen[index] and (own is not None or not self._is_seeded[index]):
                self._seed(index, int(self.np_random.integers(2**62)) if own is None else own)
        self._steps["order"] = np.where(chosen, START_ANEW, STAND_STILL)
        self._is_over[chosen], self._steps_taken[chosen] = False, 0
        return self._play(), {"keeper": self._steps["keeper"] * chosen, "_keeper": chosen.copy()}

    def _seeds(self, seed: int | Iterable[int | None] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        given = seed if isinstance(seed, Iterable) else range(seed, seed + self.num_envs)
        seeds = [None if own is None else int(own) for own in given]
        if len(seeds) != self.num_envs:
            raise InputError(f"there are {len(seeds)} seeds for {self.num_envs} environments")
        if any(own is not None and own < 0 for own in seeds):
            raise InputError("a seed cannot be negative")
        super().reset(seed=seeds[0])
        return seeds

    def _seed(self, index: int, seed: int) -> None:
        as_array(self._matches)[index : index + 1].view(np.uint8)[:] = 0
        as_array(self._records)[index] = as_array(self._blank.records)[0]
        seed_agent(view(self._records, index), seed)
        set_up_match(view(self._matches, index), self._game, seed)
        self._is_seeded[index] = True

    def step(self, actions: Any) -> tuple[Singles, Floats, _Flags, _Flags, dict[str, Any]]:
        if not self._is_seeded.all():
            raise InputError("no episode is under way: call reset")
        chosen, keepers, steps = np.asarray(actions), self._game.task.keepers, self._steps
        fits = chosen.shape == (self.num_envs,) and chosen.dtype.kind in "iu"
        if not (fits and chosen.min() >= 0 and chosen.max() < keepers):
            raise InputError(f"actions are {self.num_envs} whole numbers from 0 to {keepers - 1}")
        steps["action"], steps["order"] = chosen, np.where(self._is_over, START_ANEW, STEP)
        observations, stepped = self._play(), ~self._is_over
        self._steps_taken = (self._steps_taken + 1) * stepped
        held, lost = steps["hold_cycles"].copy(), steps["lost"].copy()
        ends = lost | ((held >= self._env.max_cycles) & stepped)
        truncated = (ends & ~lost) | (self._steps_taken >= self._most_steps)
        self._is_over = lost | truncated
        info = {
            "keeper": steps["keeper"].copy(),
            "_keeper": ~lost,
            "hold_cycles": held,
            "_hold_cycles": self._is_over.copy(),
        }
        return observations, steps["reward"].copy(), lost, truncated, info

    def _play(self) -> Singles:
        others = [_threads(os.getpid()).submit(share) for share in self._shares[1:]]
        self._shares[0]()
        for other in others:
            other.result()
        observations: Singles = self._steps["state"][:, : self._game.task.variables].copy()
        return observations

    def render(self) -> Any:
        if not self.render_mode:
            return None
        worlds = (view(self._matches, index).world for index in range(self.num_envs))
        return tuple(self._env.draw(frame_of(world)) for world in worlds)
