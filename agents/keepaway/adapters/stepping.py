"""A game that stops at each decision of a keeper, for a caller who steps it."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from keepaway.backends.choice import DEFAULT_IMAGE, Backend
from keepaway.backends.session import Session
from keepaway.backends.starting import open_session
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.records import Singles
from keepaway.learning.agent import EXTERNAL, UNANSWERED
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.choice import HOLD
from keepaway.learning.external import Questions
from keepaway.rcss.game import CYCLES_PER_SECOND, Vision
from keepaway.rcss.logs.kwy import PLAYING
from keepaway.rcss.logs.rcg import Frame, Pose
from keepaway.runs.settings import FOREVER, Settings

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
        field: str | float = 25,
        vision: Vision = "360",
        backend: Backend = "sim",
        image: str = DEFAULT_IMAGE,
        max_cycles: int = 3000,
        render_mode: str | None = None,
    ) -> Self:
        if not 1 <= max_cycles <= FOREVER:
            raise InputError(f"max_cycles should be at least 1, not {max_cycles}")
        given = {"task": task, "field": field, "vision": vision, "backend": backend, "image": image}
        return cls(Settings.check(given), int(max_cycles), render_mode)

    def observation_space(self) -> spaces.Box:
        game = self.settings.game
        farthest = math.hypot(game.field.length, game.field.width) + _STRAYING_METRES
        high = np.full(game.task.variables, farthest, np.float32)
        high[1 - game.task.keepers :] = 180
        return spaces.Box(np.zeros_like(high), high)

    def action_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(self.settings.game.task.keepers)

    def draw(self, frame: Frame) -> NDArray[np.uint8]:
        from keepaway.replays.animation import picture

        if self.render_mode not in METADATA["render_modes"]:
            raise InputError(f"render_mode is 'rgb_array' or None, not {self.render_mode!r}")
        return np.array(picture(self.settings.game.field, frame))


class SteppedGame:
    """A time limit is checked at decisions, so that a cut episode ends in a state with a value."""

    def __init__(self, terms: EnvSettings) -> None:
        self._terms, self._game = terms, terms.settings.game
        self._high = terms.observation_space().high
        self._session: Session | None = None
        self._began = 0
        self._is_open_to_actions = False
        self._frame = Frame(0, Pose(self._game.field.ball_start, 0j), {}, {})

    def reset(self, seed: int | None, rng: np.random.Generator) -> dict[str, Any]:
        """Go to the first decision of a new episode. A real server cannot be seeded."""
        if seed is not None and self._terms.settings.backend in ("sim", "mock"):
            self.close()
        try:
            self._begin(seed, rng)
        except ServerLostError:  # It gives up on players who think for long.
            self.close()
            self._begin(seed, rng)
        self._is_open_to_actions = True
        return {"keeper": self._questions.keeper}

    def _begin(self, seed: int | None, rng: np.random.Generator) -> None:
        session = self._session or self._open(int(rng.integers(2**62)) if seed is None else seed)
        while session.waiting:  # No player can end an episode, except by losing the ball.
            self._play(session, HOLD)
        while not session.waiting:
            self._began = session.time
            self._play(session, UNANSWERED)

    def _open(self, seed: int) -> Session:
        settings = self._terms.settings
        agent = assemble(Policy(EXTERNAL), self._game.task, seed)
        self._questions = Questions(agent, self._game.task)
        self._session = open_session(
            settings.backend, self._game, agent, seed, image=settings.image
        )
        if self._terms.render_mode:
            self._session.frame()  # A server sends frames only from the next cycle on.
        return self._session

    @staticmethod
    def _play(session: Session, action: int) -> int:
        """Up to the next decision or ending."""
        while not (ended := session.advance(FOREVER, 1, action)):
            if session.waiting:
                return PLAYING
        return ended[0].ending

    def step(self, action: Any) -> tuple[float, bool, bool, dict[str, Any]]:
        """The cycles that passed, whether the ball was lost, whether time ran out, and details."""
        session = self._session
        if not (session and self._is_open_to_actions):
            raise InputError("no episode is under way: call reset")
        before = session.time
        try:
            ending = self._play(session, self._questions.checked(action))
        except ServerLostError as error:
            self.close()
            return 0.0, False, True, {"server_lost": str(error)}
        cycles, held = float(session.time - before), session.time - self._began
        if ending == PLAYING and held < self._terms.max_cycles:
            return cycles, False, False, {"keeper": self._questions.keeper}
        self._is_open_to_actions, lost = False, ending != PLAYING
        deciding = {} if lost else {"keeper": self._questions.keeper}
        return cycles, lost, not lost, {"hold_cycles": held, **deciding}

    def observation(self) -> Singles:
        state = self._questions.state.astype(np.float32)
        return np.minimum(state, self._high, out=state)

    def render(self) -> NDArray[np.uint8] | None:
        if not self._terms.render_mode:
            return None
        # Once the ball is lost, the players have already been moved for the next episode.
        if self._session and self._session.waiting:
            self._frame = self._session.frame() or self._frame
        return self._terms.draw(self._frame)

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None
