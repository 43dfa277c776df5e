"""A server as its clients know it. This base class is one that someone else started."""

import socket

from keepaway.backends.network.udp import Address, socket_towards
from keepaway.rcss.logs.kwy import Episode


class Server:
    ours = False  # Then we kick off, and it tells us how episodes end.

    def __init__(self, address: Address) -> None:
        self.address = address
        self.facts: dict[str, object] = {}  # For the run's record.

    def open_socket(self) -> socket.socket:
        """A socket from which the server can be reached."""
        return socket_towards(self.address)

    def pump(self) -> None:
        """Let a server that lives in this process do its work."""

    def check(self) -> None:
        """Raise `ServerLostError` if it is known to have died."""

    def logged(self) -> list[Episode]:
        """The episodes that it has logged since the last call, on its own clock."""
        return []

    def close(self) -> None:
        """Stop it, if it is ours."""

    def __str__(self) -> str:
        return f"the server at {self.address[0]}:{self.address[1]}"
