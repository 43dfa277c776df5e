"""Joining a server that someone else started."""

import logging
from contextlib import closing

from keepaway.backends.client.connections import Connections
from keepaway.backends.client.udp_session import compile_client
from keepaway.backends.network.server import Server
from keepaway.backends.network.udp import Address
from keepaway.backends.viewing.monitor import Monitor
from keepaway.core.errors import RefusedError
from keepaway.rcss.game import Side, Task

_LOOK_SECONDS = 1.5

_log = logging.getLogger(__name__)


def join_server(
    address: Address, task: Task, side: Side, players: int, *, kick_off: bool
) -> Connections:
    compile_client()
    server = Server(address)
    server.facts["endings"] = "judged by our players"
    if side == "takers":  # The first team to arrive would become the keepers.
        _await_players(server, task.keepers if kick_off else 1, "keepers")
    connections = Connections(server, [side] * players, task)
    _log.info("Joined %s with %d %s.", server, players, side)
    return connections


def _await_players(server: Server, count: int, side: Side) -> None:
    announced = False
    with closing(Monitor(server)) as monitor:
        try:
            while frame := monitor.latest_frame(_LOOK_SECONDS):
                if len(getattr(frame, side)) >= count:
                    return
                if not announced:
                    announced = True
                    _log.info("Waiting for the %s to join %s.", side, server)
        except RefusedError:
            pass  # It allows no monitors, so we cannot know.
