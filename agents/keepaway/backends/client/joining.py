"""Joining a server that someone else started.

A monitor looks first, since the real server never gives a team's place back.
"""

import logging
from collections.abc import Callable
from contextlib import closing, suppress

from keepaway.backends.client.connections import Connections
from keepaway.backends.client.udp_session import compile_client
from keepaway.backends.network.server import Server
from keepaway.backends.network.udp import Address
from keepaway.backends.viewing.monitor import NO_TEAM, Monitor
from keepaway.core.errors import InputError, RefusedError
from keepaway.rcss.game import Side, Task
from keepaway.rcss.parameters import Options
from keepaway.rcss.requirements import check_parameters

_LOOK_SECONDS = 1.5

_log = logging.getLogger(__name__)


def join_server(
    address: Address,
    task: Task,
    side: Side,
    players: int,
    accept: Callable[[Options], None],
    *,
    kick_off: bool,
) -> Connections:
    """`accept` is shown the server's parameters, and raises an error if they will not do."""
    compile_client()
    server, is_checked = Server(address), False
    with closing(Monitor(server)) as monitor, suppress(RefusedError):  # It may allow no monitors.
        monitor.attach()
        check_parameters(monitor.parameters, server)
        accept(monitor.parameters)
        is_checked = True
        # The first team to arrive would become the keepers.
        awaited = 0 if side == "keepers" else task.keepers if kick_off else 1
        _await_room(monitor, server, task, side, players, awaited)
    connections = Connections(server, [side] * players, task)
    try:
        if not is_checked:
            check_parameters(parameters := connections.parameters(), server)
            accept(parameters)
    except BaseException:
        connections.close()
        raise
    _log.info("Joined %s with %d %s.", server, players, side)
    return connections


def _await_room(
    monitor: Monitor, server: Server, task: Task, side: Side, players: int, keepers: int
) -> None:
    announced = False
    while frame := monitor.latest_frame(_LOOK_SECONDS):
        if (team := monitor.teams[side == "takers"]) not in (NO_TEAM, side):
            raise InputError(f"the {side}' side of {server} belongs to the team {team!r}")
        sizes = {"keepers": len(frame.keepers), "takers": len(frame.takers)}
        sizes[side] += players
        for name, size in sizes.items():
            if size > getattr(task, name):
                raise InputError(f"{server} would have {size} {name}, too many for {task}")
        if len(frame.keepers) >= keepers:
            return
        if not announced:
            announced = True
            _log.info("Waiting for the keepers to join %s.", server)
