"""Audits each external set by itself and against the main data, whose own audit it must not change."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from medfold.config.schema.split import Split
from medfold.data.audit.checks import Evidence, check_images, check_leaks, select_sets
from medfold.data.audit.groups import Grouping, ties
from medfold.data.audit.neighbours import connect
from medfold.data.cases import EXTERNAL, Cases, is_external, text_column
from medfold.data.sources.external import about_external
from medfold.store.manifest import Finding


def join_external(main: Grouping, everything: Grouping, external: np.ndarray) -> np.ndarray:
    """The main data's own groups, and those of all images that hold an external one."""
    reached = np.isin(everything.groups, everything.groups[external])
    return connect(len(external), ties(main.groups), ties(everything.groups)[reached])


def check_external(cases: Cases, facts: pd.DataFrame, grouping: Grouping, split: Split) -> Iterator[Evidence]:
    table = cases.table
    main, parts = ~is_external(table), text_column(table, "partition")
    # Under k-fold, the main data counts as one side.
    one_side = msgspec.structs.replace(split, method="kfold")
    sides = table.assign(partition=np.where(main, "", parts))
    for part in pd.unique(parts[~main]):
        own, both = np.flatnonzero(parts == part), np.flatnonzero((parts == part) | main)
        found = [(both, item) for item in check_leaks(sides.iloc[both], _take(grouping, both), [], one_side)]
        if cases.has_images:
            alone = replace(cases, table=table.iloc[own])
            found += [
                (own, item) for item in check_images(alone, facts.iloc[own], _take(grouping, own), split)
            ]
        leaking = select_sets(grouping.groups, main & np.isin(grouping.groups, grouping.groups[own]))
        if len(leaking) and not split.by_image:
            message = f"Images of the main data left out because they leak into this set: {len(leaking):,}."
            found.append((np.arange(len(table)), Evidence(Finding("left_out", message, "handled"), leaking)))
        for rows, item in found:
            finding = about_external(part.removeprefix(EXTERNAL), item.finding)
            yield Evidence(finding, item.sets.set_axis(rows[item.sets.index]))


def _take(grouping: Grouping, rows: np.ndarray) -> Grouping:
    numberings = {name: each[rows] for name, each in vars(grouping).items() if isinstance(each, np.ndarray)}
    return replace(grouping, **numberings)
