"""Joining a rule, and a source that is Python code, to a compiled agent."""

import ctypes
import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepaway.core.archive import Arrays
from keepaway.core.errors import InputError, KeepawayError, mark_as_users
from keepaway.core.records import as_array, view
from keepaway.decisions.desk import checked_action
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import Policy
from keepaway.learning.rules.calling import FAILED
from keepaway.learning.rules.memory import as_records, columns_of, recall, remember, update_from
from keepaway.learning.rules.situation import ADDED_REWARD, Situation
from keepaway.learning.rules.stand_ins import StandIns

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64)


class Link:
    """It must live as long as the agent plays. The agent stops deciding once a call has failed."""

    def __init__(
        self,
        policy: Policy,
        agent: Agent,
        memory: Arrays | None = None,
        members: list[Any] | None = None,
    ) -> None:
        self._rule, self.agent = policy.rule, agent
        self._source = policy.advisor and policy.advisor.function
        self._keepers = len(agent.last_cells)
        own = as_array(agent.records)
        self._moment, self._chance = own["moment"], own["chance"][0]
        self._failed = as_array(agent.hooks)["failed"].data
        self._instance_states = agent.source.states[: len(agent.target_actions)]
        self._error: BaseException | None = None
        self._callbacks: list[Any] = []
        self._records: NDArray[Any] | None = None
        self.members = members or []
        if self._source:
            view(agent.hooks).source = self._address(self._ask_source, self._source.title)
        if self._rule:
            self._link_rule(memory)

    @property
    def calls_python(self) -> bool:
        return bool(self._callbacks)

    def _link_rule(self, memory: Arrays | None) -> None:
        rule, hooks = self._rule, view(self.agent.hooks)
        assert rule
        self.members = self.members or rule.members(self._keepers)
        if memory:
            self.members = recall(self.members, rule.code, memory)
        self._offered = [
            [getattr(member, hook, None) for hook in ("choose", "shape", "end")]
            for member in self.members
        ]
        if rule.compiled:
            function, layout = rule.compiled
            self._records = as_records(list(map(rule.attributes, self.members))).astype(layout)
            hooks.rule, hooks.memory = function.address, self._records.ctypes.data
            hooks.memory_stride = layout.itemsize
        else:
            hooks.rule = self._address(self._call_rule, rule.title)

    def _address(self, function: Callable[[], int], title: str) -> int:
        def guarded() -> int:
            try:
                return function()
            except BaseException as error:  # None can pass through compiled code.
                self._error = _marked(error, title)
                return FAILED

        self._callbacks.append(_CALLBACK(guarded))
        return int(ctypes.cast(self._callbacks[-1], ctypes.c_void_p).value or 0)

    def _ask_source(self) -> int:
        assert self._source
        self.agent.source.values[:] = self._source.values(self._instance_states.copy())
        return 0

    def _call_rule(self) -> int:
        """The arrays are copies, since the user may keep them."""
        agent = self.agent
        now = Situation(
            agent.offered.copy(),
            agent.state.copy(),
            self._instance_states.copy(),
            agent.source.values.copy(),
            agent.target_actions,
            agent.notes,
            self._chance,
            *self._moment.item(),
        )
        choose, shape, end = self._offered[now.keeper]
        if shape:
            added = shape(now)
            if not (isinstance(added, int | float | np.number) and math.isfinite(added)):
                raise self._bad_answer(f"adds a finite number to the reward, not {added!r}")
            now.notes[ADDED_REWARD] = added
        if now.lost:
            if end:
                end(now)
            return 0
        action = choose(now) if choose else now.epsilon_greedy()
        try:
            return checked_action(action, self._keepers)
        except InputError as error:
            raise self._bad_answer(str(error)) from None

    def _bad_answer(self, fault: str) -> InputError:
        assert self._rule
        place, code = "", inspect.unwrap(self._rule.code)
        with suppress(OSError, TypeError):
            place = f" ({inspect.getsourcefile(code)}, line {inspect.getsourcelines(code)[1]})"
        return _BadAnswerError(f"{self._rule.title}{place}: {fault}")

    @property
    def has_failed(self) -> bool:
        return bool(self._failed[0])

    def failure(self) -> BaseException:
        """Compiled code leaves no traceback, so its last call is made again in plain Python."""
        if self._error:
            return self._error
        assert self._rule
        self._sync()
        own = view(self.agent.records)
        own.chance.state = own.chance_before_rule.state
        self.agent.offered[:] = self.agent.q.values[0]
        try:
            self._call_rule()
        except Exception as error:
            return _marked(error, self._rule.title)
        return KeepawayError(f"{self._rule.title} failed: run it with --plain-python to see why")

    def _sync(self) -> None:
        if self._records is not None and self._rule and self._rule.is_class:
            update_from(self.members, columns_of(self._records))

    def memory(self) -> Arrays:
        """All that the rule has come to know, for another `Link` to carry on from."""
        if not (self._rule and self._rule.is_class):
            return {}
        self._sync()
        return remember(self.members, self._rule.code)

    def stand_ins(self) -> StandIns | None:
        if not (self._rule and self._rule.is_class):
            return None
        self._sync()
        return StandIns(self._rule, self.members)


class _BadAnswerError(InputError):
    """No line of the user's raised it, so it has no traceback to show."""


def _marked(error: BaseException, title: str) -> BaseException:
    if not isinstance(error, _BadAnswerError):
        mark_as_users(error, title)
    return error
