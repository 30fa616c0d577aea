"""The one way in which a command writes its results.

A command writes into an empty draft folder. Its files then take the place of those from its last run, which
a hidden record lists with their hashes. So no file of the user's is replaced, and none of medfold's is stale.
"""

import itertools
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import msgspec

from medfold.errors import UserError, first_few
from medfold.store.files import atomic, file_digest, write_json
from medfold.store.folder import StudyFolder
from medfold.store.unrecorded import unrecorded_files

_RECORD = ".{}.medfold"
_PathBelow = Annotated[str, msgspec.Meta(pattern=r"^(?![/\\]|.:|(.*[/\\])?\.\.([/\\]|$))")]


class Occupied(UserError):
    def __init__(self, folder: Path, content: str) -> None:
        super().__init__(
            f"{folder} holds {content}, which medfold will not overwrite. Move that, or name another output."
        )


class _Record(msgspec.Struct, frozen=True):
    command: str
    variant: str | None
    files: dict[_PathBelow, list[str]]
    """Each file's hash. While files are being replaced, both the old and the new one."""


@contextmanager
def publish(main: Path, command: str, variant: str | None = None, record: bool = True) -> Iterator[Path]:
    """Yield a draft folder, whose files go to the folder of `main` if the block succeeds.

    `main` is a file that the command always writes. Without a `record`, it is known again by its content.
    """
    folder = main.parent
    _refuse_clashes(folder, [main.name], _earlier(main, command, variant))  # Before any long work.
    with TemporaryDirectory(prefix="medfold-") as name:
        draft = Path(name)
        yield draft
        files = sorted(file for file in draft.rglob("*") if file.is_file())
        new = {file.relative_to(draft).as_posix(): [file_digest(file)] for file in files}
        old = _earlier(main, command, variant)
        _refuse_clashes(folder, list(new), old)
        if record:
            both = {name: old.get(name, []) + new.get(name, []) for name in old | new}
            write_json(_record_file(main), _Record(command, variant, both))
        for name in old.keys() - new.keys():
            if _unchanged(folder / name, old[name]):
                _remove(folder, name)
        for name in new:
            if _holds_content(folder / name) and not _unchanged(folder / name, old.get(name, []) + new[name]):
                _set_aside(folder / name)
            with atomic(folder / name) as temporary:
                shutil.move(draft / name, temporary)
        if record:
            write_json(_record_file(main), _Record(command, variant, new))


def published_files(folder: Path) -> set[Path]:
    """The files, at any depth, of the commands whose output folder this was. They are never data."""
    records = filter(None, map(_read_record, folder.glob(_RECORD.format("*"))))
    return {folder / name for record in records for name in record.files}


def _record_file(main: Path) -> Path:
    return main.with_name(_RECORD.format(main.name))


def _read_record(file: Path) -> _Record | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=_Record)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _earlier(main: Path, command: str, variant: str | None) -> dict[str, list[str]]:
    """The files of the command's last run."""
    if not (record := _read_record(_record_file(main))):
        files = unrecorded_files(main, command)
        return {file.relative_to(main.parent).as_posix(): [file_digest(file)] for file in files}
    if (record.command, record.variant) == (command, variant):
        return record.files
    if main.exists():
        of_variant = f" for {record.variant}" if record.variant else ""
        raise Occupied(main.parent, f"the {main.name} of `medfold {record.command}`{of_variant}")
    return {}


def _refuse_clashes(folder: Path, names: list[str], old: dict[str, list[str]]) -> None:
    """A study has no other place for its files, so there an edited one is set aside instead."""
    taken = [name for name in names if _holds_content(folder / name)]
    if foreign := [name for name in taken if name not in old or (folder / name).is_dir()]:
        raise Occupied(folder, f"files that this command did not write ({first_few(foreign)})")
    edited = [name for name in taken if not _unchanged(folder / name, old[name])]
    if edited and not StudyFolder(folder).exists:
        raise Occupied(folder, f"files that were changed after it wrote them ({first_few(edited)})")


def _holds_content(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and path.stat().st_size > 0)


def _unchanged(file: Path, digests: list[str]) -> bool:
    return file.is_file() and file_digest(file) in digests


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink()
    with suppress(OSError):  # Only an empty folder goes.
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _set_aside(file: Path) -> None:
    names = (file.with_stem(f"{file.stem}-edited-{number}") for number in itertools.count(1))
    kept = file.rename(next(name for name in names if not name.exists()))
    logging.getLogger(__name__).warning(
        "%s was changed by hand. That version is kept as %s.", file, kept.name
    )
