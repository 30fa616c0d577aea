"""Finds the ids that are known to be patients'."""

import re

import pandas as pd

from medfold.data.keys import words
from medfold.data.text import is_missing, unify

_PLACEHOLDER = re.compile(
    r"(?i)anon(ym[^\W\d]*)?|unknown|unk|none|unidentified|de-?identified|removed|redacted|no ?(id|name)"
    r"|x{3,}|-1"
)
_QUALIFIERS = {"anon", "anonymized", "anonymised", "pseudo", "unique", "study", "de", "identified"}
_WHO = "|".join(sorted(words.PATIENT | {"sub"}))
# The last two are the subject ids of ADNI and TCGA, which begin with the site.
_IN_PATH = rf"(?i)(?<![^\W_])((?:{_WHO})[-_ ]?\d+|\d{{3}}_S_\d{{4}}|TCGA[-_]\w\w[-_]\w{{4}})(?![^\W_])"
_PER_VIEW = rf"(?i)^(?:.*?[-_ ])??([^\W\d_]*[-_ ]?\d+)[-_ ]?(?:{'|'.join(sorted(words.VIEW))})(?![^\W\d_])"


def patient_column(rows: pd.DataFrame) -> pd.Series | None:
    """A filled column such as `PatID`, `Patient #` or `subject code`; failing that, `Patient Name`."""
    names = [name for name in rows if _names_the_patient(str(name))]
    names = [name for name in names if (without_placeholders(rows[name]) != "").any()]
    # Some tables have both a bare `subject`, which may say anything, and a `patient_id`.
    ranked = sorted(names, key=lambda name: ("name" in str(name).lower(), str(name).lower() in words.PATIENT))
    return rows[ranked[0]] if ranked else None


def without_placeholders(ids: pd.Series) -> pd.Series:
    """Empty text for `#N/A`, `unknown` and `Anonymous`, which stand for anyone."""
    spellings = [text for text in ids.dropna().unique() if _is_placeholder(str(text))]
    return ids.astype(object).mask(is_missing(ids) | ids.isin(spellings), "")


def header_patients(ids: pd.Series) -> pd.Series:
    """An anonymiser that gives everyone the same id leaves no ids to speak of."""
    ids = without_placeholders(ids)
    return ids if ids[ids != ""].nunique() > 1 else ids.mask(ids != "", "")


def patients_in_paths(paths: pd.Series) -> pd.Series:
    """The id in each path if all have one that says what it is, as `patient007` does; else empty text."""
    if re.search(_IN_PATH, paths.iloc[0]) and (found := paths.str.extract(_IN_PATH)[0]).notna().all():
        return unify(found.astype(object))
    return pd.Series("", paths.index, dtype=object)


def without_views(ids: pd.Series) -> pd.Series:
    """`P_007` for each id like `Mass_P_007_LEFT_CC`, which names a view. Other ids have no row."""
    distinct = pd.Series(ids.unique(), ids.unique(), dtype=object)
    return ids.map(distinct.str.extract(_PER_VIEW)[0]).dropna()


def _names_the_patient(name: str) -> bool:
    found = [word for word in words.split_words(name) if word not in _QUALIFIERS]
    who = [word for word in found if word not in words.ID]
    if len(who) != 1:
        return found in (["pid"], ["mrn"]) or found == ["medical", "record", "number"]
    return who[0] in words.PATIENT or (who[0] in words.SHORT_PATIENT and len(found) > 1)


def _is_placeholder(text: str) -> bool:
    spelling = re.sub(r"(?i)\bpatient\b", "", text).strip(" ^?._*()[]")
    return spelling.strip("-") == "" or bool(_PLACEHOLDER.fullmatch(spelling))
