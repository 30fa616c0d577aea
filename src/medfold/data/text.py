"""Names and numbers as people type them."""

import re
import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd

from medfold.errors import UserError

_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]00?$")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
_INVISIBLE = re.compile("[\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}]")
# A space always marks thousands, and so does a comma or point that the other one follows.
_THOUSANDS = r"(?<=\d)(?: (?=\d{3})|,(?=\d{3}[\d,]*\.)|\.(?=\d{3}[\d.]*,))"
_MISSING = re.compile(
    r"|n ?[/.]? ?a|<na>|nan|null|missing|not[ _](available|applicable|reported|recorded)"
    r"|#.+[!?]|#(n[/.]?[adbv]|н/д)"  # A spreadsheet's errors, such as #DIV/0!, and #N/A in its translations.
)
# These can be classes, as in None, Mild and Severe or + and -, but not among numbers.
_NO_NUMBER = {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "none", "unknown"}
_ROUNDED = r"\d(?:[.,]\d+)?[Ee]\+\d\d"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mär|mai|okt|dez)"
_DATE = rf"(?i)\d\d?(?:-|\. ){_MONTH}(?:-\d+)?|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}"


def key(text: str) -> str:
    """What is left of a value without its case and spacing: `Benign ` is `benign`, and `1.0` is `1`."""
    return _FULL_STOP.sub("", unicodedata.normalize("NFKC", _tidy(text)).casefold())


@lru_cache(maxsize=2**16)
def column_key(name: str) -> str:
    """Like `key`, and `Patient ID` is `patient_id`."""
    return re.sub(r"[ _-]", "", key(name))


def natural_order(text: str) -> list[str | int]:
    """A sort key that puts 2 before 10."""
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+)", key(text)))]


def unify(values: pd.Series) -> pd.Series:
    """Give all spellings of a value the commonest one."""
    counts = values.value_counts().to_dict()
    spellings: dict[str, str] = {}
    commonest_first = sorted(counts, key=lambda text: (-counts[text], text.swapcase()))
    return values.map({text: spellings.setdefault(key(text), _tidy(text)) for text in commonest_first})


def is_missing(values: pd.Series) -> pd.Series:
    """Which cells are blank, `NA`, `not available`, `#DIV/0!` or the like. `None` is a value."""
    spellings = values.dropna().unique()
    return values.isna() | values.isin([text for text in spellings if _MISSING.fullmatch(key(str(text)))])


def first_cell(cells: pd.Series) -> str:
    """How an error points to the first of a column's bad cells."""
    return f"Row {cells.index[0]} has {cells.iloc[0]!r} in the column {cells.name!r}"


def check_ids(column: pd.Series) -> None:
    """Refuse ids that a spreadsheet rounded or took for dates, since one patient may now have two."""
    ids = column.dropna().astype(str).drop_duplicates()
    dates, shapes = ids.str.fullmatch(_DATE), ids.str.replace(r"\d+", "0", regex=True)
    # Ids such as 2019-01-12 and 2019-001-7 follow one scheme, so that the first is no accident.
    odd_dates = dates & ~shapes.isin(shapes[~dates]) & (not dates.all())
    for spoilt, cause in ((ids.str.fullmatch(_ROUNDED), "a rounded number"), (odd_dates, "a date")):
        if spoilt.any():
            raise UserError(
                f"{first_cell(ids[spoilt])}. Excel seems to have turned the id into {cause}. "
                "Import the column again, as Text."
            )


def as_numbers(column: pd.Series, share: float = 1.0) -> pd.Series | None:
    """The column as floats, if numbers make up this share of the cells that hold a value. The rest is NaN."""
    _, numbers, words = _split_numbers(column)
    return numbers if numbers.count() and numbers.count() >= share * (numbers.count() + len(words)) else None


def parse_numbers(column: pd.Series) -> pd.Series:
    """A spreadsheet's column as floats, with a decimal point or comma. Blanks, `NA` and the like are NaN."""
    text, numbers, words = _split_numbers(column)
    if len(words):
        raise UserError(f"{first_cell(words)}. Write a plain number there, or leave it empty.")
    # `1,200` is a decimal if other cells show a decimal comma, and `1.200` if none does.
    grouped, comma = text.str.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}"), text.str.contains(",")
    if len(doubtful := column[grouped & (comma != (comma & ~grouped).any())]):
        raise UserError(
            f"{first_cell(doubtful)}, which could mean decimals or thousands. "
            "Use a decimal point throughout, and no thousands separator."
        )
    return numbers


def _split_numbers(column: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series]:
    """The cells without thousands separators, their numbers, and the cells that hold some other value."""
    if np.isfinite(numbers := pd.to_numeric(column, errors="coerce").astype(float)).all():
        return column.astype(str), numbers, column.iloc[:0]  # Tables of features have thousands of these.
    text = column.astype(str).fillna("").str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    text = text.astype(object).str.replace(_THOUSANDS, "", regex=True)
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    others = column[~np.isfinite(numbers)]
    words = others[~is_missing(others) & ~others.astype(str).str.lower().isin(_NO_NUMBER)]
    return text, numbers.where(np.isfinite(numbers)), words


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return _WHOLE_NUMBER.sub(r"\1", " ".join(text.split()))
