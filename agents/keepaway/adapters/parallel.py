"""Keepaway as a PettingZoo parallel environment: whole sides decide at once."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from keepaway.adapters.pausing import PausingGame
from keepaway.adapters.settings import METADATA, EnvSettings, warn_of_unknown
from keepaway.backends.session import Session
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.records import Singles
from keepaway.decisions.rewards import PASSING, TAKING
from keepaway.player.mind import view_size
from keepaway.player.positioning import SPOTS
from keepaway.player.taker import taking_actions

_DECIDES = {
    "keepers": ("passing", "positioning"),
    "takers": ("takers",),
    "both": ("passing", "positioning", "takers"),
}


class KeepawayParallel(ParallelEnv):  # type: ignore[misc]
    """A step lasts until the next cycle in which any agent decides. The others' actions are unused.

    A keeper observes whether it passes, whether it picks a spot, its latest view, and the state of
    its pass or zeros. A taker observes whether it decides, and its latest view.
    """

    metadata: ClassVar[dict[str, Any]] = {**METADATA, "name": "keepaway_parallel_v0"}

    def __init__(self, task: str, sides: str, **options: Any) -> None:
        if sides not in _DECIDES:
            raise InputError(f"sides is keepers, takers or both, not {sides!r}")
        self._env = env = EnvSettings.of(task, _DECIDES[sides], **options)
        self._task = sizes = env.settings.game.task
        self._game, self._rng = PausingGame(env, needs_frames=True), np.random.default_rng()
        self.render_mode = env.render_mode
        keepers = {f"keeper_{n}": n for n in range(sizes.keepers) if sides != "takers"}
        takers = {
            f"taker_{n}": sizes.keepers + n for n in range(sizes.takers) if sides != "keepers"
        }
        self._players = keepers | takers
        self._names = {player: name for name, player in self._players.items()}
        self.possible_agents, self.agents = list(self._players), list[str]()

        reach = np.full(view_size(sizes.players), env.farthest, np.float32)
        self._passing = slice(2 + len(reach), None)
        passing = env.observation_space()
        self.observation_spaces = {
            **{
                name: _box([0, 0, *-reach, *passing.low], [1, 1, *reach, *passing.high])
                for name in keepers
            },
            **{name: _box([0, *-reach], [1, *reach]) for name in takers},
        }
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            **{name: spaces.MultiDiscrete([sizes.keepers, SPOTS]) for name in keepers},
            **{name: spaces.Discrete(taking_actions(sizes.keepers)) for name in takers},
        }
        bound = np.full(4 * (1 + sizes.players), env.farthest)
        self.state_space = _box(-bound, bound)

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Singles], dict[str, dict[str, Any]]]:
        warn_of_unknown(options)
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._game.begin(seed, self._rng)
        assert self._game.session
        self.agents, self._held = list(self.possible_agents), 0
        self._seen = {name: np.zeros_like(box.low) for name, box in self.observation_spaces.items()}
        return self._observe(self._game.session)

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        session, agents = self._game.session, self.agents
        if not (session and agents):
            raise InputError("no episode is under way: call reset")
        self._answer(session, actions)
        try:
            lost, details = not self._game.play_on(session), dict[str, Any]()
        except ServerLostError as error:
            self._game.close()
            lost, details = False, {"server_lost": str(error)}
        held = session.desk.last_hold if lost else session.time - session.desk.episode_began
        cycles, self._held = float(held - self._held), held
        cut = not lost and (bool(details) or held >= self._env.max_cycles)
        observations, infos = self._observe(session)
        if lost or cut:
            self.agents = []
            infos = {name: infos[name] | details | {"hold_cycles": held} for name in agents}
        keepers = self._task.keepers
        rewards = {name: cycles if self._players[name] < keepers else -cycles for name in agents}
        return observations, rewards, dict.fromkeys(agents, lost), dict.fromkeys(agents, cut), infos

    def _answer(self, session: Session, actions: dict[str, Any]) -> None:
        for name in actions.keys() - self._players.keys():
            raise InputError(f"{name!r} is not one of the agents")
        for decision in session.desk.posed():
            if (action := actions.get(name := self._names[decision.player])) is None:
                raise InputError(f"{name} decides now, and has no action")
            if decision.kind != TAKING and np.shape(action) != (2,):
                raise InputError(f"a keeper's action is a pass and a spot, not {action!r}")
            own = action if decision.kind == TAKING else action[decision.kind]
            session.desk.answer(decision, own)

    def _observe(self, session: Session) -> tuple[dict[str, Singles], dict[str, dict[str, Any]]]:
        infos = {name: {"decides": False} for name in self._seen}
        for name, seen in self._seen.items():
            is_keeper = self._players[name] < self._task.keepers
            seen[: 1 + is_keeper] = seen[self._passing] = 0
        for kind, player, _, _, _, state in session.desk.posed():
            seen = self._seen[name := self._names[player]]
            first = self._passing.start if kind == PASSING else 1 if kind == TAKING else 2
            seen[0 if kind == TAKING else kind], seen[first : first + len(state)] = 1, state
            infos[name]["decides"] = True
        boxes = self.observation_spaces
        return {name: _within(seen, boxes[name]) for name, seen in self._seen.items()}, infos

    def state(self) -> Singles:
        """The true position and velocity of the ball and of each player, for a critic."""
        frame, state = self._game.frame(), np.zeros_like(self.state_space.low)
        poses = frame.ball, *frame.keepers.values(), *frame.takers.values()
        state.view(np.complex64)[: 2 * len(poses)] = [part for pose in poses for part in pose[:2]]
        return _within(state, self.state_space)

    def render(self) -> Any:
        return self._game.render()

    def close(self) -> None:
        self._game.close()


def _box(low: Any, high: Any) -> spaces.Box:
    return spaces.Box(np.array(low, np.float32), np.array(high, np.float32))


def _within(values: Any, box: spaces.Box) -> Singles:
    bounded: Singles = np.minimum(np.maximum(values, box.low), box.high)
    return bounded
