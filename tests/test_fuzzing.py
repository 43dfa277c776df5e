"""The compiled parsers never crash or hang. Run with NUMBA_BOUNDSCHECK=1 to check every index."""

import os
import random

import numpy as np
import pytest

from helpers import compiled, received
from keepaway.backends.client.udp_session import compile_client
from keepaway.core.records import allocate, as_array, view
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import HAND_CODED
from keepaway.player.datagrams import ClientState
from keepaway.player.thinking import set_up_players
from keepaway.rcss.messages import Command
from keepaway.rcss.protocol.commands import LONGEST_REPLY, Requests, read_commands
from keepaway.rcss.protocol.parse import BROKEN
from keepaway.rcss.protocol.text import read_number, write_number
from playback import recording
from record import GAME

ROUNDS = int(os.environ.get("KEEPAWAY_FUZZ_ROUNDS", 5000))
PIECES = [
    b"(",
    b")",
    b" ",
    b"\0",
    b'"',
    b"-",
    b"9" * 40,
    b"1e99",
    b"nan",
    b"0",
    b"11",
    b" ((p) 1 1)" * 30,
]


def samples(*kinds):
    cycles = recording("sights-90")[0].values()
    return [
        text.encode() + b"\0" for cycle in cycles for kind in kinds for text in cycle[kind].values()
    ]


def mutated(data, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(data) + 1)
        piece = chance.choice([*PIECES, chance.randbytes(3), data[start : start + 900]])
        data = data[:start] + piece + data[start + chance.choice([0, 0, 1, 3, 40]) :]
    return data[:8192]


def test_whatever_a_player_is_told_its_reply_is_well_formed():
    _, respond, change_episode = compile_client()
    chance, messages, clients = (
        random.Random(0),
        samples("see", "sense_body", "fullstate"),
        allocate(ClientState),
    )
    agent = assemble(Policy(HAND_CODED), GAME.task, 0)
    out, lengths = np.zeros((1, LONGEST_REPLY), np.uint8), np.zeros(1, np.int64)
    command, requests, percept = (
        view(allocate(Command)),
        view(allocate(Requests)),
        view(clients).players.percepts[0],
    )
    for turn in range(ROUNDS):
        set_up_players(view(clients).players, GAME, [turn % 5])
        if turn % 50 == 0:
            change_episode(clients, agent, turn, True)
        received(clients, mutated(chance.choice(messages), chance))
        respond(
            clients,
            agent,
            out,
            lengths,
            max(percept.body_time, percept.sight_time, percept.truth_time, 0),
            turn,
        )
        assert compiled(read_commands)(command, requests, out[0, : lengths[0]].tobytes())
    assert np.isfinite(as_array(clients)["players"]["minds"]["belief"]["players"]["pos"]).all()


def test_a_cut_message_is_never_believed():
    clients = allocate(ClientState)
    set_up_players(view(clients).players, GAME, [0])
    for message in samples("see", "sense_body", "fullstate")[:12]:
        assert {received(clients, message[:size]) for size in range(len(message))} == {BROKEN}


def test_whatever_the_mock_is_told_its_commands_stay_finite():
    chance, messages = (
        random.Random(1),
        [
            *samples("sent"),
            b'(say "hello")(ear (off opp))(done)\0',
            b"(dash (l 50 10) (r 80 -5))(synch_see)\0",
        ],
    )
    for _ in range(ROUNDS):
        command, requests, data = (
            view(allocate(Command)),
            view(allocate(Requests)),
            mutated(chance.choice(messages), chance),
        )
        compiled(read_commands)(command, requests, data)
        assert np.isfinite([command.power, command.direction, command.neck]).all()
        assert 0 <= requests.say_start <= requests.say_end <= len(data)


@pytest.mark.parametrize(
    ("value", "scale", "text"),
    [
        (0, 100, b" 0"),
        (-0.004, 100, b" 0"),
        (-0.05, 100, b" -0.05"),
        (100, 100, b" 100"),
        (20.1, 1000, b" 20.1"),
        (21e6, 1, b" 21000000"),
    ],
)
def test_numbers_as_text(value, scale, text):
    out = np.zeros(20, np.uint8)
    assert out[: compiled(write_number)(out, 0, float(value), scale)].tobytes() == text
    assert compiled(read_number)(text + b")", 0) == (float(text), len(text))
    assert compiled(read_number)(b"-1.32118e-06)", 0)[0] == pytest.approx(-1.32118e-06)
