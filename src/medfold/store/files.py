"""Writes that leave either the old file or the whole new one."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import msgspec


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    write_bytes(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def digest(*values: object) -> str:
    """A stable hash of plain data and settings."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:16]


def key_of(content: bytes) -> bytes:
    """The key of a result in the cache."""
    return hashlib.sha256(content).digest()[:8]


def file_digest(file: Path) -> str:
    """A hash of a file's content. A process reads each state of a file once."""
    return _file_digest(file, stamp(file))


@cache
def _file_digest(file: Path, state: tuple[int, ...]) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def stamp(path: str | Path) -> tuple[int, ...]:
    """Changes with a file; the change time catches an edit that restores the size and modification time."""
    status = os.stat(path)  # noqa: PTH116
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
