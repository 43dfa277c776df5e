"""What a real server needs wherever it runs: options, a folder, a second of its own, its logs."""

import fcntl
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keepaway.backends.network.server import Server
from keepaway.backends.viewing.monitor import Monitor
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.files import numbered
from keepaway.rcss.game import Game
from keepaway.rcss.logs.kwy import Episode, parse_row
from keepaway.rcss.parameters import keepaway_options
from keepaway.rcss.requirements import NEEDS_NEWER_SERVER, OLDEST_SERVER, check_parameters

_NAME = "rcssserver"
# Relative to the server's folder, so that no stale ~/.rcssserver or decimal comma can reach it.
ENVIRONMENT = {"RCSS_CONF_DIR": ".", "HOME": ".", "LC_ALL": "C"}


def server_arguments(game: Game, *, real_time: bool) -> list[str]:
    options = {
        **keepaway_options(game, real_time=real_time),
        "keepaway_start": -1,
        "game_logging": 0,
        "text_logging": 0,
        "keepaway_logging": 1,
        "keepaway_log_dated": 0,
        "keepaway_log_fixed": 1,
        "keepaway_log_fixed_name": _NAME,
    }
    return [f"server::{name}={value}" for name, value in options.items()]


@contextmanager
def own_second() -> Iterator[None]:
    """Start a server inside this. It seeds itself from the clock, so none may share a second."""
    path = Path(tempfile.gettempdir()) / f"keepaway-{os.getuid()}.lock"
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    with os.fdopen(descriptor, "r+b", buffering=0) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # The server's clock is coarse, and may trail ours by some milliseconds.
        time.sleep(max(0.0, min(1.1, int.from_bytes(lock.read(8)) + 1.02 - time.time())))
        try:
            yield
        finally:
            os.pwrite(descriptor, int(time.time()).to_bytes(8), 0)


class RealServer(Server):
    """A real server that we started in `folder`."""

    ours = True

    def __init__(self) -> None:
        super().__init__(("", 0))
        self.folder = Path(tempfile.mkdtemp(prefix="keepaway-"))
        self.logs: Path | None = None  # Where to keep its logs.
        self._rows_read = 0  # In bytes.

    def output(self) -> str:
        """All that the server has printed."""
        raise NotImplementedError

    def is_running(self) -> bool:
        raise NotImplementedError

    def check(self) -> None:
        if not self.is_running():
            lines = [line.strip() for line in self.output().splitlines() if line.strip()]
            causes = [line for line in lines if re.search("error|too long|unknown", line, re.I)]
            last = (causes or lines or [""])[-1]
            raise ServerLostError(f"rcssserver stopped after printing {last!r}")

    def await_start(self) -> None:
        monitor = Monitor(self)
        try:
            monitor.attach()
        finally:
            monitor.close()
            self._check_version()  # An old server may also have refused to start.
        check_parameters(monitor.parameters, self)
        output = self.output()
        for fact, pattern in (("server", r"rcssserver-[\d.]+"), ("server_seed", r"(?<=Seed: )\d+")):
            if found := re.search(pattern, output):
                self.facts[fact] = found[0]

    def _check_version(self) -> None:
        found = re.search(r"rcssserver-((\d+)\.(\d+)[\d.]*)", self.output())
        if found and (int(found[2]), int(found[3])) < OLDEST_SERVER:
            raise InputError(f"rcssserver {found[1]} is too old: {NEEDS_NEWER_SERVER}")

    def logged(self) -> list[Episode]:
        with (self.folder / f"{_NAME}.kwy").open("rb") as log:
            log.seek(self._rows_read)
            rows = [row for row in log if row.endswith(b"\n")]
        self._rows_read += sum(map(len, rows))
        return [parse_row(row.decode()) for row in rows if not row.startswith(b"#")]

    def keep_logs(self) -> None:
        """Copy its output and its own episode log, beside those of any earlier server."""
        if not self.logs:
            return
        with suppress(OSError):  # A full disk must not keep the server alive.
            self.logs.mkdir(exist_ok=True)
            for name in numbered(_NAME):
                with suppress(FileExistsError), (self.logs / f"{name}.log").open("x") as log:
                    log.write(self.output())
                    shutil.copyfile(self.folder / f"{_NAME}.kwy", self.logs / f"{name}.kwy")
                    return

    def __str__(self) -> str:
        return _NAME
