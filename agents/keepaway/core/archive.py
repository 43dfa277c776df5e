"""Versioned `.npz` files: a JSON header beside plain arrays, and never a pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepaway.core.errors import InputError
from keepaway.core.files import check_format, check_size, replacing

type Arrays = dict[str, NDArray[Any]]

MAX_MEGABYTES = 1024
_DAMAGE = (OSError, ValueError, EOFError, MemoryError, RuntimeError, TokenError, zlib.error)


def save_archive(
    path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Arrays
) -> None:
    text = json.dumps({"kind": kind, "format": version, **header})
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, header=np.array(text), **arrays)


def load_archive(path: Path, kind: str, version: int) -> tuple[dict[str, Any], Arrays]:
    check_size(path, MAX_MEGABYTES)
    try:
        with zipfile.ZipFile(path) as packed:
            check_size(path, MAX_MEGABYTES, sum(entry.file_size for entry in packed.infolist()))
        with np.load(path, max_header_size=1 << 17) as archive:
            arrays = dict(archive)
        header = dict(json.loads(str(arrays.pop("header", "{}"))))
    except InputError:
        raise
    except (*_DAMAGE, TypeError, zipfile.BadZipFile):
        raise InputError(f"{path}: cut short, damaged, or not a {kind}") from None
    if header.get("kind") != kind:
        raise InputError(f"{path}: not a {kind}")
    check_format(path, header.get("format"), version)
    return header, arrays


def with_prefix(arrays: Arrays, prefix: str) -> Arrays:
    """Those whose names start so, by the rest of their names."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
