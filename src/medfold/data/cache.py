"""Work on each image once: its key in the cache, and a pass over the images that the cache lacks."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import msgspec

from medfold.data.parallel import map_images
from medfold.data.rows import Row
from medfold.imaging.image import Image
from medfold.imaging.read import Unreadable, files_of
from medfold.store.cache.results import CachedResults, filling
from medfold.store.files import key_of, stamp

Progress = Callable[[int, int], None]


def keys_of(rows: Sequence[Row]) -> list[bytes]:
    """A hash of each row, which changes with any file that it names."""
    state, encode = lru_cache(4096)(state_of), msgspec.msgpack.Encoder().encode
    return [key_of(encode((row, state(row.path), row.mask and state(row.mask)))) for row in rows]


def state_of(path: str) -> tuple[tuple[int, ...], ...]:
    try:
        return tuple(map(stamp, files_of(path)))
    except OSError:  # reading it will say what is wrong
        return ()


def fill(
    all_results: Sequence[CachedResults],
    function: Callable[[Image, list[Row]], Sequence[Sequence[object]]],
    rows: Sequence[Row],
    progress: Progress | None = None,
    **costs: int,
) -> dict[int, str]:
    """Add what is missing, and return why some rows cannot be used. `costs` are those of `map_images`.

    The results have a key for each row. For each row of an image, `function` gives a value for each of them.
    """
    if not any(results.missing for results in all_results):
        return {}
    faults: dict[int, str] = {}
    done = 0
    with filling(*all_results):
        wanted = sorted({number for results in all_results for number in results.missing})
        for places, made in map_images(function, [rows[number] for number in wanted], **costs):
            numbers = [wanted[place] for place in places]
            if isinstance(made, Unreadable):
                faults |= dict.fromkeys(numbers, str(made))
            else:
                for number, values in zip(numbers, made, strict=True):
                    for results, value in zip(all_results, values, strict=True):
                        results.add(number, value)
            done += len(numbers)
            if progress:
                progress(done, len(wanted))
    return faults
