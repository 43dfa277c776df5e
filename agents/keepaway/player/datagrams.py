"""A team's side of the protocol, less its sockets: datagrams in, datagrams out."""

from typing import Annotated

from keepaway.core.compiled import entry, subroutine
from keepaway.core.geometry import length
from keepaway.core.records import Bytes, Integers, Record
from keepaway.learning.agent import Agent
from keepaway.player.belief import predict_ball
from keepaway.player.team import Players, start_episode, think
from keepaway.rcss.game import MAX_PLAYERS
from keepaway.rcss.messages import KEEPERS, TAKERS, Percept
from keepaway.rcss.protocol.commands import write_command
from keepaway.rcss.protocol.parse import read_message
from keepaway.rcss.rules import Rules, is_inside

_DOUBT_PER_CYCLE = 15.0  # A sight one cycle old is as doubtful as one from this many metres.


class ClientState(Record):
    team: Players
    synchronous: bool
    missed_cycles: int
    odd_sights: int  # In how many sights in a row the sides had the wrong sizes.
    # For each member: the cycles that the server has played without a datagram from it.
    arrears: Annotated[list[int], MAX_PLAYERS]
    audits: Annotated[list[int], MAX_PLAYERS]


@entry
def receive(clients: list[ClientState], member: int, name: bytes, data: bytes) -> tuple[int, int]:
    """Read a datagram. Return its kind, and the cycle of the member's latest `sense_body`."""
    team = clients[0].team
    percept = team.percepts[member]
    side = KEEPERS if team.minds[member].belief.index < team.rules.keepers else TAKERS
    return read_message(percept, data, team.rules, name, side), percept.body_time


@entry
def respond(
    clients: list[ClientState],
    agent: Agent,
    out: Bytes,
    lengths: Integers,
    clock: int,
    time: int,
    answer: int,
) -> tuple[bool, int, int]:
    """Write each member's reply. Return whether they are ready, and two counts of faults."""
    client = clients[0]
    team = client.team
    if not think(team, agent, clock, time, answer):
        return False, client.odd_sights, client.missed_cycles
    for member in range(team.members):
        lengths[member] = write_command(out[member], team.commands[member], client.synchronous)
    _audit(client, clock)
    return True, client.odd_sights, client.missed_cycles


@entry
def change_episode(
    clients: list[ClientState], agent: Agent, time: int, ball_was_lost: bool
) -> bool:
    """Start the next episode. True if the member who saw best expected the ball to go out."""
    team = clients[0].team
    went_out, least = False, 1e9
    for member in range(team.members):
        belief = team.minds[member].belief
        doubt = length(belief.ball.pos - belief.pos) + _DOUBT_PER_CYCLE * belief.ball.age
        if doubt < least:
            predict_ball(belief, team.commands[member], ball_was_lost)
            went_out, least = not is_inside(team.rules, belief.ball.pos, 0.0), doubt
    start_episode(team, agent, time, ball_was_lost)
    return went_out


@subroutine
def _audit(client: ClientState, clock: int) -> None:
    team, missed = client.team, 0
    for member in range(team.members):
        percept = team.percepts[member]
        if percept.body_time == clock:
            arrears = clock - percept.neck_turns
            if client.audits[member] > 0:
                missed = max(missed, arrears - client.arrears[member])
            client.arrears[member] = arrears
            client.audits[member] += 1
        if percept.sight_time == clock and team.rules.visible_angle == 360.0:
            whole = _sees_everyone(percept, team.rules, team.minds[member].belief.index)
            client.odd_sights = 0 if whole else client.odd_sights + 1
    client.missed_cycles += missed


@subroutine
def _sees_everyone(percept: Percept, rules: Rules, index: int) -> bool:
    keepers = int(index < rules.keepers)
    for place in range(percept.player_count):
        keepers += percept.players[place].side == KEEPERS
    return keepers == rules.keepers and percept.player_count + 1 == rules.players
