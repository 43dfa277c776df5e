"""Decisions of every kind, answered from Python on every backend."""

from collections import defaultdict

import numpy as np
import pytest

from keepaway.backends.starting import open_session
from keepaway.decisions.rewards import ANYONE, PASSING, POSITIONING, TAKING
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import ALWAYS_HOLD, HAND_CODED, IN_PYTHON
from keepaway.learning.tactics import Tactic
from keepaway.rcss.game import Game, Task
from keepaway.runs.settings import FOREVER

GAME = Game(Task(4, 3))
OURS = Tactic("ours", IN_PYTHON)
ALL_IN_PYTHON = Policy(IN_PYTHON, positioning=OURS, takers=(OURS,))


def play(session, choose, until=FOREVER):
    """One episode. Return how it ended, and each cycle's decisions."""
    asked = defaultdict(list)
    while not (ended := session.advance(until, 1)) and session.time < until:
        while decision := session.desk.next_open():
            asked[session.time].append(decision._replace(state=decision.state.copy()))
            session.desk.answer(decision, choose(decision))
    return ended, asked


def check_every_kind(backend, **options):
    def choose(decision):
        """Keepers hold, or run to the grid's last corner. Takers mark whoever is nearest to it."""
        keepers = decision.state[6:14].view(complex)
        marks = 5 + np.abs(keepers - (8.75 + 8.75j)).argmin()
        return {PASSING: 0, POSITIONING: 24, TAKING: marks}[decision.kind]

    with open_session(
        backend, GAME, assemble(ALL_IN_PYTHON, GAME.task, 0), 0, **options
    ) as session:
        ended, asked = play(session, choose, 60)
        latest = {each.player: each for cycle in asked.values() for each in cycle}
        assert not ended
        assert {(each.kind, each.actions, len(each.state)) for each in latest.values()} == {
            (PASSING, 4, 19),
            (POSITIONING, 25, 20),
            (TAKING, 9, 20),
        }
        assert max(map(len, asked.values())) >= 5
        for each in latest.values():
            from_corner = abs(complex(*each.state[4:6]) - (8.75 + 8.75j))
            assert from_corner < {PASSING: 99, POSITIONING: 3, TAKING: 8}[each.kind]

        (episode,), later = play(session, lambda decision: 0)
        times = defaultdict(list)
        for time, cycle in (*asked.items(), *later.items()):
            for each in cycle:
                own, team = times[each.kind, each.player], times[each.kind, ANYONE]
                assert each.reward == (time - own[-1] if own else None)
                assert each.team_reward == (time - team[-1] if team else 0)
                own.append(time)
                team.append(time)
        for key, made in times.items():
            assert session.desk.final_reward(*key) == episode.end - made[-1]
        assert session.desk.last_hold == episode.end


def test_python_answers_every_kind_and_is_told_the_rewards(backend):
    check_every_kind(backend)


@pytest.mark.parametrize("backend", ["sim", "mock"])
def test_the_compiled_answers_given_from_python_play_the_same_game(backend):
    def start(policy):
        return open_session(backend, GAME, assemble(policy, GAME.task, 4), 4)

    with start(Policy(HAND_CODED)) as compiled, start(ALL_IN_PYTHON) as echo:
        endings = []
        for time in range(1, 400):
            expected = []
            while compiled.time < time:
                expected += compiled.advance(time, 1)
            ended, _ = play(echo, lambda each: compiled.desk.details(each.player).action, time)
            assert ended == expected
            endings += ended
    assert len(endings) > 2


def test_a_cycle_waits_until_all_its_decisions_are_answered():
    policy = Policy(ALWAYS_HOLD, takers=(OURS,))
    with open_session("sim", GAME, assemble(policy, GAME.task, 0), 0) as session:
        session.advance(FOREVER, 1)
        time, players = session.time, []
        while session.time == time:
            players.append((decision := session.desk.next_open()).player)
            session.desk.answer(decision, np.int64(0))
            session.advance(FOREVER, 1)
    assert players == [4, 5, 6]
