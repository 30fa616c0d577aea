"""What a model is shown for one picture or volume."""

from typing import NamedTuple


class InputSpec(NamedTuple):
    shape: tuple[int, ...]
    """Height and width; a volume has its depth first."""
    channels: int
    dtype: str = "uint8"
