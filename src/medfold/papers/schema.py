"""The `paper` and `table` sections of an experiment file. docs/reproduce.md shows them in use."""

from typing import Any, Literal

import msgspec

from medfold.config.schema.base import Count, Index, Section


class Data(Section, frozen=True):
    title: str
    get: str
    """Where to get it, or what to put in its place."""
    images: Count | None = None
    """How many images the paper used."""
    private: bool = False
    """Nobody else can have it, so whatever is given differs from the paper's."""


class Paper(Section, frozen=True):
    citation: str = ""
    data: dict[str, Data] = msgspec.field(default_factory=dict)
    """The paper's data sets, by the name that the command line knows them by."""
    uses: tuple[str, ...] = ()
    """This study's data: first its `dataset`, then each `dataset.external.NAME`."""
    notes: tuple[str, ...] = ()
    """Where this study departs from the paper."""
    quick: dict[str, Any] = msgspec.field(default_factory=dict)
    """What `--quick` sets besides its own defaults; `variants` holds the settings of single variants."""


class TableSource(Section, frozen=True):
    measure: str = "study"
    """What gives the figures; papers/measure/measured.py lists the choices."""
    experiment: str | None = None
    """The experiment file beside this one that holds its settings; by default this file."""
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    """Keyword arguments of the measurement."""
    plots: tuple[str, ...] = ()
    """Which of the measurement's plots to draw."""


class Select(Section, frozen=True, omit_defaults=True):
    """Picks a figure. A cell joins its table's, its row's and its column's choices; the later one wins."""

    source: str | None = None
    """By default the table's first."""
    variant: str | None = None
    """By default the one that leads on validation data."""
    metric: str | None = None
    part: str | None = None
    """`train`, `val`, `test` (the default) or `external_NAME`."""
    level: str | None = None
    """`image` (the default), or the name of the unit."""
    class_: str | None = msgspec.field(default=None, name="class")
    """By default the overall figure."""
    fold: Index | None = None
    """Counted from 0; by default the mean over all folds."""
    example: Index | None = None
    """For the metrics `truth` and `prediction`: which of the first trial's cases, in a random order."""
    against: tuple[str, ...] = ()
    """The variants whose best `show` compares with."""
    show: Literal["best", "difference", "p"] | None = None
    """In place of the variant's figure: the best rival's, the gain over it, or that gain's p-value."""
    spread: Literal["none", "sd", "t", "bootstrap"] | None = None
    """What follows the figure: its SD, the SD with Student's t interval, or the bootstrap interval."""
    scale: float | None = None
    """A factor, such as 100 for per cent."""
    decimals: Index | None = None
    """By default 3."""
    absent: str | None = None
    """Why medfold does not produce these figures."""


class TableRow(Select, frozen=True):
    published: str = ""
    """The paper's figures as it prints them, joined by `|`. A cell may be empty."""


class Layout(Section, frozen=True):
    title: str
    rows: dict[str, TableRow]
    columns: dict[str, Select]
    corner: str = ""
    """The heading above the rows' labels."""
    select: Select = Select()
    sources: dict[str, TableSource] = msgspec.field(default_factory=lambda: {"study": TableSource()})
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for label, row in self.rows.items():
            if row.published and row.published.count("|") != len(self.columns) - 1:
                raise ValueError(f"row {label} must give {len(self.columns)} published figures, joined by |")
        for select in (self.select, *self.rows.values(), *self.columns.values()):
            if select.source and select.source not in self.sources:
                raise ValueError(f"source {select.source} is not among the table's sources")
