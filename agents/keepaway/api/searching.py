"""Learning how one side plays without the ball."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from keepaway.api.options import COMMANDS, CommandOptions, PathLike, sort_options
from keepaway.api.requests import check_side, folder_to_resume
from keepaway.backends.starting import compile_backend
from keepaway.core.errors import InputError
from keepaway.learning.assembly import Rates
from keepaway.learning.methods import BEST_METHOD, names_code
from keepaway.rcss.game import Side
from keepaway.runs.contents import identify
from keepaway.runs.folder import CHECKPOINT, run_folder
from keepaway.runs.inputs import read_inputs
from keepaway.runs.policy import build_policy
from keepaway.runs.settings import Settings
from keepaway.runs.typed import split_takers
from keepaway.searches.evolving import Search
from keepaway.searches.found import Found
from keepaway.searches.history import History
from keepaway.searches.plan import Plan
from keepaway.studies.pools import open_pool


def search(side: Side, task: str, policy: PathLike | None = None, **options: Any) -> Found:
    """Learn the keepers' positioning and passing, or takers against the keepers' `policy`."""
    given, handling = sort_options("search", options | {"policy": policy})
    before = _resumed(handling)
    if before:
        stored = before.identity.settings.effective() | before.plan.model_dump()
        given = {name: stored.get(name) for name in COMMANDS["search"].options} | given
    given = {name: value for name, value in given.items() if value is not None}
    plan = Plan.check({name: given.pop(name) for name in given.keys() & Plan.model_fields.keys()})
    settings = _settings(side, given | {"task": task, "backend": "sim"})
    inputs = read_inputs(settings)
    frozen = replace(build_policy(settings, inputs), rates=Rates(), learning=False)
    history = History(side, identify(settings, inputs), plan)
    if before:
        before.check_continued_by(history)
        history = replace(before, identity=history.identity, plan=plan)
    label = f"{settings.task}-{side}"
    with run_folder(
        handling.out, label, resume=handling.resume, can_resume=_holds_search
    ) as folder:
        logging.getLogger(__name__).info("Backend: sim. Searching into %s.", folder)
        if not handling.scheduler:
            compile_backend("sim")  # Once, and not once in each worker.
        # The optimiser's eigenvectors, and so its candidates, vary with the number of threads.
        with (
            open_pool(handling.workers, handling.scheduler, plan.population) as pool,
            threadpool_limits(1),
        ):
            return Search(history, frozen, folder).run(pool, handling.observer)


def _resumed(handling: CommandOptions) -> History | None:
    folder = folder_to_resume(handling.out) if handling.resume else None
    return History.load(folder) if folder and (folder / CHECKPOINT).exists() else None


def _holds_search(folder: Path) -> bool:
    try:
        return bool(History.load(folder))
    except InputError:
        return False


def _settings(side: str, values: dict[str, Any]) -> Settings:
    check_side(side)
    if side == "keepers":
        if "policy" in values:
            raise InputError(
                "the keepers learn their own policy: start from a team's --positioning"
            )
        return Settings.check(
            values | {"method": BEST_METHOD, "shared": True, "parameters": {"patience": 0}}
        )
    settings = Settings.check({"policy": "hand", "learn": False} | values)
    if names_code(str(settings.policy)):
        raise InputError("takers are searched against hold, random, hand or a Q file")
    if len(split_takers(settings.takers)) > 1 or settings.takers == "chase":
        raise InputError("a search of takers starts from standard, learned or one takers file")
    return settings
