"""What `join` checks before it takes a seat."""

import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import pytest

import keepaway
from helpers import free_port
from keepaway.backends.network.udp import send_text
from keepaway.backends.servers.mock import MockServer
from keepaway.backends.viewing import monitor
from keepaway.core.errors import ServerLostError
from keepaway.rcss.game import Game, Task
from keepaway.rcss.parameters import announce, format_parameters, parse_parameters

GAME = Game(Task(3, 2))


@contextmanager
def serving(meddle=lambda server: None):
    """A mock that notes who asked for a seat."""
    with closing(MockServer(GAME, 0)) as server:
        server.seated, seat, done = [], server._seat, threading.Event()
        server._seat = lambda team, *rest: server.seated.append(team) or seat(team, *rest)

        def pump():
            with suppress(ServerLostError):
                while not done.is_set():
                    meddle(server)
                    server.pump(0.01)

        (thread := threading.Thread(target=pump)).start()
        try:
            yield server
        finally:
            done.set()
            thread.join()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stamina_max": 500}, "stamina_max=500: start it with server::stamina_max=8000"),
        ({"ball_rand": 0.5}, "server::ball_rand=0.05"),
        ({"use_offside": 1, "half_time": 300}, "server::half_time=-1 server::use_offside=0"),
        ({"wind_force": 5}, "server::wind_force=0"),
        ({"auto_mode": 1}, "server::auto_mode=0"),
        ({"keepaway": 0}, "server::keepaway=1"),
        ({"visible_angle": 180}, "server::visible_angle=360"),
        ({"keepaway_length": 100}, "out of range"),
        ({"catch_probability": 1}, "rcssserver 16 or older"),
    ],
)
def test_a_server_that_is_set_up_otherwise_is_refused_unseated(
    changes, cause, monkeypatch, refused
):
    parameters = parse_parameters(announce(GAME)[0]) | changes
    monkeypatch.setattr(
        monitor, "announce", lambda _: [format_parameters("server_param", parameters)]
    )
    with serving() as server:
        refused(cause, "join", "keepers", "3v2", "--port", server.address[1], "--out", "a")
    assert not server.seated
    assert not Path("a").exists()


@pytest.mark.parametrize(
    ("team", "options", "cause"),
    [
        ("others", [], "belongs to the team 'others'"),
        ("keepers", [], "would have 4 keepers"),
        ("keepers", ["--players", 2, "--vision", 90], "gives the vision 360"),
    ],
)
def test_a_side_that_is_taken_or_too_full_is_refused_unseated(team, options, cause, refused):
    with serving() as server, server.open_socket() as udp:
        send_text(udp, f"(init {team} (version 18))", server.address)
        udp.recv(999)
        refused(cause, "join", "keepers", "3v2", "--port", server.address[1], *options)
    assert server.seated == [team]


def test_a_server_that_shows_every_cycle_is_named(refused):
    def see_always(server):
        for player in server._host.world.players[:5]:
            player.cycles_unsighted = 9
        server._awaited -= {3, 4}  # The takers are mute.
        while len(server._clients) >= 3 and takers:
            server._seat("takers", 18, takers.pop().getsockname())

    takers = []
    with ExitStack() as sockets, serving(see_always) as server:
        takers += [sockets.enter_context(server.open_socket()) for _ in range(2)]
        refused("as rcssserver 18.0 does", "join", "keepers", "3v2", "--port", server.address[1])


@pytest.mark.parametrize("arguments", [("join", "keepers", "3v2"), ("serve", "3v2")])
def test_games_with_others_cannot_be_resumed(arguments):
    keepaway.evaluate("3v2", backend="sim", episodes=3, out="a")
    before = {path: path.read_bytes() for path in Path("a").iterdir()}
    with pytest.raises(keepaway.InputError, match="takes no resume"):
        getattr(keepaway, arguments[0])(*arguments[1:], port=free_port(), out="a", resume=True)
    assert {path: path.read_bytes() for path in Path("a").iterdir()} == before
