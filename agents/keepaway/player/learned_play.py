"""Learned play without the ball. It is called by its address, so only its users compile it."""

from functools import cache
from typing import Any

import numba

from keepaway.core.compiled import callback
from keepaway.core.records import allocate, as_array, view
from keepaway.decisions.rewards import TAKING
from keepaway.learning.agent import Agent
from keepaway.learning.methods import LEARNED
from keepaway.learning.tactics import Options, Tactics
from keepaway.player.learned_positioning import learned_spot
from keepaway.player.learned_taking import learned_taking
from keepaway.player.mind import Mind
from keepaway.rcss.rules import Rules


def link_tactics(agent: Agent) -> None:
    """Call this in the process where `agent` is to play."""
    if (as_array(agent.tactics)["policy"] == LEARNED).any():
        view(agent.hooks).tactics = _compiled().address


@cache
def _compiled() -> Any:
    layouts = Mind, Rules, Tactics, Options
    records = [numba.from_dtype(as_array(allocate(layout)).dtype) for layout in layouts]
    return callback(_choose, numba.int64(*records, numba.int64), "learned")


def _choose(mind: Mind, rules: Rules, tactics: Tactics, options: Options, usual: int) -> int:
    if mind.deciding == TAKING:
        return learned_taking(mind, rules, tactics, options, usual)
    return learned_spot(mind, rules, tactics, options)
