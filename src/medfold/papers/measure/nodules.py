"""What the nodule detector finds and costs, as figures for a paper's table."""

import time
import tracemalloc
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from medfold.config.keys import convert
from medfold.config.schema.root import Config
from medfold.config.sources import SCAN_SOURCES
from medfold.errors import UserError
from medfold.learners.controls import CONTROLS
from medfold.nodules.comparisons import compare_denoisers
from medfold.nodules.detect import detect, standardise
from medfold.nodules.froc import Froc, match_marks
from medfold.nodules.froc_plot import froc_plot
from medfold.nodules.source.luna16 import NODULE, AnnotatedScans, annotated_scans
from medfold.nodules.source.marks import cached_marks
from medfold.nodules.stages import DEFAULT_THRESHOLD, Stages
from medfold.papers.measure.measured import Measured, Order, look_up
from medfold.papers.measure.study import measured_study
from medfold.store.cache.limit import cache_folder
from medfold.wording import count

Variants = Mapping[str, Mapping[str, str]]
"""Each detector by name, as the stages in which it differs from the default one."""

_SAMPLED_SCANS = 3
_GREY_RANGE_HU = (-1024, 1000)
_SCAN_RULE = (
    f"A scan is positive if it has a nodule, and is called positive from a mark of probability "
    f"{DEFAULT_THRESHOLD}. CPM is LUNA16's mean sensitivity at 1/8 to 8 false marks a scan."
)


def measured_detection(order: Order, variants: Variants) -> Measured:
    scans, curves = _scans(order.request.config), {}
    for name, stages in variants.items():
        progress = partial(order.observer.progress, f"Searching the scans with {name}")
        marks = cached_marks(
            scans.files, cache_folder(order.request.config), convert(stages, Stages), progress
        )
        curves[name] = match_marks(marks, scans.nodules, scans.names, scans.excluded)
    return _scored(curves, scans)


def measured_rescoring(order: Order) -> Measured:
    """Each mark gets the probability that it had as a test case, averaged over any seeds and repeats."""
    trained = measured_study(order)
    if (study := order.studies[-1]).table is None:
        return trained
    scans, curves = _scans(order.request.config), {}
    marks = cached_marks(scans.files, cache_folder(order.request.config))
    tested = study.predictions.query("part == 'test'")
    for name, predictions in tested[~tested["variant"].isin(CONTROLS)].groupby("variant", sort=False):
        scored = marks.assign(probability=marks["id"].map(predictions.groupby("id")[f"prob_{NODULE}"].mean()))
        scored = scored.dropna(subset="probability")
        untested = set(marks["seriesuid"]) - set(scored["seriesuid"])
        names = [uid for uid in scans.names if uid not in untested]
        curves[str(name)] = match_marks(scored, scans.nodules, names, scans.excluded)
    return replace(_scored(curves, scans), folder=study.path)


def measured_denoising(order: Order, noise: float) -> Measured:
    order.observer.progress("Denoising")
    scans = _scans(order.request.config)
    volumes = (standardise(file.read()).values for file in scans.files[:_SAMPLED_SCANS])
    slices = [np.clip(volume[len(volume) // 2], *_GREY_RANGE_HU) for volume in volumes]
    figures = compare_denoisers(slices, [noise], data_range=np.ptp(_GREY_RANGE_HU)).set_index("filter")
    note = (
        f"PSNR and SSIM are of the middle slice of {count(len(slices), 'scan')}, with {noise:g} HU of added "
        "noise. RWICWM has its defaults; each other filter gets the best of a grid of settings."
    )
    return Measured(partial(look_up, figures), [*scans.caveats, note])


def measured_cost(order: Order, variants: Variants) -> Measured:
    order.observer.progress("Timing the detector")
    scans = _scans(order.request.config)
    volume, rows = scans.files[0].read(), {}
    for name, changes in variants.items():
        stages = convert(changes, Stages)
        tracemalloc.start()
        detect(volume, stages)
        peak = tracemalloc.get_traced_memory()[1] + volume.values.nbytes
        tracemalloc.stop()
        start = time.perf_counter()
        detect(volume, stages)
        seconds = time.perf_counter() - start
        rows[name] = (seconds, 1000 * seconds / len(volume.values), peak / 1e6)
    figures = pd.DataFrame.from_dict(rows, "index", columns=["seconds", "latency_ms", "peak_memory_mb"])
    note = (
        f"The detector's time and memory are for the first scan, of {len(volume.values)} slices, on this "
        "machine. Its images are slices."
    )
    return Measured(partial(look_up, figures), [*scans.caveats, note])


def _scans(config: Config) -> AnnotatedScans:
    if config.dataset.source not in SCAN_SOURCES:
        raise UserError("This table needs whole CT scans and their annotations. Use dataset=luna16.")
    return annotated_scans(config.dataset, cache_folder(config))


def _scored(curves: Mapping[str, Froc], scans: AnnotatedScans) -> Measured:
    figures = pd.DataFrame({name: froc.scores(DEFAULT_THRESHOLD) for name, froc in curves.items()}).T
    return Measured(
        partial(look_up, figures),
        [*scans.caveats, _SCAN_RULE],
        {"dataset": len(scans.files)},
        plots={"froc": partial(froc_plot, curves)},
    )
