"""Turning a run's settings into the keepers' policy."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.learning import agent, transfer
from keepaway.learning.assembly import Policy, Rates
from keepaway.learning.external import Learner, import_learner
from keepaway.learning.mappings import NAMED_MAPPINGS, Mapping, named_mapping, read_mapping
from keepaway.learning.qfile import SHIPPED, load_q, pack
from keepaway.learning.values import Layer, ValueFunction
from keepaway.rcss.game import Task
from keepaway.runs.settings import Settings

FIXED_POLICIES = {"hold": agent.ALWAYS_HOLD, "random": agent.RANDOM, "hand": agent.HAND_CODED}
SINGLE = "single"  # In place of a mapping file: only the instance of the nearest players.
_ONE_INSTANCE_METHODS = ("copy", "reuse")


@dataclass(frozen=True)
class PreparedPolicy:
    policy: Policy
    learner: type[Learner] | None = None
    # Digests of what the settings only name, by setting. Files may move, but not change.
    contents: tuple[tuple[str, str], ...] = ()


def names_learner(policy: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.]*:\w[\w.]*", policy)) and not policy.endswith(".npz")


def prepare_policy(settings: Settings, learner: type[Learner] | None = None) -> PreparedPolicy:
    """Read and check every file that the settings name."""
    task = settings.game.task
    rates = Rates(settings.alpha, settings.epsilon, settings.trace_decay, settings.fade_hours)
    if settings.policy and not learner and not names_learner(settings.policy):
        return _fixed(settings, settings.policy, task)
    source = load_q(settings.source) if settings.source else None
    mapping = choose_mapping(settings, source.task) if source else None
    contents = (("source", _digest(source)), ("mapping", _digest(mapping)))
    advisor = None
    if source and mapping and settings.method in (None, "advice"):
        advisor = transfer.advisor(source, mapping)
    if settings.policy:
        policy = Policy(agent.EXTERNAL, None, advisor, rates if settings.learn else Rates())
        return PreparedPolicy(policy, learner or import_learner(settings.policy), contents)
    q = ValueFunction(task, _starting_layers(settings, source, mapping))
    return PreparedPolicy(Policy(agent.LEARNED, q, advisor, rates), None, contents)


def _fixed(settings: Settings, name: str, task: Task) -> PreparedPolicy:
    if settings.learn:
        raise InputError(f"the policy {name} cannot learn: use eval, or choose a --method")
    if settings.source:
        raise InputError(f"the policy {name} takes no advice from a source")
    if name.lower() in FIXED_POLICIES:
        return PreparedPolicy(Policy(FIXED_POLICIES[name.lower()]))
    named = [*FIXED_POLICIES, *(file.stem for file in sorted(SHIPPED.glob("*.npz")))]
    if re.fullmatch(r"[\w-]*", name) and name not in named and not Path(name).exists():
        raise InputError(f"{name!r} is no policy or Q file; {suggest(name, named)}")
    q = load_q(name)
    if q.task != task:
        raise InputError(f"{name} is a Q file for {q.task}, not for {task}")
    return PreparedPolicy(Policy(agent.LEARNED, q), None, (("policy", _digest(q)),))


def choose_mapping(settings: Settings, source: Task) -> Mapping:
    target, takes_one = settings.game.task, settings.method in _ONE_INSTANCE_METHODS
    name = settings.mapping or (SINGLE if takes_one else "nearest")
    if name in NAMED_MAPPINGS:
        mapping = named_mapping(name, target, source)
    else:
        mapping = read_mapping(Path(name).expanduser())
    if (mapping.target, mapping.source) != (target, source):
        raise InputError(
            f"{settings.mapping} maps {mapping.target} from {mapping.source},"
            f" and this run needs {target} from {source}"
        )
    if takes_one and len(mapping.instances) > 1:
        raise InputError(
            f"{settings.method} takes one instance,"
            f" and {settings.mapping} has {len(mapping.instances)}"
        )
    return mapping


def _starting_layers(
    settings: Settings, source: ValueFunction | None, mapping: Mapping | None
) -> tuple[Layer, ...]:
    game = settings.game
    blank = Layer.blank(
        game.task, settings.tiling, game.field, 1 if settings.shared else game.task.keepers
    )
    layers: tuple[Layer, ...] = (blank,)
    if source and mapping and settings.method != "advice":
        layers = (transfer.copy if settings.method == "copy" else transfer.prior)(
            blank, source, mapping
        )
    return transfer.tied(layers, game.field) if settings.method == "tied" else layers


def _digest(content: ValueFunction | Mapping | None) -> str:
    header, arrays = pack(content) if isinstance(content, ValueFunction) else (content, {})
    data = b"".join([repr(header).encode(), *(array.tobytes() for array in arrays.values())])
    return hashlib.sha256(data).hexdigest()[:16]
