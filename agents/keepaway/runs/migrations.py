"""Run folders of format 1, in the terms of today's.

Their instances all had their own states, and their defaults were other than today's.
"""

import json
from collections.abc import Mapping as Values
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from keepaway.core.archive import load_archive
from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.core.files import read_text
from keepaway.learning.methods import FIXED_POLICIES
from keepaway.learning.tables.qfile import FILE_NAME, digest_q, find_q, load_q
from keepaway.learning.tables.value_function import Origin
from keepaway.learning.transfer.mappings import NAMED_MAPPINGS, Mapping, named_mapping
from keepaway.rcss.game import CYCLES_PER_HOUR, Task
from keepaway.runs.folder import CHECKPOINT, RECORD, SOURCE
from keepaway.runs.identity import Identity
from keepaway.runs.settings import Settings


def upgraded_settings(old: Values[str, Any], facts: Values[str, Any]) -> dict[str, Any]:
    values = {name: old[name] for name in Settings.model_fields.keys() & old.keys()}
    values["fade_hours"], values["states"] = old["fade_hours"] or 0, "own"
    if old["method"] == "tied":
        values["whole_rate"], values["parameters"] = 0.3, {"patience": 0}
    values["mapping"] = old["mapping"] or (
        "single" if old["method"] in ("copy", "reuse") else "all"
    )
    if "side" in facts:
        values["our_players"] = f"{facts['players']} {facts['side']}"
    elif old["policy"] == "clients":
        values["our_players"] = "none"
    return Settings.with_effect(values, values)


def upgraded_checkpoint(header: dict[str, Any]) -> dict[str, Any]:
    facts = header["progress"]["facts"]
    settings = upgraded_settings(header["settings"], facts)
    contents = _upgraded_contents(header["contents"], settings)
    # The files in mappings/ listed all instances then, and list fewer now.
    if settings.get("mapping") not in (None, *NAMED_MAPPINGS) and _was_all(settings, contents):
        facts["mapping_file"], settings["mapping"] = settings["mapping"], "all"
    return header | {"settings": settings, "contents": contents}


def _upgraded_contents(old: Values[str, str], settings: Values[str, Any]) -> dict[str, str]:
    contents = {name: value for name, value in old.items() if settings.get(name)}
    if (policy := str(settings["policy"]).lower()) in FIXED_POLICIES:
        contents["policy"] = policy
    return contents


def _was_all(settings: Values[str, Any], contents: Values[str, str]) -> bool:
    target = Task.parse(settings["task"])
    for sizes in product(range(3, target.keepers + 1), range(2, target.takers + 1)):
        with suppress(InputError):
            if (
                first_digest(named_mapping("all", target, Task(*sizes), "own"))
                == contents["mapping"]
            ):
                return True
    return False


def first_digest(mapping: Mapping) -> str | None:
    """What a checkpoint of format 1 holds for this mapping."""
    listed = [f"Instance(mates={mates}, takers={takers})" for mates, takers, _ in mapping.instances]
    instances = f"({', '.join(listed)}{',' * (len(listed) == 1)})"
    text = f"Mapping(target={mapping.target!r}, source={mapping.source!r}, instances={instances})"
    return digest(text.encode()) if mapping.states == "own" else None


def first_identity(record: Values[str, Any], folder: Path) -> Identity:
    """The record names its files. What they held is in the checkpoint, if that was kept."""
    settings = upgraded_settings({**record, **record["budget"]}, record)
    settings["backend"] = settings["backend"].replace("joined", "rcssserver")
    contents = {name: f"{folder} {record[name]}" for name in ("source", "mapping") if record[name]}
    if record["policy"]:
        contents["policy"] = record["policy"]
    with suppress(InputError):
        stored = load_archive(folder / CHECKPOINT, "checkpoint", 1)[0]["contents"]
        contents |= _upgraded_contents(stored, settings)
    recipes = {}
    for name in ("source", "policy"):
        # `run` keeps its source in its own folder, which may have moved since.
        place = folder / SOURCE if name == "source" and "source_hours" in record else record[name]
        with suppress(InputError):
            is_unchanged = place and digest_q(load_q(place)) == contents[name]
            if is_unchanged and (recipe := origin_from_folder(find_q(place)).recipe):
                recipes[name] = recipe
    return Identity(Settings.check(settings), contents, recipes)


def origin_from_folder(q_file: Path) -> Origin:
    """A Q file of format 1 does not say how it was learned, but the record beside it may."""
    with suppress(InputError, KeyError, TypeError, ValueError):
        record = json.loads(read_text(q_file.with_name(RECORD), 1))
        if q_file.name == FILE_NAME and record["format"] == 1:
            earlier = record.get("source_hours") if record["source"] else 0.0
            hours = None if earlier is None else earlier + record["cycles"] / CYCLES_PER_HOUR
            identity = first_identity(record, q_file.parent)
            return Origin(
                hours, identity.recipe(record["cycles"], is_whole=record["status"] == "done")
            )
    return Origin()
