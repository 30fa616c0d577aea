"""Finds ids in the names of folders and files."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from medfold.data.keys import words
from medfold.data.keys.counters import are_codes, ids_among, is_long, name_variants
from medfold.data.keys.repeats import Key, Support, forms_small_groups, may_be_names, shares_label
from medfold.data.keys.tokens import split_tokens

_MOST_SCHEMES = 8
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
        tokens["start"] = self.above[tokens.index] + tokens["before"]
        # A prefix, as augmented copies get, moves the id, but leaves it as far from the end.
        uneven = tokens["from_end"][tokens["place"] == 0].nunique() > 1
        for side in ("place", "from_end")[: 1 + uneven]:
            for place, at_place in tokens.groupby(side):
                if not at_place["value"].is_unique:
                    yield from self._in_numbers(self._may_be_ids(at_place), _which_number(place))
        yield from self._before_counter(tokens)

    def _in_words(self) -> Iterator[Key]:
        """People's names, before any number."""
        distinct = pd.Series(self.names.unique(), self.names.unique())
        for part, start in (("first word", r"[^\W\d_]{2,}"), ("leading words", r"\D*[^\W\d_]")):
            values = self.names.map(distinct.str.extract(rf"^({start})(?![^\W_])")[0]).dropna()
            if may_be_names(values, self.labels) and not name_variants(values):
                yield Key(f"the {part} of {self.place}", values, may_be_local=True)
                return

    def _before_counter(self, tokens: pd.DataFrame) -> Iterator[Key]:
        """Names of no one scheme, such as those of clips, followed by the frame's number."""
        last = tokens["from_end"] == -1
        unsuitable = tokens.index[~last & (tokens["word"].isin(words.VARIANT) | _say_otherwise(tokens))]
        dated = tokens.index[tokens["word"] == "date"]
        values = (tokens["before"] + tokens["word"])[last].drop(dated, errors="ignore")
        if values.empty or not shares_label(values, self.labels):
            values = values.drop(unsuitable, errors="ignore")
        if may_be_names(values, self.labels) and not name_variants(values):
            yield Key(f"all before the last number in {self.place}", values, Support.DOUBTFUL)

    def _in_numbers(self, tokens: pd.DataFrame, which: str) -> Iterator[Key]:
        values = self._by_scheme(tokens)
        if values.empty:
            return
        # An original has a scheme of its own, and a patient may have a single image in some class.
        others = tokens["value"].drop(values.index)
        known, wanted = (pd.MultiIndex.from_arrays([v, self.labels[v.index]]) for v in (values, others))
        values = pd.concat([values, others[wanted.isin(known) | others.isin(values[is_long(values)])]])
        tokens = tokens.loc[values.index]
        if not forms_small_groups(values, self.labels):
            values = tokens["start"] + tokens["value"]
        support = Support.REPEATS
        if tokens["word"].isin(words.PATIENT | words.SHORT_PATIENT).mean() > 0.5:
            support = Support.NAMED
        elif tokens["word"].isin(words.VARIANT).mean() > 0.5:
            support = Support.DOUBTFUL
        elif are_codes(tokens) and shares_label(values, self.labels):
            support = Support.CODED
        yield Key(f"the {which} in {self.place}", values, support, may_be_local=support == Support.REPEATS)

    def _by_scheme(self, tokens: pd.DataFrame) -> pd.Series:
        """Each naming scheme, told by the word before the number, is judged by itself."""
        if not 1 < tokens["word"].nunique() <= _MOST_SCHEMES:
            return ids_among(tokens, self.labels, self.parts)
        schemes = [each for _, each in tokens.groupby("word")]
        if len(found := pd.concat(ids_among(each, self.labels, self.parts) for each in schemes)):
            return found
        # The id may repeat only across schemes, as in img_7 and flip_7.
        repeated = tokens[["word", "value"]].assign(label=self.labels).duplicated()
        across = repeated.groupby(tokens["word"]).transform("mean") < 1 / 3
        return ids_among(tokens[across], self.labels, self.parts)

    def _may_be_ids(self, tokens: pd.DataFrame) -> pd.DataFrame:
        """Less `slice3`, `40x` and dates. A long number may be an id whatever word comes before it."""
        undated = tokens[tokens["word"] != "date"]
        values = undated["value"][_say_otherwise(undated)]
        if is_long(values).mean() > 0.9 and shares_label(values, self.labels):
            return undated
        return undated.drop(values.index)


def _which_number(place: int) -> str:
    count, end = (place + 1, "") if place >= 0 else (-place, " from the end")
    return {1: "1st", 2: "2nd", 3: "3rd"}.get(count, f"{count}th") + f" number{end}"


def _say_otherwise(tokens: pd.DataFrame) -> pd.Series:
    return tokens["word"].isin(words.NO_ID) | tokens["unit"].isin(_UNITS)
