"""Opening a session on any backend. Each is imported only when it is used."""

from pathlib import Path

from keepaway.backends.choice import DEFAULT_IMAGE, Backend
from keepaway.backends.network.server import Server
from keepaway.backends.session import Session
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


def open_session(
    backend: Backend,
    game: Game,
    agent: Agent,
    seed: int,
    *,
    time: int = 0,
    real_time: bool = False,
    image: str = DEFAULT_IMAGE,
    open_ports: bool = False,
    logs: Path | None = None,
) -> Session:
    """A game that has been kicked off. A real server's logs go to `logs` when it closes."""
    if backend == "sim":
        from keepaway.backends.sim import SimSession

        return SimSession(game, agent, seed, time)

    from keepaway.backends.client.connections import Connections
    from keepaway.backends.client.udp_session import UdpSession, compile_client

    compile_client()
    link_tactics(agent)  # A server would not wait for the compiler.
    server: Server
    if backend == "mock":
        from keepaway.backends.servers.mock import MockServer

        server = MockServer(game, seed + time, real_time=real_time)
    else:
        from keepaway.backends.servers.docker import start_container
        from keepaway.backends.servers.rcssserver import start_server

        if backend == "docker":
            server = start_container(game, image, real_time=real_time)
        else:
            server = start_server(game, real_time=real_time, open_ports=open_ports)
        server.logs = logs
    sides: list[Side] = ["keepers"] * game.task.keepers
    sides += ["takers"] * game.task.takers
    connections = Connections(server, sides, game.task)
    try:
        session = UdpSession(game, agent, time, connections, real_time=real_time)
        connections.monitor.kick_off()
    except BaseException:
        connections.close()
        raise
    return session
