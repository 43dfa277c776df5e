"""The simulator as a server, less its sockets: datagrams in, datagrams out."""

from typing import Annotated

from keepaway.core.compiled import entry, subroutine
from keepaway.core.records import Bytes, Integers, Record
from keepaway.rcss.game import MAX_PLAYERS
from keepaway.rcss.logs.kwy import PLAYING
from keepaway.rcss.messages import SAME_VIEW, WAIT, Command, Percept
from keepaway.rcss.parameters import SAY_MSG_SIZE
from keepaway.rcss.protocol.commands import LEFT, ON_TWO_LEGS, RIGHT, Requests, read_commands
from keepaway.rcss.rules import half_view
from keepaway.simulator.hosting.legs import dash_on_two_legs
from keepaway.simulator.hosting.messages import write_body, write_sight, write_truth
from keepaway.simulator.physics import step
from keepaway.simulator.referee import judge, place_everyone
from keepaway.simulator.sensors import eye_of, is_sight_due
from keepaway.simulator.world import World

# The messages that a player may get in one cycle. A late sight follows the player's `(done)`.
BODY, TRUTH, SIGHT, LATE_SIGHT = range(4)
MESSAGES = 4


class Seat(Record):
    version: int
    requests: Requests


class Host(Record):
    world: World
    playing: bool
    scratch: Percept
    seats: Annotated[list[Seat], MAX_PLAYERS]
    commands: Annotated[list[Command], MAX_PLAYERS]


@entry
def hear_from(
    hosts: list[Host], index: int, data: bytes
) -> tuple[bool, bool, bool, bool, int, int]:
    """Take a datagram: whether it is well formed, ends the turn, leaves, or asks for synchronous
    sights; and where its words lie.
    """
    host = hosts[0]
    requests = host.seats[index].requests
    well_formed = read_commands(host.commands[index], requests, data)
    if requests.say_end - requests.say_start > SAY_MSG_SIZE:
        requests.say_end = requests.say_start
    host.world.players[index].says += requests.say_end > requests.say_start
    asks = requests.done, requests.bye, requests.asked_synch_see
    return well_formed, *asks, requests.say_start, requests.say_end


@entry
def run_cycle(
    hosts: list[Host], full: bool, keepers: bytes, takers: bytes, out: Bytes, lengths: Integers
) -> int:
    """Play a cycle once the server is `full`, write what each player is told, and judge."""
    host, ending = hosts[0], PLAYING
    world = host.world
    if full:
        if not host.playing:
            place_everyone(world)
        host.playing = True
        for index in range(world.rules.players):
            if host.commands[index].kind == ON_TWO_LEGS:
                dash_on_two_legs(world, world.players[index], host.seats[index].requests.legs)
        step(world, host.commands)
        ending = judge(world)
    for index in range(world.rules.players):
        seat, command = host.seats[index], host.commands[index]
        world.players[index].neck_turns += seat.requests.turned_neck
        seat.requests.done = seat.requests.turned_neck = False
        seat.requests.legs[LEFT].dashes = seat.requests.legs[RIGHT].dashes = False
        command.kind, command.neck, command.view_width = WAIT, 0.0, SAME_VIEW
        _report(host, index, (keepers, takers), out[index], lengths[index])
    return ending


@subroutine
def _report(
    host: Host, index: int, teams: tuple[bytes, bytes], out: Bytes, lengths: Integers
) -> None:
    world, seat = host.world, host.seats[index]
    player = world.players[index]
    lengths[BODY] = write_body(out[BODY], world, index, seat.version, host.scratch)
    exact = world.rules.exact and host.playing
    lengths[TRUTH] = write_truth(out[TRUTH], world, index, seat.version) if exact else 0
    if seat.requests.synch_see:
        half_cone = half_view(world.rules, player.view_width)
        early, late = is_sight_due(player, player.view_width), False
    else:
        # Older clients see on a clock of 37.5 ms, whose last tick of a cycle comes after `(think)`.
        ticks = 1 << player.view_width
        half_cone = world.rules.visible_angle * ticks / 8
        early = is_sight_due(player, ticks)
        if world.time % 3 < 2:
            early |= is_sight_due(player, ticks)
        late = is_sight_due(player, ticks)
    eye = eye_of(player, half_cone)
    for message, due in ((SIGHT, early), (LATE_SIGHT, late)):
        lengths[message] = 0
        if due and host.playing:
            lengths[message] = write_sight(
                out[message], world, index, eye, teams, host.scratch.ball
            )
