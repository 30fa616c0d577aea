"""Published tables: their files, and the studies that they ask for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from medfold.config.experiment import Experiment, add_file
from medfold.config.groups import Groups
from medfold.config.keys import convert, flatten
from medfold.config.overrides import Overrides, parse_overrides
from medfold.config.request import Request, request_from
from medfold.errors import UserError, suggest
from medfold.papers.departures import departures
from medfold.papers.schema import Data, Layout, Paper, TableSource

QUICK = {
    "model.pretrained": False,
    "preprocess.size": 32,
    "train.epochs": 1,
    "evaluation.resamples": 100,
}
QUICK_DATA = {"dataset": "phantom", "dataset.patients": 24}


@dataclass(frozen=True)
class Part:
    """One of a table's sources, with the settings of its experiment file."""

    source: TableSource
    experiment: Experiment
    paper: Paper
    groups: Groups

    @cached_property
    def published(self) -> Request:
        """The study with the paper's own settings."""
        return request_from(self.experiment, Overrides(), self.groups)

    @property
    def data(self) -> dict[str, Data]:
        return {name: self.paper.data[name] for name in self.paper.uses}

    def setting_of(self, data: str) -> str:
        return "dataset" if data == self.paper.uses[0] else f"dataset.external.{data}"


@dataclass(frozen=True)
class PublishedTable:
    name: str
    citation: str
    layout: Layout
    parts: dict[str, Part]

    @property
    def data(self) -> dict[str, Data]:
        return {name: data for part in self.parts.values() for name, data in part.data.items()}

    def request(self, part: Part, words: Sequence[str] = (), quick: bool = False) -> Request:
        """A part's study. Its caveats name each setting that differs from the paper's."""
        given = parse_overrides(self._words_for(part, words), False, part.groups.options).values
        experiment, settings = _made_quick(part, given) if quick else (part.experiment, given)
        request = request_from(experiment, Overrides(settings), part.groups, tuple(settings.keys() - given))
        notice = ["This is a --quick run, which only shows that everything works."] * quick
        return replace(request, caveats=(*notice, *departures(part.published, request)))

    def _words_for(self, part: Part, words: Sequence[str]) -> Iterator[str]:
        """`nih.root=X` goes wherever a part uses nih, and `dataset` stands for the table's first data."""
        for word in words:
            key = word.lstrip("+~")
            head = key.partition("=")[0].partition(".")[0]
            data = next(iter(self.data), None) if head == "dataset" else head
            if data not in self.data:
                yield word
            elif data in part.data:
                yield word.replace(head, part.setting_of(data), 1)


def published_tables() -> list[PublishedTable]:
    groups = Groups()
    return [_table(name, file, groups) for name, file in _table_files(groups).items()]


def find_table(name: str) -> PublishedTable:
    """One of medfold's own tables by name, or any table by its file's path."""
    groups, path = Groups(), Path(name).expanduser()
    if path.suffix in (".yaml", ".yml"):
        return _table(path.stem, path, groups)
    file = groups.files("experiment").get(name)
    if file is None or not _read(file, groups).table:
        raise UserError(
            f"There is no table {name}. {suggest(name, _table_files(groups))} `medfold reproduce` lists them."
        )
    return _table(name, file, groups)


def _table_files(groups: Groups) -> dict[str, Path]:
    return {name: file for name, file in groups.files("experiment").items() if _read(file, groups).table}


def _read(file: Path, groups: Groups) -> Experiment:
    experiment = Experiment()
    add_file(experiment, file, groups)
    return experiment


def _table(name: str, file: Path, groups: Groups) -> PublishedTable:
    own, parts = _read(file, groups), {}
    try:
        layout = convert(own.table, Layout)
        for label, source in layout.sources.items():
            sibling = source.experiment
            experiment = _read(file.with_name(f"{sibling}.yaml"), groups) if sibling else own
            parts[label] = Part(source, experiment, _paper(experiment.papers), groups)
        return PublishedTable(name, _paper(own.papers).citation, layout, parts)
    except UserError as error:
        raise UserError(f"In the `table` or `paper` section of {file}:\n{error}") from error


def _paper(sections: Sequence[Mapping[str, Any]]) -> Paper:
    """Notes, data and quick settings add up along the included files; other keys replace."""
    merged: dict[str, Any] = {}
    for section in sections:
        before, added = convert(merged, Paper), convert(section, Paper)
        merged |= section
        merged["notes"] = [*before.notes, *added.notes]
        merged["data"] = before.data | added.data
        merged["quick"] = before.quick | flatten(added.quick)
    paper = convert(merged, Paper)
    if unknown := [name for name in paper.uses if name not in paper.data]:
        raise UserError(f"paper.uses names {unknown[0]}, which paper.data does not describe.")
    return paper


def _made_quick(part: Part, given: Mapping[str, Any]) -> tuple[Experiment, dict[str, Any]]:
    settings: dict[str, Any] = QUICK | QUICK_DATA | part.paper.quick
    by_variant = settings.pop("variants", {})
    variants = {name: own | by_variant.get(name, {}) for name, own in part.experiment.variants.items()}
    if given.keys() & {"dataset", "dataset.root", "dataset.table"}:
        settings = {key: value for key, value in settings.items() if not key.startswith("dataset")}
    return replace(part.experiment, variants=variants), {**settings, **given}
