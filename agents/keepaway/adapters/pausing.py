"""A game that pauses wherever the caller has something to decide."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepaway.adapters.settings import EnvSettings
from keepaway.backends.session import Session
from keepaway.backends.starting import open_session
from keepaway.core.errors import ServerLostError
from keepaway.decisions.desk import OpenDecision
from keepaway.learning.assembly import assemble
from keepaway.learning.linking import Link
from keepaway.rcss.logs.rcg import Frame, Pose
from keepaway.runs.settings import FOREVER


class PausingGame:
    def __init__(self, env: EnvSettings, *, needs_frames: bool = False) -> None:
        self._env, self._game = env, env.settings.game
        self._needs_frames = needs_frames or bool(env.render_mode)
        self.session: Session | None = None
        self._link: Link | None = None
        self._frame = Frame(0, Pose(self._game.field.ball_start, 0j), {}, {})

    def __getstate__(self) -> dict[str, Any]:
        """A link holds addresses."""
        return self.__dict__ | {"_link": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state
        self._link = Link(self._env.policy, self.session.agent) if self.session else None

    def begin(self, seed: int | None, rng: np.random.Generator) -> OpenDecision:
        """Go to the first decision of a new episode. A real server cannot be seeded."""
        if seed is not None and self._env.settings.backend in ("sim", "mock"):
            self.close()
        try:
            return self._begin(seed, rng)
        except ServerLostError:  # It gives up on players who think for long.
            self.close()
            return self._begin(seed, rng)

    def _begin(self, seed: int | None, rng: np.random.Generator) -> OpenDecision:
        session = self.session or self._open(int(rng.integers(2**62)) if seed is None else seed)
        decision = session.desk.next_open()
        # No player can end an episode, except by losing the ball: keepers hold, and takers chase.
        while decision:
            session.desk.answer(decision, 0)
            decision = self.play_on(session)
        while not decision:
            decision = self.play_on(session)
        return decision

    def _open(self, seed: int) -> Session:
        settings = self._env.settings
        agent = assemble(self._env.policy, self._game.task, seed)
        self._link = Link(self._env.policy, agent)
        self.session = open_session(
            settings.backend,
            self._game,
            agent,
            seed,
            image=settings.image,
            open_ports=settings.open_ports,
        )
        if self._needs_frames:
            self.session.frame()  # A server sends frames only from the next cycle on.
        return self.session

    @staticmethod
    def play_on(session: Session) -> OpenDecision | None:
        """Up to the next decision, or to the loss of the ball."""
        while not session.advance(FOREVER, 1):
            if session.waiting:
                return session.desk.next_open()
        return None

    def frame(self) -> Frame:
        # Once the ball is lost, the players have already been moved for the next episode.
        if self.session and self.session.waiting:
            self._frame = self.session.frame() or self._frame
        return self._frame

    def render(self) -> NDArray[np.uint8] | None:
        return self._env.draw(self.frame()) if self._env.render_mode else None

    def close(self) -> None:
        if self.session:
            self.session.close()
        self.session = None
