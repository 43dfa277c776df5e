"""Gymnasium and PettingZoo environments. They need the `envs` extra; see docs/api.md."""

from typing import Any

try:
    import gymnasium
    import pettingzoo  # noqa: F401 (only to name the extra if it is missing)
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"keepaway.envs needs {missing.name}: run pip install '.[envs]' in the checkout"
    ) from None

from keepaway.adapters.aec import KeepawayAEC, OrderedAEC
from keepaway.adapters.parallel import KeepawayParallel
from keepaway.adapters.settings import EnvSettings

gymnasium.register(
    "Keepaway-v0",
    entry_point="keepaway.adapters.single:KeepawayEnv",
    vector_entry_point="keepaway.adapters.vector:KeepawayVectorEnv",
    # It checks the order of calls itself, and these wrappers would add a tenth to each step.
    order_enforce=False,
    disable_env_checker=True,
)


def aec_env(task: str = "4v3", **options: Any) -> Any:
    """A PettingZoo AEC environment. It takes the same keywords as `Keepaway-v0`."""
    return OrderedAEC(KeepawayAEC(EnvSettings.of(task, **options)))


def parallel_env(task: str = "4v3", sides: str = "keepers", **options: Any) -> KeepawayParallel:
    """A PettingZoo parallel environment, in which the `keepers`, the `takers` or `both` decide."""
    return KeepawayParallel(task, sides, **options)
