"""The methods, written from the study's records."""

import re
from collections import defaultdict
from itertools import groupby

import numpy as np

from medfold.data.cases import EXTERNAL
from medfold.errors import first_few
from medfold.learners.registry import make_learner
from medfold.report import notes
from medfold.report.cohort import IMAGE
from medfold.report.results import Results
from medfold.report.text import capital, part_name
from medfold.wording import count, listed, without_paths

MOST_DESCRIBED = 20
_EXCLUSIONS = ("missing_images", "unlabelled", "uncertain", "dicom_extras", "nested_copy")
_LIBRARIES = ("medfold", "torch", "timm", "torchvision", "pytorch-lightning", "scikit-learn")


def methods(results: Results) -> dict[str, str]:
    """The passages by topic. Those of which the study has no record are left out."""
    recipes = {variant.name: variant.recipe for variant in results.manifest.variants if variant.recipe}
    described = {
        f'"{without_paths(name)}"': make_learner(recipes[name], results.task).methods()
        for name in list(recipes)[:MOST_DESCRIBED]
    }
    topics = {
        topic: _by_variant(described, topic) for topic in ("preprocessing", "model", "training", "selection")
    }
    if results.with_role("selected"):
        rule = f"In each fold, the variant with the best validation {notes.select_by(results)} won."
        topics["selection"].append(rule)
    scoring = [results.task.averaging, notes.decisions(results), *notes.pooling(results)]
    passages = {
        "data": _data(results),
        "split": _split(results),
        "separation": _separation(results),
        "variants": _variants(results, list(recipes)),
        **{topic: " ".join(sentences) for topic, sentences in topics.items()},
        "metrics": " ".join([*scoring, notes.final_model(results)]),
        "external": _external(results),
        "statistics": _statistics(results),
        "software": _software(results),
    }
    return {topic: text for topic, text in passages.items() if text}


def _by_variant(described: dict[str, dict[str, list[str]]], topic: str) -> list[str]:
    """Each sentence once: first those that hold for all variants, then the others under their names."""
    owners = defaultdict(list)
    for name, topics in described.items():
        for sentence in topics.get(topic, []):
            owners[sentence].append(name)
    shared = [sentence for sentence, names in owners.items() if len(names) == len(described)]
    others = sorted((s for s in owners if s not in shared), key=lambda s: list(described).index(owners[s][0]))
    return shared + [
        f"For {listed(names)}: {' '.join(own)}" for names, own in groupby(others, owners.__getitem__)
    ]


def _data(results: Results) -> str:
    cohort = results.cohort
    names = listed(f'"{name}"' for name in cohort.task.classes)
    sentences = [
        f"The data ({results.data_name}) held {cohort.describe(cohort.main)}, "
        f"with the {cohort.task.noun} {names}."
    ]
    excluded = (each.message for each in results.manifest.data.findings if each.kind in _EXCLUSIONS)
    if reasons := [
        re.split(r" \(row|\. ", text)[0].rstrip(".") for text in excluded if "External set" not in text
    ]:
        sentences.append(f"That is after these exclusions. {'. '.join(reasons)}.")
    folds = np.bincount(cohort.splits["row"], minlength=len(cohort.ids))[cohort.main]
    never, sometimes = (folds == 0).sum(), ((folds > 0) & (folds < cohort.splits["fold"].nunique())).sum()
    noun, reason = cohort.noun(IMAGE, cohort.main), "for sharing a patient or a duplicate with held-out data"
    if never:
        used = cohort.describe(cohort.main[folds > 0])
        sentences.append(f"We left out {count(never, noun)} {reason}, which leaves {used}.")
    if sometimes:
        sentences.append(f"Some folds left out {count(sometimes, noun)} {reason}.")
    return " ".join(sentences)


def _split(results: Results) -> str:
    split, cohort = results.manifest.split, results.cohort
    folds = cohort.splits["fold"].nunique()
    designs = {
        "kfold": f"stratified {split.folds}-fold cross-validation",
        "holdout": "a stratified holdout split",
        "official": "the supplied split",
        "by_site": f"leave-one-site-out cross-validation with {count(folds // split.repeats, 'fold')}",
    }
    design = designs.get(split.method) or designs["kfold" if folds > split.repeats else "official"]
    repeats = f", repeated {split.repeats} times" if split.repeats > 1 else ""
    sizes = listed(f"{cohort.part_sizes[part]:,.0f} {part_name(part)}" for part in ("train", "val", "test"))
    noun = cohort.noun(IMAGE, cohort.main)
    return f"We used {design}{repeats}, with {'on average ' if folds > 1 else ''}{sizes} {noun}s."


def _external(results: Results) -> str:
    sentences = []
    for part in sorted(part for part in results.cohort.part_sizes if part.startswith(EXTERNAL)):
        cases = results.cohort.describe(results.cohort.rows_in(part))
        sentences.append(f"The final model was tested on the {part_name(part)} set, of {cases}.")
        if lacking := [f'"{results.label(name)}"' for name in results.not_scored(part)]:
            sentences.append(capital(f"{listed(lacking)} could not be scored there."))
    return " ".join(sentences)


def _separation(results: Results) -> str:
    if results.manifest.split.by_image:
        return "Single images were split, so a patient or a duplicate may be in several parts."
    keys = results.manifest.data.grouped_by
    grouped = f" Images were also kept together by {listed(keys)}." if keys else ""
    if results.cohort.has_patients(results.cohort.main):
        return f"No patient, and no group of near-identical images, was in two parts of a fold.{grouped}"
    return (
        f"No group of near-identical images was in two parts of a fold.{grouped} "
        "Not every patient was identified, so a patient may be in several parts."
    )


def _variants(results: Results, names: list[str]) -> str:
    if candidates := results.manifest.candidates:
        searched = listed(dict.fromkeys(key for candidate in candidates for key in candidate.values))
        return (
            f"A search in each fold tried {count(len(candidates), 'candidate')} in all, "
            f"and set {searched} in place of the values that follow."
        )
    if len(names) < 2:
        return ""
    quoted = first_few((f'"{without_paths(name)}"' for name in names), MOST_DESCRIBED)
    rest = " The study's config.yaml has the settings of the others." * (len(names) > MOST_DESCRIBED)
    return f"We compared {len(names)} variants on the same splits: {quoted}.{rest}"


def _statistics(results: Results) -> str:
    return (
        f"{notes.intervals(results)} They have Wilson's form, or are log-normal for losses. Differences were "
        "tested in pairs and two-sided, with the same allowances and with Holm's correction."
    )


def _software(results: Results) -> str:
    packages = results.manifest.packages
    used = [f"{name} {packages[name]}" for name in _LIBRARIES if name in packages]
    return f"The study ran on {listed(used)}." if used else ""
