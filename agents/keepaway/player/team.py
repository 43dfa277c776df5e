"""The players that one process runs. They share a loop and the referee's word, but no belief."""

from collections.abc import Sequence
from typing import Annotated

from keepaway.core.compiled import kernel
from keepaway.core.records import Record
from keepaway.learning.agent import UNANSWERED, Agent, decide, end_episode
from keepaway.learning.choice import HOLD
from keepaway.learning.state import Scene
from keepaway.player.belief import forget, update
from keepaway.player.looking import keep_rhythm, knows_ball, look_around, search
from keepaway.player.roles import NOBODY, Mind, describe, keep, must_decide, take
from keepaway.rcss.game import MAX_PLAYERS, Game
from keepaway.rcss.messages import NARROW, WAIT, Command, Percept
from keepaway.rcss.rules import Rules, set_rules


class Players(Record):
    rules: Rules
    members: int
    turn: int  # The member whose command comes next.
    waiting: bool  # For the answer of a learner in Python.
    scene: Scene
    percepts: Annotated[list[Percept], MAX_PLAYERS]
    minds: Annotated[list[Mind], MAX_PLAYERS]
    commands: Annotated[list[Command], MAX_PLAYERS]


def set_up_players(team: Players, game: Game, indices: Sequence[int]) -> None:
    """Prepare a zeroed team to run the players with these indices. Then `start_episode`."""
    set_rules(team.rules, game)
    team.members = len(indices)
    for mind, percept, index in zip(team.minds, team.percepts, indices, strict=False):
        mind.belief.index, mind.belief.effort, mind.belief.heading = index, 1.0, 1
        percept.body_time = percept.sight_time = percept.truth_time = -1


@kernel
def start_episode(team: Players, agent: Agent, time: int, ball_was_lost: bool) -> None:
    end_episode(agent, time, ball_was_lost)
    team.turn, team.waiting = 0, False
    for member in range(team.members):
        mind = team.minds[member]
        forget(mind.belief, team.rules)
        mind.receiver, mind.has_spot = NOBODY, False


@kernel
def think(team: Players, agent: Agent, clock: int, time: int, answer: int) -> bool:
    """Turn this cycle's percepts into commands. `clock` is the server's, and `time` the run's.

    False means that a learner in Python must choose: call again with its `answer`.
    """
    rules = team.rules
    while team.turn < team.members:
        mind, command, action = team.minds[team.turn], team.commands[team.turn], HOLD
        if team.waiting:
            action = agent.plans[0].latest.action = answer
        else:
            update(mind.belief, team.percepts[team.turn], command, rules, clock)
            if knows_ball(mind.belief) and must_decide(mind, rules):
                describe(team.scene, mind.belief, rules)
                action = decide(agent, mind.belief.index, team.scene, time)
        team.waiting = action == UNANSWERED
        if team.waiting:
            return False
        _act(command, mind, team, action, clock)
        team.turn += 1
    team.turn = 0
    return True


@kernel
def _act(command: Command, mind: Mind, team: Players, action: int, clock: int) -> None:
    belief, rules = mind.belief, team.rules
    command.kind = WAIT
    if not knows_ball(belief):
        search(command, belief, rules)
    elif belief.index < rules.keepers:
        keep(command, mind, rules, team.scene, action)
    else:
        take(command, belief, rules)
    if not rules.exact:
        keep_rhythm(command, belief, command.view_width == NARROW, clock)
        if rules.visible_angle < 360.0:
            look_around(command, belief, rules)
