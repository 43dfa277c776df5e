"""How code is compiled.

A `kernel` is compiled into its callers, a `subroutine` is called by them, and an `entry` is called
from Python. None may allocate, which spares them reference counting. Floating-point operations are
never fused or reordered, so a seed gives the same rows however the code was inlined or vectorised.
"""

import gc
import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, cast

import numba
from numba import types
from numba.core import event
from numba.core.ccallback import CFunc
from numba.extending import overload, overload_method, register_jitable

from keepaway.core.caching import cache_folder, cache_for
from keepaway.core.interrupts import deferred_interrupts
from keepaway.core.pipelines import EntryCompiler, KernelCompiler, SubroutineCompiler

_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"nnan", "ninf", "nsz"}}
_OPTIONS["no_cfunc_wrapper"] = True  # Each would be one more copy of the function to optimise.
_CALLED = _OPTIONS | {"pipeline_class": SubroutineCompiler}
_INLINED = _OPTIONS | {"pipeline_class": KernelCompiler, "forceinline": True}
_ENTERED = _OPTIONS | {"pipeline_class": EntryCompiler, "nogil": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function`, which must never index an array from its end."""
    return cast(Function, register_jitable(**_INLINED)(function))


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, but not forced into its callers: large code then compiles only once."""
    return cast(Function, register_jitable(**_CALLED)(function))


def compiled_as[Function: Callable[..., Any]](twin: Function) -> Callable[[Function], Function]:
    """Have compiled code call `twin` in place of the decorated function."""

    def decorate(function: Function) -> Function:
        overload(function, jit_options=_INLINED, strict=False)(lambda *_: twin)
        return function

    return decorate


def with_compiled_methods[Class: type](named_tuple: Class) -> Class:
    """Let compiled code call the public methods of a NamedTuple."""

    def register(name: str, method: Callable[..., Any]) -> None:
        @wraps(method)
        def choose(self: Any, *_: object, **__: object) -> Callable[..., Any] | None:
            return method if self.instance_class is named_tuple else None

        overload_method(types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(choose)

    for name, method in vars(named_tuple).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            register(name, method)
    return named_tuple


def entry[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call, and cache the result on disk."""
    compiled = numba.njit(**_ENTERED)(function)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def callback(function: Callable[..., Any], signature: Any, cached_as: str | None) -> Any:
    """Compile a C function now. Unlike the rest, it may allocate."""
    function.__qualname__ += f"_{cached_as}"  # Numba names the cache's files by this.
    compiled: Any = CFunc(function, (signature.args, signature.return_type), locals={}, options={})
    if cached_as:
        compiled._cache = cache_for(function)
    with deferred_interrupts():
        compiled.compile()
    return compiled


def specialise[Function: Callable[..., Any]](function: Function, *example: object) -> Function:
    """Compile an entry now, and return a version that trusts its arguments to be like `example`.

    Working out the types of nested records costs more than a cycle of play.
    """
    signature = tuple(numba.typeof(argument) for argument in example)
    # An exception that a signal raised in one of LLVM's callbacks would be swallowed.
    with (
        deferred_interrupts() as interrupts,
        _seldom_collecting(),
        event.install_listener("numba:run_pass", _Compiling(interrupts)),
    ):
        return cast(Function, cast(Any, function).compile(signature))


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """The compiler makes millions of objects. Most either die young or stay for good."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000, 1_000_000)
    try:
        yield
    finally:
        gc.freeze()  # With the next line, this makes them all old without a look at any.
        gc.unfreeze()
        gc.set_threshold(*usual)


def compile_apart(prepare: Callable[[], None]) -> None:
    """Call `prepare`, but leave any compiling to a worker: the compiler never frees its memory."""
    if cache_folder():
        try:
            with event.install_listener("numba:compile", _Refusing()):
                return prepare()
        except _NotCachedError:
            from keepaway.core.workers import worker_processes

            _announce()
            with worker_processes(1) as worker:
                worker.submit(prepare).result()
    return prepare()


class _Compiling(event.Listener):  # type: ignore[misc]
    """Explains the silence of a first run, and stops it between two of the compiler's passes."""

    def __init__(self, interrupts: list[int]) -> None:
        self._interrupts = interrupts

    def on_start(self, _: object) -> None:
        _announce()
        if self._interrupts:
            raise KeyboardInterrupt

    def on_end(self, _: object) -> None:
        pass


class _NotCachedError(Exception):
    pass


class _Refusing(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        raise _NotCachedError

    def on_end(self, _: object) -> None:
        pass


@cache
def _announce() -> None:
    when = "once" if cache_folder() else "every time: set NUMBA_CACHE_DIR to a writable folder"
    logging.getLogger(__name__).info("Compiling with Numba. This takes some seconds, %s.", when)
