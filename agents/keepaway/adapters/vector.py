"""Many Gymnasium environments on `sim`, stepped on every core."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import loky
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from keepaway.adapters.stepping import METADATA, EnvSettings
from keepaway.backends.batch import Turn, take_turns
from keepaway.backends.sim import Match, set_up_match
from keepaway.core.compiled import specialise
from keepaway.core.errors import InputError
from keepaway.core.records import Floats, Singles, allocate, as_array, view
from keepaway.learning.agent import EXTERNAL, Plan
from keepaway.learning.assembly import Policy, assemble
from keepaway.simulator.world import frame_of

MAX_ENVIRONMENTS = 4096
_FEWEST_PER_THREAD = 4  # Waking a thread costs about as much as stepping this many.


class KeepawayVectorEnv(VectorEnv[Singles, Any, Any]):
    """After `reset(seed=s)`, environment i plays as a single one does with the seed s + i."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, task: str = "4v3", **terms: Any) -> None:
        self._terms = agreed = EnvSettings.of(task, **terms)
        if agreed.settings.backend != "sim":
            raise InputError("only sim has a native vector form: use vectorization_mode='sync'")
        if not 1 <= num_envs <= MAX_ENVIRONMENTS:
            raise InputError(f"num_envs is from 1 to {MAX_ENVIRONMENTS}, not {num_envs}")
        self.num_envs, self.render_mode = num_envs, agreed.render_mode
        self.single_observation_space = space = agreed.observation_space()
        self.single_action_space = agreed.action_space()
        self.observation_space = batch_space(space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._high, self._game = space.high, agreed.settings.game

        blank = assemble(Policy(EXTERNAL), self._game.task, 0)
        self._matches = allocate(Match, num_envs)
        plans, turns = allocate(Plan, num_envs), allocate(Turn, num_envs)
        as_array(plans)[:] = as_array(blank.plans)
        self._turns, self._latest = as_array(turns), as_array(plans)["latest"]
        threads = max(1, min(loky.cpu_count(), num_envs // _FEWEST_PER_THREAD))
        shares = [
            (
                self._matches[start:end],
                plans[start:end],
                turns[start:end],
                blank,
                np.zeros((1, 2), np.int64),
            )
            for start, end in pairwise(np.linspace(0, num_envs, threads + 1, dtype=int))
        ]
        self._shares = [partial(specialise(take_turns, *shares[0]), *share) for share in shares]
        self._threads = ThreadPoolExecutor(threads)
        self._is_seeded = False

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        if seed is None and not self._is_seeded:
            seed = int(self.np_random.integers(2**62))
        if seed is not None:
            seeds = seed if isinstance(seed, Sequence) else range(seed, seed + self.num_envs)
            if len(seeds) != self.num_envs:
                raise InputError(f"there are {len(seeds)} seeds for {self.num_envs} environments")
            super().reset(seed=int(seeds[0]))
            as_array(self._matches).view(np.uint8)[:] = 0
            for index, own in enumerate(seeds):
                set_up_match(view(self._matches, index), self._game, own)
        self._is_seeded, self._turns["starts_anew"] = True, True
        observations, *_, info = self._play()
        return observations, info

    def step(
        self, actions: Any
    ) -> tuple[Singles, Floats, NDArray[Any], NDArray[Any], dict[str, Any]]:
        if not self._is_seeded:
            raise InputError("no episode is under way: call reset")
        chosen, keepers = np.asarray(actions), self._game.task.keepers
        fits = chosen.shape == (self.num_envs,) and chosen.dtype.kind in "iu"
        if not (fits and chosen.min() >= 0 and chosen.max() < keepers):
            raise InputError(f"actions are {self.num_envs} whole numbers from 0 to {keepers - 1}")
        self._turns["action"] = chosen
        return self._play()

    def _play(self) -> tuple[Singles, Floats, NDArray[Any], NDArray[Any], dict[str, Any]]:
        others = [self._threads.submit(share) for share in self._shares[1:]]
        self._shares[0]()
        for other in others:
            other.result()
        turns = self._turns
        held, lost = turns["hold_cycles"].copy(), turns["lost"].copy()
        truncated = (held >= self._terms.max_cycles) & ~lost & ~turns["starts_anew"]
        turns["starts_anew"] = over = lost | truncated
        states = self._latest["state"][:, : len(self._high)].astype(np.float32)
        info = {
            "keeper": self._latest["keeper"].copy(),
            "_keeper": ~lost,
            "hold_cycles": held,
            "_hold_cycles": over,
        }
        return np.minimum(states, self._high), turns["cycles"].copy(), lost, truncated, info

    def render(self) -> Any:
        if not self.render_mode:
            return None
        worlds = (view(self._matches, index).world for index in range(self.num_envs))
        return tuple(self._terms.draw(frame_of(world)) for world in worlds)

    def close_extras(self, **_: Any) -> None:
        self._threads.shutdown()
