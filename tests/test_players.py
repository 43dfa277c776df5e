import numpy as np
import pytest

import keepaway
from keepaway.backends.sim import SimSession
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import HAND_CODED
from keepaway.player.belief import UNSEEN
from keepaway.rcss.game import Field, Game, Task

# The benchmark's players on rcssserver 19: always hold, random, hand-coded.
BENCHMARK = {"3v2": (3.31, 6.46, 17.5), "4v3": (3.36, 4.73, 6.79), "5v4": (3.31, 4.40, 5.94)}


def belief_errors(game, cycles=3000):
    """Each cycle, how far each player's belief is from the truth."""
    session = SimSession(game, assemble(Policy(HAND_CODED), game.task, 0), 0)
    minds = session.snapshot()["match"]["players"]["minds"][0, : game.task.players]
    errors = {"self": [], "ball": [], "others": []}
    for time in range(cycles):
        frame = session.frame()
        if session.advance(time + 1, 1):
            assert (minds["belief"]["ball"]["age"] == UNSEEN).all()
            continue
        truth = np.array([pose.pos for pose in (*frame.keepers.values(), *frame.takers.values())])
        for belief, me in zip(minds["belief"], truth, strict=True):
            if belief["ball"]["age"] < UNSEEN:
                errors["self"].append(abs(belief["pos"] - me))
                errors["ball"].append(abs(belief["ball"]["pos"] - frame.ball.pos))
                errors["others"] += list(abs(belief["players"]["pos"][: len(truth)] - truth))
    return errors


def test_beliefs_are_close_but_not_the_true_state():
    errors = belief_errors(Game(Task(4, 3)))
    assert 0.01 < np.mean(errors["self"]) < 0.12
    assert 0.05 < np.mean(errors["ball"]) < 0.5
    assert 0.05 < np.mean(errors["others"]) < 0.6


def test_players_seen_without_a_number_are_matched():
    # On this field, most players are too far away to show their numbers.
    assert np.percentile(belief_errors(Game(Task(4, 3), Field(50, 50)))["others"], 85) < 2


def test_a_restricted_view_knows_less_and_the_full_state_all():
    restricted, standard, exact = (
        np.mean(belief_errors(Game(Task(3, 2), vision=vision), 1000)["others"])
        for vision in ("90", "360", "exact")
    )
    assert 3 > restricted > standard > exact == 0


@pytest.mark.parametrize("task", BENCHMARK)
def test_fixed_policies_are_as_strong_as_the_benchmarks(task):
    hold, chance, hand = (
        keepaway.evaluate(task, policy, backend="sim", episodes=2000, seed=5).mean_hold_seconds
        for policy in ("hold", "random", "hand")
    )
    assert [hold, chance] == pytest.approx(BENCHMARK[task][:2], rel=0.15)
    assert 0.9 < hand / BENCHMARK[task][2] < 1.6
