"""Turning a run's settings and inputs into its policy."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

from keepaway.core.errors import InputError
from keepaway.learning.assembly import Policy, Rates
from keepaway.learning.methods import FIXED_POLICIES, LEARNED, RULES, names_code
from keepaway.learning.rules.rule import Rule
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.value_function import Guidance, ValueFunction
from keepaway.learning.transfer.mappings import Mapping, named_mapping
from keepaway.learning.transfer.starts import advisor, prior, starting_layers
from keepaway.learning.transfer.tied import refitted, tied
from keepaway.learning.users.learners import can_freeze, learner_rule
from keepaway.learning.users.sources import SourceFunction
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.runs.contents import identify
from keepaway.runs.identity import Identity
from keepaway.runs.inputs import NOTHING, Inputs, read_inputs
from keepaway.runs.settings import Learning, Settings

_USUAL_RULE = "greedy"
# A warm start's rates have faded by its source's hours, but must still learn another game.
_MOST_FADED_HOURS = 20

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PreparedPolicy:
    """A policy, with what it was made from."""

    policy: Policy
    identity: Identity
    mapping: Mapping | None = None
    facts: dict[str, object] = field(default_factory=dict)  # For the run's record.


def prepare_policy(settings: Settings, given: Inputs = NOTHING) -> PreparedPolicy:
    """Read and check all that the settings name, unless it is given, and compile the rule."""
    inputs = read_inputs(settings, given)
    policy = build_policy(settings, inputs)
    facts = Settings.with_effect({"positioning": policy.positioning.name}, settings.effective())
    if policy.rule:
        facts |= {"all_parameters": _plain(policy.rule), "compiled": bool(policy.rule.compiled)}
    if (source := inputs.source) and (mapping := inputs.mapping):
        facts |= {"source_task": str(source.task), "source_hours": source.origin.hours}
        facts |= {"instances": len(mapping.instances), "states": mapping.states}
        _say_what_is_unused(settings, source)
    return PreparedPolicy(policy, identify(settings, inputs), inputs.mapping, facts)


def _plain(rule: Rule) -> dict[str, Any]:
    return {
        name: value
        for name, value in rule.parameters.items()
        if isinstance(value, int | float | str)
    }


def _say_what_is_unused(settings: Settings, source: ValueFunction | SourceFunction) -> None:
    if settings.preset.start == "copy" and isinstance(source, ValueFunction):
        if settings.states and len(source.layers) == 1:
            _log.warning(
                "states has no effect here: copy reads no instance of a source with one layer."
            )
        if (
            source.guidance
            and source.guidance.rule != _USUAL_RULE
            and source.task == settings.game.task
        ):
            _log.warning(
                "Only the source's Q is carried on, and not its rule, %s.", source.guidance.rule
            )


def build_policy(settings: Settings, inputs: Inputs) -> Policy:
    """It fails as a run would, but before anything is compiled or played."""
    if settings.method:
        policy = _by_method(settings, inputs)
    elif names_code(str(settings.policy)) and not isinstance(inputs.policy, ValueFunction):
        policy = _by_learner(settings, inputs)
    elif settings.learn:
        raise InputError(
            f"the policy {settings.policy} cannot learn: use eval, or choose a --method"
            + " (copy carries on from a --source)" * bool(inputs.policy)
        )
    else:
        policy = _by_q_file(settings, inputs) if inputs.policy else _fixed(settings)
    if settings.plain_python and not policy.rule:
        raise InputError("plain_python would have no effect: no rule is played here")
    assert inputs.positioning
    return replace(
        policy, takers=inputs.takers, positioning=inputs.positioning, learning=settings.learn
    )


def _by_method(settings: Settings, inputs: Inputs) -> Policy:
    game, method, source = settings.game, settings.preset, inputs.source
    if method.starts_from_source and isinstance(source, SourceFunction):
        raise InputError(
            f"{settings.method} starts from the source's tables, and {source.name} has none:"
            " choose a method that takes advice"
        )
    learners = 1 if settings.shared else game.task.keepers
    blank = Layer.blank(game.task, settings.tiling, game.field, learners, method.start == "extra")
    start_from = source if method.starts_from_source else None
    layers = starting_layers(method.start, blank, start_from, inputs.mapping)
    if method.start == "tied":
        layers = tied(layers, game.field, settings.whole_rate)
    q = ValueFunction(game.task, layers, untrained=tuple(range(learners)))
    before = Guidance(_USUAL_RULE, {"patience": method.patience})
    if method.start == "copy" and source.task == game.task:
        q = ValueFunction(game.task, refitted(layers, game.field))
        faded = round(min(source.origin.hours or 0, _MOST_FADED_HOURS) * CYCLES_PER_HOUR)
        before = replace(source.guidance or before, cycles=faded)
    name = settings.rule or method.rule
    parameters = (before.parameters if name == before.rule else {}) | (settings.parameters or {})
    rates = Rates(settings.alpha, settings.epsilon, settings.trace_decay, settings.fade_hours)
    policy = _with_rule(q, settings, inputs, name, parameters)
    return replace(policy, rates=rates, cycles_before=before.cycles)


def _with_rule(
    q: ValueFunction, settings: Settings, inputs: Inputs, name: str, parameters: dict[str, Any]
) -> Policy:
    source, mapping, has_extra = inputs.source, inputs.mapping, q.actions > q.task.keepers
    rule = inputs.rule
    if not isinstance(rule, Rule):
        rule = Rule.of(name, rule, parameters, settings.plain_python)
    if name in RULES and has_extra != (name == "extra-action"):
        raise InputError("the rule extra-action, and no other, goes with the method of that name")
    if name == _USUAL_RULE:
        if source and not settings.preset.starts_from_source:
            raise InputError("the source would have no effect: the rule greedy takes no advice")
        if not rule.parameters["patience"]:
            return Policy(LEARNED, q)
        return Policy(LEARNED, replace(q, guidance=Guidance(name, _plain(rule))), rule=rule)
    if name in RULES and not source:
        raise InputError(f"the rule {name} needs a source: give --source with a Q file")
    kept = source.name if isinstance(source, SourceFunction) else source and source.mean()
    q = replace(q, guidance=Guidance(name, _plain(rule), kept, mapping))
    return Policy(LEARNED, q, advisor(source, mapping) if mapping else None, rule=rule)


def _by_learner(settings: Settings, inputs: Inputs) -> Policy:
    if settings.rule:
        raise InputError("give a learner or a rule, not both: a rule works on our SARSA")
    if settings.frozen_hours and not can_freeze(inputs.policy):
        raise InputError(f"for frozen tests, the learner {settings.policy} needs a method freeze()")
    options = settings.model_dump(include=set(Learning.model_fields))
    options |= {"task": settings.game.task, "learning": settings.learn}
    if not settings.learn:
        options |= {"alpha": 0.0, "epsilon": 0.0}
    given = settings.parameters or {}
    rule = learner_rule(str(settings.policy), inputs.policy, given, settings.seed, options)
    advice = advisor(inputs.source, inputs.mapping) if inputs.mapping else None
    return Policy(LEARNED, None, advice, rule=rule)


def _fixed(settings: Settings) -> Policy:
    for name in ("source", "rule", "parameters"):
        if getattr(settings, name):
            raise InputError(f"the policy {settings.policy} takes no {name}")
    return Policy(FIXED_POLICIES[str(settings.policy).lower()])


def _by_q_file(settings: Settings, inputs: Inputs) -> Policy:
    """With the rule and the source that it was learned with, unless others are given."""
    q, game = inputs.policy, settings.game
    if q.task.keepers > game.task.keepers or q.task.takers > game.task.takers:
        raise InputError(f"{settings.policy} is a Q file for {q.task}, not for {settings.task}")
    if q.task != game.task:
        mapping = named_mapping("nearest", game.task, q.task)
        blank = Layer.blank(game.task, q.layers[0].tiling, game.field, 1)
        q = ValueFunction(game.task, prior(blank, q, mapping))
    learned = q.guidance or Guidance(_USUAL_RULE)
    name = settings.rule or learned.rule
    # A file may come from anyone, so code is run only if the user names it.
    if names_code(name) and not settings.rule:
        raise InputError(
            f"{settings.policy} was learned with a rule of its own: add --rule {name}, or"
            f" --rule {_USUAL_RULE} to play its Q alone"
        )
    if not inputs.source and name != _USUAL_RULE:
        if isinstance(learned.source, str):
            raise InputError(
                f"{settings.policy} was learned with advice: add --source {learned.source}, or"
                f" --rule {_USUAL_RULE} to play its Q alone"
            )
        inputs = replace(inputs, source=learned.source, mapping=learned.mapping)
    parameters = (learned.parameters if name == learned.rule else {}) | (settings.parameters or {})
    policy = _with_rule(q.for_whole_team(), settings, inputs, name, parameters)
    return replace(policy, cycles_before=learned.cycles)
