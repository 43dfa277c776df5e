"""Our clients and the mock server, on loopback, when datagrams and programs misbehave."""

import errno
import random
import re
import signal
import socket
import threading
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import keepaway
from helpers import assert_consecutive, command, free_port, record, rows, started, wait_for
from keepaway.backends.client import connections, inbox
from keepaway.backends.network.udp import bound_socket, send_text, text_of
from keepaway.backends.servers import mock
from keepaway.backends.servers.mock import MockServer
from keepaway.backends.viewing import monitor
from keepaway.rcss.game import Field, Game, Task
from keepaway.rcss.logs.rcg import parse_show
from keepaway.rcss.parameters import LOOPBACK
from playback import nested

FAULTS = ("lose", "double", "reorder", "cut", "huge", "stranger")


class FaultySocket:
    def __init__(self, client, rates, chance, done):
        self._udp, self._address, self._held = client.udp, client.address, None
        self._rates, self._chance, self._done = rates, chance, done

    def __getattr__(self, name):
        return getattr(self._udp, name)

    def send(self, data):
        data = bytes(data)
        fault = next(
            (name for name, rate in self._rates.items() if self._chance.random() < rate), None
        )
        self._done[fault] += 1
        held, self._held = self._held, data if fault == "reorder" else None
        if fault == "stranger":
            with bound_socket((LOOPBACK, 0)) as stranger:
                stranger.sendto(b"(hear 999999 referee training Keepaway 1)\0", self._address)
        sent = {
            "lose": [],
            "reorder": [],
            "double": [data, data],
            "cut": [data[: self._chance.randrange(len(data))]],
            "huge": [self._chance.randbytes(8192), data],
        }.get(fault, [data])
        for datagram in sent + [held] * (held is not None):
            self._udp.send(datagram)


def play_through_faults(monkeypatch, rates, seed):
    done, chance, tell, on_spot = Counter(), random.Random(seed), MockServer._tell, []

    def tell_badly(server, client, *rest):
        if server.clock > 1 and not isinstance(client.udp, FaultySocket):
            client.udp = FaultySocket(client, rates, chance, done)
        # The true state, and not the log that the run itself reads.
        if client.index == 0 and server.frame().ball == (Field().ball_start, 0j, 0, 0):
            on_spot.append(server.clock)
        tell(server, client, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(MockServer, "_tell", tell_badly)
        patch.setattr(inbox, "_STRAGGLER_SECONDS", 0.005)
        patch.setattr(mock, "PATIENCE_SECONDS", 0.1)
        run = keepaway.train("3v2", backend="mock", episodes=3, seed=seed, record="none")
    assert run.episodes.ends.tolist() == [t for t in on_spot[1:] if t - 1 not in on_spot][:3]
    assert np.isfinite(keepaway.load_q(run.weights).layers[0].table).all()
    return done, run.record["datagrams"]


@pytest.mark.parametrize(
    ("fault", "counter"),
    list(
        zip(
            FAULTS,
            ["lost", "out_of_turn", "out_of_turn", "damaged", "damaged", "stranger"],
            strict=True,
        )
    ),
)
def test_each_fault_is_counted(fault, counter, monkeypatch):
    done, counts = play_through_faults(monkeypatch, {fault: 0.02}, 1)
    assert counts[counter] >= done[fault] / 4 > 0
    assert counter != "stranger" or counts == {
        **dict.fromkeys(counts, 0),
        "stranger": pytest.approx(done[fault], abs=2),
    }


@settings(max_examples=8, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(st.sampled_from(FAULTS), st.floats(0.005, 0.03), min_size=2),
    st.integers(0, 999),
)
def test_any_mixture_of_faults_leaves_the_rows_right(monkeypatch, rates, seed):
    _, counts = play_through_faults(monkeypatch, rates, seed)
    assert sum(counts.values()) > 0


def test_a_network_that_goes_down_is_a_lost_server(monkeypatch):
    sendto, outage = socket.socket.sendto, [errno.ENETUNREACH]

    def fail_once(udp, data, address):
        if outage and b"(kick " in bytes(data):
            raise OSError(outage.pop(), "Network is unreachable")
        return sendto(udp, data, address)

    monkeypatch.setattr(socket.socket, "sendto", fail_once)
    run = keepaway.train("3v2", backend="mock", episodes=3)
    assert (run.record["restarts"], run.record["episodes"]) == (1, 3)


def test_a_clock_past_twenty_million(monkeypatch):
    seat = MockServer._seat

    def seat_late(server, *rest):
        server._host.world.time = server.clock = 21_000_000 * (len(server._clients) == 4)
        server.ours = False  # So the first episode does not count.
        return seat(server, *rest)

    monkeypatch.setattr(MockServer, "_seat", seat_late)
    run = keepaway.evaluate("3v2", "hold", backend="mock", episodes=100)
    assert (run.record["missed_cycles"], run.mean_hold_seconds) == (0, pytest.approx(3.5, abs=0.5))


def test_serve_and_join_in_any_order_with_a_side_split_in_two():
    port = ["--port", free_port()]
    keepaway.evaluate("3v2", backend="mock", episodes=1)  # Compiles, so that all start in time.
    with (
        started("join", "takers", "3v2", *port, "--takers", "learned", "--out", "takers") as takers,
        started("serve", "3v2", *port, "--field", "22x26", "--out", "served") as server,
        started("join", "keepers", "3v2", *port, "--players", 1, "--policy", "team-3v2") as partner,
    ):
        listening = wait_for(lambda: psutil.Process(server.pid).net_connections("udp"))
        assert {connection.laddr.ip for connection in listening} == {LOOPBACK}
        learners = ["--players", 2, "--method", "sarsa", "--episodes", 60, "--out", "keepers"]
        assert command("join", "keepers", "3v2", *port, *learners) == 0
        assert [process.wait(30) for process in (server, takers, partner)] == [0, 0, 0]
    ours, served = rows("keepers"), rows("served")
    assert (
        [row[:-1] for row in ours]
        == [row[:-1] for row in served]
        == [row[:-1] for row in rows("takers")]
    )
    assert ({row[-1] for row in ours}, {row[-1] for row in served}) == ({"?"}, {"o", "t"})
    assert len(keepaway.load_q("keepers").untrained) == 1
    assert record("keepers")["field"] == "22x26"
    assert keepaway.load_q("keepers").layers[0].table.any(axis=(1, 2, 3)).sum() == 2
    assert_consecutive("served")
    games = [each.game for each in keepaway.report(["keepers", "takers", "served"]).studies]
    assert [game["takers"] for game in games] == [None, "learned", None]


def test_a_player_that_is_killed_ends_the_game_with_its_rows_kept():
    port = ["--port", free_port()]
    keepaway.evaluate("3v2", backend="mock", episodes=1)
    with (
        started("serve", "3v2", *port, "--hours", 100, "--out", "served") as server,
        started("join", "keepers", "3v2", *port, "--policy", "hold") as keepers,
        started("join", "takers", "3v2", *port) as takers,
    ):
        wait_for(lambda: rows("served"))
        takers.kill()
        assert "a player has left" in server.communicate(timeout=30)[1]
        keepers.send_signal(signal.SIGINT)
        assert (server.returncode, keepers.wait(30)) == (1, 130)
    assert_consecutive("served")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "no answer"),
        (
            "(error no_more_player_or_goalie_or_illegal_client_version)",
            "the side is full, or it is rcssserver 17 or older",
        ),
        ("(error illegal_client_version)", "protocol 18"),
        ("(error no_more_team)", "two teams"),
    ],
)
def test_a_server_that_is_absent_or_refuses(reply, cause, monkeypatch, capsys):
    for module in (monitor, connections):
        monkeypatch.setattr(module, "CONNECT_SECONDS", 1)
    with bound_socket((LOOPBACK, 0)) as door:

        def refuse():
            message = b""
            while not message.startswith(b"(init"):
                message, sender = door.recvfrom(999)
                send_text(door, reply, sender)

        if reply:
            threading.Thread(target=refuse, daemon=True).start()
        assert command("join", "keepers", "3v2", "--port", door.getsockname()[1], "--out", "a") == 1
    assert cause in capsys.readouterr().err
    assert not Path("a").exists()


def test_serving_on_a_busy_port(capsys):
    with bound_socket((LOOPBACK, 0)) as taken:
        assert command("serve", "3v2", "--port", taken.getsockname()[1]) == 2
    assert "cannot listen" in capsys.readouterr().err


def drain(udp):
    messages = []
    while True:
        try:
            data, sender = udp.recvfrom(9000, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return messages
        messages.append((text_of(data), sender))


def test_old_clients_and_monitors_on_the_mock():
    with closing(MockServer(Game(Task(3, 2)), 0)) as server:
        *players, extra, watcher = sockets = [server.open_socket() for _ in range(7)]
        send_text(watcher, "(dispinit version 5)", server.address)
        for udp, team in zip([*players, extra], "aaabbb", strict=True):
            send_text(udp, f"(init {team} (version 12.000000))", server.address)
            server.pump()
        heard = [[] for _ in players]
        while server.clock < 31:
            for udp, log in zip(players, heard, strict=True):
                for text, peer in drain(udp):
                    log.append(text)
                    if text == "(think)":
                        send_text(
                            udp,
                            '(turn 5)(say "a(b) c")(nonsense)' if server.clock == 9 else "(turn 1)",
                            peer,
                        )
                        send_text(udp, "(done)", peer)
            server.pump(0.01)
        assert drain(extra)[0][0].startswith("(error no_more_player")
        shown = parse_show(drain(watcher)[-1][0])
        assert (shown.time, len(shown.keepers), len(shown.takers)) == (31, 3, 2)
        for udp in sockets:
            udp.close()
    log = heard[3]
    assert log[0] == "(init r 1 before_kick_off)"
    assert sum(text.startswith("(see ") for text in log) == pytest.approx(20, abs=1)
    assert log.count("(error illegal_command_form)") == 1
    voices = sorted(
        re.fullmatch(r'\(hear 10 (?:-?\d+ )?(.*) "a\(b\) c"\)', text)[1]
        for text in log
        if "a(b)" in text
    )
    assert voices == ["opp", "our 2", "self"]
    assert all(len(nested(text)) == 1 for text in log if "a(b)" not in text)


def seat(server, udp, team, version=18):
    """The welcome, and where it came from."""
    send_text(udp, f"(init {team} (version {version}))", server.address)
    server.pump(0.01)
    return drain(udp)[0]


def test_a_team_that_leaves_gives_its_side_back():
    with closing(MockServer(Game(Task(3, 2)), 0)) as server, ExitStack() as sockets:
        keeper, stranger, taker = (sockets.enter_context(server.open_socket()) for _ in range(3))
        seat(server, keeper, "keepers")
        send_text(stranger, "(bye)", seat(server, stranger, "others")[1])
        server.pump(0.01)
        assert seat(server, taker, "takers")[0] == "(init r 1 before_kick_off)"


@pytest.mark.parametrize(
    ("dash", "speed", "turn"),
    [
        ("(dash (l 100 0) (r 100 0))", 0.6, 0),
        ("(dash (r 20 0) (l 100 0))", 0.36, 45.8),  # (0.6 - 0.12) / 0.6 radians
        ("(dash (l 50 0))", 0.15, 28.6),
    ],
)
def test_the_mock_takes_synch_see_and_the_two_legged_dash(dash, speed, turn):
    with closing(MockServer(Game(Task(3, 2)), 0)) as server, ExitStack() as sockets:
        server._host.world.player_rand = 0
        players = [sockets.enter_context(server.open_socket()) for _ in range(5)]
        peers = [seat(server, udp, team, 19)[1] for udp, team in zip(players, "aaabb", strict=True)]
        for text in ("(synch_see)", dash):
            clock = server.clock
            send_text(players[0], text, peers[0])
            server.pump(0.01)
            for udp, peer in zip(players, peers, strict=True):
                send_text(udp, "(done)", peer)
            while server.clock == clock:
                server.pump(0.01)
        replies = [text for text, _ in drain(players[0]) if text.startswith(("(ok", "(error"))]
        pose = server.frame().keepers[1]
    assert replies == ["(ok synch_see)"]
    assert (pose.vel, pose.body) == pytest.approx((0.4 * speed, turn), rel=0.01)
