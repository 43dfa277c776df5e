"""The players that one process runs. They share a loop and the referee's word, but no belief."""

from collections.abc import Sequence
from typing import Annotated

from keepaway.core.compiled import kernel, subroutine
from keepaway.core.records import Record
from keepaway.decisions.pending import UNANSWERED, leave_open, next_open, pose
from keepaway.decisions.rewards import PASSING, POSITIONING, TAKING
from keepaway.decisions.scene import Scene
from keepaway.learning.agent import Agent, answer_passing, end_episode
from keepaway.learning.methods import IN_PYTHON, LEARNED
from keepaway.learning.rules.calling import Hooks, call_at
from keepaway.learning.tactics import Options, Tactics
from keepaway.player.belief import correct, forget, predict
from keepaway.player.keeper import assess_as_keeper, describe, keep
from keepaway.player.looking import keep_rhythm, knows_ball, look_around, search
from keepaway.player.mind import NO_DECISION, NOBODY, SEARCH, Mind, fill_view
from keepaway.player.positioning import SPOTS, open_spot
from keepaway.player.taker import assess_as_taker, hand_coded_taking, take, taking_actions
from keepaway.rcss.game import MAX_PLAYERS, Game
from keepaway.rcss.messages import NARROW, WAIT, Command, Percept
from keepaway.rcss.rules import Rules, set_rules


class Players(Record):
    options: Options  # First, to be aligned.
    rules: Rules
    members: int
    waiting: bool  # For Python to answer some of this cycle's decisions.
    scene: Scene
    percepts: Annotated[list[Percept], MAX_PLAYERS]
    minds: Annotated[list[Mind], MAX_PLAYERS]
    commands: Annotated[list[Command], MAX_PLAYERS]


def set_up_players(players: Players, game: Game, indices: Sequence[int]) -> None:
    """Prepare a zeroed record to run the players with these indices. Then `start_episode`."""
    set_rules(players.rules, game)
    players.members = len(indices)
    for mind, percept, index in zip(players.minds, players.percepts, indices, strict=False):
        mind.belief.index, mind.belief.effort, mind.belief.heading = index, 1.0, 1
        percept.body_time = percept.sight_time = percept.truth_time = -1


@subroutine
def start_episode(players: Players, agent: Agent, time: int, ball_was_lost: bool) -> None:
    end_episode(agent, time, ball_was_lost)
    players.waiting = False
    for member in range(players.members):
        mind = players.minds[member]
        forget(mind.belief, players.rules)
        mind.receiver, mind.has_spot, mind.last_taking = NOBODY, False, 0


@kernel
def think(players: Players, agent: Agent, clock: int, time: int) -> bool:
    """Turn this cycle's percepts into commands. `clock` is the server's, and `time` the run's.

    False means that decisions are open: call again once Python has answered them.
    """
    decisions = agent.records[0].decisions
    if not players.waiting:
        decisions.open_count = 0
        # Short loops let the processor work on several players at once.
        for member in range(players.members):
            mind, command = players.minds[member], players.commands[member]
            predict(mind.belief, players.percepts[member], command, players.rules, clock)
        for member in range(players.members):
            correct(players.minds[member].belief, players.percepts[member], players.rules, clock)
        for member in range(players.members):
            mind = players.minds[member]
            mind.deciding = _assess(mind, players.rules)
            if mind.deciding != NO_DECISION:
                _decide(mind, players, agent, time)
    players.waiting = next_open(decisions) != UNANSWERED
    for member in range(0 if players.waiting else players.members):
        _act(players, member, agent, clock)
    return not players.waiting


@kernel
def _assess(mind: Mind, rules: Rules) -> int:
    """Set the player's duty, and return the kind of decision that it calls for."""
    if not knows_ball(mind.belief):
        mind.duty = SEARCH
        return NO_DECISION
    if mind.belief.index < rules.keepers:
        return assess_as_keeper(mind, rules)
    return assess_as_taker(mind, rules)


@kernel
def _decide(mind: Mind, players: Players, agent: Agent, time: int) -> None:
    own, rules, kind = agent.records[0], players.rules, mind.deciding
    tactics = _tactics(agent, mind, rules)
    decision = pose(own.decisions, kind, mind.belief.index, _actions(kind, rules), time)
    if kind == PASSING:
        describe(players.scene, mind, rules)
        answer_passing(agent, decision, players.scene)
    elif tactics.policy == IN_PYTHON:
        decision.variables = fill_view(decision.state, mind.belief, rules)
    else:
        decision.action = _answer_off_ball(mind, rules, tactics, players.options, agent.hooks[0])
    if decision.action == UNANSWERED:
        leave_open(own.decisions, decision.player)


@kernel
def _actions(kind: int, rules: Rules) -> int:
    return (
        rules.keepers
        if kind == PASSING
        else SPOTS
        if kind == POSITIONING
        else taking_actions(rules.keepers)
    )


@kernel
def _tactics(agent: Agent, mind: Mind, rules: Rules) -> Tactics:
    return agent.tactics[0 if mind.belief.index < rules.keepers else agent.records[0].takers]


@kernel
def _answer_off_ball(
    mind: Mind, rules: Rules, tactics: Tactics, options: Options, hooks: Hooks
) -> int:
    usual = hand_coded_taking(mind, rules, tactics, options) if mind.deciding == TAKING else 0
    if tactics.policy == LEARNED:
        return int(call_at(hooks.tactics, (mind, rules, tactics, options, usual)))
    return (
        usual if mind.deciding == TAKING else open_spot(mind.belief, rules, mind.meeting, options)
    )


@kernel
def _act(players: Players, member: int, agent: Agent, clock: int) -> None:
    command, mind, rules = players.commands[member], players.minds[member], players.rules
    belief, tactics = mind.belief, _tactics(agent, mind, rules)
    decision = agent.records[0].decisions.by_player[belief.index]
    command.kind = WAIT
    if mind.duty == SEARCH:
        search(command, belief, rules)
    elif belief.index < rules.keepers:
        keep(command, mind, rules, tactics, decision)
    else:
        take(command, mind, rules, tactics, decision.action)
    if not rules.exact:
        keep_rhythm(command, belief, command.view_width == NARROW, clock)
        if rules.visible_angle < 360.0:
            look_around(command, belief, rules, players.options.scores)
