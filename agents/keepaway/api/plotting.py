"""Drawing what a Q file has learned."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keepaway.api.options import PathLike, sort_options
from keepaway.backends.playing_out import play_out
from keepaway.core.errors import InputError
from keepaway.core.files import numbered, replacing
from keepaway.core.records import Floats
from keepaway.learning.assembly import Policy
from keepaway.learning.methods import LEARNED
from keepaway.learning.rules.rule import Rule
from keepaway.learning.rules.situation import Situation
from keepaway.learning.tables.qfile import load_q
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.reports.figures import render
from keepaway.reports.values import draw_values
from keepaway.runs.inputs import Inputs, read_inputs
from keepaway.runs.settings import Settings

_KINDS = ("svg", "pdf", "png")
_HOURS = 0.5


def plot(q: PathLike, **options: Any) -> Path:
    """Draw Q against each variable, around the states that its keepers meet on `sim`."""
    values, handling = sort_options("plot", options)
    loaded, name = load_q(q), Path(q).expanduser().resolve().name.removesuffix(".npz")
    free = (
        path for stem in numbered(f"{name}-values") if not (path := Path(f"{stem}.svg")).exists()
    )
    out = handling.out or next(free)
    if (kind := out.suffix[1:].lower()) not in _KINDS:
        raise InputError(f"{out}: a plot is written as {', '.join(_KINDS)}")
    values |= {"task": str(loaded.task), "policy": q, "learn": False, "backend": "sim"}
    states = _states_met(Settings.check(values), Inputs(policy=loaded))
    figure = render(draw_values(loaded, states, name), kind)
    with replacing(out) as file:
        file.write(figure)
    return out


def _states_met(settings: Settings, given: Inputs) -> Floats:
    """By greedy play."""
    states: list[Floats] = []

    def note(now: Situation) -> int:
        states.append(now.state)
        return now.greedy()

    inputs = read_inputs(settings, given)
    assert inputs.positioning
    rule = Rule("note", note, plain_python=True)
    policy = Policy(LEARNED, inputs.policy.mean(), rule=rule)
    policy = replace(policy, positioning=inputs.positioning, takers=inputs.takers)
    play_out(settings.game, policy, settings.seed, round(_HOURS * CYCLES_PER_HOUR))
    return np.array(states)
