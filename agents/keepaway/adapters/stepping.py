"""A game that stops at each decision of a keeper, for a caller who steps it."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from keepaway.backends.session import Session
from keepaway.backends.starting import open_session
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.records import Singles
from keepaway.core.validation import suggest
from keepaway.decisions.desk import OpenDecision
from keepaway.decisions.rewards import ANYONE, PASSING
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import IN_PYTHON
from keepaway.learning.rules import HOLD
from keepaway.rcss.game import CYCLES_PER_SECOND
from keepaway.rcss.logs.rcg import Frame, Pose
from keepaway.runs.settings import FOREVER, BackendSettings, GameSettings, Settings

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": CYCLES_PER_SECOND}
_STRAYING_METRES = 10


@dataclass(frozen=True)
class EnvSettings:
    """What every environment can be made with."""

    settings: Settings
    max_cycles: int
    render_mode: str | None

    @classmethod
    def of(
        cls,
        task: str = "4v3",
        *,
        max_cycles: int = 3000,
        render_mode: str | None = None,
        **options: Any,
    ) -> Self:
        if not 1 <= max_cycles <= FOREVER:
            raise InputError(f"max_cycles should be at least 1, not {max_cycles}")
        known = [*GameSettings.model_fields, *BackendSettings.model_fields, "max_cycles"]
        for name in options.keys() - known:
            raise InputError(f"an environment takes no {name!r}; {suggest(name, known)}")
        settings = Settings.check({"task": task, "backend": "sim", **options})
        return cls(settings, int(max_cycles), render_mode)

    def observation_space(self) -> spaces.Box:
        game = self.settings.game
        farthest = math.hypot(game.field.length, game.field.width) + _STRAYING_METRES
        high = np.full(game.task.variables, farthest, np.float32)
        high[game.task.layout.angles :] = 180
        return spaces.Box(np.zeros_like(high), high)

    def action_space(self) -> "spaces.Discrete[Any]":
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


class SteppedGame:
    """A time limit is checked at decisions, so that a cut episode ends in a state with a value."""

    def __init__(self, env: EnvSettings) -> None:
        self._env, self._game = env, env.settings.game
        self._high = env.observation_space().high
        self._session: Session | None = None
        self._decision: OpenDecision | None = None  # The one that the caller is to answer.
        self._state = np.zeros_like(self._high)
        self._frame = Frame(0, Pose(self._game.field.ball_start, 0j), {}, {})

    def reset(self, seed: int | None, rng: np.random.Generator) -> dict[str, Any]:
        """Go to the first decision of a new episode. A real server cannot be seeded."""
        if seed is not None and self._env.settings.backend in ("sim", "mock"):
            self.close()
        try:
            decision = self._begin(seed, rng)
        except ServerLostError:  # It gives up on players who think for long.
            self.close()
            decision = self._begin(seed, rng)
        self._decision, self._state = decision, decision.state.astype(np.float32)
        return {"keeper": decision.player}

    def _begin(self, seed: int | None, rng: np.random.Generator) -> OpenDecision:
        session = self._session or self._open(int(rng.integers(2**62)) if seed is None else seed)
        decision = session.desk.next_open()
        while decision:  # No player can end an episode, except by losing the ball.
            session.desk.answer(decision, HOLD)
            decision = self._play(session)
        while not decision:
            decision = self._play(session)
        return decision

    def _open(self, seed: int) -> Session:
        settings = self._env.settings
        self._session = open_session(
            settings.backend,
            self._game,
            assemble(Policy(IN_PYTHON), self._game.task, seed),
            seed,
            image=settings.image,
            open_ports=settings.open_ports,
        )
        if self._env.render_mode:
            self._session.frame()  # A server sends frames only from the next cycle on.
        return self._session

    @staticmethod
    def _play(session: Session) -> OpenDecision | None:
        """Up to the next decision, or to the loss of the ball."""
        while not session.advance(FOREVER, 1):
            if session.waiting:
                return session.desk.next_open()
        return None

    def step(self, action: Any) -> tuple[float, bool, bool, dict[str, Any]]:
        """The cycles that passed, whether the ball was lost, whether time ran out, and details."""
        session = self._session
        if not (session and self._decision):
            raise InputError("no episode is under way: call reset")
        desk = session.desk
        desk.answer(self._decision, action)
        try:
            decision = self._decision = self._play(session)
        except ServerLostError as error:
            self.close()
            return 0.0, False, True, {"server_lost": str(error)}
        if not decision:
            return desk.final_reward(PASSING, ANYONE), True, False, {"hold_cycles": desk.last_hold}
        self._state, held = decision.state.astype(np.float32), session.time - desk.episode_began
        if held < self._env.max_cycles:
            return decision.team_reward, False, False, {"keeper": decision.player}
        self._decision = None
        return decision.team_reward, False, True, {"hold_cycles": held, "keeper": decision.player}

    def observation(self) -> Singles:
        observation: Singles = np.minimum(self._state, self._high)
        return observation

    def render(self) -> NDArray[np.uint8] | None:
        if not self._env.render_mode:
            return None
        # Once the ball is lost, the players have already been moved for the next episode.
        if self._session and self._session.waiting:
            self._frame = self._session.frame() or self._frame
        return self._env.draw(self._frame)

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None
