"""Joining a server that someone else started."""

import logging
from contextlib import closing

from keepaway.backends.client import compile_client
from keepaway.backends.monitor import Monitor
from keepaway.backends.server import Server
from keepaway.backends.squad import Squad
from keepaway.backends.udp import Address
from keepaway.core.errors import RefusedError
from keepaway.rcss.game import Side, Task

_LOOK_SECONDS = 1.5

_log = logging.getLogger(__name__)


def join_server(address: Address, task: Task, side: Side, players: int, *, kick_off: bool) -> Squad:
    compile_client()
    server = Server(address)
    server.facts["endings"] = "judged by our players"
    if side == "takers":  # The first team to arrive would become the keepers.
        _await_players(server, task.keepers if kick_off else 1, "keepers")
    squad = Squad(server, [side] * players, task)
    _log.info("Joined %s with %d %s.", server, players, side)
    return squad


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
