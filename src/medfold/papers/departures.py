"""How a run differs from a paper's, in words."""

from typing import Any

import msgspec

from medfold.config.keys import values_of
from medfold.config.request import Request
from medfold.config.schema.dataset import Dataset, External
from medfold.config.schema.root import Recipe

# These change no figure, or are told by a sentence of their own.
_UNSAID = (
    *("launcher.", "logging.", "output", "cache", "train.accelerator"),
    *("dataset.root", "dataset.table", "dataset.excluded", "dataset.external"),
    *("split.allow_leaks", "split.by_image", "stage_start"),
)


def departures(published: Request, actual: Request) -> list[str]:
    unsaid = _UNSAID if same_kind(published.config.dataset, actual.config.dataset) else (*_UNSAID, "dataset.")
    pairs = [(_shared(published), _shared(actual))]
    for name, recipe in actual.variants.items():
        pairs.append((values_of(published.variants.get(name, published.config.recipe)), values_of(recipe)))
    changes: dict[str, dict[str, None]] = {}
    for before, after in pairs:
        for key, value in after.items():
            if value != before[key] and not key.startswith(unsaid):
                changes.setdefault(f"{key}={_text(key, value)}", {})[_text(key, before[key])] = None
    listed = "; ".join(f"{change} (for {' or '.join(olds)})" for change, olds in changes.items())
    return [f"Settings differ from the paper's: {listed}."] if changes else []


def same_kind(first: Dataset | External, second: Dataset | External) -> bool:
    """Whether two settings can mean the same data set, wherever it lies."""
    return (first.source, first.name) == (second.source, second.name)


def _shared(request: Request) -> dict[str, Any]:
    values = values_of(request.config).items()
    return {key: value for key, value in values if key.split(".")[0] not in Recipe.__struct_fields__}


def _text(key: str, value: Any) -> str:
    if key == "model.pretrained" and isinstance(value, str):
        return "a file"  # Tables hold no paths.
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
