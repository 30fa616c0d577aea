"""Cuts the names of files and folders into their numbers and codes."""

import re
from collections.abc import Iterator
from itertools import takewhile

import pandas as pd

_LETTERS = r"[^\W\d_]"
_YEAR_FIRST = r"(?:19|20)\d\d[-_.]?(?:0[1-9]|1[0-2])[-_.]?(?:[0-2]\d|3[01])(?:\d{6,9})?"
DATE = re.compile(rf"(?:{_YEAR_FIRST}|\d\d?[-.]\d\d?[-.](?:19|20)\d\d)(?!\d)")
# A DICOM UID, a UUID and a hash are one code each, whatever they hold.
_CODE = r"\d+(?:\.\d+){5,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<![^\W_])[\da-f]{16,}"
_MOST_SPELLINGS = 8
_MOST_TOKENS = 12


def split_tokens(names: pd.Series) -> pd.DataFrame:
    """A row for each number in each name, indexed like `names`. In `rot_90_img12b`, the second one has
    the `value` img12, the `word` img before it, the `unit` b after it, and `place` 1.
    `before` and `after` hold the rest of the name.
    """
    numbers, distinct = pd.factorize(names)
    plain = rf"{_LETTERS}*\d[^\W_]*" if _are_random(distinct) else rf"{_LETTERS}*\d+"
    date = DATE.pattern if _have_dates(distinct) else rf"(?!\d{{8}}){DATE.pattern}"
    token = re.compile(rf"({_CODE})|({date})|{plain}")
    found = [(number, *each) for number, name in enumerate(distinct) for each in _tokens(name, token)]
    tokens = pd.DataFrame(
        found, columns=["name", "place", "from_end", "value", "word", "unit", "before", "after"]
    )
    rows = pd.DataFrame({"name": numbers, "row": names.index})
    return rows.merge(tokens, on="name").set_index("row")


def last_numbers(values: pd.Series) -> pd.Series:
    return pd.to_numeric(values.str.extract(r"([0-9]{1,15})$")[0]).dropna()


def _tokens(name: str, token: re.Pattern[str]) -> Iterator[tuple[int, int, str, str, str, str, str]]:
    matches = list(token.finditer(name))[:_MOST_TOKENS]
    for place, match in enumerate(matches):
        value, before = match[0], name[: match.start()]
        attached = "" if match[1] else _first_letters(value)
        word = "date" if match[2] else attached or _first_letters(before.rstrip(" _-.(#")[::-1])[::-1]
        after = name[match.end() :]
        yield place, place - len(matches), value, word, _first_letters(after), before, after


def _first_letters(text: str) -> str:
    return "".join(takewhile(str.isalpha, text))


def _have_dates(names: pd.Index) -> bool:
    """Among record numbers such as 20190230 and 20190245, some look like dates by chance."""
    sample = " ".join(names[:: len(names) // 1000 + 1])
    numbers = re.findall(r"(?<!\d)(?:19|20)\d{6}(?!\d)", sample)
    return sum(not DATE.match(number) for number in numbers) <= len(numbers) / 20


def _are_random(names: pd.Index) -> bool:
    """Whether the letters and digits within words follow no scheme, as in `7kq2x` and `b40zt`."""
    sample = re.sub(_CODE, " ", " ".join(names[:: len(names) // 1000 + 1]))
    mixed = set(re.findall(rf"[^\W_]*\d{_LETTERS}[^\W_]*", sample))
    return len({re.sub(r"\d+", "0", word) for word in mixed}) > max(len(mixed) / 2, _MOST_SPELLINGS)
