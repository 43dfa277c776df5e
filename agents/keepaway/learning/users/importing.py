"""Finding the code that `module:name` stands for."""

import atexit
import gc
import importlib
import operator
import sys
from pathlib import Path
from typing import Any

from keepaway.core.errors import InputError, users_code


def name_of(code: Any) -> str:
    named = code if hasattr(code, "__name__") else type(code)
    return f"{named.__module__}:{named.__name__.strip('<>')}"


def import_code(name: str) -> Any:
    """The module may be in the current directory."""
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    atexit.register(gc.unfreeze)  # So that files which the code leaves open are still flushed.
    with users_code(name):
        try:
            return operator.attrgetter(attribute)(importlib.import_module(module))
        except (ImportError, AttributeError, SyntaxError) as error:
            cause = error
    raise InputError(f"cannot load {name}: {cause}")
