"""Tables and a map of the features that each fold selected."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from medfold.data.spreadsheet import optional_column
from medfold.learners.fusion.inputs import Feature
from medfold.learners.fusion.model import FusionCard, load_features
from medfold.learners.registry import learner_class
from medfold.report.clinical import FEWEST_PEOPLE
from medfold.report.figures.style import LETTER, Plot, canvas, short
from medfold.report.results import Results
from medfold.report.table import Table
from medfold.report.text import number
from medfold.wording import count

MOST_FEATURES = 25
_STEPS = {
    "all": "All",
    "icc": "ICC",
    "varying": "Not constant",
    "mann_whitney": "U test",
    "spearman": "Spearman",
    "lasso": "LASSO",
}

Cards = dict[str, list[FusionCard]]
"""Each fusion variant's finished trials."""


def _cards(results: Results) -> Cards:
    variants = results.manifest.variants
    names = [each.name for each in variants if each.recipe and learner_class(each.recipe).selects_features]
    return {name: list(map(FusionCard.load, trials)) for name in names if (trials := results.trials(name))}


def selection_tables(results: Results) -> Iterator[Table]:
    if cards := _cards(results):
        yield _counts_table(results, cards)
        yield _stability_table(results, cards)


def correlation_plot(results: Results) -> Plot | None:
    if not (cards := _cards(results)):
        return None
    variant = _widest(cards)
    entry, features, often = results.entries(variant)[0], cards[variant][0].features, _times(cards[variant])
    shown = sorted(sorted(range(len(features)), key=lambda column: -often[features[column]])[:MOST_FEATURES])
    values = load_features(results.folder.trial(entry.folder))["train"][:, shown]
    labels = [
        f"{short(_shown(results, features[column]).label, 56)}  {place}"
        for place, column in enumerate(shown, 1)
    ]
    side, left = max(0.19 * len(shown), 1.6), 0.25 + 0.8 * LETTER * max(map(len, labels))
    figure, axes = canvas(side, side, left, bottom=0.9)
    image = axes.imshow(pd.DataFrame(values).corr("spearman"), cmap="RdBu_r", vmin=-1, vmax=1)
    axes.set_yticks(range(len(shown)), labels, fontsize=7)
    axes.set_xticks(range(len(shown)), [str(place + 1) for place in range(len(shown))], fontsize=7)
    scale = axes.inset_axes((0, -0.42 / side, 1, 0.1 / side))
    figure.colorbar(image, scale, orientation="horizontal", label="Spearman correlation", ticks=(-1, 0, 1))
    which = "the" if len(shown) == len(features) else f"the {len(shown)} most stable of the {len(features):,}"
    caption = (
        f"Correlations between {which} features that {results.label(variant)} selected in fold {entry.fold}, "
        "on that fold's training cases."
    )
    return Plot("feature_correlation", caption, figure)


def stability(cards: list[FusionCard]) -> float:
    """Nogueira, Sechidis and Brown's index (JMLR 2018): 1 if all trials select alike, about 0 by chance."""
    trials, features = len(cards), _candidates(cards[0])
    shares = np.array(list(_times(cards).values())) / trials
    density = shares.sum() / features
    if trials < 2 or density == 1:
        return np.nan
    variance = trials / (trials - 1) * (shares * (1 - shares)).sum() / features
    return 1 - variance / (density * (1 - density))


def _counts_table(results: Results, cards: Cards) -> Table:
    chains = {name: [chain for card in own for chain in card.chains] for name, own in cards.items()}
    steps = [step for step in _STEPS if any(step in own[0].counts for own in chains.values())]
    rows = []
    for variant, own in chains.items():
        # The seeds of a fold share their training cases, so they would agree by that alone.
        by_fold = dict(zip((entry.fold for entry in results.entries(variant)), cards[variant], strict=True))
        for place, source in enumerate(own[0].counts["all"]):
            left = [
                [chain.counts[step].get(source, 0) for chain in own if step in chain.counts] for step in steps
            ]
            means = [f"{np.mean(counts):,.1f}".removesuffix(".0") if counts else "" for counts in left]
            index = "" if place else number(stability(list(by_fold.values())))
            rows.append(["" if place else results.label(variant), source, *means, index])
    outlines = {pair for own in cards.values() for pair in own[0].outlines.items()}
    remarks = [
        "Means over trials, and over classes where each has its own selection. Every step saw only its "
        "fold's training cases.",
        *(
            f"The ICC compares the {f'{name} masks'.strip()} with {other}."
            for name, other in sorted(outlines)
        ),
        "Stability is Nogueira's index of the model's whole selection: 1 if every fold selects the same "
        "features, and about 0 for a random choice.",
    ]
    header = ["Model", "Features", *(_STEPS[step] for step in steps), "Stability"]
    return Table("selection", "Features left after each step", header, rows, remarks)


def _stability_table(results: Results, cards: Cards) -> Table:
    variant = _widest(cards)
    own, times = cards[variant], _times(cards[variant])
    rows = [
        [_shown(results, feature).name, feature.source, f"{trials:,} ({trials / len(own):.0%})"]
        for feature, trials in times.most_common(MOST_FEATURES)
    ]
    remarks = [f"Over {count(len(own), 'trial')}, {count(len(times), 'different feature')} got selected."]
    if own[0].networks and own[0].fusion.network != "frozen":
        remarks.append("Each trial trains its own network, so an embedding's number differs in meaning.")
    title = f"The features that {results.label(variant)} selected most often"
    return Table("stability", title, ["Feature", "Kind", "Trials"], rows, remarks)


def _shown(results: Results, feature: Feature) -> Feature:
    """A clinical value that few patients share could point to them."""
    cases, (name, _, value) = results.cohort.cases, feature.name.partition("=")
    if feature.kind != "clinical" or not value:
        return feature
    column = optional_column(cases, f"clinical_{name}", name)
    common = column is not None and cases["group"][column == value].nunique() >= FEWEST_PEOPLE
    return feature if common else feature._replace(name=f"{name}=(a rare value)")


def _widest(cards: Cards) -> str:
    """The variant that chooses among the most features."""
    return max(cards, key=lambda variant: _candidates(cards[variant][0]))


def _candidates(card: FusionCard) -> int:
    return sum(card.chains[0].counts["all"].values())


def _times(cards: list[FusionCard]) -> Counter[Feature]:
    return Counter(feature for card in cards for feature in card.features)
