"""A player's commands as text, in both directions."""

from typing import Annotated

from keepaway.core.compiled import subroutine
from keepaway.core.records import Bytes, Record
from keepaway.rcss.messages import DASH, KICK, NARROW, NORMAL, TURN, WAIT, WIDE, Command
from keepaway.rcss.protocol.text import (
    CLOSE,
    FAILED,
    NUL,
    OPEN,
    QUOTE,
    SPACE,
    after,
    expect,
    has,
    peek,
    read_number,
    skip_spaces,
    write,
    write_number,
)

LONGEST_REPLY = 128


ON_TWO_LEGS = 4  # A kind of command that only other people's clients send.
LEFT, RIGHT = range(2)


class Leg(Record):
    dashes: bool
    power: float
    direction: float


class Requests(Record):
    """What a datagram holds beside the `Command`."""

    done: bool
    bye: bool
    synch_see: bool
    asked_synch_see: bool  # In the latest datagram.
    legs: Annotated[list[Leg], 2]
    turned_neck: bool
    say_start: int  # Where the words of a `say` lie in the datagram.
    say_end: int


@subroutine
def write_command(out: Bytes, command: Command, synchronous: bool) -> int:
    """Write one cycle's datagram, and return its length."""
    at = 0
    if command.kind == TURN:
        at = write(out, at, b"(turn")
    elif command.kind != WAIT:
        at = write(out, at, b"(dash" if command.kind == DASH else b"(kick")
        at = write_number(out, at, command.power, 100)
    if command.kind != WAIT:
        at = write(out, write_number(out, at, command.direction, 100), b")")
    # Sent even when zero: the server counts it, which shows whether the datagram came in time.
    at = write(out, write_number(out, write(out, at, b"(turn_neck"), command.neck, 100), b")")
    if command.view_width == NARROW:
        at = write(out, at, b"(change_view narrow)")
    elif command.view_width == NORMAL:
        at = write(out, at, b"(change_view normal)")
    return write(out, at, b"(done)\0" if synchronous else b"\0")


@subroutine
def read_commands(command: Command, requests: Requests, data: bytes) -> bool:
    """Add a datagram to what a player asked for this cycle. False if it is not well formed."""
    requests.say_start = requests.say_end = 0
    requests.asked_synch_see = False
    at = skip_spaces(data, 0)
    while peek(data, at) == OPEN:
        at = skip_spaces(data, _read_one(command, requests, data, at + 1))
    return 0 < at <= len(data) and peek(data, at) <= SPACE


@subroutine
def _read_one(command: Command, requests: Requests, data: bytes, at: int) -> int:
    arguments = after(data, at, SPACE)
    if has(data, at, b"dash ("):
        at = _read_legs(command, requests, data, arguments)
    elif has(data, at, b"dash "):
        at = _read_body_command(command, DASH, data, arguments)
    elif has(data, at, b"kick "):
        at = _read_body_command(command, KICK, data, arguments)
    elif has(data, at, b"turn "):
        at = _read_body_command(command, TURN, data, arguments)
    elif has(data, at, b"turn_neck "):
        moment, at = read_number(data, arguments)
        if not requests.turned_neck and at < FAILED:
            command.neck, requests.turned_neck = moment, True
    elif has(data, at, b"done)"):
        requests.done = True
    elif has(data, at, b"say "):
        quoted = peek(data, arguments) == QUOTE
        at = after(data, arguments + quoted, QUOTE if quoted else CLOSE)
        if at < FAILED:
            requests.say_start, requests.say_end = arguments + quoted, at - 1
            at -= not quoted
    elif has(data, at, b"change_view "):
        narrow, wide = has(data, arguments, b"narrow"), has(data, arguments, b"wide")
        command.view_width = NARROW if narrow else WIDE if wide else NORMAL
    elif has(data, at, b"synch_see)"):
        requests.synch_see = requests.asked_synch_see = True
    elif has(data, at, b"bye)"):
        requests.bye = True
    elif not _is_ignored(data, at):
        return FAILED
    return _close_group(data, at)


@subroutine
def _is_ignored(data: bytes, at: int) -> bool:
    """Commands that clients send out of habit, and that Keepaway is played without."""
    return (
        has(data, at, b"move ")
        or has(data, at, b"ear ")
        or has(data, at, b"clang ")
        or has(data, at, b"attentionto ")
        or has(data, at, b"pointto ")
    )


@subroutine
def _read_body_command(command: Command, kind: int, data: bytes, at: int) -> int:
    power = direction = 0.0
    if kind != TURN:
        power, at = read_number(data, at)
    if kind != DASH or peek(data, skip_spaces(data, at)) != CLOSE:
        direction, at = read_number(data, at)
    at = skip_spaces(data, at)
    if expect(data, at, b")") >= FAILED:
        return FAILED
    if command.kind == WAIT:  # As on the server, the first of a cycle counts.
        command.kind, command.power, command.direction = kind, power, direction
    return at


@subroutine
def _read_legs(command: Command, requests: Requests, data: bytes, at: int) -> int:
    """`(l POWER DIRECTION)`, `(r POWER DIRECTION)`, or both."""
    while has(data, at, b"(l ") or has(data, at, b"(r "):
        leg = requests.legs[LEFT if has(data, at, b"(l ") else RIGHT]
        power, at = read_number(data, at + 3)
        direction, at = read_number(data, at)
        at = skip_spaces(data, expect(data, skip_spaces(data, at), b")"))
        is_free = command.kind == WAIT or command.kind == ON_TWO_LEGS
        if at < FAILED and is_free and not leg.dashes:
            command.kind, leg.dashes, leg.power, leg.direction = ON_TWO_LEGS, True, power, direction
    return at if peek(data, at) == CLOSE else FAILED


@subroutine
def _close_group(data: bytes, at: int) -> int:
    depth = 1
    while depth > 0:
        byte = peek(data, at)
        if byte == NUL:
            return FAILED
        depth += (byte == OPEN) - (byte == CLOSE)
        at += 1
    return at
