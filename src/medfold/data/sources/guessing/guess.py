"""Guessed settings, with what to check about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from medfold.errors import first_few


@dataclass
class Guess:
    settings: dict[str, Any] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    """The table's columns that the settings have taken."""
    doubt: int = 0
    """The higher, the weaker the sign that told the labels."""

    def set(self, key: str, value: Any, remark: str = "") -> None:
        self.settings[key] = value
        if remark:
            self.remarks[key] = remark

    def set_column(self, role: str, value: str | list[str], others: Sequence[str] = ()) -> None:
        self.set(f"dataset.columns.{role}", value, f"Could also be: {first_few(others)}." * bool(others))
        self.columns += [value] if isinstance(value, str) else value
