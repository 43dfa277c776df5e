"""Opening a session on any backend. Each is imported only when it is used."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from keepaway.backends.choice import DEFAULT_IMAGE, Backend
from keepaway.backends.network.server import Server
from keepaway.backends.servers.real import RealServer
from keepaway.backends.session import Session
from keepaway.core.scheduling import on_share_of_cores
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import Policy, assemble
from keepaway.learning.methods import ALWAYS_HOLD
from keepaway.player.learned_play import link_tactics
from keepaway.rcss.game import Game, Side, Task


def compile_backend(backend: Backend) -> None:
    from keepaway.backends.client.udp_session import compile_client

    game = Game(Task(3, 2))
    if backend in ("sim", "mock"):
        open_session(backend, game, assemble(Policy(ALWAYS_HOLD), game.task, 0), 0).close()
    else:
        compile_client()


def open_session(backend: Backend, game: Game, agent: Agent, seed: int, **options: Any) -> Session:
    return open_sessions(backend, game, [agent], [seed], **options)[0]


def open_sessions(
    backend: Backend,
    game: Game,
    agents: Sequence[Agent],
    seeds: Sequence[int],
    *,
    time: int = 0,
    real_time: bool = False,
    image: str = DEFAULT_IMAGE,
    open_ports: bool = False,
    logs: Path | None = None,
) -> list[Session]:
    """Games that have been kicked off. A real server's logs go to `logs` when it closes."""
    if backend == "sim":
        from keepaway.backends.sim import SimSession

        return [SimSession(game, *each, time) for each in zip(agents, seeds, strict=True)]

    from keepaway.backends.client.connections import Connections
    from keepaway.backends.client.udp_session import UdpSession, compile_client

    def start(seed: int) -> Server:
        if backend == "mock":
            from keepaway.backends.servers.mock import MockServer

            return MockServer(game, seed + time, real_time=real_time)
        from keepaway.backends.servers.docker import start_container
        from keepaway.backends.servers.rcssserver import start_server

        server: RealServer
        if backend == "docker":
            server = start_container(game, image, real_time=real_time)
        else:
            server = start_server(game, real_time=real_time, open_ports=open_ports)
        server.logs = logs
        return server

    # A server waits for no player who has joined, so all that is slow comes first.
    compile_client()
    for agent in agents:
        link_tactics(agent)
    sides: list[Side] = ["keepers"] * game.task.keepers
    sides += ["takers"] * game.task.takers
    idle: list[Server] = []
    joined: list[Connections] = []
    try:
        for index, seed in enumerate(seeds):
            # Left alone, servers often queue for one core while another is idle.
            with on_share_of_cores(index, len(seeds)):
                idle.append(start(seed))
        while idle:
            joined.append(Connections(idle.pop(0), sides, game.task))
        tables = Lock()
        sessions: list[Session] = [
            UdpSession(game, agent, time, connections, real_time=real_time, tables=tables)
            for agent, connections in zip(agents, joined, strict=True)
        ]
        for connections in joined:
            connections.monitor.kick_off()
    except BaseException:
        for close in [each.close for each in idle] + [each.close for each in joined]:
            close()
        raise
    return sessions
