"""What a run's inputs hold, as digests. Files may move, but not change."""

from keepaway.core.digests import digest
from keepaway.learning.methods import NAMED_TAKERS, names_code
from keepaway.learning.tables.qfile import digest_q
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.transfer.mappings import Mapping
from keepaway.learning.users.sources import Source, SourceFunction
from keepaway.runs.code import users_code_key
from keepaway.runs.identity import Identity
from keepaway.runs.inputs import Inputs
from keepaway.runs.settings import Settings

_SHORT = 8  # Of a digest that people read.


def identify(settings: Settings, inputs: Inputs) -> Identity:
    contents, recipes = {}, {}
    if settings.policy:
        contents["policy"] = _policy(settings.policy, inputs.policy)
    if isinstance(inputs.policy, ValueFunction):
        recipes["policy"] = inputs.policy.origin.recipe or contents["policy"]
    if settings.rule:
        contents["rule"] = _code(settings.rule, getattr(inputs.rule, "code", inputs.rule))
    if inputs.source and inputs.mapping:
        contents |= {"source": _source(inputs.source), "mapping": digest_mapping(inputs.mapping)}
        recipes["source"] = inputs.source.origin.recipe or contents["source"]
    if inputs.positioning and inputs.positioning.weights is not None:
        contents["positioning"] = inputs.positioning.content
    if any(takers.name not in NAMED_TAKERS for takers in inputs.takers):
        contents["takers"] = ",".join(
            takers.name if takers.name in NAMED_TAKERS else f"file {takers.content[:_SHORT]}"
            for takers in inputs.takers
        )
    return Identity(settings, contents, recipes)


def digest_mapping(mapping: Mapping) -> str:
    return digest(str(mapping.source), mapping.instances)


def _code(name: str, code: object) -> str:
    return f"{name} {users_code_key(name, code)}" if names_code(name) else name.lower()


def _source(source: Source) -> str:
    return source.fingerprint() if isinstance(source, SourceFunction) else digest_q(source)


def _policy(name: str, policy: object) -> str:
    if not isinstance(policy, ValueFunction):
        return _code(name, policy)
    if not (guidance := policy.guidance):
        return digest_q(policy)
    source, mapping = guidance.source, guidance.mapping
    return digest(
        digest_q(policy),
        digest_q(source) if isinstance(source, ValueFunction) else source,
        mapping and digest_mapping(mapping),
        guidance.rule,
        guidance.parameters,
    )
