"""Which images a trial may use without their labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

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
from medfold.learners.study_data import Fold, StudyData
from medfold.store.files import digest


class Pool(NamedTuple):
    """The cohort's images, followed by those that never had a label."""

    pixels: Pixels
    groups: np.ndarray
    """The same number for one patient's images and for duplicates."""
    digest: str
    """A hash of the images that never had a label."""


def hide_labels(data: StudyData, recipe: Recipe, fold: Fold, seed: int) -> tuple[Fold, Pixels | None]:
    """The fold with only the training images that keep their labels, and for SSCL the unlabelled images."""
    table, train, share = data.cohort.table, fold.rows["train"], recipe.train.labelled_share
    hidden = np.zeros(len(train), dtype=bool)
    if share < 1:
        groups, classes = pd.factorize(table["group"])[0][train], data.cohort.task.strata(table)[train]
        random = np.random.default_rng([seed, fold.number or 0])
        hidden = stratified_group_split(groups, classes, [share, 1 - share], random) == 1
        fold = fold._replace(rows=fold.rows | {"train": train[~hidden]})
    if not recipe.sscl.enabled:
        return fold, None
    pool = pool_of(data, recipe)
    held_out = np.concatenate([rows for part, rows in fold.rows.items() if part != "train"])
    extra = np.arange(len(table), len(pool.groups))
    rows = np.concatenate([train[hidden], extra[~np.isin(pool.groups[extra], pool.groups[held_out])]])
    if not len(rows):
        raise UserError(
            "SSCL found no unlabelled images apart from held-out patients'. Leave labels blank "
            "in the table, name dataset.unlabelled.root, or hide some with train.labelled_share=0.1."
        )
    return fold, pool.pixels.take(rows)


def pool_of(data: StudyData, recipe: Recipe) -> Pool:
    return data.once((Pool, recipe.preprocess), lambda: _gather(data, recipe.preprocess))


def _gather(data: StudyData, picture: Preprocess) -> Pool:
    table = data.cohort.table
    if not (extra := read_unlabelled(data.config.dataset, table, data.cache)):
        return Pool(data.examples(picture).inputs, pd.factorize(table["group"])[0], "")
    # As `linked`, the cohort's own groups stay whole when everything is grouped again.
    cohort = table.assign(linked=table["group"])
    every = pd.concat([cohort, *(share_links(cohort, each) for each in _own_links(extra))], ignore_index=True)
    every["patient"] = unify(pd.Series(text_column(every, "patient")))
    decoded = decode(every, [picture], data.cache)
    groups = group_images(every, decoded).groups
    facts = decoded.facts[["digest", "header_digest", "mask_digest"]].to_dict("list")
    return Pool(decoded.pixels[0], groups, digest(facts, groups.tolist()))


def _own_links(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Each table numbers its links from 0."""
    return [
        table.assign(linked=f"{number}/" + table[LINKED]) if LINKED in table else table
        for number, table in enumerate(tables)
    ]
