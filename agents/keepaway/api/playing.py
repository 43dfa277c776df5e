"""Single runs: training and evaluating."""

from typing import Any

from keepaway.api.options import PathLike
from keepaway.api.requests import Request, requested
from keepaway.learning.users.learners import Learner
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
    with request.folder() as folder:
        return execute(prepared, folder, request.context)
