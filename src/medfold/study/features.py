"""Writes the radiomics features of a data set as a table."""

from functools import partial
from pathlib import Path

import pandas as pd

from medfold.config.schema.root import Config
from medfold.errors import UserError, first_few
from medfold.observer import Observer
from medfold.radiomics.table import feature_table
from medfold.store.cache.limit import using_cache
from medfold.store.csv import write_csv
from medfold.store.files import digest
from medfold.store.publish import publish
from medfold.study.prepare import load_cases
from medfold.study.trials import slug


def run_features(config: Config, observer: Observer) -> pd.DataFrame:
    with using_cache(config) as cache:
        cases = load_cases(config, observer)
        progress = partial(observer.progress, "Measuring regions")
        features, skipped = feature_table(cases.table, config.radiomics, cache, progress)
    named = first_few(f"{id} ({reason})" for id, reason in skipped.items())
    if features.empty:
        raise UserError(f"No image has a region to measure: {named}. Check dataset.columns.mask.")
    content = digest(list(features["id"]), features.iloc[:, 1:].to_numpy().tobytes())[:8]
    folder = Path(config.output or f"outputs/{slug(cases.name)}-features-{content}").expanduser().resolve()
    with publish(folder / "features.csv", "features") as draft:
        write_csv(draft / "features.csv", features)
        write_csv(draft / "skipped.csv", pd.DataFrame(skipped.items(), columns=["id", "reason"]))
    if skipped:
        observer.say(f"Skipped {len(skipped):,} of {len(cases.table):,} images: {named}.")
    features.attrs.update(folder=folder, skipped=skipped)
    return features
