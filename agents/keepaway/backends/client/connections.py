"""Joining a server: the `init` exchange for each of our players."""

import re
import select
import socket
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from keepaway.backends.network.server import Server
from keepaway.backends.network.udp import BUFFER, Address, send_text, text_of
from keepaway.backends.viewing.monitor import CONNECT_SECONDS, Monitor, unanswered
from keepaway.core.errors import InputError, KeepawayError, RefusedError
from keepaway.rcss.game import Side, Task
from keepaway.rcss.parameters import PROTOCOL, parse_parameters
from keepaway.rcss.requirements import NEEDS_NEWER_SERVER

_RETRY_SECONDS = 0.25
_REFUSALS = {
    "no_more_team": "it already has two teams with other names",
    "no_more_player": f"the side is full, or it is rcssserver 17 or older: {NEEDS_NEWER_SERVER}",
    "illegal_client_version": f"it does not speak protocol {PROTOCOL}: {NEEDS_NEWER_SERVER}",
}


@dataclass(slots=True)
class Member:
    """One of our players, as a client."""

    side: Side
    udp: socket.socket
    peer: Address | None = None  # The port that the server answers this player from.
    index: int = -1
    clock: int = 0  # Of its latest `sense_body`.
    asked: bool = False  # A `(think)` has followed that.


class Connections:
    """Our players on one server, one for each of `sides`. Closing it closes the server."""

    def __init__(self, server: Server, sides: Sequence[Side], task: Task) -> None:
        self.server = server
        with ExitStack() as resources:
            resources.callback(server.close)
            self.monitor = resources.enter_context(closing(Monitor(server)))
            self.members = [
                Member(side, resources.enter_context(server.open_socket())) for side in sides
            ]
            resources.callback(self._say_goodbye)
            self._enrol(task)
            self._resources = resources.pop_all()

    def _enrol(self, task: Task) -> None:
        """The first goes alone, since the first team to arrive keeps."""
        for batch in (self.members[:1], self.members[1:]):
            for _ in range(round(CONNECT_SECONDS / _RETRY_SECONDS)):
                if waiting := [member for member in batch if not member.peer]:
                    _ask(waiting, self.server, task)
            if not all(member.peer for member in batch):
                raise unanswered(self.server)

    def parameters(self) -> dict[str, float]:
        """What the server says of itself, straight after it has welcomed a player."""
        for member in self.members:
            while select.select([member.udp], [], [], _RETRY_SECONDS)[0]:
                text = text_of(member.udp.recv(BUFFER))
                if text.startswith("(server_param"):
                    return parse_parameters(text)
                if text.startswith("(sense_body"):
                    break
        raise KeepawayError(f"{self.server} did not send its parameters")

    def _say_goodbye(self) -> None:
        for member in self.members:
            if member.peer and not self.server.ours:
                send_text(member.udp, "(bye)", member.peer)

    def close(self) -> None:
        self._resources.close()


def _ask(members: list[Member], server: Server, task: Task) -> None:
    """Asking again is safe: the server knows a player by its address."""
    for member in members:
        send_text(member.udp, f"(init {member.side} (version {PROTOCOL}))", server.address)
        server.pump()
    for member in members:
        if select.select([member.udp], [], [], _RETRY_SECONDS)[0]:
            data, sender = member.udp.recvfrom(BUFFER)
            if sender[0] == server.address[0]:
                _read_answer(member, text_of(data), sender, server, task)
        if not member.peer:
            server.check()
            return


def _read_answer(member: Member, text: str, sender: Address, server: Server, task: Task) -> None:
    if refusal := re.fullmatch(r"\(error (?!only_init)(\w+)\)", text):
        cause = next((why for key, why in _REFUSALS.items() if key in refusal[1]), refusal[1])
        raise RefusedError(f"{server} refused our {member.side}: {cause}")
    if welcome := re.match(r"\(init ([lr]) (\d\d?) ", text):
        member.peer, number, keeps = sender, int(welcome[2]), member.side == "keepers"
        if keeps != (welcome[1] == "l"):
            raise InputError(
                f"{server} put our {member.side} on the wrong side: the first team to join keeps"
            )
        if not 1 <= number <= (task.keepers if keeps else task.takers):
            raise InputError(f"{server} now has {number} {member.side}, too many for {task}")
        member.index = number - 1 if keeps else task.keepers + number - 1
