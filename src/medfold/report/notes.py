"""The sentences that say how to read a figure. Tables and the methods paragraph share them."""

from collections import Counter

import numpy as np

from medfold.errors import first_few
from medfold.evaluation.decision import final_key
from medfold.report.cohort import IMAGE
from medfold.report.results import Results
from medfold.wording import count, listed, without_paths

_CONTROLS = {
    "majority": "majority ignores the image and gives the training frequencies",
    "thumbnail": "thumbnail looks up the most similar training thumbnails",
}


def caveats(results: Results) -> list[str]:
    """What every table carries: the data's and the run's caveats, and any unfinished trials."""
    manifest = results.manifest
    notes = [*manifest.data.caveats, *manifest.caveats]
    if unfinished := results.unfinished:
        states = Counter(entry.state for entry in unfinished)
        names = dict.fromkeys(without_paths(entry.variant) for entry in unfinished)
        notes.append(
            f"Of {count(len(manifest.trials), 'trial')}, {listed(f'{n} {s}' for s, n in states.items())} "
            f"({first_few(names)}). A variant marked * rests on the finished ones alone, "
            "so its cases may differ from those of other rows."
        )
    if manifest.format_version == 1:
        notes.append("medfold 0.1 trained these models, so their probabilities need not be risks.")
    return notes


def means(results: Results, part: str = "test") -> str:
    """A sentence and a space, unless there is one trial."""
    folds, seeds = (len(set(values)) for values in zip(*results.of(results.lead, part).trials, strict=True))
    pooled = (
        f"Figures pool the held-out predictions of {folds} folds; AUC and average precision weight each "
        "fold by its size. "
    )
    return pooled * (folds > 1) + f"Each figure is the mean of {seeds} seeds. " * (seeds > 1)


def intervals(results: Results, part: str = "test") -> str:
    estimate = results.of(results.lead, part)
    noun = results.cohort.group_noun(results.cohort.rows_in(part))
    scope = "describe the trained model, not its recipe"
    if estimate.allows_for_runs:
        scope = "allow for the choice of training patients and for variation between training runs"
    elif len(estimate.trials) > 1:
        scope = "allow for the folds' shared training patients"
    return (
        f"{means(results, part)}95% intervals come from {results.manifest.evaluation.resamples:,} bootstrap "
        f"resamples of {noun}s, and {scope}."
    )


def unranked(results: Results) -> list[str]:
    """A site with one class has no AUC of its own, so the weighted one does not describe it."""
    estimate = results.estimates[results.headline()]
    folds = [fold for fold, own in estimate.by_fold.items() if np.isnan(own[estimate.cell("auc")])]
    if len(folds) in (0, len(estimate.by_fold)):
        return []
    return [f"AUC leaves out {count(len(folds), 'fold')} whose test part has one class ({first_few(folds)})."]


def decisions(results: Results) -> str:
    settings = results.manifest.evaluation
    if settings.threshold != "default":
        goal = f"a sensitivity of {settings.target_sensitivity:g}"
        goal = "the highest Youden index" if settings.threshold == "youden" else goal
        sentences = [f"Cut-offs were set for {goal} on each validation part that held both outcomes."]
    elif results.weighted:
        sentences = ["Probabilities are risks. Classes that counted more in training have a lower cut-off."]
    else:
        sentences = ["Each trial predicts the most probable outcome."]
    sentences += thin_thresholds(results)
    if settings.ensemble:
        seeds = len({entry.seed for entry in results.entries(results.lead)})
        sentences.append(f"A model is an ensemble: the mean probability of {count(seeds, 'seed')}.")
    if settings.temperature_scaling:
        sentences.append("Probabilities were calibrated on each validation part, by temperature scaling.")
    return " ".join(sentences)


def thin_thresholds(results: Results) -> list[str]:
    """Even a cut-off below all of n positive cases misses one in n + 1 of new ones."""
    settings, cohort = results.manifest.evaluation, results.cohort
    if settings.threshold != "sensitivity":
        return []
    trials = results.of(results.lead, "val").trials.values()
    sizes = [
        len(set(trial.groups[trial.truth[:, column] == 1]))
        for trial in trials
        for column in results.task.reported
    ]
    target, fewest = settings.target_sensitivity, min(sizes)
    if fewest / (fewest + 1) >= target:
        return []
    span = f"{fewest} to {max(sizes)}" if fewest < max(sizes) else str(fewest)
    return [
        f"Validation parts hold {span} positive {cohort.group_noun(cohort.main)}s. So few cannot support a "
        f"target sensitivity of {target:g}: expect about {fewest / (fewest + 1):.2f} from the smallest."
    ]


def final_model(results: Results) -> str:
    trials = len(results.entries(results.lead))
    model = f"the mean probability of all {trials} trained models" if trials > 1 else "the trained model"
    text = f"The final model, which scores external sets and which predict and export use, is {model}."
    fitted = results.manifest.evaluation.threshold != "default" or results.cohort.unit_label == "any"
    if results.decisions[final_key(results.lead)].offsets:
        what = "calibration and cut-offs were" if fitted else "calibration was"
        return f"{text} Its {what} fitted on all out-of-fold predictions."
    return text + " Its cut-offs were fitted on the validation part." * fitted


def pooling(results: Results) -> list[str]:
    cohort, data = results.cohort, results.manifest.data
    if len(results.levels("test")) == 1:
        return []
    images = f"{cohort.noun(IMAGE, cohort.main)}s"
    if data.unit_label == "any":
        return [
            f"A {data.unit} has any finding of its {images}, and the highest of their probabilities. "
            f"Its cut-off was fitted per {data.unit}."
        ]
    label = ", and their commonest label" if data.unit_label else ""
    return [f"A {data.unit} gets the mean probability of its {images}{label}."]


def select_by(results: Results) -> str:
    return results.manifest.evaluation.select_by.replace("_", " ").replace("auc", "AUC")


def roles(results: Results) -> list[str]:
    notes = []
    for name in results.with_role("selected"):
        notes.append(
            f"In each fold, {name} is the variant with the best validation {select_by(results)}. "
            "Quote that row: the best of several test scores is optimistic."
        )
    if controls := results.with_role("control"):
        notes.append(f"Controls: {'; '.join(_CONTROLS.get(name, name) for name in controls)}.")
    return notes
