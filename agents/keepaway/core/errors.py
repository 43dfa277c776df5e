"""The failures that users are told about, each in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

_USERS_NOTE = "Raised in "


class KeepawayError(Exception):
    """Something went wrong that was not the user's input. Commands exit with status 1."""


class InputError(KeepawayError, ValueError):
    """A setting or a file cannot be used. Commands exit with status 2."""


class DivergedError(InputError):
    """The step size was too large."""


class ServerLostError(KeepawayError):
    """The server died, hung or lost a player in the middle of a game."""


class RefusedError(KeepawayError):
    """The server would not take a client of ours."""


def mark_as_users(error: BaseException, origin: str) -> None:
    """A failure in the user's own code keeps its type, and commands show its traceback."""
    if not is_users(error):
        error.add_note(f"{_USERS_NOTE}{origin}.")


@contextmanager
def users_code(origin: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        mark_as_users(error, origin)
        raise


def is_users(error: BaseException) -> bool:
    return any(note.startswith(_USERS_NOTE) for note in getattr(error, "__notes__", ()))
