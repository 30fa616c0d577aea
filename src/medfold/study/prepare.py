"""Reads, decodes, audits and splits the data of a study."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.root import Config, Recipe
from medfold.data.cases import Cases, is_external
from medfold.data.cohort import Cohort, build_cohort
from medfold.data.pixels import Pixels, decode, require_fitting_masks
from medfold.data.sources.registry import read_cases
from medfold.imaging.wavelet import check_wavelet
from medfold.learners.base import Examples
from medfold.observer import Observer
from medfold.store.cache.limit import cache_folder
from medfold.store.files import digest
from medfold.study.fusion_data import FeatureRequest, Features, keeping_clinical, load_features


@dataclass(frozen=True)
class Fold:
    number: int
    rows: dict[str, np.ndarray]
    """The cohort's rows in each part."""
    digest: str
    """A hash of the data's content and of this division of it."""


@dataclass
class Prepared:
    cohort: Cohort
    cache: Path
    observer: Observer
    pixels: dict[Preprocess, Pixels] = field(default_factory=dict)
    _features: dict[FeatureRequest, Features] = field(default_factory=dict)

    @cached_property
    def folds(self) -> list[Fold]:
        splits = self.cohort.splits
        located = splits.assign(row=pd.Index(self.cohort.table["id"]).get_indexer(splits["id"]))
        folds = []
        for number, (_, fold) in enumerate(located.groupby("fold")):
            rows = {str(part): cases["row"].to_numpy() for part, cases in fold.groupby("part")}
            content = digest(self.cohort.record.fingerprint, {part: rows[part].tolist() for part in rows})
            folds.append(Fold(number, rows, content))
        return folds

    def examples(self, preprocess: Preprocess | None) -> Examples:
        """All cases with their pixels, or with their thumbnails for `None`."""
        if preprocess is not None and preprocess not in self.pixels:
            decoded = decode(self.cohort.table, [preprocess], self.cache, _reading(self.observer))
            self.pixels[preprocess] = decoded.pixels[0]
        pixels = self.pixels[preprocess] if preprocess else self.cohort.thumbnails
        # A table of features has no thumbnails, and its one control needs only the number of cases.
        return Examples(self._ids, pixels or self._ids, self._targets)

    def features(self, recipe: Recipe) -> Features:
        """All cases with what a fusion model takes from them."""
        if (wanted := FeatureRequest.of(recipe)) not in self._features:
            examples = self.examples(wanted.preprocess)
            self._features[wanted] = load_features(
                wanted, self.cohort.table, examples, self.cache, self.observer
            )
        return self._features[wanted]

    @cached_property
    def _ids(self) -> np.ndarray:
        return self.cohort.table["id"].to_numpy(dtype=object)

    @cached_property
    def _targets(self) -> np.ndarray:
        return self.cohort.task.targets(self.cohort.table)


def load_cases(config: Config, observer: Observer, variants: Iterable[Recipe] = ()) -> Cases:
    observer.progress("Finding the cases")
    dataset = keeping_clinical(config.dataset, [config, *variants])
    return read_cases(dataset, cache_folder(config), partial(observer.progress, "Searching the scans"))


def prepare(cases: Cases, config: Config, settings: Sequence[Preprocess], observer: Observer) -> Prepared:
    for preprocess in settings:
        check_wavelet(preprocess)
    cache = cache_folder(config)
    decoded = decode(cases.table, settings, cache, _reading(observer)) if cases.has_images else None
    uses_masks = config.preprocess.crop or config.preprocess.tint or "radiomics" in config.fusion.blocks
    if decoded and uses_masks:
        require_fitting_masks(decoded.facts)
    observer.progress("Auditing and splitting")
    cohort = build_cohort(cases, decoded, config.dataset, config.split)
    observer.say(_verdict(cohort))
    return Prepared(
        cohort, cache, observer, dict(zip(settings, decoded.pixels, strict=True)) if decoded else {}
    )


def _reading(observer: Observer) -> partial[None]:
    return partial(observer.progress, "Reading images")


def _verdict(cohort: Cohort) -> str:
    record = cohort.record
    table = cohort.table[~is_external(cohort.table)]
    folds = cohort.splits["fold"].nunique()
    headline = (
        f"{record.name}: {len(table):,} images in {table['group'].nunique():,} groups, "
        f"{len(record.task.classes)} classes, {cohort.split.method} split, {folds} fold{'s' * (folds > 1)}"
    )
    if external := len(cohort.table) - len(table):
        headline += f", and {external:,} external images"
    lines = {finding.message: finding.severity for finding in record.findings}
    lines |= {caveat: "note" for caveat in record.caveats if caveat not in lines}
    return "\n".join([headline, *(f"  {severity}: {message}" for message, severity in lines.items())])
