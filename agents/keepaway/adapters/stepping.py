"""A game that stops at each decision of a keeper, for a caller who steps it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keepaway.adapters.pausing import PausingGame
from keepaway.adapters.settings import EnvSettings
from keepaway.backends.batch import EnvStep, stepper
from keepaway.backends.session import Session
from keepaway.backends.sim import SimSession
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.records import Singles, allocate, as_array
from keepaway.decisions.desk import OpenDecision, checked_action
from keepaway.decisions.rewards import ANYONE, PASSING


class SteppedGame(PausingGame):
    """A time limit is checked at decisions, so that a cut episode ends in a state with a value.

    A step on `sim` takes two microseconds, so it is one compiled call, read through memoryviews.
    """

    def __init__(self, env: EnvSettings) -> None:
        super().__init__(env)
        self._actions, self._max_cycles = self._game.task.keepers, env.max_cycles
        self._steps, self._is_under_way = allocate(EnvStep), False
        self._high = env.observation_space().high
        as_array(self._steps)["high"][0, : len(self._high)] = self._high
        self._make_views()

    def _make_views(self) -> None:
        step: Any = as_array(self._steps)
        self._state: Singles = step["state"][0, : len(self._high)]
        self._action, self._keeper, self._reward, self._held, self._lost = (
            step[name].data for name in ("action", "keeper", "reward", "hold_cycles", "lost")
        )
        self._play: Callable[[], None] = self._play_on_a_server
        if isinstance(session := self.session, SimSession):
            agent = session.agent
            self._play = stepper(session.matches, agent.records, self._steps, agent)

    def __getstate__(self) -> dict[str, Any]:
        views = "_state", "_action", "_keeper", "_reward", "_held", "_lost", "_play"
        return super().__getstate__() | dict.fromkeys(views)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._make_views()

    def _open(self, seed: int) -> Session:
        session = super()._open(seed)
        self._make_views()
        return session

    def reset(self, seed: int | None, rng: np.random.Generator) -> dict[str, Any]:
        decision = self.begin(seed, rng)
        self._enter(decision)
        self._is_under_way = True
        return {"keeper": decision.player}

    def step(self, action: Any) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        """As Gymnasium's."""
        if not (self._is_under_way and self.session):
            raise InputError("no episode is under way: call reset")
        self._action[0] = checked_action(action, self._actions)
        try:
            self._play()
        except ServerLostError as error:
            self.close()
            return self._state.copy(), 0.0, False, True, {"server_lost": str(error)}
        state, reward, held = self._state.copy(), self._reward[0], self._held[0]
        if self._lost[0]:
            self._is_under_way = self.session.waiting = False
            return state, reward, True, False, {"hold_cycles": held}
        if held < self._max_cycles:
            return state, reward, False, False, {"keeper": self._keeper[0]}
        self._is_under_way = False
        return state, reward, False, True, {"hold_cycles": held, "keeper": self._keeper[0]}

    def _play_on_a_server(self) -> None:
        session = self.session
        assert session
        desk = session.desk
        if asked := desk.next_open():
            desk.answer(asked, self._action[0])
        decision = self.play_on(session)
        self._lost[0] = not decision
        if decision:
            self._enter(decision)
            self._held[0] = session.time - desk.episode_began
        else:
            self._reward[0], self._held[0] = desk.final_reward(PASSING, ANYONE), desk.last_hold

    def _enter(self, decision: OpenDecision) -> None:
        self._keeper[0], self._reward[0] = decision.player, decision.team_reward
        np.minimum(decision.state, self._high, out=self._state)

    def observation(self) -> Singles:
        return self._state.copy()
