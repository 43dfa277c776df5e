"""Digests of the code that a run executes, so that no result outlives the code that gave it."""

import ast
import importlib
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ExtensionFileLoader
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from keepaway.backends.choice import Backend
from keepaway.core.caching import COMPILED_PACKAGES, sources_key
from keepaway.core.digests import digest
from keepaway.core.errors import KeepawayError

_NETWORK_CODE = ("backends/client", "backends/network", "backends/servers", "backends/viewing")
_INSTALLED = {"site-packages", "dist-packages"}

_loaded: dict[str, str] = {}  # Users' packages, as they were when last imported.


@cache
def own_code(backend: Backend) -> str:
    unused = (*_NETWORK_CODE, "simulator/hosting") if backend == "sim" else ()
    return sources_key(*COMPILED_PACKAGES, "runs", without=unused)


def check_same_code(here: str, asked: str) -> None:
    if here != asked:
        raise KeepawayError(
            "a worker has other code: install the same keepaway, Numba and learners on all,"
            " and edit none during a study"
        )


def users_code_key(name: str, code: Any = None) -> str:
    """Of the module in `module:name`, and of all that it imports, at its top or in a function.

    Code that was typed into a notebook is in no file, and counts by its own text.
    """
    own, installed = _packages(name.partition(":")[0])
    with suppress(OSError, TypeError):
        functions = vars(code).values() if isinstance(code, type) else [code]
        texts = [] if own else [inspect.getsource(each) for each in functions if callable(each)]
        return digest(own, installed, *texts)
    return digest(own, installed)


def users_modules(name: str) -> dict[str, bytes]:
    """Those of the user's own modules, behind `module:name`, that are single files."""
    places = {package: _places(package) for package in _packages(name.partition(":")[0])[0]}
    return {name: own[0].read_bytes() for name, own in places.items() if own[0].suffix == ".py"}


def provide(modules: Mapping[str, bytes]) -> None:
    """For a worker that shares no disk with the user."""
    for name, text in modules.items():
        if not any(place.is_file() and place.read_bytes() == text for place in _places(name)):
            sys.path.insert(0, _holding(name, text).name)
            sys.modules.pop(name, None)
            importlib.invalidate_caches()


@cache
def _holding(name: str, text: bytes) -> TemporaryDirectory[str]:
    folder = TemporaryDirectory()
    Path(folder.name, f"{name}.py").write_bytes(text)
    return folder


def forget_modules(names: Sequence[str]) -> None:
    """A worker lives on, and no trial may start from what another left in a class or a global."""
    for name in names:
        for package, key in _packages(name.partition(":")[0])[0].items():
            if package not in ("keepaway", "__main__"):
                _forget(package, is_edited=_loaded.get(package, key) != key)
            _loaded[package] = key
    importlib.invalidate_caches()


def _forget(package: str, *, is_edited: bool) -> None:
    """Few extension modules can be loaded twice, so their packages stay for as long as they can."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] == package]
    loaders = (getattr(sys.modules[name], "__loader__", None) for name in names)
    if is_edited or not any(isinstance(loader, ExtensionFileLoader) for loader in loaders):
        for name in names:
            del sys.modules[name]


def _packages(module: str) -> tuple[dict[str, str], dict[str, str]]:
    """Digests by top-level name: of the user's own packages, and of installed ones."""
    root = module.partition(".")[0]
    own: dict[str, str] = {}
    installed: dict[str, str] = {}
    waiting, seen = [root], {"keepaway", *sys.stdlib_module_names} - {root}
    while waiting:
        if (package := waiting.pop()) in seen:
            continue
        seen.add(package)
        places = _places(package)
        if package != root and any(_INSTALLED & set(place.parts) for place in places):
            installed[package] = _installed_digest(package)
        elif places:
            texts = [path.read_bytes() for place in places for path in _sources(place)]
            own[package] = digest(*texts)
            waiting += [name for text in texts for name in _imports(text)]
    return own, installed


def _places(package: str) -> list[Path]:
    """Its file or folders, found without importing it."""
    if package == "__main__" and (file := getattr(sys.modules[package], "__file__", None)):
        return [Path(file)]
    try:
        spec = find_spec(package)
    except ImportError, ValueError:  # As for a class that was typed at a prompt.
        return []
    if spec and spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec and spec.origin and spec.has_location else []


def _sources(place: Path) -> list[Path]:
    if place.is_dir():
        return sorted(path for path in place.rglob("*") if path.suffix in (".py", ".so"))
    return [place] if place.is_file() else []


def _imports(text: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(text)):
            match node:
                case ast.Import(names):
                    yield from (alias.name.partition(".")[0] for alias in names)
                case ast.ImportFrom(str(name), level=0):
                    yield name.partition(".")[0]
                case ast.Call(function, [ast.Constant(str(name)), *_]):
                    if ast.unparse(function).endswith(("import_module", "__import__")):
                        yield name.partition(".")[0]


def _installed_digest(package: str) -> str:
    """From the hashes that the installer recorded, since code can change within a version."""
    found = [metadata.distribution(name) for name in _distributions().get(package, ())]
    lines = (line for each in found for line in (each.read_text("RECORD") or "").splitlines())
    sources = sorted(line for line in lines if line.startswith(package) and ".py," in line)
    return digest([each.version for each in found], sources)


_distributions = cache(metadata.packages_distributions)
