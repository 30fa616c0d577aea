"""Whether a table's data is at hand, and whether it is the paper's."""

from collections.abc import Mapping
from pathlib import Path

from medfold.config.request import Request
from medfold.config.schema.dataset import Dataset, External
from medfold.errors import UserError
from medfold.papers.departures import same_kind
from medfold.papers.tables import Part

_FETCHED = ("phantom", "chest_phantom", "medmnist")


def missing_data(part: Part, request: Request) -> list[str]:
    """The names of the data sets that the user has not located."""
    missing = []
    for name, data in part.data.items():
        source = _source(part, request, name)
        if source.root and not Path(source.root).exists():
            raise UserError(f"There is no folder {source.root} for {data.title}. {data.get}")
        if not (source.root or source.table or source.source in _FETCHED):
            missing.append(name)
    return missing


def data_notes(part: Part, request: Request, images: Mapping[str, int]) -> list[str]:
    notes = []
    for name, data in part.data.items():
        found = images.get(part.setting_of(name))
        if data.private or not same_kind(_source(part, part.published, name), _source(part, request, name)):
            notes.append(f"Other data stands in for {data.title}, so the figures are not comparable.")
        elif found and data.images and found != data.images:
            notes.append(
                f"The data differs: {found:,} images, where the paper has {data.images:,} of {data.title}."
            )
    return notes


def _source(part: Part, request: Request, name: str) -> Dataset | External:
    dataset = request.config.dataset
    return dataset if part.setting_of(name) == "dataset" else dataset.external.get(name, External())
