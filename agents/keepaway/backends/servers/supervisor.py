"""The parent of an rcssserver, run as a script: it isolates the server and outlives our run.

rcssserver listens on every interface, so on Linux it gets a network namespace with only loopback.
A socket stays in the namespace where it was made, so the clients' sockets are made here and handed
over. When the run ends, however it ends, the channel closes and the server is killed.

Arguments: the channel's descriptor, whether to isolate, the number of sockets, the server's folder,
then its command. With none, its exit status says whether it can isolate.
"""

import ctypes
import fcntl
import shutil
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_NEW_NETWORK, _NEW_USER = 0x40000000, 0x10000000
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 1
_SET_PARENT_DEATH_SIGNAL = 1
_LINUX = sys.platform == "linux"


def isolate() -> None:
    """Move this process to a network of its own, with only loopback."""
    libc = ctypes.CDLL(None)
    if libc.unshare(_NEW_NETWORK) and libc.unshare(_NEW_NETWORK | _NEW_USER):
        raise PermissionError
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))


def _bound(host: str) -> socket.socket:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.bind((host, 0))
    return udp


def _die_with_parent() -> None:
    if _LINUX:
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))


def _supervise(channel: socket.socket, count: int, folder: Path, command: list[str]) -> None:
    sockets = [_bound("127.0.0.1") for _ in range(count)]
    placeholders = {name: _bound("") for name in ("port", "coach_port", "olcoach_port")}
    ports = {name: udp.getsockname()[1] for name, udp in placeholders.items()}
    for udp in placeholders.values():
        udp.close()
    command += [f"server::{name}={port}" for name, port in ports.items()]
    server = subprocess.Popen(command, cwd=folder, preexec_fn=_die_with_parent)
    try:
        greeting = f"{server.pid} {ports['port']}".encode()
        socket.send_fds(channel, [greeting], [udp.fileno() for udp in sockets])
        import psutil  # Only now, so as not to delay the start.

        channel.recv(1)
        # The server may be a wrapper script.
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
    finally:
        server.kill()
        server.wait()


def main() -> None:
    if len(sys.argv) == 1:
        return isolate()
    descriptor, private, count, folder, *command = sys.argv[1:]
    signal.signal(signal.SIGTERM, lambda *_: None)  # A scheduler may signal every process at once.
    try:
        if private == "True":
            isolate()
        with socket.socket(fileno=int(descriptor)) as channel:
            _supervise(channel, int(count), Path(folder), command)
    except (OSError, AttributeError) as error:
        print(error, file=sys.stderr)
    else:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
