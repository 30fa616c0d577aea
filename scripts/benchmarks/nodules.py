"""The figures in docs/nodules.md.

    python scripts/benchmarks/nodules.py PART SCAN ANNOTATIONS

PART is denoising, thresholds, masks, detection or stages. SCAN is one chest CT, and ANNOTATIONS
holds its own nodules. The detector was tuned on seeds below 10; those used here start at 1000.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import ndimage

from medfold.nodules.comparisons import compare_denoisers
from medfold.nodules.detect import detect, find_lungs, standardise
from medfold.nodules.froc import Froc, match_marks
from medfold.nodules.phantom import Chest, make_chest
from medfold.nodules.source.annotations import read_annotations
from medfold.nodules.source.scans import list_scans
from medfold.nodules.stages import Border, Clustering, Stages
from medfold.nodules.synthetic import KINDS, insert_nodules
from medfold.nodules.thresholds import between_class_variance, exact_cuts, lso_cuts, lung_histogram
from medfold.nodules.volume import COORDINATES, Volume

DIAMETERS_MM = np.repeat([5, 6, 7, 8, 10, 12, 15, 20], len(KINDS))[::-1].tolist()
VARIANTS = {
    "default": Stages(),
    "--filter gaussian": Stages(filter="gaussian"),
    "--filter none": Stages(filter="none"),
    "--lungs kmeans": Stages(lungs="kmeans"),
    "--lungs density": Stages(lungs="density"),
    "--border hull": Stages(border="hull"),
    "--border none": Stages(border="none"),
    "--levels otsu": Stages(levels="otsu"),
    "--levels none": Stages(levels="none"),
    "--ranking none": Stages(ranking="none"),
}


def compare_lung_masks(chests: Iterable[Chest], methods: Sequence[tuple[Clustering, Border]]) -> pd.DataFrame:
    """Mean `dice` with the true lungs, and the share of wall nodules whose centre the mask holds."""
    rows = []
    for chest in chests:
        scan = standardise(chest.scan)
        on_wall = chest.nodules.loc[chest.nodules["kind"] == "wall", COORDINATES].to_numpy(float)
        centres = tuple(np.rint(scan.to_index(on_wall)).astype(int).T)
        for lungs, border in methods:
            mask = find_lungs(scan, Stages(lungs=lungs, border=border)).onto(scan).values > 0.5
            dice = 2 * np.sum(mask & chest.lungs) / (mask.sum() + chest.lungs.sum())
            rows.append((lungs, border, dice, mask[centres].mean()))
    table = pd.DataFrame(rows, columns=["lungs", "border", "dice", "wall_centres_inside"])
    return table.groupby(["lungs", "border"], sort=False).mean().reset_index()


def optimiser_gaps(counts: np.ndarray, levels: int, seeds: Iterable[int]) -> np.ndarray:
    """For each seed, the share of the greatest between-class variance that WDSI-LSO falls short by."""
    optimum = between_class_variance(counts, exact_cuts(counts, levels))
    found = [between_class_variance(counts, lso_cuts(counts, levels, seed)) for seed in seeds]
    return 1 - np.array(found) / optimum


def compare_stages(
    scans: Iterable[tuple[Volume, pd.DataFrame]], variants: Mapping[str, Stages]
) -> dict[str, tuple[Froc, float]]:
    """Each variant's FROC and CPU seconds a scan. A scan comes with its annotations, and is used once."""
    marks: dict[str, list[pd.DataFrame]] = {name: [] for name in variants}
    seconds = dict.fromkeys(variants, 0.0)
    annotations = {}
    for index, (scan, nodules) in enumerate(scans):
        uid = str(index)
        annotations[uid] = nodules.assign(seriesuid=uid)
        for name, stages in variants.items():
            start = time.process_time()
            marks[name].append(detect(scan, stages).marks().assign(seriesuid=uid))
            seconds[name] += time.process_time() - start
    truth, uids = pd.concat(annotations.values()), list(annotations)
    return {
        name: (match_marks(pd.concat(marks[name]), truth, uids), seconds[name] / len(uids))
        for name in variants
    }


def low_dose_sharp_kernel(scan: Volume) -> Volume:
    sharp = 2 * scan.values - ndimage.gaussian_filter(scan.values, (0, 1, 1))
    noise = ndimage.gaussian_filter(
        np.random.default_rng(0).standard_normal(sharp.shape, np.float32), (0, 0.6, 0.6)
    )
    return scan.holding(sharp + noise * (100 / noise.std()))


def thick_slices(scan: Volume) -> Volume:
    pairs = (scan.values[:-1:2] + scan.values[1::2]) / 2
    return Volume(scan.origin + scan.steps[0] / 2, scan.steps * [[2], [1], [1]], values=pairs)


def with_nodules(
    scan: Volume, own: pd.DataFrame, seeds: range, degrade: Callable[[Volume], Volume] = lambda scan: scan
) -> Iterator[tuple[Volume, pd.DataFrame]]:
    lungs = find_lungs(scan)
    for seed in seeds:
        filled, nodules = insert_nodules(scan, lungs, DIAMETERS_MM, np.random.default_rng(seed), avoid=own)
        yield degrade(filled), pd.concat([nodules, own.assign(kind="own")])


def summarise(froc: Froc) -> dict[str, float]:
    """Sensitivity for the inserted nodules alone; a mark on the scan's own nodule is ignored."""
    froc = Froc(froc.nodules[froc.nodules["kind"] != "own"], froc.false_marks, froc.scans)
    groups = {kind: f"kind == '{kind}'" for kind in KINDS} | {"5 mm": "diameter_mm == 5"}
    parts = {name: Froc(froc.nodules.query(q), froc.false_marks, froc.scans) for name, q in groups.items()}
    at_1, at_8 = froc.sensitivities([1, 8])
    headline = {"nodules": len(froc.nodules), "cpm": froc.sensitivities().mean(), "at 1": at_1, "at 8": at_8}
    return headline | {name: part.sensitivities([8])[0] for name, part in parts.items()}


def detection(scan: Volume, own: pd.DataFrame) -> pd.DataFrame:
    chests = (make_chest(seed, DIAMETERS_MM, (1.25, 0.8, 0.8), noise_hu=50) for seed in range(1300, 1303))
    conditions = {
        "as scanned": with_nodules(scan, own, range(1000, 1008)),
        "sharp, noisy": with_nodules(scan, own, range(1100, 1103), low_dose_sharp_kernel),
        "thick slices": with_nodules(scan, own, range(1200, 1203), thick_slices),
        "phantom": ((chest.scan, chest.nodules) for chest in chests),
    }
    results = {name: compare_stages(scans, {"": Stages()})[""] for name, scans in conditions.items()}
    return pd.DataFrame({name: summarise(froc) for name, (froc, _) in results.items()}).T


def stages(scan: Volume, own: pd.DataFrame) -> pd.DataFrame:
    results = compare_stages(with_nodules(scan, own, range(1000, 1002)), VARIANTS)
    return pd.DataFrame({name: summarise(froc) | {"seconds": s} for name, (froc, s) in results.items()}).T


def denoising(scan: Volume, own: pd.DataFrame) -> pd.DataFrame:
    slices = [np.minimum(scan.values[int(share * len(scan.values))], 1000) for share in (0.4, 0.55, 0.8)]
    return compare_denoisers(slices, (20, 50, 100), data_range=2024)


def thresholds(scan: Volume, own: pd.DataFrame) -> pd.DataFrame:
    lungs = find_lungs(scan).onto(scan).values > 0.5
    middle = len(scan.values) // 2
    samples = {"lungs": scan.values[lungs], "one whole slice": scan.values[middle]}
    rows = []
    for name, hu in samples.items():
        for levels in (2, 3, 4, 5):
            gaps = optimiser_gaps(lung_histogram(hu)[0], levels, range(1000, 1020))
            rows.append((name, levels, np.sum(gaps <= 0.001), 100 * gaps.max()))
    return pd.DataFrame(rows, columns=["histogram", "thresholds", "within 0.1% of 20", "worst gap, %"])


def masks(scan: Volume, own: pd.DataFrame) -> pd.DataFrame:
    chests = (make_chest(seed, DIAMETERS_MM, noise_hu=50) for seed in range(1000, 1003))
    methods = [
        ("dice", "window"),
        ("kmeans", "window"),
        ("density", "window"),
        ("dice", "hull"),
        ("dice", "none"),
    ]
    return compare_lung_masks(chests, methods)


if __name__ == "__main__":
    part, scan_path, annotations = sys.argv[1:]
    run = {function.__name__: function for function in (denoising, thresholds, masks, detection, stages)}[
        part
    ]
    [file] = list_scans([scan_path])
    own_nodules = read_annotations(annotations).query("seriesuid == @file.seriesuid")
    print(run(standardise(file.read()), own_nodules).round(4).to_string())
