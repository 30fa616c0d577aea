"""Where a study goes, and the files that describe it there."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from medfold.config.keys import values_of, with_values
from medfold.config.request import UNNAMED, Request
from medfold.config.schema.dataset import Dataset
from medfold.data.cohort import Cohort
from medfold.errors import first_few
from medfold.store.files import digest, write_text
from medfold.store.folder import StudyFolder
from medfold.store.manifest import Manifest
from medfold.store.publish import Occupied, publish
from medfold.study.extend import shared_settings, started_study
from medfold.study.prepare import named_variants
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


def output_folders(request: Request, cohort: Cohort) -> Iterator[StudyFolder]:
    """The folder that was named, or else the default one and then others to try if that is taken."""
    if request.config.output:
        yield StudyFolder(Path(request.config.output).expanduser().resolve())
        return
    name = next(iter(named_variants(request, cohort.task))) if UNNAMED in request.variants else "sweep"
    first = default_folder(cohort, "search" if request.intervals else name, shared_settings(request))
    yield StudyFolder(first)
    yield from (StudyFolder(Path(f"{first}-{number}")) for number in itertools.count(2))


def write_audit(cohort: Cohort, folder: Path) -> None:
    with publish(folder / "audit.csv", "audit") as draft:
        cohort.write(draft)


def refuse_label_table(study: StudyFolder, dataset: Dataset) -> None:
    """Even a table that medfold wrote is the user's once a study reads it."""
    sources = [dataset, *dataset.external.values()]
    for table in (Path(source.table).resolve() for source in sources if source.table):
        if table.parent == study.path and table.name in AUDIT_FILES | STUDY_FILES:
            raise Occupied(study.path, f"the label table {table.name}")


def refuse_foreign_files(study: StudyFolder, dataset: Dataset) -> None:
    """Says before training what the report would find in its way."""
    refuse_label_table(study, dataset)
    clashes = sorted(name for name in STUDY_FILES if (study.path / name).exists())
    if clashes and not study.exists:
        raise Occupied(study.path, f"files that are no study's ({first_few(clashes)})")


def write_study(study: StudyFolder, manifest: Manifest, request: Request, cohort: Cohort) -> None:
    write_audit(cohort, study.path)
    if study.exists and not started_study(study):  # This study takes the place of one that only failed.
        for name in {entry.folder for entry in study.manifest().trials} - {e.folder for e in manifest.trials}:
            study.trial(name).discard()
    study.write_manifest(manifest)
    with publish(study.path / "config.yaml", "train") as draft:
        write_text(draft / "config.yaml", _repeatable(request).to_yaml())
        write_training_images(cohort, request.config.dataset.frames, draft)


def _repeatable(request: Request) -> Request:
    """The request as config.yaml stores it: complete, and free to run anywhere."""
    values: dict[str, object] = {"output": None, "only_folds": None}
    if list(request.variants) == [UNNAMED]:
        values |= values_of(request.variants[UNNAMED])
    return replace(request, config=with_values(request.config, values))
