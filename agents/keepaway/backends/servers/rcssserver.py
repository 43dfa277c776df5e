"""The real server as a child process."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

import psutil

from keepaway.backends.programs import (
    NO_PRIVATE_NETWORK,
    SUPERVISOR,
    find_server,
    has_private_network,
)
from keepaway.backends.servers.real import ENVIRONMENT, RealServer, own_second, server_arguments
from keepaway.core.errors import InputError, KeepawayError, ServerLostError
from keepaway.rcss.game import Game
from keepaway.rcss.parameters import LOOPBACK

_MONITORS = 2
_PORT_ATTEMPTS = 3


class LocalServer(RealServer):
    def __init__(self) -> None:
        super().__init__()
        self._sockets: list[socket.socket] = []
        self._process: psutil.Process | None = None
        self._output = (self.folder / "output").open("a+b")

    def start(self, command: list[str], sockets: int, *, open_ports: bool) -> None:
        isolate = has_private_network()
        if not (isolate or open_ports):
            raise InputError(NO_PRIVATE_NETWORK)
        if not self._launch(command, sockets, isolate=isolate):
            raise KeepawayError(f"cannot start {command[0]}: {self.output().splitlines()[-1]}")
        self.await_start()

    def _launch(self, command: list[str], sockets: int, *, isolate: bool) -> bool:
        self._channel, theirs = socket.socketpair()
        with theirs:
            arguments = map(str, (theirs.fileno(), isolate, sockets, self.folder))
            self._supervisor = subprocess.Popen(
                [sys.executable, "-P", SUPERVISOR, *arguments, *command],
                pass_fds=[theirs.fileno()],
                env={**os.environ, **ENVIRONMENT},
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                start_new_session=True,  # Ctrl-C is for the run, which then stops the server.
            )
        greeting, descriptors, _, _ = socket.recv_fds(self._channel, 64, sockets)
        if not greeting:
            self._stop()
            return False
        self._sockets = [socket.socket(fileno=descriptor) for descriptor in descriptors]
        pid, port = map(int, greeting.split())
        self._process, self.address = psutil.Process(pid), (LOOPBACK, port)
        self.facts["private_network"] = isolate
        return True

    def open_socket(self) -> socket.socket:
        return self._sockets.pop()

    def output(self) -> str:
        descriptor = self._output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def is_running(self) -> bool:
        with suppress(psutil.Error):
            return self._process is not None and self._process.status() != psutil.STATUS_ZOMBIE
        return False

    def _stop(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)  # Closing would not do, if we have forked.
        self._channel.close()
        self._supervisor.wait()

    def close(self) -> None:
        self.keep_logs()
        self._stop()
        self._output.close()
        for udp in self._sockets:
            udp.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def start_server(game: Game, *, real_time: bool, open_ports: bool = False) -> LocalServer:
    command = [str(find_server()), *server_arguments(game, real_time=real_time)]
    attempts = _PORT_ATTEMPTS
    while True:
        with own_second():
            server = LocalServer()
            try:
                server.start(command, game.task.players + _MONITORS, open_ports=open_ports)
                return server
            except BaseException as error:
                # Without a private network, another program may take a port before the server does.
                port_taken = isinstance(error, ServerLostError) and "socket" in server.output()
                server.close()
                attempts -= 1
                if not (port_taken and attempts):
                    raise
