"""A game that stops at each decision of a keeper, for a caller who steps it."""

from typing import Any

import numpy as np

from keepaway.adapters.pausing import PausingGame
from keepaway.adapters.settings import EnvSettings
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.records import Singles
from keepaway.decisions.desk import OpenDecision
from keepaway.decisions.rewards import ANYONE, PASSING


class SteppedGame(PausingGame):
    """A time limit is checked at decisions, so that a cut episode ends in a state with a value."""

    def __init__(self, env: EnvSettings) -> None:
        super().__init__(env)
        self._high = env.observation_space().high
        self._decision: OpenDecision | None = None  # The one that the caller is to answer.
        self._state = np.zeros_like(self._high)

    def reset(self, seed: int | None, rng: np.random.Generator) -> dict[str, Any]:
        decision = self.begin(seed, rng)
        self._decision, self._state = decision, decision.state.astype(np.float32)
        return {"keeper": decision.player}

    def step(self, action: Any) -> tuple[float, bool, bool, dict[str, Any]]:
        """The cycles that passed, whether the ball was lost, whether time ran out, and details."""
        session = self.session
        if not (session and self._decision):
            raise InputError("no episode is under way: call reset")
        desk = session.desk
        desk.answer(self._decision, action)
        try:
            decision = self._decision = self.play_on(session)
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
