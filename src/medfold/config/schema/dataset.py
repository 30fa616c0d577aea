"""Where the cases come from."""

from typing import Any, Literal

import msgspec

from medfold.config.schema.base import Count, Section, Target
from medfold.config.schema.frames import Frames
from medfold.config.sources import SCAN_SOURCES, SOURCES
from medfold.errors import suggest

Condition = str | int | float
CellPolicy = Literal["ignore", "positive", "negative"]


class Columns(Section, frozen=True):
    image: str | tuple[str, ...] = "image"
    """The column of image paths, relative to `dataset.root`. With several, each image is a case."""
    label: str = "label"
    """The column of labels."""
    labels: tuple[str, ...] = ()
    """In place of `label`, a column for each finding, holding 1, 0 or -1 (uncertain)."""
    annotator: str | None = None
    """The column that says who gave a row's label, for `dataset.labels.combine=majority`."""
    patient: str | None = None
    """The column of patient ids; by default `patient`, `subject_id` or the like, if there is one."""
    mask: str | None = None
    """The column of mask paths; by default `mask`, if there is one."""
    second_mask: str | None = None
    """The column of a second reader's masks, for the ICC; by default `second_mask`, if there is one."""
    modality: str | None = None
    """The column that tells a patient's kinds of image apart; by default `modality`, if there is one."""
    unit: str | None = None
    """What images are pooled into for scoring, such as a nodule; by default the patient. `image`: none."""
    site: str | None = None
    """The column of hospitals or scanners; by default `site`, if there is one."""
    partition: str | None = None
    """The column that says train, val or test; by default `split` or `partition`, if there is one."""
    frame: str | None = None
    """The column that picks one slice of a volume or clip, counted from 0."""
    point: tuple[str, ...] = ()
    """The columns x, y and optionally z of a point to crop around, in pixels."""
    box: tuple[str, ...] = ()
    """The columns x, y, width and height of a box to crop around, in pixels."""
    clinical: tuple[str, ...] = ()
    """Further columns to keep, for the audit, the cohort table and subgroups."""
    features: tuple[str, ...] = ()
    """With `dataset=features`, the names or patterns of the features; by default all other numbers."""

    @property
    def images(self) -> tuple[str, ...]:
        return (self.image,) if isinstance(self.image, str) else self.image or ("image",)


class Labels(Section, frozen=True):
    separator: str | None = None
    """What joins several findings in one cell, such as `|`; it makes the task multilabel."""
    combine: Literal["any", "majority"] | None = None
    """Joins an image's several rows: it has a label if any annotator gave it, or if over half did."""
    rename: dict[str, str] = msgspec.field(default_factory=dict)
    """New names by old name. Classes given the same name are merged."""
    keep: tuple[str, ...] = ()
    """Uses only these classes, after renaming."""
    drop: tuple[str, ...] = ()
    """Leaves these classes out, after renaming."""
    positive: str | None = None
    """The class that a binary task detects; by default the disease, if the names tell."""
    any_finding: bool = False
    """Turns a multilabel task into `normal` against `abnormal`."""
    uncertain: CellPolicy = "ignore"
    """What -1 means in a finding's column. Ignored cells leave the loss and the metrics."""
    blank: CellPolicy | None = None
    """What an empty cell means in a finding's column; by default it is refused (CheXpert: negative)."""


class Source(Section, frozen=True):
    """The settings that the main data and an external test set have in common."""

    name: str | None = None
    """What tables call the data, and which MedMNIST set to read."""
    root: str | None = None
    """The folder of images, or of MedMNIST's `.npz` files."""
    table: str | None = None
    """The label table: text, such as CSV, or a workbook."""
    stack: tuple[str, ...] = ()
    """Tables with further rows, relative to the folder of `table`. `book.xlsx:name` is one sheet."""
    part_tables: dict[Literal["val", "test"], str | tuple[str, ...]] = msgspec.field(default_factory=dict)
    """The tables of a supplied split, relative to the folder of `table`, which is then the training part."""
    join: tuple[str, ...] = ()
    """Tables with further columns, such as patient ids, also relative to the folder of `table`."""
    sheet: str | None = None
    """The sheet of a workbook; by default the visible one that has the named columns."""
    pattern: str | None = None
    """Takes columns from each image's path, as in `{label}/{patient}/*`."""
    task: str | None = None
    """`binary`, `multiclass` or `multilabel`; by default the labels tell."""
    columns: Columns = Columns()
    labels: Labels = msgspec.field(default_factory=Labels)
    where: dict[str, Condition | tuple[Condition, ...]] = msgspec.field(default_factory=dict)
    """Keeps the rows whose column has this value, one of these values, or passes a test such as `>=18`."""
    group_by: tuple[str, ...] | None = None
    """What keeps images together besides patients; by default all that repeats as ids do. `[]`: nothing."""
    partial: bool = False
    """Leaves out, and counts, the table's rows whose image is missing."""
    all_matches: bool = False
    """Uses every file that has a row's name, as where each view has a folder; by default that is refused."""
    size: Literal[28, 64, 128, 224] | None = None
    """Which of MedMNIST's image sizes to read."""
    modalities: tuple[str, str] | None = None
    """Gives the phantom a second modality, a map of blood flow, and names both."""


class External(Source, frozen=True):
    source: str | None = None
    """The kind of data; by default `table` if a table is named, else `folder`."""
    own_patient_ids: bool = False
    """Says that a patient id found both here and in the main data means two different people."""

    def __post_init__(self) -> None:
        _check_source(self.source, [name for name in SOURCES if name not in SCAN_SOURCES])

    def as_dataset(self, main_source: str) -> dict[str, Any]:
        """The fields of a `Dataset` that reads this set."""
        usual = "features" if main_source == "features" else "table" if self.table else "folder"
        settings = {field: getattr(self, field) for field in Source.__struct_fields__}
        return settings | {"source": self.source or usual}


class Unlabelled(Section, frozen=True):
    root: str | None = None
    """A folder of images without labels, for SSCL."""
    pattern: str | None = None
    """Takes their patient ids from their paths, as in `{patient}/*`."""
    other_patients: bool = False
    """Says that they show none of the labelled patients, so that they need no ids."""


class Dataset(Source, frozen=True):
    source: str = "phantom"
    """The kind of data; `dataset=` sets it."""
    _target_: Target | None = None
    """In place of `table`, your own function that returns the label table, as `module.name`."""
    arguments: dict[str, Any] | None = None
    """What `_target_` is called with."""
    frames: Frames = Frames()
    patients: int = 120
    """The size of the phantom's cohort."""
    max_epochs: Count | None = None
    """The most that the default of `train.epochs` may be on this data. The phantom sets it to 20."""
    excluded: str | None = None
    """With `dataset=luna16`, findings on which a mark is ignored; by default `annotations_excluded.csv`."""
    unit_label: Literal["majority", "any"] | None = None
    """The label of a unit whose images disagree: the commonest, or any finding that one of them has."""
    unlabelled: Unlabelled = Unlabelled()
    external: dict[str, External] = msgspec.field(default_factory=dict)
    """Test sets by name, which every trial scores and none trains on."""

    def __post_init__(self) -> None:
        _check_source(self.source, list(SOURCES))


def _check_source(name: str | None, known: list[str]) -> None:
    if name is not None and name not in known:
        raise ValueError(f"source cannot be {name}. {suggest(name, known)}".rstrip("."))
