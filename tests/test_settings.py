"""Every option that a command accepts has an effect, or is refused."""

import json
import re
from pathlib import Path

import pytest

import keepaway
from helpers import ROOT, command
from keepaway.api.options import COMMANDS, OPTIONS
from keepaway.core.options import option_of
from keepaway.learning.methods import METHODS
from keepaway.runs.identity import Identity, settings_in_role
from keepaway.runs.settings import Learning, Settings

# Another value for each setting. A new setting must be added here.
OTHERS = {
    "alpha": 0.03,
    "epsilon": 0.5,
    "fade_hours": 0.01,
    "trace_decay": 0.9,
    "shared": True,
    "tilings": 2,
    "tile_metres": 9,
    "tile_degrees": 70,
    "field": 31,
    "vision": "90",
    "backend": "mock",
    "image": "other",
    "open_ports": True,
    "real_time": True,
    "seed": 8,
    "hours": 0.01,
    "episodes": 7,
    "record": "2",
    "method": "sarsa",
    "policy": "random",
    "source": "other/weights.npz",
    "mapping": "all",
    "states": "own",
    "takers": "chase",
    "positioning": "team-3v2",
    "rule": "bonus",
    "parameters": {"scale": 0.1},
    "plain_python": True,
    "frozen_hours": 0.01,
    "whole_rate": 0.9,
    "games": 2,
}
NOT_OPTIONS = {"task", "learn", "our_players"}


class Witness:
    """Its play depends on all that it is told."""

    def __init__(self, setup):
        self.setup = setup
        self.told = sum(float(getattr(setup, name)) for name in Learning.model_fields)

    def start(self, state):
        self.told = (self.told * 7919 + (self.setup.advice() or (0, 0))[1]) % 1009
        return int(self.told) % self.setup.task.keepers

    def step(self, reward, state):
        return self.start(state)

    def end(self, reward):
        pass


CALLS = {
    **{name: ("train", {"method": name, "source": "source"}) for name in METHODS},
    "sarsa": ("train", {"method": "sarsa"}),
    "learner": ("train", {"policy": Witness, "source": "source"}),
    "frozen learner": ("evaluate", {"policy": Witness, "source": "source"}),
    "hand": ("evaluate", {"policy": "hand"}),
    "Q file": ("evaluate", {"policy": "best-4v3"}),
}


def test_every_setting_is_walked():
    assert OTHERS.keys() == Settings.model_fields.keys() - NOT_OPTIONS


@pytest.mark.parametrize(("function", "base"), CALLS.values(), ids=CALLS)
def test_each_setting_changes_the_result_or_is_refused(function, base):
    def outcome(**changes):
        options = {"backend": "sim", "episodes": 25, "record": "1"} | base | changes
        run = getattr(keepaway, function)("4v3", **options)
        weights = keepaway.load_q(run.weights).layers[0].table.sum() if run.weights.exists() else 0
        return (
            weights,
            len(run.frozen),
            *((run.folder / name).read_text() for name in ("episodes.kwy", "replay.rcg")),
        )

    for seed, out in enumerate(("source", "other")):
        keepaway.train("3v2", backend="sim", method="tied", hours=0.5, seed=seed, out=out)
    usual, refusals = outcome(), 0
    assert outcome() == usual
    for name, value in OTHERS.items():
        try:
            is_same = name == "plain_python" or value in (base.get(name), base.get("method"))
            assert (outcome(**{name: value}) == usual) == is_same, name
        except keepaway.InputError:
            refusals += 1
    assert 0 < refusals < len(OTHERS) - 5


@pytest.mark.parametrize("name", OTHERS)
def test_each_setting_tells_trials_apart_unless_it_leaves_results_alone(name):
    usual = Settings.check({"task": "4v3", "backend": "docker", "method": "tied"})
    changed = usual.model_copy(
        update={name: str(OTHERS[name]) if name == "field" else OTHERS[name]}
    )
    one, other = (Identity(each, {}, {}) for each in (usual, changed))
    # Files count by their contents, which the tests of reports and of resuming change.
    exempt = name in (
        "record",
        "open_ports",
        "plain_python",
        "frozen_hours",
        *settings_in_role("file"),
    )
    assert ((one.trial, one.budget) == (other.trial, other.budget)) == exempt


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: keepaway.evaluate("3v2", alpha=0.1), "evaluate takes no alpha"),
        (lambda: keepaway.train("3v2", alpah=0.1), "did you mean 'alpha'"),
        (lambda: keepaway.run("4v3", policy="hand"), "run takes no policy"),
        (lambda: keepaway.run("3v2", source_hours=1), "source_hours would have no effect"),
        (lambda: keepaway.run("4v3", 1, source="best-3v2"), "source_hours would have no effect"),
        (lambda: keepaway.join("keepers", "3v2", field=30), "join takes no field"),
        (lambda: keepaway.join("takers", "3v2", epsilon=0.1), "epsilon would have no effect"),
        (lambda: keepaway.serve("3v2", backend="sim"), "serve takes no backend"),
        (lambda: keepaway.compare("e.toml", workers=1, scheduler="x"), "workers would have no"),
    ],
)
def test_options_that_a_function_has_no_use_for(call, cause):
    with pytest.raises(keepaway.InputError, match=cause):
        call()
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", METHODS)
def test_a_method_with_no_options_has_the_tuned_values_in_the_manual(name):
    source = "best-3v2" if METHODS[name].mapping else None
    folder = keepaway.train("4v3", backend="sim", episodes=1, method=name, source=source).folder
    stored = json.loads((folder / "run.json").read_text())
    row = rf"^\| `{name}` \|.*\| (\S+) \| (\S+) \| (\S+) \|$"
    listed = re.search(row, (ROOT / "docs/methods.md").read_text(), re.M).groups()
    assert [stored[key] for key in ("alpha", "epsilon", "fade_hours")] == list(map(float, listed))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_comes_from_the_declarations(name, capsys):
    assert command(name.replace("evaluate", "eval"), "--help") == 0
    printed = "".join(capsys.readouterr().out.split())
    for option in COMMANDS[name].options:
        assert f"--{option.replace('_', '-')}" in printed
        assert "" != "".join(option_of(OPTIONS[option]).help.split()) in printed
