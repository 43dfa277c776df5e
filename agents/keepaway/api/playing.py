"""Single runs: training and evaluating."""

from dataclasses import replace
from typing import Any

from keepaway.api.options import PathLike
from keepaway.api.requests import Request, requested
from keepaway.core.errors import InputError
from keepaway.core.workers import count_cores
from keepaway.learning.users.learners import Learner
from keepaway.runs.opening import can_spread
from keepaway.runs.policy import prepare_policy
from keepaway.runs.results import Run
from keepaway.runs.runner import execute


def train(task: str, policy: str | type[Learner] | None = None, **options: Any) -> Run:
    """Learn `task` with a built-in method, or with a learner of your own as `policy`."""
    return _play("train", options | {"policy": policy}, task=task, learn=True)


def evaluate(task: str, policy: PathLike | type[Learner] | None = None, **options: Any) -> Run:
    """Play `hand`, `hold`, `random`, a Q file or a learner, with no learning and no exploring."""
    return _play("evaluate", options | {"policy": policy}, task=task, learn=False)


def _play(command: str, options: dict[str, Any], **fixed: Any) -> Run:
    values, handling = requested(command, options)
    request = Request.of(values | fixed, handling)
    prepared = prepare_policy(request.settings, request.given)
    context = request.context
    is_spread = can_spread(request.settings, prepared.policy)
    if (handling.workers or 1) > 1 and (handling.watch or not is_spread):
        raise InputError(
            "workers would have no effect: watching, real time, a learner, a source function, and a"
            " rule of your own that is a class or is not compiled, all play one game"
        )
    if is_spread:
        context = replace(
            context, workers=1 if handling.watch else handling.workers or count_cores()
        )
    with request.folder() as folder:
        return execute(prepared, folder, context)
