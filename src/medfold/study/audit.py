"""Checks and splits the data, and trains nothing."""

from pathlib import Path

from medfold.config.schema.root import Config
from medfold.observer import Observer
from medfold.store.cache.limit import using_cache
from medfold.store.folder import StudyFolder
from medfold.store.publish import Occupied
from medfold.study.output import default_folder, refuse_label_table, write_audit
from medfold.study.prepare import load_cases, prepare
from medfold.study.result import Study


def run_audit(config: Config, observer: Observer) -> Study:
    with using_cache(config):
        cohort = prepare(load_cases(config, observer), config, {}, observer).cohort
        study = StudyFolder(
            Path(config.output).expanduser().resolve() if config.output else default_folder(cohort, "audit")
        )
        refuse_label_table(study, config.dataset)
        if study.exists:
            stored = study.manifest()
            if (stored.data, stored.split) != (cohort.record, cohort.split):
                raise Occupied(study.path, "a study of other data or another split")
        write_audit(cohort, study.path)
    return Study(study.path)
