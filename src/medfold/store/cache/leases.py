"""Which entries are in use. Each process lists its own in a lease, which lasts while it holds a file lock.

The system frees the lock of a process that dies, on a shared file system too.
"""

import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from medfold.store.files import write_json
from medfold.store.folder import TrialFolder

IDLE_SECONDS = 14 * 24 * 3600
"""An unfinished trial that has written nothing for this long is taken to be cancelled."""


class Lease(msgspec.Struct):
    entries: set[str] = set()
    trials: list[str] = []
    """The lease outlasts its process while one of these is unfinished."""


_own: dict[Path, tuple[FileLock, Lease]] = {}


def leases_lock(root: Path) -> FileLock:
    """Keeps an entry from being leased while it is being removed."""
    return FileLock(root / "locks" / "leases")


def lease(root: Path, entries: Iterable[Path]) -> None:
    """Keep the entries, which need not exist yet, until `release` or the end of this process."""
    with leases_lock(root):
        if root not in _own or not _lease_file(root).exists():  # the user may have deleted the folder
            lock = FileLock(root / "leases" / f"{uuid.uuid4().hex}.lock", thread_local=False)
            lock.acquire()
            _own[root] = lock, Lease()
        _own[root][1].entries.update(entry.name for entry in entries)
        write_json(_lease_file(root), _own[root][1])


def release(root: Path) -> None:
    if root in _own:
        _own.pop(root)[0].release()


def lease_to_trials(trials: Sequence[TrialFolder]) -> None:
    """Keep what this process has leased for trials that wait in a queue, where no process holds a lock."""
    for root in list(_own):
        _own[root][1].trials += [str(trial.path.absolute()) for trial in trials]
        lease(root, [])


def leased_entries(root: Path) -> set[str]:
    """The entries that any study needs; ended leases are removed. The caller holds `leases_lock`."""
    names: set[str] = set()
    for file in root.glob("leases/*.json"):
        found = Lease()
        with suppress(msgspec.DecodeError):
            found = msgspec.json.decode(file.read_bytes(), type=Lease)
        if _is_locked(file.with_suffix(".lock")) or any(_is_waiting(Path(trial)) for trial in found.trials):
            names |= found.entries
        else:
            file.with_suffix(".lock").unlink(missing_ok=True)
            file.unlink()
    return names


def _lease_file(root: Path) -> Path:
    return Path(_own[root][0].lock_file).with_suffix(".json")


def _is_locked(file: Path) -> bool:
    with suppress(Timeout), FileLock(file, timeout=0):
        return False
    return True


def _is_waiting(trial: Path) -> bool:
    is_recent = trial.exists() and time.time() - trial.stat().st_mtime < IDLE_SECONDS
    return is_recent and TrialFolder(trial).record().state == "pending"
