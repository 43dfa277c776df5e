"""Reading users' files within limits, and writing ours whole or not at all."""

import gzip
import io
import itertools
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from keepaway.core.errors import InputError

MEGABYTE = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b"


def check_size(path: Path, megabytes: int, size: int | None = None) -> None:
    """Refuse what is not a file, or has (or unpacks to) more than `megabytes`."""
    if not path.is_file():
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if (path.stat().st_size if size is None else size) > megabytes * MEGABYTE:
        raise InputError(f"{path}: larger than the limit of {megabytes} MB")


def check_format(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{path}: its format should be a whole number from 1, not {found!r:.20}")
    if found > newest:
        raise InputError(
            f"{path}: format {found} is newer than this release reads ({newest}); upgrade keepaway"
        )


def read_text(path: Path, megabytes: int) -> str:
    with open_text(path, megabytes) as file:
        return file.read()


@contextmanager
def open_text(path: Path, megabytes: int) -> Iterator[TextIO]:
    """UTF-8 text, gzipped or not, with no byte order mark and plain line ends."""
    check_size(path, megabytes)
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(_GZIP_MAGIC)
            stream = gzip.open(file) if packed else file  # noqa: SIM115 (closed with `file`)
            if packed:
                check_size(path, megabytes, stream.seek(megabytes * MEGABYTE + 1))
                stream.seek(0)
            with io.TextIOWrapper(stream, "utf-8-sig") as text:
                yield text
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {error}") from None


def read_json(path: Path, megabytes: int, newest: int, damaged: InputError) -> dict[str, Any]:
    """One of our own files, with its `format`."""
    try:
        values = dict(json.loads(read_text(path, megabytes)))
    except json.JSONDecodeError, TypeError:
        raise damaged from None
    check_format(path, values.get("format"), newest)
    return values


def numbered(stem: str) -> Iterator[str]:
    """Names to try in turn, for a file or a folder that must not take another's place."""
    return itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is complete and on disk."""
    draft = draft_of(path)
    try:
        with naming(path), draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A write that fails, as on a full disk, does not itself say where."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))
