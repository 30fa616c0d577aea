"""Finds ids in the names of folders and files."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from medfold.data.keys import words
from medfold.data.keys.repeats import (
    Key,
    Support,
    agreement,
    forms_small_groups,
    may_be_names,
    repeated_share,
    restarts,
    shares_label,
)
from medfold.data.keys.tokens import split_tokens

_MOST_SCHEMES = 8
_FEW_IMAGES = 4
_PATIENT = words.PATIENT | words.SHORT_PATIENT
_UNITS = ("x", "mm", "px", "y", "yo", "deg")


@dataclass(frozen=True)
class Names:
    """One level of the paths: a folder's name or the file's, in lower case."""

    place: str
    """Such as `the file names`."""
    names: pd.Series
    above: pd.Series
    """The folders above, less those of a supplied split."""
    labels: pd.Series
    parts: pd.Series

    def keys(self) -> Iterator[Key]:
        """From the left, as names lead from the patient to the image."""
        yield from self._in_words()
        tokens = split_tokens(self.names)
        # A prefix, as augmented copies get, moves the id, but leaves it as far from the end.
        uneven = tokens["from_end"][tokens["place"] == 0].nunique() > 1
        for side in ("place", "from_end")[: 1 + uneven]:
            for _, at_place in tokens.groupby(side):
                if not at_place["value"].is_unique and (key := self._in_numbers(at_place)):
                    yield key
        yield from self._before_counter(tokens)

    def _in_words(self) -> Iterator[Key]:
        """People's names, before any number."""
        distinct = pd.Series(self.names.unique(), self.names.unique())
        for words_before in (r"^([^\W\d_]{2,})(?![^\W_])", r"^(\D*[^\W\d_])(?![^\W_])"):
            values = self.names.map(distinct.str.extract(words_before)[0]).dropna()
            if may_be_names(values, self.labels) and _share_with(values, words.VARIANT | words.VIEW) < 0.25:
                yield Key(self.place, values, may_be_local=True)
                return

    def _before_counter(self, tokens: pd.DataFrame) -> Iterator[Key]:
        """Names of no one scheme, such as those of clips, followed by the frame's number."""
        last = tokens["from_end"] == -1
        unsuitable = tokens.index[~last & (tokens["word"].isin(words.VARIANT) | ~self._may_be_id(tokens))]
        values = (tokens["before"] + tokens["word"])[last].drop(unsuitable, errors="ignore")
        if may_be_names(values, self.labels) and _share_with(values, words.VARIANT | words.VIEW) < 0.25:
            yield Key(self.place, values, Support.DOUBTFUL)

    def _in_numbers(self, tokens: pd.DataFrame) -> Key | None:
        """Each naming scheme, told by the word before the number, is judged by itself."""
        tokens = tokens[self._may_be_id(tokens)]
        schemes = [each for _, each in tokens.groupby("word")] if tokens["word"].nunique() <= _MOST_SCHEMES else []
        if any(map(len, found := [self._ids(each) for each in schemes])):
            values = pd.concat(found)
        elif len(schemes) == 1:
            return None
        else:  # The id may repeat only across schemes, as in img_7 and flip_7.
            counters = [row for each in schemes if self._repeats_in_class(each) for row in each.index]
            values = self._ids(tokens.drop(counters))
        if values.empty:
            return None
        # An original has a scheme of its own, and a patient may have a single image in some class.
        others = tokens["value"].drop(values.index)
        labelled = pd.MultiIndex.from_arrays([others, self.labels[others.index]])
        same_label = labelled.isin(pd.MultiIndex.from_arrays([values, self.labels[values.index]]))
        values = pd.concat([values, others[same_label | others.isin(values[_is_long(values)])]])
        if not forms_small_groups(values, self.labels):
            values = self._with_start(tokens.loc[values.index])
        tokens = tokens.loc[values.index]
        if tokens["word"].isin(_PATIENT).mean() > 0.5:
            return Key(self.place, values, Support.NAMED)
        coded = _is_code(tokens) and shares_label(values, self.labels)
        if tokens["word"].isin(words.VARIANT).mean() > 0.5:
            return Key(self.place, values, Support.DOUBTFUL)
        return Key(self.place, values, Support.CODED if coded else Support.REPEATS, not coded)

    def _ids(self, tokens: pd.DataFrame) -> pd.Series:
        """The values if they are ids, and none otherwise."""
        values, starts = tokens["value"], self._with_start(tokens)
        # Names that are the same up to and with the number differ after it, so it does not count them.
        leading = repeated_share(self.parts[tokens.index] + starts)
        if forms_small_groups(values, self.labels) and (
            leading >= repeated_share(values) / 2 or self._is_no_counter(tokens)
        ):
            return values
        # A class may count its few patients from 1. Two years or sides within each subtype are no such count.
        sizes = starts.value_counts()
        several = (sizes > 1).sum() >= 3 * (self.above[tokens.index] + tokens["before"]).nunique()
        plausible = leading and (several or sizes.max() <= _FEW_IMAGES)
        return starts if plausible and forms_small_groups(starts, self.labels) else values[:0]

    def _is_no_counter(self, tokens: pd.DataFrame) -> bool:
        """Whether a number that repeats only after other folders or words is the same thing each time."""
        values, starts = tokens["value"], self.above[tokens.index] + tokens["before"]
        if tokens["word"].isin(words.PATIENT).all():
            return True
        if starts.nunique() < values.nunique() and _are_variants(starts):
            return True
        if restarts(values, self.parts):
            return False
        numbers = pd.to_numeric(values.str.extract(r"(\d{1,15})$")[0])
        listed = pd.MultiIndex.from_arrays([starts, numbers])
        counting = pd.MultiIndex.from_arrays([starts, numbers + 1]).isin(listed)[numbers.notna()].sum() > 0.3 * len(values)
        if shares_label(values, self.labels):
            return not counting or starts.nunique() < values.nunique()
        found, chance = agreement(values, self.labels)
        return _is_code(tokens) and not counting and found > chance / 2 and repeated_share(values) > 0.3

    def _repeats_in_class(self, tokens: pd.DataFrame) -> bool:
        return tokens[["value"]].assign(label=self.labels).duplicated().mean() > 1 / 3

    def _may_be_id(self, tokens: pd.DataFrame) -> pd.Series:
        """False for `slice3`, `40x` and dates. A long number may be an id whatever comes before it."""
        other = tokens["word"].isin(words.NO_ID) | tokens["unit"].isin(_UNITS)
        values = tokens["value"][other & (tokens["word"] != "date")]
        if tokens.index.is_unique and _is_long(values).mean() > 0.9 and shares_label(values, self.labels):
            return tokens["word"] != "date"
        return ~other

    def _with_start(self, tokens: pd.DataFrame) -> pd.Series:
        return self.above[tokens.index] + tokens["before"] + tokens["value"]


def _is_long(values: pd.Series) -> pd.Series:
    return values.str.len() >= 5


def _is_code(tokens: pd.DataFrame) -> bool:
    return ((tokens["word"] != "") | _is_long(tokens["value"])).mean() > 0.5


def _are_variants(starts: pd.Series) -> bool:
    """Whether the starts name copies or views, or one is another behind a prefix, as in `elastic_img`."""
    if _share_with(starts, words.VARIANT | words.VIEW) >= 0.25:
        return True
    distinct = [start.rpartition("/") for start in starts.unique()[:100]]
    return any(a[0] == b[0] and a != b and a[2].endswith(b[2]) for a in distinct for b in distinct)


def _share_with(texts: pd.Series, wanted: frozenset[str]) -> float:
    sample = texts.iloc[:: len(texts) // 500 + 1]
    return sample.map(lambda text: not wanted.isdisjoint(words.split_words(text))).mean()
