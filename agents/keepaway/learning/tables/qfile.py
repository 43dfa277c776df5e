"""Q files: a value function with all that is needed to read it. See docs/formats.md."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from keepaway.core.archive import Arrays, load_archive, save_archive, with_prefix
from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.learning.methods import RULES, names_code
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.tables.value_function import Guidance, Origin, ValueFunction
from keepaway.learning.tactics import checked_weights
from keepaway.learning.transfer.mappings import Instance, check_count, mapping_keys, parse_mapping
from keepaway.rcss.game import Task

FORMAT = 2
FILE_NAME = "weights.npz"
SHIPPED = Path(__file__).parent.parent / "shipped"

_KIND = "Q file"
_MAX_LAYERS = 64
_OF_SOURCE = "source_"
_ORIGIN = TypeAdapter(Origin)


def find_q(name: str | Path) -> Path:
    """A Q file by its path, its run folder, or the name that it is shipped under."""
    path = Path(name).expanduser()
    if path.exists():
        return path / FILE_NAME if path.is_dir() else path
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.npz"))}
    if found := shipped.get(str(name).removesuffix(".npz")):
        return found
    raise InputError(f"{name}: no such file, nor a shipped Q file; {suggest(path.stem, shipped)}")


def load_q(name: str | Path) -> ValueFunction:
    """Read a Q file, given its path, its run folder, or the name of a shipped one."""
    path = find_q(name)
    return unpack(*load_archive(path, _KIND, FORMAT), path)


def save_q(path: Path, q: ValueFunction) -> None:
    save_archive(path, _KIND, FORMAT, *pack(q))


def digest_q(q: ValueFunction) -> str:
    """Of its values alone. Checkpoints hold these, so a file's digest must never change."""
    header, arrays = _pack_values(q)
    return digest(repr(header).encode(), *(array.tobytes() for array in arrays.values()))


def pack(q: ValueFunction) -> tuple[dict[str, Any], Arrays]:
    header, arrays = _pack_values(q)
    header |= {"untrained": q.untrained, "origin": asdict(q.origin)}
    if q.positioning is not None:
        arrays["positioning"] = q.positioning
    if guidance := q.guidance:
        source, mapping = guidance.source, guidance.mapping
        header["guidance"] = entry = vars(guidance) | {"mapping": mapping and mapping_keys(mapping)}
        if isinstance(source, ValueFunction):
            entry["source"], of_source = pack(source)
            arrays |= {_OF_SOURCE + name: array for name, array in of_source.items()}
    return header, arrays


def _pack_values(q: ValueFunction) -> tuple[dict[str, Any], Arrays]:
    arrays: Arrays = {}
    for index, layer in enumerate(q.layers):
        arrays[f"table_{index}"], arrays[f"mix_{index}"] = layer.table, layer.mix
        arrays[f"mates_{index}"] = np.array([instance.mates for instance in layer.instances])
        arrays[f"takers_{index}"] = np.array([instance.takers for instance in layer.instances])
        if any(instance.watched != instance.takers for instance in layer.instances):
            arrays[f"watched_{index}"] = np.array([each.watched for each in layer.instances])
    layers = [{"tiling": layer.tiling.model_dump(), "rate": layer.rate} for layer in q.layers]
    return {"task": str(q.task), "layers": layers}, arrays


def unpack(header: dict[str, Any], arrays: Arrays, path: Path) -> ValueFunction:
    """Compiled code checks no bounds, so every shape and index is checked here."""
    try:
        task = Task.parse(header["task"])
        if not 1 <= len(header["layers"]) <= _MAX_LAYERS:
            raise ValueError
        layers = tuple(
            _layer(task, index, entry, arrays) for index, entry in enumerate(header["layers"])
        )
        whole = layers[0]
        actions = {whole.table.shape[2], *(layer.mix.shape[1] for layer in layers)}
        extra = {task.keepers + 1} if len(layers) == 1 else None
        fits = whole.task == task and actions in ({task.keepers}, extra)
        if not fits or any(len(layer.table) > len(whole.table) for layer in layers):
            raise ValueError
        # Format 1 does not say who is untrained, but their first tables are still blank.
        blank = [keeper for keeper, table in enumerate(whole.table) if not table.any()]
        untrained = tuple(header.get("untrained", blank))
        if not all(type(keeper) is int and 0 <= keeper < len(whole.table) for keeper in untrained):
            raise ValueError
        origin = _ORIGIN.validate_python(header.get("origin", {}))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError, TypeError, ValueError:
        raise InputError(f"{path}: its tables do not fit its header") from None
    guidance = _guidance(task, header["guidance"], arrays, path) if "guidance" in header else None
    positioning = checked_weights(arrays["positioning"], path) if "positioning" in arrays else None
    return ValueFunction(task, layers, untrained, origin, guidance, positioning)


def _guidance(task: Task, entry: Any, arrays: Arrays, path: Path) -> Guidance:
    with suppress(KeyError, TypeError, ValueError):
        source, rule = entry["source"], entry["rule"]
        mapping = entry["mapping"] and parse_mapping(entry["mapping"], path)
        fits = bool(source) == bool(mapping) and (not mapping or mapping.target == task)
        if isinstance(source, dict):
            source = unpack(source, with_prefix(arrays, _OF_SOURCE), path)
            fits = fits and mapping.source == source.task
        if fits and (rule in RULES or names_code(rule)):
            return Guidance(rule, dict(entry["parameters"]), source, mapping, int(entry["cycles"]))
    raise InputError(f"{path}: its source does not fit its header")


def _layer(task: Task, index: int, entry: dict[str, Any], arrays: Arrays) -> Layer:
    table = arrays[f"table_{index}"].astype(np.float32, casting="same_kind")
    mix = arrays[f"mix_{index}"].astype(np.float64, casting="same_kind")
    mates, takers = (
        arrays[f"{role}_{index}"].astype(int, casting="safe") for role in ("mates", "takers")
    )
    watched = arrays.get(f"watched_{index}", takers).astype(int, casting="safe")
    rate = float(entry["rate"])
    if not (np.isfinite(table).all() and np.isfinite(mix).all() and np.isfinite(rate)):
        raise InputError("holds NaN or infinite values")
    (count, mate_count), (_, taker_count) = mates.shape, takers.shape
    check_count(count, "a layer")
    own = Task(mate_count + 1, taker_count)
    learners, variables, actions, _ = table.shape
    if not (
        table.size
        and own.keepers <= task.keepers
        and own.takers <= task.takers
        and learners in (1, task.keepers)
        and variables == own.variables
        and actions <= own.keepers + (index == 0)
        and mix.ndim == 3
        and mix.shape[::2] == (count, actions)
        and 0 <= mates.min() <= mates.max() < task.keepers - 1
        and 0 <= takers.min() <= takers.max() < task.takers
        and watched.shape[:-1] == (count,)
        and watched.shape[-1] <= task.takers
        and 0 <= watched.min() <= watched.max() < task.takers
    ):
        raise ValueError
    rows = zip(mates.tolist(), takers.tolist(), watched.tolist(), strict=True)
    instances = tuple(Instance(*map(tuple, row)) for row in rows)
    return Layer(own, Tiling.check(entry["tiling"]), table, instances, mix, rate)
