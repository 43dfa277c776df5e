"""Games between separate programs: any server, the benchmark's C++ players, `keepaway join`."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from keepaway.backends.network.server import Server
from keepaway.backends.servers.real import ENVIRONMENT, own_second, server_arguments
from keepaway.backends.viewing.monitor import Monitor
from keepaway.rcss.game import Game, Side
from keepaway.rcss.logs.kwy import EpisodeLog, read_kwy
from keepaway.rcss.parameters import DEFAULT_PORT, LOOPBACK

KEEPAWAY = [sys.executable, "-m", "keepaway"]
_PEER_POLICIES = {"hold": "hold", "random": "rand", "hand": "hand", "learn": "learned"}


@dataclass
class Arena:
    """One game on the default port. Call `supervisor.isolate` first, so that it is private."""

    game: Game
    folder: Path
    processes: ExitStack
    log: Path = Path()
    players: int = 0

    def start_server(self, server: Path) -> None:
        self.log = self.folder / "rcssserver.kwy"
        with own_second():
            self._start([server, *server_arguments(self.game, real_time=False)], ENVIRONMENT)
            self._await_players()

    def start_mock(self) -> None:
        self.log = self.folder / "served" / "episodes.kwy"
        seed = random.randrange(10**6)
        self._start([*KEEPAWAY, "serve", self.game.task, "--out", self.log.parent, "--seed", seed])
        self._await_players()

    def add_peers(self, player: Path, side: Side, policy: str, *, stagger: bool = True) -> None:
        task = self.game.task
        options = ["-q", _PEER_POLICIES[policy], "-e", int(policy == "learn"), "-p", DEFAULT_PORT]
        for _ in range(getattr(task, side)):
            self._start([player, "-t", side, "-k", task.keepers, "-j", task.takers, *options])
            # The moment at which a player joins sets how fresh its sights are, for good.
            time.sleep(random.uniform(0.05, 0.2) if stagger else 0)
        self.players += getattr(task, side)
        self._await_players()

    def add_ours(self, side: Side, policy: str) -> None:
        options = ["--policy", policy] if side == "keepers" else []
        self._start(
            [*KEEPAWAY, "join", side, self.game.task, *options, "--out", self.folder / side]
        )
        self.players += getattr(self.game.task, side)
        self._await_players()

    def kick_off(self) -> None:
        # The socket stays open: a server that finds it closed drops the request unread.
        self.processes.enter_context(_monitor()).kick_off()

    def play(self, cycles: int) -> EpisodeLog:
        """Return once an episode has ended at or after `cycles`."""
        self.kick_off()
        deadline = time.monotonic() + 600 + cycles / 20
        while time.monotonic() < deadline:
            time.sleep(0.25)
            if self.log.exists() and len(log := read_kwy(self.log)) and log.ends[-1] >= cycles:
                return log
        raise TimeoutError("the game has stalled")

    def _start(self, command: list[object], environment: dict[str, str] | None = None) -> None:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=self.folder,
            env={**os.environ, **(environment or {})},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.processes.callback(process.wait)
        self.processes.callback(process.kill)

    def _await_players(self) -> None:
        with _monitor() as monitor:
            for _ in range(2000):
                frame = monitor.latest_frame(0.05)
                if frame and len(frame.keepers) + len(frame.takers) == self.players:
                    return
        raise TimeoutError("the players did not join")


def _monitor() -> closing[Monitor]:
    return closing(Monitor(Server((LOOPBACK, DEFAULT_PORT))))


@contextmanager
def open_arena(game: Game) -> Iterator[Arena]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as processes:
        yield Arena(game, Path(folder), processes)
