"""The failures that users are told about, each in one line."""


class KeepawayError(Exception):
    """Something went wrong that was not the user's input. Commands exit with status 1."""


class InputError(KeepawayError, ValueError):
    """A setting or a file cannot be used. Commands exit with status 2."""


class ServerLostError(KeepawayError):
    """The server died, hung or lost a player in the middle of a game."""


class RefusedError(KeepawayError):
    """The server would not take a client of ours."""
