"""Reading and writing the protocol's text from compiled code.

Each function takes a position in a buffer and returns the next one. Reading past the end gives
NUL, and writing there is dropped, so no message can reach outside its buffer.
"""

from keepaway.core.compiled import subroutine
from keepaway.core.records import Bytes

NUL, SPACE, QUOTE, OPEN, CLOSE, PLUS, MINUS, POINT, ZERO, NINE, EXPONENT = b'\0 "()+-.09e'
FAILED = 1 << 30  # Past the end of any message, so everything read after a failure fails too.
_LARGEST = 1e12


@subroutine
def peek(data: bytes, at: int) -> int:
    return int(data[at]) if 0 <= at < len(data) else NUL


@subroutine
def expect(data: bytes, at: int, text: bytes) -> int:
    for offset in range(len(text)):
        if peek(data, at + offset) != text[offset]:
            return FAILED
    return at + len(text)


@subroutine
def has(data: bytes, at: int, text: bytes) -> bool:
    return expect(data, at, text) < FAILED


@subroutine
def after(data: bytes, at: int, byte: int) -> int:
    """The position after the next `byte`."""
    while 0 <= at < len(data):
        if data[at] == byte:
            return at + 1
        at += 1
    return FAILED


@subroutine
def find_group(data: bytes, at: int, opening: bytes) -> int:
    """The position after the next `opening`, which starts with a bracket."""
    while at < FAILED and not has(data, at, opening):
        at = after(data, at + 1, OPEN)
        at -= at < FAILED
    return expect(data, at, opening)


@subroutine
def skip_spaces(data: bytes, at: int) -> int:
    while peek(data, at) == SPACE:
        at += 1
    return at


@subroutine
def _digits(data: bytes, at: int, value: float) -> tuple[float, int]:
    while ZERO <= peek(data, at) <= NINE:
        if value > 1e30:
            return 0.0, FAILED
        value = value * 10.0 + (peek(data, at) - ZERO)
        at += 1
    return value, at


@subroutine
def read_number(data: bytes, at: int) -> tuple[float, int]:
    at = skip_spaces(data, at)
    sign = -1.0 if peek(data, at) == MINUS else 1.0
    start = at + (sign < 0.0)
    value, at = _digits(data, start, 0.0)
    if at == start:
        return 0.0, FAILED
    shift = 0
    if peek(data, at) == POINT:
        start = at + 1
        value, at = _digits(data, start, value)
        shift = start - at
    if peek(data, at) == EXPONENT:
        negative = peek(data, at + 1) == MINUS
        power, at = _digits(data, at + 1 + (negative or peek(data, at + 1) == PLUS), 0.0)
        shift += int(min(power, 99.0)) * (-1 if negative else 1)
    scale = 1.0
    for _ in range(min(abs(shift), 99)):
        scale *= 10.0
    value = value / scale if shift < 0 else value * scale
    return (sign * value, at) if value < _LARGEST and at < FAILED else (0.0, FAILED)


@subroutine
def read_within(data: bytes, at: int, low: float, high: float) -> tuple[float, int]:
    value, at = read_number(data, at)
    return (value, at) if low <= value <= high else (0.0, FAILED)


@subroutine
def write_byte(out: Bytes, at: int, byte: int) -> int:
    if not 0 <= at < len(out):
        return at
    out[at] = byte
    return at + 1


@subroutine
def write(out: Bytes, at: int, text: bytes) -> int:
    for offset in range(len(text)):
        at = write_byte(out, at, int(text[offset]))
    return at


@subroutine
def write_number(out: Bytes, at: int, value: float, scale: int) -> int:
    """A space, then `value` to the nearest 1/`scale` (a power of ten), with no trailing zeros."""
    at = write_byte(out, at, SPACE)
    units = round(abs(value) * scale)
    if value < 0.0 and units > 0:
        at = write_byte(out, at, MINUS)
    digits, places = 1, 0
    while scale > 1:
        scale //= 10
        if places == 0 and units % 10 == 0:
            units //= 10
        else:
            places += 1
    rest = units // 10
    while rest > 0 or digits <= places:
        digits, rest = digits + 1, rest // 10
    end = at + digits + (places > 0)
    for place in range(end - at):
        if places > 0 and place == places:
            write_byte(out, end - 1 - place, POINT)
        else:
            write_byte(out, end - 1 - place, ZERO + units % 10)
            units //= 10
    return min(end, len(out))
