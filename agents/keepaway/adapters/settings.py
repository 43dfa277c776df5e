"""What the environments are made with."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.learning.assembly import Policy
from keepaway.learning.methods import IN_PYTHON, names_code
from keepaway.learning.tactics import Tactic
from keepaway.rcss.game import CYCLES_PER_SECOND
from keepaway.rcss.logs.rcg import Frame
from keepaway.runs.inputs import read_inputs
from keepaway.runs.policy import build_policy
from keepaway.runs.settings import FOREVER, BackendSettings, GameSettings, Settings

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": CYCLES_PER_SECOND}
_STRAYING_METRES = 10
_CALLERS = Tactic("the caller's", IN_PYTHON)
_LEFT_TO_PYTHON: dict[str, Any] = {
    "passing": IN_PYTHON,
    "positioning": _CALLERS,
    "takers": (_CALLERS,),
}


@dataclass(frozen=True)
class EnvSettings:
    """What every environment can be made with."""

    settings: Settings
    policy: Policy  # It leaves to Python what the caller decides.
    max_cycles: int
    render_mode: str | None

    @classmethod
    def of(
        cls,
        task: str = "4v3",
        decides: tuple[str, ...] = ("passing",),
        /,
        *,
        max_cycles: int = 3000,
        render_mode: str | None = None,
        **options: Any,
    ) -> Self:
        if not 1 <= max_cycles <= FOREVER:
            raise InputError(f"max_cycles should be at least 1, not {max_cycles}")
        known = [*GameSettings.model_fields, *BackendSettings.model_fields, "max_cycles"]
        known += ["policy"] * ("passing" not in decides) + ["positioning"]
        known = [name for name in known if name not in decides]
        for name in options.keys() - known:
            raise InputError(f"an environment takes no {name!r}; {suggest(name, known)}")
        fixed = {"task": task, "backend": "sim", "policy": "hand", "learn": False}
        settings = Settings.check(fixed | options)
        if names_code(str(settings.policy)):
            raise InputError("an environment's keepers play hold, random, hand or a Q file")
        policy = build_policy(settings, read_inputs(settings))
        theirs = {name: _LEFT_TO_PYTHON[name] for name in decides}
        return cls(settings, replace(policy, **theirs), int(max_cycles), render_mode)

    @property
    def farthest(self) -> float:
        """Between any two players."""
        field = self.settings.game.field
        return math.hypot(field.length, field.width) + _STRAYING_METRES

    def observation_space(self) -> spaces.Box:
        game = self.settings.game
        high = np.full(game.task.variables, self.farthest, np.float32)
        high[game.task.layout.angles :] = 180
        return spaces.Box(np.zeros_like(high), high)

    def action_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(self.settings.game.task.keepers)

    def draw(self, frame: Frame) -> NDArray[np.uint8]:
        from keepaway.replays.animation import picture

        if self.render_mode not in METADATA["render_modes"]:
            raise InputError(f"render_mode is 'rgb_array' or None, not {self.render_mode!r}")
        return np.array(picture(self.settings.game.field, frame))


def warn_of_unknown(options: dict[str, Any] | None, *known: str) -> None:
    """The libraries' own tests pass made-up options to `reset`, so these cannot be refused."""
    if unknown := sorted(set(options or ()) - set(known)):
        warnings.warn(f"reset has no use for the options {unknown}", stacklevel=3)
