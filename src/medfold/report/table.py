"""A table as plain data. `formats/` writes it to files."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files."""
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures, which are set flush right."""
        figures = re.compile(r"(undefined)?[-+<\d.,()/%± ]*|hidden|not scored")
        return [
            column > 0 and all(figures.fullmatch(row[column]) for row in self.rows)
            for column in range(len(self.header))
        ]


def one_line(text: str) -> str:
    """The text without line breaks and control characters, which no format's cell can hold."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text)
