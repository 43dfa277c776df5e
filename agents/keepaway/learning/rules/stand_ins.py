"""Copies of a rule's or a learner's objects, which can play without changing the originals."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from keepaway.core.errors import users_code
from keepaway.learning.rules.memory import share, shared_by
from keepaway.learning.rules.rule import Rule


class StandIns:
    def __init__(self, rule: Rule, members: list[Any]) -> None:
        self._rule = rule
        with users_code(rule.title):
            self._members, self._shared = copy.deepcopy((members, shared_by(rule.code)))

    @contextmanager
    def frozen(self) -> Iterator[list[Any]]:
        """They have the originals' class, so it holds their own attributes meanwhile."""
        kind = self._rule.code
        originals = shared_by(kind)
        share(kind, self._shared)
        try:
            self._rule.freeze(self._members)
            yield self._members
        finally:
            for name in shared_by(kind).keys() - originals.keys():
                delattr(kind, name)
            share(kind, originals)
