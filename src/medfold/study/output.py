"""Finds a study its folder. It may extend what is there, and never replaces it."""

import itertools
from dataclasses import replace
from pathlib import Path

import msgspec

from medfold.config.keys import values_of, with_values
from medfold.config.request import UNNAMED, Request
from medfold.config.schema.dataset import Dataset
from medfold.config.schema.root import Recipe
from medfold.data.cohort import Cohort
from medfold.errors import first_few
from medfold.store.files import digest, write_text
from medfold.store.folder import StudyFolder
from medfold.store.manifest import Manifest
from medfold.store.publish import Occupied, publish
from medfold.study.plan import Plan, make_plan, named_variants, shared_settings
from medfold.study.prepare import Prepared
from medfold.study.select import SELECTED
from medfold.study.training_images import write_training_images
from medfold.study.trials import slug

AUDIT_FILES = {"cases.csv", "splits.csv", "audit.csv", "duplicates.html"}
STUDY_FILES = {
    *("config.yaml", "training_images.json", "decisions.json", "report.html", "tables", "figures"),
    *("predictions.csv", "metrics.csv", "summary.csv", "errors.csv"),
}


def default_folder(cohort: Cohort, label: str, *settings: object) -> Path:
    content = digest(cohort.record.fingerprint, cohort.split, settings)[:8]
    return Path("outputs", f"{slug(cohort.record.name)}-{slug(label)}-{content}").resolve()


def reserve_output(request: Request, data: Prepared, command: str, write: bool = True) -> Plan:
    """Plan the study in its folder and, unless this is a dry run, write the plan there."""
    if request.config.output:
        return _reserve(Path(request.config.output).expanduser().resolve(), request, data, command, write)
    single = list(request.variants) == [UNNAMED]
    label = "search" if request.intervals else next(iter(named_variants(request))) if single else "sweep"
    first = default_folder(data.cohort, label, shared_settings(request))
    for number in itertools.count(1):
        try:
            return _reserve(Path(f"{first}-{number}") if number > 1 else first, request, data, command, write)
        except Occupied:
            continue
    raise AssertionError


def write_audit(cohort: Cohort, folder: Path) -> None:
    with publish(folder / "audit.csv", "audit") as draft:
        cohort.write(draft)


def refuse_label_table(study: StudyFolder, dataset: Dataset) -> None:
    """Even a table that medfold wrote is the user's once a study reads it."""
    sources = [dataset, *dataset.external.values()]
    for table in (Path(source.table).resolve() for source in sources if source.table):
        if table.parent == study.path and table.name in AUDIT_FILES | STUDY_FILES:
            raise Occupied(study.path, f"the label table {table.name}")


def _refuse_foreign_files(study: StudyFolder) -> None:
    """Says before training what the report would find in its way."""
    clashes = sorted(name for name in STUDY_FILES if (study.path / name).exists())
    if clashes and not study.exists:
        raise Occupied(study.path, f"files that are no study's ({first_few(clashes)})")


def _reserve(path: Path, request: Request, data: Prepared, command: str, write: bool) -> Plan:
    study = StudyFolder(path)
    if not write:
        return _plan_in(study, request, data, command)
    path.mkdir(parents=True, exist_ok=True)
    with study.lock():
        plan = _plan_in(study, request, data, command)
        write_audit(data.cohort, path)
        _discard_failed(study, plan.manifest)
        study.write_manifest(plan.manifest)
        # The study counts as started from here on, so a run that waits for the lock cannot replace it.
        plan.jobs[0].folder.path.mkdir(parents=True, exist_ok=True)
        with publish(path / "config.yaml", "train") as draft:
            write_text(draft / "config.yaml", _repeatable(plan.request).to_yaml())
            write_training_images(data.cohort, request.config.dataset.frames, draft)
    return plan


def _plan_in(study: StudyFolder, request: Request, data: Prepared, command: str) -> Plan:
    refuse_label_table(study, request.config.dataset)
    _refuse_foreign_files(study)
    stored = study.manifest() if study.exists else None
    # A study whose models never got anywhere has nothing to lose.
    if stored is None or not _started(study, stored):
        return make_plan(study, request, data, command)
    if stored.data.fingerprint != data.cohort.record.fingerprint:
        raise Occupied(study.path, "a study of other data")
    if stored.split != data.cohort.split:
        raise Occupied(study.path, "a study with another split")
    if (stored.searches or request.intervals) and stored.shared_settings != shared_settings(request):
        raise Occupied(study.path, "a study with another search")
    plan = make_plan(study, _extend(study, stored, request), data, command)
    if not stored.searches and not _started(study, stored) <= {
        entry.folder for entry in plan.manifest.trials
    }:
        raise Occupied(
            study.path, "a study from other weights or code, other groups or another version of medfold"
        )
    return plan


def _discard_failed(study: StudyFolder, new: Manifest) -> None:
    """Remove the trials of a study that never got anywhere, as another takes its place."""
    if study.exists and not _started(study, stored := study.manifest()):
        for name in {entry.folder for entry in stored.trials} - {entry.folder for entry in new.trials}:
            study.trial(name).discard()


def _started(study: StudyFolder, stored: Manifest) -> set[str]:
    controls = {variant.name for variant in stored.variants if variant.role == "control"}
    names = {entry.folder for entry in stored.trials if entry.variant not in controls}
    trials = {name: study.trial(name) for name in names}
    return {
        name for name, trial in trials.items() if trial.path.exists() and trial.record().state != "failed"
    }


def _extend(study: StudyFolder, stored: Manifest, request: Request) -> Request:
    """The request with the stored study's seeds and variants added."""
    seeds = dict.fromkeys([*(entry.seed for entry in stored.trials), *request.seeds])
    request = replace(request, config=msgspec.structs.replace(request.config, seeds=tuple(seeds)))
    old = {
        variant.name: variant.recipe
        for variant in stored.variants
        if variant.recipe and variant.name != SELECTED
    }
    new = named_variants(request)
    only_old, only_new = _missing_from(new, old), _missing_from(old, new)
    if not only_old:
        return request
    if not only_new:
        return replace(request, variants=old)
    if stored.shared_settings == shared_settings(request) and not only_old.keys() & new.keys():
        return replace(request, variants=only_old | new)
    before, after = (values_of(next(iter(recipes.values()))) for recipes in (only_old, only_new))
    changes = [f"{key}={before[key]}" for key in before if before[key] != after[key]]
    raise Occupied(study.path, f"a study with other settings ({first_few(changes, 3)})")


def _missing_from(recipes: dict[str, Recipe], others: dict[str, Recipe]) -> dict[str, Recipe]:
    known = {_key(recipe) for recipe in recipes.values()}
    return {name: recipe for name, recipe in others.items() if _key(recipe) not in known}


def _key(recipe: Recipe) -> str:
    """Tells recipes apart without their weights' paths, as a stored one may be from another machine."""
    weights = recipe.model.pretrained
    return digest(
        values_of(recipe) | {"model.pretrained": Path(weights).name if isinstance(weights, str) else weights}
    )


def _repeatable(request: Request) -> Request:
    """The request as config.yaml stores it: complete, and free to run anywhere."""
    values: dict[str, object] = {"output": None, "only_folds": None}
    if list(request.variants) == [UNNAMED]:
        values |= values_of(request.variants[UNNAMED])
    return replace(request, config=with_values(request.config, values))
