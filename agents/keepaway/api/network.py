"""Games with other people's programs: joining their server, and serving their clients."""

import logging
from contextlib import closing
from dataclasses import replace
from typing import Unpack

from keepaway.api.options import Options, PathLike
from keepaway.api.playing import Request
from keepaway.backends.client.joining import join_server
from keepaway.backends.client.udp_session import UdpSession
from keepaway.backends.network.udp import LOOPBACK, resolve
from keepaway.backends.servers.mock import MockServer
from keepaway.backends.servers.serving import ServingSession
from keepaway.core.errors import InputError
from keepaway.learning.external import Learner
from keepaway.rcss.game import Side, Task
from keepaway.rcss.parameters import DEFAULT_PORT, game_of
from keepaway.runs.policy import names_learner, prepare_policy
from keepaway.runs.results import Run
from keepaway.runs.runner import execute


def join(
    side: Side,
    task: str,
    policy: PathLike | type[Learner] | None = None,
    *,
    host: str = LOOPBACK,
    port: int = DEFAULT_PORT,
    players: int | None = None,
    kick_off: bool = False,
    **options: Unpack[Options],
) -> Run:
    """Play one side on a running server, which sets the field, the vision and the pace."""
    if side not in ("keepers", "takers"):
        raise InputError(f"the side is keepers or takers, not {side!r}")
    whole = getattr(Task.parse(task), side)
    if players is not None and not 1 <= players <= whole:
        raise InputError(f"{task} has 1 to {whole} {side}, not {players}")
    learning = options.get("method") or options.get("source")
    if side == "takers" and (learning or policy not in (None, "hand")):
        raise InputError("takers have one policy, hand: --policy and --method are for keepers")
    if kick_off and side == "keepers":
        raise InputError("--kick-off is for the takers, who join last")
    policy = policy or (None if learning else "hand")
    learn = not policy or isinstance(policy, type) or names_learner(str(policy))
    request = Request.of(
        options, {}, task=task, policy=policy, learn=learn, backend="rcssserver", record="none"
    )
    prepare_policy(request.settings, request.learner)  # Refuse bad files before taking a seat.
    address, game = resolve(host, port), request.settings.game
    with (
        request.folder(f"the server at {host}:{port}") as folder,
        closing(
            join_server(address, game.task, side, players or whole, kick_off=kick_off)
        ) as connections,
    ):
        parameters = connections.parameters()
        game = game_of(parameters, game.task, left=side == "keepers")
        if options.get("vision") and request.settings.vision != game.vision:
            raise InputError(f"{connections.server} gives the vision {game.vision}")
        real_time = not parameters.get("synch_mode")
        settings = request.settings.changed(
            field=str(game.field), vision=game.vision, real_time=real_time
        )
        context = replace(
            request.context,
            session=lambda agent: UdpSession(game, agent, 0, connections, real_time=real_time),
            facts={"backend": "joined", "side": side, "players": players or whole},
        )
        keepers = prepare_policy(settings, request.learner)
        if kick_off:
            connections.monitor.kick_off()
        return execute(settings, keepers, folder, context)


def serve(
    task: str, *, host: str = LOOPBACK, port: int = DEFAULT_PORT, **options: Unpack[Options]
) -> Run:
    """Run the mock server. It kicks off once both sides are full."""
    request = Request.of(options, {}, task=task, policy="hold", learn=False, backend="mock")
    keepers = prepare_policy(request.settings)  # Unused: the clients bring their own.
    settings = request.settings.changed(policy="clients")
    with request.folder() as folder:
        address = resolve(host, port, any_port=True)
        with closing(
            MockServer(settings.game, settings.seed, address, real_time=settings.real_time)
        ) as server:
            logging.getLogger(__name__).info("Listening on %s:%d.", *server.address)
            context = replace(request.context, session=lambda agent: ServingSession(server, agent))
            return execute(settings, keepers, folder, context)
