"""The few things that every UDP end does alike."""

import socket
from contextlib import suppress

from keepaway.core.errors import InputError
from keepaway.rcss.parameters import MAX_MESSAGE

type Address = tuple[str, int]

BUFFER = MAX_MESSAGE + 1


def resolve(host: str, port: int, *, any_port: bool = False) -> Address:
    """With `any_port`, port 0 asks the system for a free one."""
    if not 1 - any_port <= port <= 65535:
        raise InputError(f"a port is from 1 to 65535, not {port}")
    try:
        return socket.gethostbyname(host), port
    except OSError, UnicodeError:
        raise InputError(f"no IPv4 address is known for the host {host!r}") from None


def bound_socket(address: Address) -> socket.socket:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        udp.bind(address)
    except OSError:
        udp.close()
        raise
    return udp


def socket_towards(server: Address) -> socket.socket:
    """A socket on the one interface that leads to `server`."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(server)
        return bound_socket((probe.getsockname()[0], 0))


def send_text(udp: socket.socket, text: str, address: Address) -> None:
    """Like any datagram, it may be lost."""
    with suppress(OSError):
        udp.sendto(text.encode() + b"\0", address)


def text_of(data: bytes) -> str:
    return data.rstrip(b"\0\r\n ").decode("ascii", "replace")
