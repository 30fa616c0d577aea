"""`medfold nodules`: scans in; marks, masks, pictures and scores out."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from medfold.deploy.output import csv_output
from medfold.errors import UserError, first_few
from medfold.nodules.detect import Detection, detect
from medfold.nodules.froc import Froc, match_marks
from medfold.nodules.masks import write_mask
from medfold.nodules.pictures import draw_pictures
from medfold.nodules.source.annotations import read_annotations
from medfold.nodules.source.scans import ScanFile, list_scans
from medfold.nodules.stages import DEFAULT_STAGES, DEFAULT_THRESHOLD, Stages
from medfold.nodules.volume import Volume
from medfold.store.csv import write_csv
from medfold.store.publish import publish


@dataclass(frozen=True)
class FoundNodules:
    marks: pd.DataFrame
    """LUNA16's submission columns, then each mark's measures; best first within a scan."""
    scores: pd.DataFrame | None = None
    """`metric` and `value`, if annotations were given."""
    froc: pd.DataFrame | None = None


def find_nodules(
    *scans: str | Path,
    output: str | Path | None = None,
    stages: Stages = DEFAULT_STAGES,
    annotations: str | Path | None = None,
    excluded: str | Path | None = None,
    rescore: str | Path | None = None,
    variant: str | None = None,
    trust_code: bool = False,
    threshold: float = DEFAULT_THRESHOLD,
    masks: bool = False,
    pictures: bool = True,
    on_scan: Callable[[ScanFile, pd.DataFrame], None] = lambda scan, marks: None,
) -> FoundNodules:
    """Mark nodules in DICOM series and volume files. For research, not for patient care.

    With `output`, the marks go to that CSV file and all else to `files_folder(output)`.
    `rescore` names a study on `dataset=luna16`, whose models give the marks their probabilities.
    """
    path = None if output is None else csv_output(output, [annotations, excluded])
    if excluded and not annotations:
        raise UserError("Excluded findings only count in scoring. Give the annotations too.")
    nodules, ignored = (read_annotations(table) if table else None for table in (annotations, excluded))
    files = list_scans(scans)
    rescorer = _rescorer(rescore, variant, trust_code)

    with publish(path, "nodules") if path else nullcontext() as draft:
        drafted = draft / path.name if draft and path else None
        tables, failures = [], []
        for scan in files:
            try:
                volume = scan.read()
                detection = detect(volume, stages)
                if rescorer:
                    detection = rescorer(scan, volume, detection)
            except UserError as error:
                failures.append(scan.blame(error))
                continue
            folder = drafted and files_folder(drafted) / scan.folder_name
            if folder and masks:
                write_mask(folder / "lungs.nii.gz", detection.lungs, volume)
                write_mask(folder / "nodules.nii.gz", detection.labels(threshold), volume)
            if folder and pictures:
                draw_pictures(detection, folder)
            tables.append(detection.marks().assign(patient=scan.patient))
            tables[-1].insert(0, "seriesuid", scan.seriesuid)
            on_scan(scan, tables[-1])
        problem = f"{len(failures)} of {len(files)} scans could not be used. {first_few(failures)}"
        if not tables:
            raise UserError(problem)
        found = FoundNodules(pd.concat(tables, ignore_index=True))
        if drafted:
            write_csv(drafted, found.marks)
        if nodules is not None and not failures:
            froc = match_marks(found.marks, nodules, [scan.seriesuid for scan in files], ignored)
            found = _score(found.marks, froc, threshold, drafted)
    if failures:
        raise UserError(problem + (f"\nThe marks of the other {len(tables)} are in {path}." if path else ""))
    return found


def files_folder(output: Path) -> Path:
    return output.with_name(f"{output.stem}-files")


def _rescorer(
    study: str | Path | None, variant: str | None, trust_code: bool
) -> Callable[[ScanFile, Volume, Detection], Detection] | None:
    if study is None:
        if variant:
            raise UserError("A variant is one of a study's models. Name the study too, with --rescore.")
        return None
    from medfold.nodules.rescore import Rescorer

    return Rescorer(study, variant, trust_code)


def _score(marks: pd.DataFrame, froc: Froc, threshold: float, output: Path | None) -> FoundNodules:
    figures = {"scans": len(froc.scans), "nodules": len(froc.nodules), **froc.scores(threshold)}
    scores, curve = pd.DataFrame(figures.items(), columns=["metric", "value"]), froc.curve()
    if output:
        write_csv(files_folder(output) / "scores.csv", scores)
        write_csv(files_folder(output) / "froc.csv", curve)
        _draw(froc, files_folder(output))
    return FoundNodules(marks, scores, curve)


def _draw(froc: Froc, folder: Path) -> None:
    from medfold.nodules.froc_plot import froc_plot
    from medfold.report.figures.style import save_plot, style

    with style():
        if plot := froc_plot({"Marks": froc}):
            save_plot(plot, folder)
