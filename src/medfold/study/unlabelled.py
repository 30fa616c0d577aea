"""Which images a trial may use without their labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Dataset
from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.root import Recipe
from medfold.data.audit.groups import group_images
from medfold.data.cases import LINKED, text_column
from medfold.data.pixels import Pixels, decode
from medfold.data.sources.external import share_links
from medfold.data.sources.unlabelled import read_unlabelled
from medfold.data.splits.stratify import stratified_group_split
from medfold.data.text import unify
from medfold.errors import UserError
from medfold.learners.base import Examples
from medfold.store.files import digest
from medfold.study.prepare import Fold, Prepared


@dataclass(frozen=True)
class Pool:
    """The cohort's images, followed by those that never had a label."""

    groups: np.ndarray
    classes: np.ndarray
    """With `groups`, for the cohort's images alone."""
    same_patients: np.ndarray
    """For all images, the same number for one patient's images and for duplicates."""
    pixels: Mapping[Preprocess, Pixels]
    digest: str
    """A hash of the images that never had a label."""

    def divide(self, recipe: Recipe, fold: Fold, seed: int) -> tuple[Fold, np.ndarray]:
        """The fold with only the training images that keep their labels, and the unlabelled rows."""
        train, share = fold.rows["train"], recipe.train.labelled_share
        hidden = np.zeros(len(train), dtype=bool)
        if share < 1:
            random = np.random.default_rng([seed, fold.number])
            hidden = (
                stratified_group_split(self.groups[train], self.classes[train], [share, 1 - share], random)
                == 1
            )
        labelled = replace(fold, rows=fold.rows | {"train": train[~hidden]}) if share < 1 else fold
        if not recipe.sscl.enabled:
            return labelled, train[:0]
        held_out = np.concatenate([rows for part, rows in fold.rows.items() if part != "train"])
        extra = np.arange(len(self.groups), len(self.same_patients))
        unlabelled = np.concatenate(
            [train[hidden], extra[~np.isin(self.same_patients[extra], self.same_patients[held_out])]]
        )
        if not len(unlabelled):
            raise UserError(
                "SSCL found no unlabelled images apart from held-out patients'. Leave labels blank "
                "in the table, name dataset.unlabelled.root, or hide some with train.labelled_share=0.1."
            )
        return labelled, unlabelled

    def with_pixels(self, examples: Examples, preprocess: Preprocess) -> Examples:
        """The cohort from the same file as the unlabelled images, so that both have the same channels."""
        return replace(examples, inputs=self.pixels[preprocess].take(np.arange(len(examples))))


def gather_pool(stages: Iterable[Recipe], dataset: Dataset, data: Prepared) -> Pool:
    table = data.cohort.table
    groups, classes = pd.factorize(table["group"])[0], data.cohort.task.strata(table)
    settings = list(dict.fromkeys(stage.preprocess for stage in stages if stage.sscl.enabled))
    extra = read_unlabelled(dataset, table, data.cache) if settings else []
    if not extra:
        return Pool(groups, classes, groups, {each: data.examples(each).inputs for each in settings}, "")
    # As `linked`, the cohort's own groups stay whole when everything is grouped again.
    cohort = table.assign(linked=table["group"])
    every = pd.concat([cohort, *(share_links(cohort, each) for each in _own_links(extra))], ignore_index=True)
    every["patient"] = unify(pd.Series(text_column(every, "patient")))
    decoded = decode(every, settings, data.cache)
    same_patients = group_images(every, decoded).groups
    facts = decoded.facts[["digest", "header_digest", "mask_digest"]].to_dict("list")
    return Pool(
        groups,
        classes,
        same_patients,
        dict(zip(settings, decoded.pixels, strict=True)),
        digest(facts, same_patients.tolist()),
    )


def _own_links(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Each table numbers its links from 0."""
    return [
        table.assign(linked=f"{number}/" + table[LINKED]) if LINKED in table else table
        for number, table in enumerate(tables)
    ]
