"""Single runs: training and evaluating."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, Unpack

from keepaway.api.options import Options, PathLike
from keepaway.backends.choice import check_available
from keepaway.backends.programs import find_monitor
from keepaway.learning.external import Learner
from keepaway.runs.checkpoint import load_checkpoint
from keepaway.runs.folder import CHECKPOINT, run_folder
from keepaway.runs.policy import prepare_policy
from keepaway.runs.results import Run
from keepaway.runs.runner import RunContext, execute
from keepaway.runs.settings import Settings

TRAINING_HOURS = 10.0
EVALUATION_EPISODES = 1000


@dataclass(frozen=True)
class Request:
    """A call's options, sorted into what is played and how."""

    settings: Settings
    context: RunContext
    out: PathLike | None
    resume: bool
    learner: type[Learner] | None

    @classmethod
    def of(cls, options: Mapping[str, Any], budget: Mapping[str, float], **fixed: Any) -> Self:
        """`budget` applies if the options hold none. An option of None counts as not given."""
        values = {name: value for name, value in {**options, **fixed}.items() if value is not None}
        out, resume = values.pop("out", None), values.pop("resume", False)
        context = RunContext(values.pop("observer", None), values.pop("watch", False))
        learner = values["policy"] if isinstance(values.get("policy"), type) else None
        if learner:
            values["policy"] = f"{learner.__module__}:{learner.__name__}"
        if "policy" not in values:
            values.setdefault("method", "advice" if "source" in values else "sarsa")
        if not values.keys() & {"hours", "episodes"}:
            if resume and out and (checkpoint := Path(out).expanduser() / CHECKPOINT).exists():
                budget = load_checkpoint(checkpoint).settings.model_dump(
                    include={"hours", "episodes"}
                )
            values |= budget
        return cls(Settings.check(values), context, out, resume, learner)

    @contextmanager
    def folder(self, backend: str | None = None) -> Iterator[Path]:
        """Check that the run can start, say where it plays, and hold its folder."""
        settings = self.settings
        if self.context.watch:
            find_monitor()
        label = f"{settings.task}-{settings.method or 'eval'}"
        with run_folder(self.out, label, resume=self.resume) as folder:
            if not backend:
                check_available(settings.backend, settings.image)
            logging.getLogger(__name__).info(
                "Backend: %s. Playing %s into %s.",
                backend or settings.backend,
                settings.task,
                folder,
            )
            yield folder

    def play(self) -> Run:
        keepers = prepare_policy(self.settings, self.learner)
        with self.folder() as folder:
            return execute(self.settings, keepers, folder, self.context)


def train(task: str, policy: str | type[Learner] | None = None, **options: Unpack[Options]) -> Run:
    """Learn `task` with a built-in method, or with a learner of your own as `policy`."""
    return Request.of(options, {"hours": TRAINING_HOURS}, task=task, policy=policy).play()


def evaluate(
    task: str, policy: PathLike | type[Learner] = "hand", **options: Unpack[Options]
) -> Run:
    """Play `hold`, `random`, `hand`, a Q file or a learner, with no learning and no exploring."""
    budget = {"episodes": EVALUATION_EPISODES}
    return Request.of(options, budget, task=task, policy=policy, learn=False).play()
