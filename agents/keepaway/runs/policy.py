"""Turning a run's settings, and the files that they name, into the keepers' policy."""

import logging
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.learning.assembly import Policy, Rates
from keepaway.learning.learners import Learner, import_learner, names_learner
from keepaway.learning.methods import EPSILON_GREEDY, FIXED_POLICIES, IN_PYTHON, LEARNED, METHODS
from keepaway.learning.tables.layers import Guidance, Layer, Origin, ValueFunction
from keepaway.learning.tables.qfile import SHIPPED, digest_q, find_q, load_q
from keepaway.learning.transfer.mappings import (
    NAMED_MAPPINGS,
    Mapping,
    named_mapping,
    read_mapping,
)
from keepaway.learning.transfer.starts import advisor, starting_layers
from keepaway.rcss.game import Task
from keepaway.runs.code import learner_code
from keepaway.runs.identity import Identity
from keepaway.runs.migrations import origin_from_folder
from keepaway.runs.settings import Settings


@dataclass(frozen=True)
class PreparedPolicy:
    """A policy, with what it was made from."""

    policy: Policy
    identity: Identity
    learner: type[Learner] | None = None
    mapping: Mapping | None = None
    facts: dict[str, object] = field(default_factory=dict)  # For the run's record.


def prepare_policy(
    settings: Settings,
    learner: type[Learner] | None = None,
    source: ValueFunction | None = None,
    mapping: Mapping | None = None,
) -> PreparedPolicy:
    """Read and check every file that the settings name, unless its content is given."""
    if settings.policy and not learner and not names_learner(settings.policy):
        return _fixed(settings, settings.policy)
    contents, recipes, facts = {}, {}, dict[str, object]()
    if settings.source:
        source = source or _load(settings.source)
        mapping = mapping or choose_mapping(settings, source.task)
        contents = {"source": digest_q(source), "mapping": digest_mapping(mapping)}
        recipes = {"source": source.origin.recipe or contents["source"]}
        facts = {"source_task": str(source.task), "source_hours": source.origin.hours}
        facts |= {"instances": len(mapping.instances), "states": mapping.states}
        if settings.states and settings.preset.start == "copy" and len(source.layers) == 1:
            logging.getLogger(__name__).warning(
                "states has no effect here: copy reads no instance of a source with one layer."
            )
    if settings.policy:
        learner = learner or import_learner(settings.policy)
        contents["policy"] = f"{settings.policy} {learner_code(settings.policy.partition(':')[0])}"
    policy = _learning(settings, source, mapping)
    return PreparedPolicy(policy, Identity(settings, contents, recipes), learner, mapping, facts)


def _learning(settings: Settings, source: ValueFunction | None, mapping: Mapping | None) -> Policy:
    game, method = settings.game, settings.preset
    takes_advice = settings.policy or method.rule != EPSILON_GREEDY
    advice = advisor(source, mapping) if source and mapping and takes_advice else None
    if settings.policy:
        return Policy(IN_PYTHON, None, advice)
    learners = 1 if settings.shared else game.task.keepers
    blank = Layer.blank(game.task, settings.tiling, game.field, learners)
    layers = starting_layers(method.start, blank, game.field, source, mapping)
    q = ValueFunction(game.task, layers, untrained=tuple(range(learners)))
    if source and mapping and advice:
        q = replace(q, guidance=Guidance(str(settings.method), source.mean(), mapping))
    rates = Rates(settings.alpha, settings.epsilon, settings.trace_decay, settings.fade_hours)
    return Policy(LEARNED, q, advice, rates, method.rule)


def _fixed(settings: Settings, name: str) -> PreparedPolicy:
    if settings.learn:
        raise InputError(f"the policy {name} cannot learn: use eval, or choose a --method")
    if settings.source:
        raise InputError(f"the policy {name} takes no advice from a source")
    if name.lower() in FIXED_POLICIES:
        identity = Identity(settings, {"policy": name.lower()}, {})
        return PreparedPolicy(Policy(FIXED_POLICIES[name.lower()]), identity)
    named = [*FIXED_POLICIES, *(file.stem for file in sorted(SHIPPED.glob("*.npz")))]
    if re.fullmatch(r"[\w-]*", name) and name not in named and not Path(name).exists():
        raise InputError(f"{name!r} is no policy or Q file; {suggest(name, named)}")
    q = _load(name)
    if q.task != settings.game.task:
        raise InputError(f"{name} is a Q file for {q.task}, not for {settings.task}")
    content, policy = digest_q(q), Policy(LEARNED, q.for_whole_team())
    if guidance := q.guidance:
        content = digest(content, digest_q(guidance.source), digest_mapping(guidance.mapping))
        advice, rule = advisor(guidance.source, guidance.mapping), METHODS[guidance.method].rule
        policy = replace(policy, advisor=advice, rule=rule)
    identity = Identity(settings, {"policy": content}, {"policy": q.origin.recipe or content})
    return PreparedPolicy(policy, identity)


def _load(name: str) -> ValueFunction:
    q = load_q(name)
    return q if q.origin != Origin() else replace(q, origin=origin_from_folder(find_q(name)))


def digest_mapping(mapping: Mapping) -> str:
    return digest(str(mapping.source), mapping.instances)


def choose_mapping(settings: Settings, source: Task, folder: Path = Path()) -> Mapping:
    """A mapping file is looked for from `folder`."""
    target, name = settings.game.task, str(settings.mapping)
    if name.lower() in NAMED_MAPPINGS:
        mapping = named_mapping(name.lower(), target, source, settings.states or "copied")
    else:
        mapping = read_mapping(folder / Path(name).expanduser(), settings.states)
    if (mapping.target, mapping.source) != (target, source):
        raise InputError(
            f"{name} maps {mapping.target} from {mapping.source},"
            f" and this run needs {target} from {source}"
        )
    if settings.preset.takes_one_instance and len(mapping.instances) > 1:
        raise InputError(
            f"{settings.method} takes one instance, and {name} has {len(mapping.instances)}"
        )
    return mapping


def rehearse(
    settings: Settings, source: ValueFunction | None, mapping: Mapping | None
) -> ValueFunction | None:
    """The layers that a run would end with. It fails as that run would, but before any training."""
    return _learning(settings, source, mapping).q
