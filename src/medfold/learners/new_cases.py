"""Cases that a stored model is to score, from which each learner takes its inputs."""

from contextlib import ExitStack

import pandas as pd

from medfold.config.schema.preprocess import Preprocess
from medfold.data.new_images import read_pixels
from medfold.data.pixels import Pixels
from medfold.learners.study_data import Memo
from medfold.observer import Observer


class NewCases(ExitStack, Memo):
    """What is read serves all of an ensemble's models, and is deleted on exit."""

    def __init__(self, table: pd.DataFrame, observer: Observer, models: int = 1) -> None:
        super().__init__()
        self.table, self.observer = table.reset_index(drop=True), observer
        self.faults: dict[int, str] = {}
        """Why some rows cannot be scored."""
        self.thumbnails: Pixels | None = None
        """None until a model has read the images."""
        self._scored, self._total = 0, models * len(table)

    def advance(self, rows: int) -> None:
        self._scored += rows
        self.observer.progress("Scoring", self._scored, self._total)

    def pixels(self, picture: Preprocess | None = None, channels: int = 1) -> Pixels:
        """Prepared exactly as for training; with None, grey thumbnails."""
        pixels, self.thumbnails, faults = self.once(
            (picture, channels),
            lambda: self.enter_context(read_pixels(self.table, picture, channels, self.observer)),
        )
        self.faults = faults | self.faults
        return pixels
