"""What a learner needs of the data, and which external sets cannot supply it."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from medfold.config.schema.preprocess import Preprocess
from medfold.data.cases import FEATURE, is_external, text_column
from medfold.data.text import key
from medfold.errors import first_few
from medfold.learners.fusion.columns import find_values


class Requirements(NamedTuple):
    picture: Preprocess | None = None
    """How its images are prepared. With None it gets thumbnails."""
    earlier_pictures: tuple[Preprocess, ...] = ()
    """The same for its earlier trials, so that one pass over the images serves all."""
    images: bool = True
    masks: bool = False
    columns: tuple[str, ...] = ()
    """Clinical columns."""
    features: bool = False
    """A table's ready-made features."""
    modalities: tuple[str, ...] | None = None
    """The modalities that it joins into one sample. Empty stands for all."""
    uses_torch: bool = False
    module: str = __name__
    """What a worker imports while the study is still reading its data."""

    @property
    def pictures(self) -> list[Preprocess]:
        return [*self.earlier_pictures, self.picture] if self.picture else []

    @property
    def uses_regions(self) -> bool:
        return self.masks or bool(self.picture and (self.picture.crop or self.picture.tint))

    def unscored_sets(self, table: pd.DataFrame) -> dict[str, str]:
        """The part of each external set that cannot be scored, with what it lacks."""
        external = is_external(table)
        main, sets = table[~external], table[external].groupby(text_column(table, "partition")[external])
        lacking = {str(part): list(self._lacking(main, cases)) for part, cases in sets}
        return {part: " and ".join(needs) for part, needs in lacking.items() if needs}

    def _lacking(self, main: pd.DataFrame, cases: pd.DataFrame) -> Iterator[str]:
        def absent(*columns: str) -> bool:
            in_main, in_cases = (
                any((text_column(part, name) != "").any() for name in columns) for part in (main, cases)
            )
            return in_main and not in_cases

        if (self.masks and absent("mask")) or (self.uses_regions and absent("mask", "x")):
            yield "masks"
        if columns := [name for name in self.columns if find_values(cases, name).isna().all()]:
            yield f"the column {first_few(columns)}"
        if self.features and (names := [name for name in main if name.startswith(FEATURE) and absent(name)]):
            yield f"the features {first_few(name.removeprefix(FEATURE) for name in names)}"
        present = set(map(key, set(text_column(cases, "modality"))))
        wanted = self.modalities or sorted(set(text_column(main, "modality")) - {""})
        if self.modalities is not None and (names := [name for name in wanted if key(name) not in present]):
            yield f"the modality {first_few(names)}"
