"""Games with other people's programs: joining their server, and serving their clients."""

import logging
from contextlib import closing
from dataclasses import replace
from typing import Any

from keepaway.api.options import PathLike
from keepaway.api.requests import Request, check_side, requested
from keepaway.backends.client.joining import join_server
from keepaway.backends.client.udp_session import UdpSession
from keepaway.backends.network.udp import resolve
from keepaway.backends.servers.mock import MockServer
from keepaway.backends.servers.serving import ServingSession
from keepaway.core.errors import InputError
from keepaway.learning.assembly import Policy
from keepaway.learning.methods import ALWAYS_HOLD, names_code
from keepaway.learning.users.learners import Learner
from keepaway.rcss.game import Side, Task
from keepaway.rcss.parameters import Options
from keepaway.rcss.requirements import game_of
from keepaway.runs.identity import Identity
from keepaway.runs.policy import PreparedPolicy, prepare_policy
from keepaway.runs.results import Run
from keepaway.runs.runner import execute


def join(
    side: Side, task: str, policy: PathLike | type[Learner] | None = None, **options: Any
) -> Run:
    """Play one side on a running server, which sets the field, the vision and the pace."""
    request, players = _join_request(side, task, options | {"policy": policy})
    handling, settings = request.handling, request.settings
    prepared = prepare_policy(settings, request.given)  # Refuse bad files before taking a seat.

    def accept(parameters: Options) -> None:
        nonlocal settings, prepared
        game = game_of(parameters, settings.game.task, side)
        if options.get("vision") and settings.vision != game.vision:
            raise InputError(f"the server gives the vision {game.vision}")
        real_time = not parameters.get("synch_mode")
        settings = settings.changed(field=str(game.field), vision=game.vision, real_time=real_time)
        prepared = prepare_policy(settings, request.given)

    address, kick_off = resolve(handling.host, handling.port), handling.kick_off
    with (
        request.folder(f"the server at {handling.host}:{handling.port}") as folder,
        closing(
            join_server(address, settings.game.task, side, players, accept, kick_off=kick_off)
        ) as connections,
    ):
        context = replace(
            request.context,
            session=lambda agent: UdpSession(
                settings.game, agent, 0, connections, real_time=settings.real_time
            ),
            facts={"backend": "joined", "side": side, "players": players},
        )
        if kick_off:
            connections.monitor.kick_off()
        return execute(prepared, folder, context)


def _join_request(side: Side, task: str, options: dict[str, Any]) -> tuple[Request, int]:
    values, handling = requested("join", options)
    check_side(side)
    whole = getattr(Task.parse(task), side)
    if (players := handling.players or whole) > whole:
        raise InputError(f"{task} has 1 to {whole} {side}, not {players}")
    learning = values.get("method") or values.get("source") or values.get("rule")
    policy = values.get("policy") or (None if learning else "hand")
    if side == "takers" and (learning or policy != "hand"):
        raise InputError("--policy and --method are for keepers: choose takers with --takers")
    if handling.kick_off and side == "keepers":
        raise InputError("--kick-off is for the takers, who join last")
    learn = not policy or isinstance(policy, type) or names_code(str(policy))
    values |= {"task": task, "policy": policy, "learn": learn, "our_players": f"{players} {side}"}
    return Request.of(values | {"backend": "rcssserver", "record": "none"}, handling), players


def serve(task: str, **options: Any) -> Run:
    """Run the mock server. It kicks off once both sides are full."""
    values, handling = requested("serve", options)
    values |= {"task": task, "backend": "mock", "our_players": "none"}
    request = Request.of(values | {"policy": "clients", "learn": False}, handling)
    settings = request.settings
    unused = PreparedPolicy(Policy(ALWAYS_HOLD), Identity(settings, {"policy": "clients"}, {}))
    with request.folder() as folder:
        address = resolve(handling.host, handling.port, any_port=True)
        with closing(
            MockServer(settings.game, settings.seed, address, real_time=settings.real_time)
        ) as server:
            logging.getLogger(__name__).info("Listening on %s:%d.", *server.address)
            context = replace(request.context, session=lambda agent: ServingSession(server, agent))
            return execute(unused, folder, context)
