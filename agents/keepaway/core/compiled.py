"""How code is compiled, and where the result is cached.

A `kernel` is compiled into its callers, a `subroutine` is called by them, and an `entry` is called
from Python. None may allocate, which spares them reference counting. Floating-point operations are
never fused or reordered, so a seed gives the same rows however the code was inlined or vectorised.
"""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config, event
from numba.extending import register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_COMPILED_PACKAGES = ("core", "rcss", "learning", "player", "simulator", "backends")
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"nnan", "ninf", "nsz"}}


def kernel(function: Function) -> Function:
    """Let compiled code call `function`."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Like `kernel`, but not forced into its callers: that doubles compile time for text code."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile `function` on its first call, and cache the result on disk."""
    folder = _cache_folder()
    # Numba reads the folder once, here. Other libraries' caches must stay where they were.
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        compile_lazily = numba.njit(cache=bool(folder), nogil=True, **_OPTIONS)
        return cast(Function, compile_lazily(function))
    finally:
        config.CACHE_DIR = theirs


def specialise(function: Function, *example: object) -> Function:
    """Compile an entry now, and return a version that trusts its arguments to be like `example`.

    Working out the types of nested records costs more than a cycle of play.
    """
    signature = tuple(numba.typeof(argument) for argument in example)
    return cast(Function, cast(Any, function).compile(signature))


def sources_key(package: Path = _PACKAGE) -> str:
    """A digest of all compiled sources. Numba alone watches only an entry's own file."""
    digest = hashlib.sha256(f"{numba.__version__} {config.BOUNDSCHECK}".encode())
    for name in _COMPILED_PACKAGES:
        for path in sorted((package / name).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _cache_folder() -> Path | None:
    """None if it cannot be written: Numba would fall back on a folder that ignores the key."""
    folder = Path(config.CACHE_DIR or user_cache_path()) / "keepaway" / sources_key()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the silence of a first run."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("keepaway.")
        if ours and not self.announced:
            self.announced = True
            logging.getLogger(__name__).info(
                "Compiling with Numba. This takes about half a minute, once."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
