"""New images as a network's inputs and as thumbnails, read exactly as for training."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import PIL.Image

from medfold.data.cache import Pixels, PixelWriter
from medfold.data.parallel import map_images
from medfold.data.pixels import View
from medfold.data.render import render
from medfold.data.rows import rows_of
from medfold.imaging.prepare import THUMBNAIL
from medfold.imaging.read import Unreadable
from medfold.learners.network.model import ModelCard
from medfold.observer import Observer


@contextmanager
def read_pixels(
    cases: pd.DataFrame, card: ModelCard | None, observer: Observer
) -> Iterator[tuple[Pixels, Pixels, dict[int, str]]]:
    """The network's inputs and grey thumbnails, and why some rows are left black.

    Their files are gone afterwards. With no network, the thumbnails stand for both.
    """
    views: dict[View, tuple[int, int, int]] = {}
    if card:
        views[card.preprocess] = card.size, card.size, card.channels
    views[None] = THUMBNAIL, THUMBNAIL, 1
    rows, order = rows_of(cases), []
    row_bytes = sum(3 * height * width for height, width, _ in views.values())
    black = [np.zeros(shape[:2], np.uint8) for shape in views.values()]
    faults: dict[int, str] = {}
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        files = {Path(folder, str(number)): shape for number, shape in enumerate(views.values())}
        with ExitStack() as stack:
            writers = [stack.enter_context(closing(PixelWriter(path))) for path in files]
            for numbers, results in map_images(partial(render, list(views)), rows, row_bytes):
                if isinstance(results, Unreadable):
                    faults |= dict.fromkeys(numbers, str(results))
                for place in range(len(numbers)):
                    squares = black if isinstance(results, Unreadable) else results[place].squares
                    for writer, square, shape in zip(writers, squares, views.values(), strict=True):
                        writer.append(with_channels(square, shape[2]))
                order += numbers
                observer.progress("Reading images", len(order), len(rows))
        pixels = [Pixels(path, shape, np.argsort(order)) for path, shape in files.items()]
        yield pixels[0], pixels[-1], faults


def with_channels(square: np.ndarray, channels: int) -> np.ndarray:
    return np.asarray(PIL.Image.fromarray(square).convert("L" if channels == 1 else "RGB"))
