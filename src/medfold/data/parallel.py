"""A parallel pass that reads every image once."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from medfold.data.rows import Row
from medfold.imaging.formats.arrays import open_array
from medfold.imaging.image import Image
from medfold.imaging.read import PICTURES, Unreadable, reading

T = TypeVar("T")

MAX_WORKERS = 16
PROCESSES_FROM = 3000
"""The number of pictures from which worker processes repay the time that they take to start."""
BATCH_ROWS = 256
BATCH_BYTES = 8_000_000


class ImageJob(NamedTuple):
    """The rows that share one image."""

    numbers: list[int]
    rows: list[Row]
    image: Image | Unreadable | None = None
    """Set for a row of a stacked array, since a compressed file is only quick to read in order."""


def map_images(
    function: Callable[[Image, list[Row]], T], rows: Sequence[Row], row_bytes: int = 1, row_effort: int = 0
) -> Iterator[tuple[list[int], T | Unreadable]]:
    """For each image, the numbers of its rows and what `function` makes of it, in a fixed order.

    `row_bytes` is the size of a row's result, and `row_effort` the number of pictures that could be read
    in the time that it takes. Only a few batches are in memory at a time.
    """
    from joblib import Parallel, cpu_count, delayed

    jobs = _jobs(rows)
    workers = max(1, min(cpu_count(), MAX_WORKERS, len(jobs)))
    limit = min(BATCH_ROWS // (1 + row_effort), BATCH_BYTES // row_bytes, len(rows) // (8 * workers))
    batches = _batches(_with_stacked_images(jobs), limit)
    # Readers change the warning filters from several threads; this puts them back.
    with (
        warnings.catch_warnings(action="ignore"),
        Parallel(workers, _backend(jobs, row_effort * len(rows)), max_nbytes=None) as parallel,
    ):
        while wave := list(islice(batches, 8 * workers)):
            for results in parallel(delayed(_run)(function, batch) for batch in wave):
                yield from results


def _backend(jobs: list[ImageJob], effort: int) -> str:
    """Threads start at once, but hold the interpreter's lock for a while for each file, above all DICOM."""
    paths = {job.rows[0].path for job in jobs}
    pictures = {path for path in paths if path.lower().endswith(PICTURES)}
    effort += len(pictures) + sum(1000 if Path(path).is_dir() else 10 for path in paths - pictures)
    return "loky" if effort >= PROCESSES_FROM else "threading"


def _jobs(rows: Sequence[Row]) -> list[ImageJob]:
    jobs: dict[tuple[str, str, int], ImageJob] = {}
    for number, row in enumerate(rows):
        key = row.path, row.member or "", -1 if row.item is None else row.item
        job = jobs.setdefault(key, ImageJob([], []))
        job.numbers.append(number)
        job.rows.append(row)
    return [jobs[key] for key in sorted(jobs)]


def _with_stacked_images(jobs: list[ImageJob]) -> Iterator[ImageJob]:
    for (path, member), group in groupby(jobs, lambda job: job.rows[0][:2]):
        same_file, done = list(group), 0
        if same_file[0].rows[0].item is None:
            yield from same_file
            continue
        try:
            with reading(path), open_array(path, member) as file:
                for job in same_file:
                    yield ImageJob(job.numbers, job.rows, file.image(job.rows[0].item).finite())
                    done += 1
        except Unreadable as error:
            yield from (job._replace(image=error) for job in same_file[done:])


def _batches(jobs: Iterator[ImageJob], limit: int) -> Iterator[list[ImageJob]]:
    batch: list[ImageJob] = []
    rows = held = 0
    for job in jobs:
        batch.append(job)
        rows += len(job.rows)
        held += job.image.array.nbytes if isinstance(job.image, Image) else 0
        if rows >= limit or held >= BATCH_BYTES:
            yield batch
            batch, rows, held = [], 0, 0
    if batch:
        yield batch


def _run(
    function: Callable[[Image, list[Row]], T], batch: list[ImageJob]
) -> list[tuple[list[int], T | Unreadable]]:
    def attempt(job: ImageJob) -> T | Unreadable:
        if isinstance(job.image, Unreadable):
            return job.image
        try:
            with reading(job.rows[0].path):
                return function(job.image or job.rows[0].read(), job.rows)
        except Unreadable as error:
            return Unreadable(str(error))  # without the traceback, which would keep the image alive

    return [(job.numbers, attempt(job)) for job in batch]
