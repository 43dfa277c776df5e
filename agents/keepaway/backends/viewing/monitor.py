"""The monitor protocol, from both ends. It shows the true state, to people and never to players."""

import re
import select
import socket
import time
from collections.abc import Iterator

from keepaway.backends.network.server import Server
from keepaway.backends.network.udp import BUFFER, Address, send_text, text_of
from keepaway.core.errors import KeepawayError, RefusedError
from keepaway.rcss.game import Game
from keepaway.rcss.logs.rcg import Frame, format_show, parse_show
from keepaway.rcss.parameters import announce, parse_parameters

CONNECT_SECONDS = 10
NO_TEAM = "null"
_RETRY_SECONDS = 0.02
_MAX_MONITORS = 16


def unanswered(server: Server) -> KeepawayError:
    return KeepawayError(f"no answer from {server} in {CONNECT_SECONDS} s; is it running?")


class Monitor:
    """Our monitor of a server. It stays only while needed, since rcssserver slows down for it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._socket = server.open_socket()
        self._peer: Address | None = None
        self.parameters: dict[str, float] = {}  # The server's, once attached.
        self.teams = NO_TEAM, NO_TEAM  # In the latest frame.

    def attach(self) -> None:
        """Also the way to learn that a server has come up."""
        for _ in range(round(CONNECT_SECONDS / _RETRY_SECONDS)):
            if self._peer:
                return
            send_text(self._socket, "(dispinit version 4)", self._server.address)
            self._server.pump()
            for message, sender in self._messages(_RETRY_SECONDS):
                if message.startswith("(server_param"):
                    self._peer, self.parameters = sender, parse_parameters(message)
                elif message.startswith("(error ") and "only_init" not in message:
                    raise RefusedError(f"{self._server} refused our monitor: {message:.80}")
            self._server.check()
        raise unanswered(self._server)

    def kick_off(self) -> None:
        self.attach()
        self._send("(dispstart)")
        self.detach()

    def latest_frame(self, patience: float = 0.0) -> Frame | None:
        self.attach()
        deadline = time.monotonic() + patience
        while True:
            shows = [text for text, _ in self._messages(patience) if text.startswith("(show")]
            if shows and (teams := re.search(r"\(tm (\S+) (\S+) ", shows[-1])):
                self.teams = teams[1], teams[2]
            if shows or (patience := deadline - time.monotonic()) <= 0:
                return parse_show(shows[-1]) if shows else None

    def detach(self) -> None:
        self._send("(dispbye)")
        self._peer = None

    def close(self) -> None:
        self.detach()
        self._socket.close()

    def _send(self, text: str) -> None:
        if self._peer:
            send_text(self._socket, text, self._peer)

    def _messages(self, patience: float) -> Iterator[tuple[str, Address]]:
        deadline = time.monotonic() + patience + 0.1  # A flood must not hold us.
        while select.select([self._socket], [], [], patience)[0] and time.monotonic() < deadline:
            data, sender = self._socket.recvfrom(BUFFER)
            patience = 0.0
            if sender[0] == self._server.address[0] and self._peer in (None, sender):
                yield text_of(data), sender


class Audience:
    """Other people's monitors, such as rcssmonitor, watching a game through a socket of ours."""

    def __init__(self, udp: socket.socket, game: Game) -> None:
        self._socket, self._game = udp, game
        self.addresses: list[Address] = []

    def take(self, message: str, sender: Address) -> bool:
        """False if the message is not a monitor's."""
        if re.match(r"\(dispinit version [3-5]\b", message):
            self.addresses = [sender, *(a for a in self.addresses if a != sender)][:_MAX_MONITORS]
            for text in announce(self._game):
                send_text(self._socket, text, sender)
        elif message.startswith("(dispinit"):
            send_text(self._socket, "(error illegal_client_version)", sender)
        elif message == "(dispbye)" and sender in self.addresses:
            self.addresses.remove(sender)
        return message.startswith("(disp")

    def show(self, frame: Frame, teams: tuple[str, str] = ("keepers", "takers")) -> None:
        play_mode = 3 if frame.time else 1  # play_on, or before_kick_off
        text = format_show(frame, f"(pm {play_mode}) (tm {teams[0]} {teams[1]} 0 0) ")
        for address in self.addresses:
            send_text(self._socket, text, address)
