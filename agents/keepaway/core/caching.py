"""Where compiled code is kept, and how it is loaded."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import config
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from keepaway.core.digests import digest
from keepaway.core.machine_code import entry_codegen

_PACKAGE = Path(__file__).parent.parent
COMPILED_PACKAGES = ("core", "rcss", "decisions", "learning", "player", "simulator", "backends")


def sources_key(*folders: str, without: tuple[str, ...] = ()) -> str:
    """A digest of the sources in these folders of the package, and of their compiler."""
    left_out = {_PACKAGE / name for name in without}
    paths = sorted(path for name in folders for path in (_PACKAGE / name).rglob("*.py"))
    texts = (path.read_bytes() for path in paths if left_out.isdisjoint(path.parents))
    return digest(numba.__version__, *texts)


@cache
def cache_folder() -> Path | None:
    """None if it cannot be written: Numba would fall back on a folder that ignores the key."""
    # Numba alone watches only an entry's own file.
    key = sources_key(*COMPILED_PACKAGES) + ("-checked" if config.BOUNDSCHECK else "")
    folder = Path(config.CACHE_DIR or user_cache_path()) / "keepaway" / key
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def cache_for(function: Callable[..., Any]) -> Any:
    """Numba reads its folder only now. Other libraries' caches must not move."""
    folder = cache_folder()
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return _QuickCache(function) if folder else NullCache()
    finally:
        config.CACHE_DIR = theirs


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba would first import all that it can compile, which is a third of a command's start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context.subtarget(_internal_codegen=entry_codegen()))
