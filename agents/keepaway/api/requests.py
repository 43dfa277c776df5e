"""From a call's options to a run that can start."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from keepaway.api.options import COMMANDS, CommandOptions, sort_options
from keepaway.backends.choice import check_available
from keepaway.backends.programs import find_monitor
from keepaway.core.errors import InputError
from keepaway.learning.methods import names_code
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.users.importing import name_of
from keepaway.runs.checkpoint import load_checkpoint
from keepaway.runs.folder import CHECKPOINT, run_folder
from keepaway.runs.identity import settings_in_role
from keepaway.runs.inputs import Inputs
from keepaway.runs.job import read_job
from keepaway.runs.runner import RunContext
from keepaway.runs.settings import Settings, with_a_player

_log = logging.getLogger(__name__)


def requested(command: str, options: Mapping[str, Any]) -> tuple[dict[str, Any], CommandOptions]:
    """What is not given comes from the run that is resumed, or else from the command's defaults."""
    given, handling = sort_options(command, options)
    fallback = dict(COMMANDS[command].defaults)
    if handling.resume and (stored := _stored_settings(folder_to_resume(handling.out), given)):
        fallback = stored
    for alternatives in (settings_in_role("budget"), ("method", "policy")):
        if given.keys() & alternatives:
            fallback = {name: fallback[name] for name in fallback.keys() - alternatives}
    return Settings.with_effect(fallback, fallback | given) | given, handling


def check_side(side: str) -> None:
    if side not in ("keepers", "takers"):
        raise InputError(f"the side is keepers or takers, not {side!r}")


def folder_to_resume(out: Path | None) -> Path:
    if out is None:
        raise InputError("--resume needs --out with the run's folder")
    if not out.exists():
        raise InputError(f"there is no run to resume in {out}: check --out, or leave out --resume")
    return out


def _stored_settings(out: Path, given: dict[str, Any]) -> dict[str, Any] | None:
    if not (out / CHECKPOINT).exists():
        job = read_job(out)
        return job.settings.effective() if job else None
    checkpoint = load_checkpoint(out / CHECKPOINT)
    if checkpoint.why_not_resumable:
        raise InputError(checkpoint.why_not_resumable)
    if str(given.get("mapping")) == checkpoint.progress.facts.get("mapping_file"):
        del given["mapping"]  # The checkpoint knows what that file then held.
    return checkpoint.identity.settings.effective()


@dataclass(frozen=True)
class Request:
    """What is to be played, and how."""

    settings: Settings
    handling: CommandOptions
    given: Inputs  # Objects that were passed in place of names.

    @classmethod
    def of(cls, values: Mapping[str, Any], handling: CommandOptions) -> Self:
        values = dict(values)
        method = values.get("method")
        if callable(method) or names_code(str(method)):
            if values.get("rule"):
                raise InputError("the method is a rule of your own, so give no other")
            values["rule"] = values.pop("method")
        given = {
            name: values[name]
            for name in ("policy", "rule", "source")
            if callable(values.get(name)) or isinstance(values.get(name), ValueFunction)
        }
        values |= {name: name_of(code) for name, code in given.items()}
        origin = "cannot resume with these settings" if handling.resume else None
        return cls(Settings.check(with_a_player(values), origin), handling, Inputs(**given))

    @property
    def context(self) -> RunContext:
        return RunContext(self.handling.observer, self.handling.watch)

    @contextmanager
    def folder(self, backend: str | None = None) -> Iterator[Path]:
        """Check that the run can start, say where it plays, and hold its folder."""
        settings, handling = self.settings, self.handling
        if handling.watch:
            find_monitor()
        label = f"{settings.task}-{settings.method or 'eval'}"
        with run_folder(
            handling.out, label, resume=handling.resume, can_resume=self._can_resume
        ) as folder:
            if not backend:
                check_available(settings.backend, settings.image, settings.open_ports)
            place = backend or settings.backend
            _log.info("Backend: %s. Playing %s into %s.", place, settings.task, folder)
            if settings.seed and settings.backend not in ("sim", "mock"):
                _log.info(
                    "The seed sets only our keepers' own choices, and not the server's noise."
                )
            yield folder

    def _can_resume(self, folder: Path) -> bool:
        if self.settings.our_players:
            return False
        with suppress(InputError):
            checkpoint = folder / CHECKPOINT
            return not (checkpoint.exists() and load_checkpoint(checkpoint).why_not_resumable)
        return False
