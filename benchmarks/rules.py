"""Cycles a second with users' rules and learned players, as shares of built-in ε-Advice's.

Run nothing else meanwhile.
"""

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import keepaway

_ROUNDS = 3


def majority(now: keepaway.Situation, half_life: float = 1e9) -> int:
    """The manual's rule. With this half-life it always votes, which is its slowest."""
    if now.random() >= 0.5 ** (now.hours / half_life):
        return now.epsilon_greedy()
    votes = np.zeros(len(now.values))
    for values, actions in zip(now.source_values, now.target_actions):  # noqa: B905 (Numba)
        votes[actions[values.argmax()]] += 1
    return now.follow(votes.argmax())


def speed(play: Callable[..., keepaway.Run], task: str, hours: float, **options: Any) -> float:
    with tempfile.TemporaryDirectory() as out:
        record = play(task, backend="sim", hours=hours, record="none", out=out, **options).record
    return record["cycles"] / record["play_seconds"]


def compare(play: Callable[..., Any], task: str, hours: float, variants: dict[str, dict]) -> None:
    """The first variant is the yardstick."""
    rounds = [
        [speed(play, task, hours, **own) for own in variants.values()] for _ in range(_ROUNDS)
    ]
    for place, name in enumerate(variants):
        rate = statistics.median(speeds[place] for speeds in rounds)
        share = statistics.median(speeds[place] / speeds[0] for speeds in rounds)
        print(f"| {task} | {name} | {rate:,.0f} | {share:.0%} |", flush=True)


def main() -> None:
    advised = {"source": "best-3v2"}
    rules = {
        "ε-Advice": advised,
        "majority, compiled": advised | {"rule": majority},
        "majority, plain Python": advised | {"rule": majority, "plain_python": True},
        "ε-Advice from a Python function": {"source": keepaway.load_q("best-3v2").values},
    }
    players = {
        "hand-coded positioning": {"policy": "team-4v3", "positioning": "hand"},
        "learned positioning": {"policy": "team-4v3"},
        "learned positioning and takers": {"policy": "team-4v3", "takers": "learned"},
    }
    for task, hours in (("4v3", 5), ("8v7", 1.5)):
        compare(keepaway.train, task, hours, rules)
        compare(partial(keepaway.evaluate, workers=1), task, hours, players)


if __name__ == "__main__":
    main()
