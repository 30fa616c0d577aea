"""How often the 95% intervals hold the truth, and how often tests tell recipes apart, with trained models.

A study draws patients, splits them as medfold does, and trains ridge classifiers in each fold. Two equal
recipes each see features of their own, of the same strength; a third sees stronger ones. The features are
Gaussian, so each trained model's true figures are known exactly. The truth is their mean over all studies:
what the recipe gives on average.

    python scripts/benchmarks/coverage.py [STUDIES] [PART OF A ROW'S NAME]
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from medfold.config.schema.split import Split
from medfold.data.splits.methods import make_folds
from medfold.evaluation.arrays import one_hot
from medfold.evaluation.bootstrap import Bootstrap
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.intervals import interval
from medfold.evaluation.metrics import OVERALL
from medfold.evaluation.predictions import Predictions, Run
from medfold.evaluation.significance import compare
from medfold.evaluation.variance import TrainingDesign
from medfold.tasks import Multilabel

PENALTY = 0.3
SITES = (0.5, 0.25, 0.15, 0.1)
TASK = Multilabel(("ill",), "ill")
COVERED = ("auc", "accuracy", "sensitivity", "specificity")
HOLDOUT, KFOLD, REPEATED, BY_SITE = (
    Split("holdout"),
    Split("kfold"),
    Split("kfold", repeats=3),
    Split("by_site"),
)


@dataclass(frozen=True)
class Scenario:
    name: str
    split: Split
    patients: int
    signal: float
    """The distance between the classes' means, in SDs."""
    most_images: int = 1
    seeds: int = 1
    features: int = 20
    prevalence: float = 0.4
    seed_effect: float = 0.0
    """Each run adds noise to its weights, up to this many times their size, so that runs differ in skill."""


SCENARIOS = [
    Scenario("holdout", HOLDOUT, 120, 0, seeds=3),
    Scenario("holdout", HOLDOUT, 300, 1.5, 6, seeds=3, prevalence=0.1),
    Scenario("holdout", HOLDOUT, 40, 1.5, 6, seeds=3),
    Scenario("holdout", HOLDOUT, 300, 1.5, 6, seeds=3, seed_effect=2),
    Scenario("holdout, half tested", Split("holdout", test=0.5), 300, 1.5, 6, seeds=3),
    Scenario("holdout, half tested", Split("holdout", test=0.5), 300, 1.5, 6, seeds=3, seed_effect=2),
    Scenario("5 folds", KFOLD, 40, 0),
    Scenario("5 folds", KFOLD, 120, 0),
    Scenario("5 folds", KFOLD, 120, 0, features=200),
    Scenario("5 folds", KFOLD, 300, 0, 6),
    Scenario("5 folds", KFOLD, 40, 1.5, 6),
    Scenario("5 folds", KFOLD, 120, 1.5),
    Scenario("5 folds", KFOLD, 300, 1.5, features=3),
    Scenario("5 folds", KFOLD, 300, 1.5, 6, prevalence=0.1),
    Scenario("5 folds", KFOLD, 120, 3, 6),
    Scenario("5 folds", KFOLD, 300, 1.5, 6, seed_effect=2),
    Scenario("5 folds", KFOLD, 120, 1.5, seeds=3, seed_effect=2),
    Scenario("10 folds", Split("kfold", 10), 120, 1.5, 6),
    Scenario("3 x 5 folds", REPEATED, 120, 0),
    Scenario("3 x 5 folds", REPEATED, 300, 1.5, 6),
    Scenario("4 sites", BY_SITE, 120, 0),
    Scenario("4 sites", BY_SITE, 120, 1.5, 6),
    Scenario("4 sites", BY_SITE, 300, 1.5, 6, seeds=3, seed_effect=2),
]


class Study:
    def __init__(self, scenario: Scenario, random: np.random.Generator, resamples: int) -> None:
        self.scenario, self.random, count = scenario, random, scenario.patients
        self.patient = np.repeat(np.arange(count), random.integers(scenario.most_images, size=count) + 1)
        self.ill = self.patient < scenario.prevalence * count
        sites = random.permutation(np.searchsorted(np.cumsum(SITES), np.arange(count) / count, "right"))
        table = pd.DataFrame({"site": sites[self.patient].astype(str)})
        self.folds = make_folds(table, self.patient, one_hot(self.ill.astype(int), 2), scenario.split)
        self.bootstrap = Bootstrap(self.patient, resamples, seed=int(random.integers(2**32)))

    def train(self, signal: float) -> tuple[Estimate, np.ndarray]:
        """A recipe's estimate, and its models' true figures."""
        scenario, random, width = self.scenario, self.random, self.scenario.features
        shift = np.full(width, signal / np.sqrt(width))
        of_patient, of_image = (random.normal(size=(n, width)) for n in (scenario.patients, len(self.ill)))
        features = (
            np.outer(self.ill, shift) + np.sqrt(0.7) * of_patient[self.patient] + np.sqrt(0.3) * of_image
        )
        test, val, truths, sizes = {}, {}, [], []
        for fold, parts in enumerate(self.folds):
            fitted, centre = ridge(features[parts == "train"], self.ill[parts == "train"])
            for seed in range(scenario.seeds):
                noise = random.normal(size=width) * scenario.seed_effect * random.random()
                weights = fitted + noise * np.sqrt(np.mean(fitted**2))
                scored = self._scored((features - centre) @ weights)
                test[Run(fold, seed)], val[Run(fold, seed)] = (
                    scored.where(parts == p) for p in ("test", "val")
                )
                healthy, ill = np.array([-centre, shift - centre]) @ weights / np.linalg.norm(weights)
                accuracy = scenario.prevalence * ndtr(ill) + (1 - scenario.prevalence) * ndtr(-healthy)
                truths.append([ndtr((ill - healthy) / np.sqrt(2)), accuracy, ndtr(ill), ndtr(-healthy)])
                sizes.append((parts == "test").sum())
        training = TrainingDesign(
            val, self.share("train"), self.share("test"), scenario.split.method == "by_site"
        )
        return Estimate(test, self.bootstrap, training), np.average(truths, axis=0, weights=sizes)

    def share(self, part: str) -> float:
        return float(np.mean([parts == part for parts in self.folds]))

    def _scored(self, scores: np.ndarray) -> Predictions:
        """As one finding, which gives the figures of two classes in half the time."""
        truth, log_odds = self.ill[:, None].astype(float), scores[:, None]
        return Predictions(truth, log_odds, log_odds > 0, np.arange(len(scores)), self.patient, TASK)


def ridge(features: np.ndarray, ill: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the point midway between the classes."""
    centred = features - features.mean(axis=0)
    gram = centred.T @ centred / len(ill) + PENALTY * np.eye(features.shape[1])
    middle = (features[ill].mean(axis=0) + features[~ill].mean(axis=0)) / 2
    return np.linalg.solve(gram, centred.T @ ill / len(ill)), middle


def corrected_t_test(first: Estimate, second: Estimate, test_to_train: float) -> float:
    """Nadeau and Bengio's p-value, as a yardstick of power."""
    gaps = pd.Series(
        {fold: (own - second.by_fold[fold])[first.cell("auc")] for fold, own in first.by_fold.items()}
    ).dropna()
    if len(gaps) < 2 or not gaps.var():
        return np.nan
    return 2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / np.sqrt(gaps.var() * (1 / len(gaps) + test_to_train)))


def simulate(scenario: Scenario, studies: int, resamples: int = 300) -> dict[str, float]:
    random, rows = np.random.default_rng(0), [TASK.metrics.index(TASK.metric(name)) for name in COVERED]
    truths, bounds, outcomes = [], [], []
    for _ in range(studies):
        study = Study(scenario, random, resamples)
        (first, truth), (second, other_truth) = study.train(scenario.signal), study.train(scenario.signal)
        better, _ = study.train(scenario.signal + 14 / np.sqrt(scenario.patients))
        low, high = first.interval
        plain_low, plain_high = interval(TASK.metrics, first.mean, first.sampling_variance, first.support)
        truths += [truth, other_truth]
        bounds.append([low[rows, OVERALL], high[rows, OVERALL]])
        outcomes.append(
            {f"rejects {name}": compare(first, second, name).p < 0.05 for name in ("auc", "accuracy")}
            | {
                "width": (high - low)[rows, OVERALL].mean(),
                "plain width": (plain_high - plain_low)[rows, OVERALL].mean(),
                "power": compare(better, first, "auc").p < 0.05,
                "corrected t's power": corrected_t_test(
                    better, first, study.share("test") / study.share("train")
                )
                < 0.05,
            }
        )
    low, high = np.transpose(bounds, (1, 0, 2))
    covered = ((low <= np.mean(truths, axis=0)) & (np.mean(truths, axis=0) <= high)).mean(axis=0)
    rates = pd.DataFrame(outcomes).mean().to_dict()
    rates["width"] /= rates.pop("plain width")
    coverage = {f"covers {name}": share for name, share in zip(COVERED, covered, strict=True)}
    return {"true auc": np.mean(truths, axis=0)[0], **coverage, **rates}


def describe(scenario: Scenario) -> str:
    words = [scenario.name, f"{scenario.patients} patients"]
    words += [f"1 to {scenario.most_images} images"] * (scenario.most_images > 1)
    words += [f"{scenario.features} features"] * (scenario.features != Scenario.features)
    words += [f"{scenario.prevalence:.0%} ill"] * (scenario.prevalence != Scenario.prevalence)
    words += [f"{scenario.seeds} seeds"] * (scenario.seeds > 1)
    return ", ".join(words + ["unequal runs"] * bool(scenario.seed_effect))


if __name__ == "__main__":
    studies, wanted = int(sys.argv[1]) if sys.argv[1:] else 1000, "".join(sys.argv[2:])
    for number, scenario in enumerate(each for each in SCENARIOS if wanted in describe(each)):
        rates = simulate(scenario, studies)
        if number == 0:
            print("| Study", *rates, sep=" | ", end=" |\n")
        print(
            f"| {describe(scenario)}",
            *(f"{rate:.3f}" for rate in rates.values()),
            sep=" | ",
            end=" |\n",
            flush=True,
        )
