"""The risk models' inputs: the columns that can hold each one, and how a cell is read."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from medfold.data.text import column_key, key


@dataclass(frozen=True)
class Column:
    name: str
    parse: Callable[[str], object]
    """Gives None for a cell that it cannot read."""
    expected: str


def number(name: str) -> Column:
    def parse(cell: str) -> float | None:
        try:  # No input reaches a thousand, so a comma marks decimals.
            value = float(key(cell).replace(",", "."))
        except ValueError:
            return None
        return value if math.isfinite(value) else None

    return Column(name, parse, "a number")


def choice(name: str, spellings: Mapping[object, str], expected: str) -> Column:
    """`spellings` lists the words for each value, parted by bars."""
    values = {column_key(word): value for value, words in spellings.items() for word in words.split("|")}
    return Column(name, lambda cell: values.get(column_key(cell)), expected)


def flag(name: str) -> Column:
    return choice(name, {True: "1|yes|y|true", False: "0|no|n|false"}, "yes or no")


TEXTURE = choice(
    "texture",
    {"solid": "solid", "part_solid": "part solid", "non_solid": "non solid|ground glass"},
    "solid, part_solid or non_solid",
)


def _texture(texture: str) -> Column:
    return replace(TEXTURE, parse=lambda cell: (found := TEXTURE.parse(cell)) and found == texture)


_RACE = choice(
    "race",
    {
        "white": "white|caucasian",
        "black": "black|african american|black or african american",
        "hispanic": "hispanic|latino|hispanic or latino",
        "asian": "asian",
        "american_indian": "american indian|alaska native|american indian or alaska native"
        "|american indian/alaska native",
        "pacific_islander": "pacific islander|native hawaiian|native hawaiian or pacific islander"
        "|native hawaiian/pacific islander|native hawaiian or other pacific islander",
    },
    "white, black, hispanic, asian, american_indian or pacific_islander",
)
_SEX = choice("sex", {True: "f|female|woman", False: "m|male|man"}, "female or male")

# Each input's columns, in order of preference. The first has the input's own name.
Inputs = list[tuple[Column, ...]]

PLCO_INPUTS: Inputs = [
    *(
        (number(name),)
        for name in ("age", "education", "bmi", "cigarettes_per_day", "years_smoked", "years_quit")
    ),
    *((flag(name),) for name in ("copd", "cancer_history", "family_history", "current_smoker")),
    (_RACE,),
]
BROCK_INPUTS: Inputs = [
    *((number(name),) for name in ("age", "diameter_mm", "nodule_count")),
    *((flag(name),) for name in ("family_history", "emphysema", "upper_lobe", "spiculation")),
    *((flag(name), _texture(name)) for name in ("part_solid", "non_solid")),
    (flag("female"), _SEX),
]
