"""Showing a live game in rcssmonitor, at the speed of a real one."""

import select
import subprocess
import time

from keepaway.backends.network.udp import BUFFER, bound_socket, text_of
from keepaway.backends.programs import find_monitor
from keepaway.backends.viewing.monitor import CONNECT_SECONDS, Audience
from keepaway.core.errors import KeepawayError
from keepaway.rcss.game import CYCLES_PER_SECOND, Game
from keepaway.rcss.logs.rcg import Frame
from keepaway.rcss.parameters import LOOPBACK


class Window:
    """The frames come from us, so it works alike on every backend."""

    def __init__(self, game: Game) -> None:
        self._socket = bound_socket((LOOPBACK, 0))
        self._audience = Audience(self._socket, game)
        port = str(self._socket.getsockname()[1])
        command = [find_monitor(), "--server-host", LOOPBACK, "--server-port", port]
        self._viewer = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        deadline = time.monotonic() + CONNECT_SECONDS
        while not self._audience.addresses:
            if not self.is_open() or time.monotonic() > deadline:
                self.close()
                raise KeepawayError("rcssmonitor did not open; --watch needs a display")
            self._listen(0.1)
        self._next_frame_at = time.monotonic()

    def is_open(self) -> bool:
        return self._viewer.poll() is None

    def show(self, frame: Frame) -> None:
        while (wait := self._next_frame_at - time.monotonic()) > 0:
            self._listen(wait)
        self._next_frame_at = time.monotonic() + 1 / CYCLES_PER_SECOND
        self._audience.show(frame)

    def _listen(self, seconds: float) -> None:
        if select.select([self._socket], [], [], seconds)[0]:
            data, sender = self._socket.recvfrom(BUFFER)
            self._audience.take(text_of(data), sender)

    def close(self) -> None:
        self._viewer.kill()
        self._viewer.wait()
        self._socket.close()
