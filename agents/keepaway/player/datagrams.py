"""Our players' side of the protocol, less its sockets: datagrams in, datagrams out."""

from typing import Annotated

from keepaway.core.compiled import entry, subroutine
from keepaway.core.records import Bytes, Integers, Record
from keepaway.learning.agent import Agent
from keepaway.player.thinking import Players, start_episode, think
from keepaway.rcss.game import MAX_PLAYERS
from keepaway.rcss.messages import KEEPERS, TAKERS, Percept
from keepaway.rcss.protocol.commands import write_command
from keepaway.rcss.protocol.parse import read_message
from keepaway.rcss.rules import Rules


class ClientState(Record):
    players: Players
    synchronous: bool
    missed_cycles: int
    odd_sights: int  # In how many sights in a row the sides had the wrong sizes.
    sights_in_a_row: int  # Of the first member, in cycles that follow one another.
    # For each member: the cycles that the server has played without a datagram from it.
    arrears: Annotated[list[int], MAX_PLAYERS]
    audits: Annotated[list[int], MAX_PLAYERS]


@subroutine
def receive(clients: list[ClientState], member: int, data: bytes) -> tuple[int, int]:
    """Read a datagram. Return its kind, and the cycle of the member's latest `sense_body`."""
    players = clients[0].players
    percept = players.percepts[member]
    keeps = players.minds[member].belief.index < players.rules.keepers
    name, side = (b'"keepers"', KEEPERS) if keeps else (b'"takers"', TAKERS)
    return read_message(percept, data, players.rules, name, side), percept.body_time


@entry
def respond(
    clients: list[ClientState],
    agent: Agent,
    out: Bytes,
    lengths: Integers,
    clock: int,
    time: int,
) -> tuple[bool, int, int, int]:
    """Write each member's reply. Return whether they are ready, and three counts of faults."""
    client = clients[0]
    players = client.players
    if not think(players, agent, clock, time):
        return False, client.odd_sights, client.sights_in_a_row, client.missed_cycles
    for member in range(players.members):
        lengths[member] = write_command(out[member], players.commands[member], client.synchronous)
    _audit(client, clock)
    return True, client.odd_sights, client.sights_in_a_row, client.missed_cycles


@entry
def change_episode(
    clients: list[ClientState], agent: Agent, time: int, ball_was_lost: bool
) -> None:
    start_episode(clients[0].players, agent, time, ball_was_lost)


@subroutine
def _audit(client: ClientState, clock: int) -> None:
    players, missed = client.players, 0
    for member in range(players.members):
        percept = players.percepts[member]
        if percept.body_time == clock:
            arrears = clock - percept.neck_turns
            if client.audits[member] > 0:
                missed = max(missed, arrears - client.arrears[member])
            client.arrears[member] = arrears
            client.audits[member] += 1
        if percept.sight_time == clock and players.rules.visible_angle == 360.0:
            whole = _sees_everyone(percept, players.rules, players.minds[member].belief.index)
            client.odd_sights = 0 if whole else client.odd_sights + 1
    client.missed_cycles += missed
    saw = players.percepts[0].sight_time == clock
    client.sights_in_a_row = client.sights_in_a_row + 1 if saw else 0


@subroutine
def _sees_everyone(percept: Percept, rules: Rules, index: int) -> bool:
    keepers = int(index < rules.keepers)
    for place in range(percept.player_count):
        keepers += percept.players[place].side == KEEPERS
    return keepers == rules.keepers and percept.player_count + 1 == rules.players
