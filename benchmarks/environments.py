"""Cycles a second through the Python interfaces, beside `sim` alone. Run nothing else meanwhile."""

import tempfile
import time
from itertools import product

import gymnasium
import numpy as np

import keepaway
from keepaway.envs import aec_env

_NAME = "keepaway.envs:Keepaway-v0"
_STEPS = 40_000
_ROUNDS = 3


def alone(task: str, policy: object) -> float:
    with tempfile.TemporaryDirectory() as out:
        record = keepaway.evaluate(
            task, policy, backend="sim", hours=10, record="none", workers=1, out=out
        ).record
    return record["cycles"] / record["play_seconds"]


def single(task: str, actions: np.ndarray) -> float:
    env, cycles = gymnasium.make(_NAME, task=task), 0
    env.reset(seed=0)
    began = time.perf_counter()
    for action in actions.tolist():
        _, _, lost, cut, info = env.step(action)
        if lost or cut:
            cycles += info["hold_cycles"]
            env.reset()
    return cycles / (time.perf_counter() - began)


def turn_by_turn(task: str, actions: np.ndarray) -> float:
    env, cycles = aec_env(task), 0
    env.reset(seed=0)
    began = time.perf_counter()
    for action in actions.tolist():
        env.step(action)
        _, _, lost, cut, info = env.last()
        if lost or cut:
            cycles += info["hold_cycles"]
            env.reset()
    return cycles / (time.perf_counter() - began)


def vector(task: str, actions: np.ndarray, count: int) -> float:
    envs, cycles = gymnasium.make_vec(_NAME, count, task=task), 0
    envs.reset(seed=0)
    began = time.perf_counter()
    for row in np.resize(actions, (2 * len(actions) // count, count)):
        *_, info = envs.step(row)
        cycles += info["hold_cycles"] @ info["_hold_cycles"]
    return cycles / (time.perf_counter() - began)


class Holder:
    """With no work of its own, it shows the cost of calling Python."""

    start = step = end = staticmethod(lambda *_: 0)


def play_round(task: str, policy: str) -> list[float]:
    """The speed of `sim` alone, and each interface's share of it."""
    choices = int(task[0]) if policy == "random" else 1
    actions, own = np.random.default_rng(0).integers(choices, size=_STEPS), alone(task, policy)
    speeds = [single(task, actions), turn_by_turn(task, actions)]
    speeds += [vector(task, actions, count) for count in (16, 256)]
    speeds += [alone(task, Holder)] if policy == "hold" else []
    return [own, *(speed / own for speed in speeds)]


def main() -> None:
    print("| Task, policy | sim | Gymnasium | PettingZoo | 16 at once | 256 at once | Class |")
    for policy, task in product(("random", "hold"), ("3v2", "4v3", "5v4")):
        own, *shares = np.median([play_round(task, policy) for _ in range(_ROUNDS)], axis=0)
        cells = (f"{share:.0%} |" for share in shares)
        print(f"| {task}, {policy} | {own:,.0f} |", *cells, flush=True)


if __name__ == "__main__":
    main()
