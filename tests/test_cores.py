"""Several games that learn together, and evaluations that are spread over the cores."""

import os
import signal
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pytest
import threadpoolctl

import keepaway
from helpers import assert_consecutive, is_gone, record, rows, servers_of, started, wait_for
from keepaway.backends.session import Session
from keepaway.backends.side_by_side import SideBySide
from keepaway.core.workers import count_cores, worker_processes
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import ALWAYS_HOLD
from keepaway.rcss.game import Task
from keepaway.rcss.logs.kwy import Episode
from keepaway.rcss.logs.rcg import GameLog
from keepaway.runs import spreading


def train(out, **options):
    usual = {"backend": "sim", "games": 3, "source": "best-3v2"}
    return keepaway.train("4v3", out=out, **usual | options)


def weights(folder):
    return keepaway.load_q(folder).layers[0].table


def test_games_share_the_budget_and_one_log(backend):
    run = train("a", backend=backend, games=2, hours=0.1)
    assert (run.record["cycles"], run.record["games"], run.record["missed_cycles"]) == (3600, 2, 0)
    assert_consecutive("a")
    for clip in GameLog(Path("a/replay.rcg")).clips():
        length = 10 * run.episodes.hold_seconds[clip.number - 1]
        assert len(clip.frames) == pytest.approx(length, abs=2)
    if backend == "rcssserver":
        logs = [rows("a/server", path.name) for path in Path("a/server").glob("*.kwy")]
        assert [len(own) > 5 for own in logs] == [True, True]
        # A server plays one cycle past the budget, and an episode may end in it.
        surely = Counter(row.split()[3] for own in logs for row in own[:-1])
        theirs = Counter(row.split()[3] for own in logs for row in own)
        assert surely <= Counter(row.split()[3] for row in rows("a")) <= theirs


def test_games_feed_the_same_learners():
    """Were they apart, each would have had a quarter of an hour, and hold for under 6 s."""
    one, many = (
        keepaway.train("4v3", backend="sim", hours=4, games=games).episodes.hold_seconds[-400:]
        for games in (1, 16)
    )
    assert many.mean() == pytest.approx(one.mean(), rel=0.15)
    assert many.mean() > 7.5


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux takes the hint.")
def test_games_give_way_to_servers_only_while_they_play():
    seen = set()

    def look_then_fail(now):
        seen.add(os.sched_getscheduler(0))
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        train("a", rule=look_then_fail, plain_python=True, hours=0.1)
    assert (seen, os.sched_getscheduler(0)) == ({os.SCHED_BATCH}, os.SCHED_OTHER)


class Counting(Session):
    """A game whose cycles take some seconds, and whose episodes take three cycles."""

    def __init__(self, agent, seconds):
        super().__init__(agent, 0)
        self.seconds, self.threads = seconds, set()

    def advance(self, until, episodes):
        time.sleep(self.seconds)
        self.threads.add(threading.current_thread())
        self.time += 1
        return [] if self.time % 3 else [Episode(self.time, "t")]

    def frame(self):
        return self.time


def side_by_side(*seconds):
    games = [Counting(assemble(Policy(ALWAYS_HOLD), Task(3, 2), 0), each) for each in seconds]
    return SideBySide(games, 0), games


def test_games_side_by_side_keep_to_a_budget_and_lose_no_episode():
    session, games = side_by_side(0, 0, 0, 0)
    with session:
        ended = []
        for until in range(101, 3000, 101):
            while session.time < until:
                ended += session.advance(until, 9999)
            assert session.time == sum(game.time for game in games) == until
        assert [end for end, _ in ended] == [
            3 * n + 3 for n in range(sum(g.time // 3 for g in games))
        ]
        assert max(len(session.advance(99999, count)) - count for count in range(1, 30)) == 0
    assert not any(each.is_alive() for each in games[0].threads - {threading.current_thread()})


def test_a_slow_game_holds_up_no_other_and_need_not_catch_up_to_be_watched():
    session, (watched, slow) = side_by_side(0, 0.05)
    with session:
        session.advance(99999, 99999)
        assert watched.time > 5 * slow.time
        assert session.frame() == watched.time


@pytest.mark.rcssserver
def test_a_rule_in_python_stays_in_the_callers_thread():
    threads = set()

    def look(now):
        threads.add(threading.current_thread())
        return now.random_action()

    train(
        "a", backend="rcssserver", games=2, rule=look, plain_python=True, hours=0.02, record="none"
    )
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("method", ["tied", "policy-reuse"])
def test_games_resume_to_the_rows_of_an_unbroken_run(method):
    train("whole", method=method, hours=0.5, record="none")
    train("cut", method=method, hours=0.123)
    train("cut", method=method, hours=0.5, resume=True)
    assert rows("cut") == rows("whole")
    assert np.array_equal(weights("cut"), weights("whole"))


def test_frozen_tests_count_the_hours_of_all_games():
    run = train("a", hours=0.3, frozen_hours=0.05)
    assert [row.split(",")[0] for row in rows("a", "frozen.csv")[1:]] == [
        row.split(",")[0]
        for row in rows(train("b", games=1, hours=0.3, frozen_hours=0.05).folder, "frozen.csv")[1:]
    ]
    assert len(run.frozen) == 4


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("games", "train 3v2 --games 17"),
        ("games", "train 3v2 --games 2 --record all"),
        ("games", "train 3v2 --games 2 --backend mock --real-time"),
        ("workers", "eval 3v2 --workers 2 --backend mock --real-time"),
        ("workers", "eval 3v2 --workers 2 --backend sim --watch"),
    ],
)
def test_what_takes_one_game_is_refused(cause, arguments, refused):
    refused(cause, *arguments.split())


@pytest.mark.rcssserver
def test_a_lost_server_is_replaced_and_none_outlives_the_run():
    with started("train", "3v2", "--backend", "rcssserver", "--games", 2, "--out", "a") as process:
        wait_for(lambda: rows("a"))
        first = servers_of(process.pid)
        shares = [core for server in first for core in server.cpu_affinity()]
        ours = psutil.Process().cpu_affinity()
        assert psutil.Process(process.pid).cpu_affinity() == ours
        first[1].kill()
        wait_for(lambda: record("a")["restarts"])
        played = len(rows("a"))
        wait_for(lambda: len(rows("a")) > played)
        second = servers_of(process.pid)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert len(first) == len(second) == 2
    assert sorted(shares) == ours or len(ours) == 1
    wait_for(lambda: all(map(is_gone, first + second)), 10)
    assert_consecutive("a")


def evaluate(out, workers, **options):
    usual = {"backend": "sim", "episodes": 700, "seed": 3}
    run = keepaway.evaluate("4v3", "random", out=out, workers=workers, **usual | options)
    return rows(out), rows(out, "replay.rcg"), run.record["decisions"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"episodes": None, "hours": 1.3},
        {"record": "249-252, 600"},
        pytest.param({"backend": "mock", "episodes": 160}, marks=pytest.mark.lengthy),
    ],
    ids=str,
)
def test_a_seed_gives_the_same_rows_for_any_workers(options, monkeypatch):
    monkeypatch.setattr(spreading, "_WORTH_SPREADING", 1000)
    assert evaluate("a", 1, **options) == evaluate("b", 2, **options) == evaluate("c", 5, **options)
    holds = keepaway.Run.load("a").episodes.hold_seconds
    assert (
        len({tuple(holds[start : start + 9]) for start in range(0, len(holds), 50)})
        > len(holds) / 51
    )


def test_a_spread_evaluation_resumes_in_mid_episode():
    whole, *_ = evaluate("whole", 1, episodes=None, hours=2)
    evaluate("cut", 2, episodes=None, hours=0.77)
    assert evaluate("cut", 3, episodes=None, hours=2, resume=True)[0] == whole


@pytest.mark.rcssserver
@pytest.mark.lengthy
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_each_worker_has_a_server_and_none_outlives_the_evaluation(stop):
    arguments = "eval", "3v2", "--backend", "rcssserver", "--workers", 2, "--out", "a"
    with started(*arguments, start_new_session=True) as process:
        wait_for(lambda: len(servers_of(process.pid)) == 2)
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, stop)
        wait_for(lambda: all(map(is_gone, family)), 10)


@pytest.mark.rcssserver
@pytest.mark.lengthy
def test_a_spread_evaluation_has_the_servers_own_episodes():
    evaluate("a", 2, backend="rcssserver", episodes=500, seed=0)
    assert_consecutive("a")
    logs = [rows("a/server", path.name) for path in Path("a/server").glob("*.kwy")]
    theirs = Counter(row.split()[3] for own in logs for row in own)
    assert Counter(row.split()[3] for row in rows("a")) <= theirs
    assert sum(len(own) > 200 for own in logs) == 2


def test_workers_share_the_cores_among_their_libraries(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)

    def threads():
        import numpy  # noqa: F401

        return [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]

    with worker_processes(count_cores()) as workers:
        assert set(workers.submit(threads).result()) == {1}
