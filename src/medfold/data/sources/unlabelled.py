"""Images without labels: a table's blank rows, and a folder of their own."""

from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Dataset, Source, Unlabelled
from medfold.data.cases import Cases, text_column
from medfold.data.frames import expand_frames
from medfold.data.sources.files import image_folder, list_images
from medfold.data.sources.label_cells import no_label
from medfold.data.sources.masks import pair_masks
from medfold.data.sources.pattern import match_pattern
from medfold.data.sources.rows import cases_from_rows
from medfold.data.sources.series import stack_series
from medfold.data.sources.table import cases_from_table
from medfold.data.sources.table_rows import table_rows
from medfold.data.spreadsheet import optional_column
from medfold.errors import UserError

# The readers take only labelled rows, so these get a label that nothing looks at.
_PLACEHOLDER = "unlabelled"


def read_unlabelled(dataset: Dataset, labelled: pd.DataFrame, cache: Path) -> list[pd.DataFrame]:
    """A table like that of `Cases` for each place that has such images."""
    found = [_blank_rows(dataset), _folder(dataset.unlabelled, labelled)]
    return [expand_frames(cases, dataset.frames, cache).table for cases in found if cases]


def _blank_rows(dataset: Dataset) -> Cases | None:
    columns = dataset.columns
    if dataset.source != "table" or columns.labels or dataset.labels.blank == "negative":
        return None
    rows, root = table_rows(dataset)
    if (labels := optional_column(rows, columns.label)) is None:  # A pattern gives every row one.
        return None
    blank = rows[no_label(labels, dataset.labels)].assign(**{str(labels.name): _PLACEHOLDER})
    return None if blank.empty else cases_from_table(blank, root, dataset)


def _folder(settings: Unlabelled, labelled: pd.DataFrame) -> Cases | None:
    if settings.root is None:
        return None
    root = image_folder(settings.root)
    ids = pd.Series(list(pair_masks(list_images(root))), dtype=object)
    if ids.empty:
        raise UserError(f"{root} holds no images. Check dataset.unlabelled.root.")
    rows = pd.DataFrame(match_pattern(ids, settings.pattern) if settings.pattern else {}, index=ids.index)
    files, _ = stack_series(pd.DataFrame({"id": ids, "path": f"{root}/" + ids}), ids.str.contains("/"))
    cases = cases_from_rows(rows.loc[files.index].assign(label=_PLACEHOLDER), files, root, Source())
    anonymous = (text_column(cases.table, "patient") == "").any()
    if anonymous and (text_column(labelled, "patient") != "").any() and not settings.other_patients:
        raise UserError(
            "The unlabelled images have no patient ids, so those of test patients cannot be kept out.\n"
            "Take the ids from their paths, as in dataset.unlabelled.pattern={patient}/*. "
            "If they show none of the labelled patients, set dataset.unlabelled.other_patients=true."
        )
    return cases
