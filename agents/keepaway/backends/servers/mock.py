"""Our simulator behind UDP, speaking the server's protocol to anyone's clients."""

import random
import re
import selectors
import socket
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from keepaway.backends.network.server import Server
from keepaway.backends.network.udp import (
    BUFFER,
    Address,
    bound_socket,
    send_text,
    text_of,
)
from keepaway.backends.viewing.monitor import NO_TEAM, Audience
from keepaway.core.compiled import specialise
from keepaway.core.errors import InputError, ServerLostError
from keepaway.core.records import allocate, view
from keepaway.rcss.game import CYCLES_PER_SECOND, Game
from keepaway.rcss.logs.kwy import PLAYING, Episode
from keepaway.rcss.logs.rcg import Frame
from keepaway.rcss.parameters import LOOPBACK, MAX_MESSAGE, PATIENCE_SECONDS, announce
from keepaway.simulator.hosting.hearing import hearsay
from keepaway.simulator.hosting.host import (
    BODY,
    LATE_SIGHT,
    MESSAGES,
    SIGHT,
    TRUTH,
    Host,
    hear_from,
    run_cycle,
)
from keepaway.simulator.world import frame_of, set_up_world

_INIT = re.compile(r"\(init ([-\w]{1,15}) *(?:\(goalie\) *)?\(version (\d{1,3})[.\d]*\)", re.ASCII)
_PROTOCOLS = range(8, 20)
_MOST_MISSES = 20
_LOBBY_SECONDS = 0.05


@dataclass(slots=True)
class _Client:
    index: int
    udp: socket.socket
    address: Address
    late_sight: bytes = b""


class MockServer(Server):
    """It does its work when pumped, so it can share a thread with its clients."""

    ours = True

    def __init__(
        self, game: Game, seed: int, address: Address = (LOOPBACK, 0), *, real_time: bool = False
    ) -> None:
        self._game, self._real_time = game, real_time
        self._hosts = allocate(Host)
        self._host = view(self._hosts)
        set_up_world(self._host.world, game, seed)
        self._random = random.Random(seed)
        self._out = np.zeros((game.task.players, MESSAGES, MAX_MESSAGE), np.uint8)
        self._texts = [[text.data for text in texts] for texts in self._out]
        self._lengths = np.zeros(self._out.shape[:2], np.int64)
        self._hear_from = partial(specialise(hear_from, self._hosts, 0, b""), self._hosts)
        self._run_cycle = specialise(
            run_cycle, self._hosts, True, b"", b"", self._out, self._lengths
        )
        try:
            self._door = bound_socket(address)
        except OSError as error:
            raise InputError(
                f"cannot listen on {address[0]}:{address[1]}: {error.strerror}"
            ) from None
        super().__init__(self._door.getsockname())
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._door, selectors.EVENT_READ)
        self._audience = Audience(self._door, game)
        self._teams = [NO_TEAM, NO_TEAM]
        task = game.task
        self._sides = range(task.keepers), range(task.keepers, task.players)
        self._clients: dict[int, _Client] = {}
        self._awaited: set[int] = set()
        self._said: dict[int, bytes] = {}
        self._ended: list[Episode] = []
        self._cycle_began = time.monotonic()
        self._misses = 0
        self.clock = 0
        self.faults: Counter[str] = Counter()

    def pump(self, patience: float = 0.0) -> None:
        """Read what has come, waiting up to `patience`, and play a cycle if one is due."""
        for key, _ in self._selector.select(
            max(0.0, min(patience, self._due() - time.monotonic()))
        ):
            if key.data:
                self._read(key.data)
            else:
                self._open_door()
        if time.monotonic() >= self._due():
            self._play_cycle()

    def _due(self) -> float:
        if self._real_time:
            return self._cycle_began + 1 / CYCLES_PER_SECOND
        if self._awaited:
            return self._cycle_began + PATIENCE_SECONDS
        return self._cycle_began + (0.0 if self._is_full() else _LOBBY_SECONDS)

    def _is_full(self) -> bool:
        return len(self._clients) == self._game.task.players

    def _open_door(self) -> None:
        data, sender = self._door.recvfrom(BUFFER)
        message = text_of(data)
        if self._audience.take(message, sender):
            return
        if any(client.address == sender for client in self._clients.values()):
            refusal = "only_init_allowed_on_init_port"
        elif init := _INIT.match(message):
            refusal = self._seat(init[1], int(init[2]), sender)
        else:
            refusal = (
                "illegal_client_version" if message.startswith("(init ") else "unknown_command"
            )
            self.faults["stranger"] += 1
        if refusal:
            send_text(self._door, f"(error {refusal})", sender)

    def _seat(self, team: str, version: int, address: Address) -> str:
        """Seat a new player, or say why not."""
        if team == NO_TEAM:
            return "illegal_teamname"
        if version not in _PROTOCOLS:
            return "illegal_client_version"
        if team not in self._teams:
            if NO_TEAM not in self._teams:
                return "no_more_team"
            self._teams[self._teams.index(NO_TEAM)] = team
        left = team == self._teams[0]
        side = self._sides[not left]
        index = next((index for index in side if index not in self._clients), None)
        if index is None:
            return "no_more_player_or_goalie_or_illegal_client_version"
        client = self._clients[index] = _Client(index, bound_socket((self.address[0], 0)), address)
        client.udp.connect(address)
        self._selector.register(client.udp, selectors.EVENT_READ, client)
        seat = self._host.seats[index]
        seat.version, seat.requests.synch_see, seat.requests.bye = version, version >= 18, False
        if version < 18:  # Its sights fall wherever the moment of joining put them.
            self._host.world.players[index].cycles_unsighted = self._random.randrange(4)
        welcome = f"(init {'l' if left else 'r'} {side.index(index) + 1} before_kick_off)"
        for text in (welcome, *announce(self._game, real_time=self._real_time)):
            send_text(client.udp, text, address)
        return ""

    def _read(self, client: _Client) -> None:
        try:
            data = client.udp.recv(BUFFER)
        except OSError:
            return self._lose(client)
        well_formed, done, leaving, asks_sync, say_start, say_end = self._hear_from(
            client.index, data
        )
        if asks_sync:
            send_text(client.udp, "(ok synch_see)", client.address)
        if done:
            self._awaited.discard(client.index)
        if say_end > say_start:
            self._said[client.index] = data[say_start:say_end]
        if not well_formed:
            self.faults["damaged"] += 1
            send_text(client.udp, "(error illegal_command_form)", client.address)
        return self._lose(client) if leaving else None

    def _lose(self, client: _Client) -> None:
        if self.clock:
            raise ServerLostError(f"a player has left {self}")
        self._selector.unregister(client.udp)
        self._clients.pop(client.index).udp.close()
        self._awaited.discard(client.index)
        for place, side in enumerate(self._sides):
            if self._clients.keys().isdisjoint(side):
                self._teams[place] = NO_TEAM

    def _play_cycle(self) -> None:
        self._misses = self._misses + 1 if self._awaited and self.clock else 0
        self.faults["missed_cycles"] += self._misses > 0
        if self._misses > _MOST_MISSES:
            raise ServerLostError(f"a player has stopped answering {self}")
        full, teams = self._is_full(), self._teams
        names = f'"{teams[0]}"'.encode(), f'"{teams[1]}"'.encode()
        ending = self._run_cycle(self._hosts, full, *names, self._out, self._lengths)
        calls = [b"(hear 0 referee play_on)\0"] if full and not self.clock else []
        self.clock += full
        if ending != PLAYING:
            self._ended.append(Episode(self.clock, ending))
            calls.append(b"(hear %d referee training Keepaway 1)\0" % self.clock)
        if self._audience.addresses:
            self._audience.show(self.frame(), (teams[0], teams[1]))
        heard = hearsay(self._said, self.frame(), self._random) if self._said and full else {}
        self._said.clear()
        self._awaited = set() if self._real_time else set(self._clients)
        lengths = self._lengths.tolist()
        for index, client in list(self._clients.items()):
            try:
                self._tell(client, lengths[index], calls, heard.get(index, []))
            except OSError:
                self._lose(client)
        self._cycle_began = time.monotonic()

    def _tell(
        self, client: _Client, lengths: list[int], calls: list[bytes], heard: list[bytes]
    ) -> None:
        send, texts = client.udp.send, self._texts[client.index]
        if client.late_sight:
            send(client.late_sight)
            client.late_sight = b""
        for call in calls:
            send(call)
        send(texts[BODY][: lengths[BODY]])
        if lengths[TRUTH]:
            send(texts[TRUTH][: lengths[TRUTH]])
        for words in heard:
            send(words)
        if lengths[SIGHT]:
            send(texts[SIGHT][: lengths[SIGHT]])
        if not self._real_time:
            send(b"(think)\0")
        if lengths[LATE_SIGHT]:
            client.late_sight = bytes(texts[LATE_SIGHT][: lengths[LATE_SIGHT]])

    def frame(self) -> Frame:
        return frame_of(self._host.world, self._clients)

    def logged(self) -> list[Episode]:
        ended, self._ended = self._ended, []
        return ended

    def close(self) -> None:
        for udp in (self._door, *(client.udp for client in self._clients.values())):
            udp.close()
        self._selector.close()
