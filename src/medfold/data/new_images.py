"""New images as a network's inputs and as thumbnails, read exactly as for training."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd

from medfold.data.pixels import Pixels, as_pixels, render_missing, side_of
from medfold.data.render import View
from medfold.observer import Observer
from medfold.store.cache.limit import temporary_cache
from medfold.store.cache.results import filling


@contextmanager
def read_pixels(
    cases: pd.DataFrame, preprocess: View, channels: int, observer: Observer
) -> Iterator[tuple[Pixels, Pixels, dict[int, str]]]:
    """The network's inputs and grey thumbnails, and why some rows are left black.

    Their files are gone afterwards. With no `preprocess`, the thumbnails stand for both.
    """
    views: dict[View, int] = {preprocess: channels, None: 1}
    with temporary_cache() as cache:
        progress = partial(observer.progress, "Reading images")
        _, squares, faults = render_missing(cases, list(views), cache, progress)
        for view, results in squares.items():
            with filling(results):
                for number in results.missing:
                    results.add(number, np.zeros((side_of(view), side_of(view), 1), np.uint8))
        pixels = [as_pixels(results, views[view]) for view, results in squares.items()]
        yield pixels[0], pixels[-1], faults
