"""`medfold nodules`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from medfold.cli.console import say
from medfold.cli.options import TrustCode
from medfold.nodules import NOTICE
from medfold.nodules.stages import (
    DEFAULT_STAGES,
    DEFAULT_THRESHOLD,
    Border,
    Clustering,
    Denoiser,
    Ranking,
    Stages,
    Thresholds,
)

if TYPE_CHECKING:
    import pandas as pd

    from medfold.nodules.source.scans import ScanFile

Threshold = Annotated[float, Option(min=0, max=1, help="The probability from which a mark is a finding.")]


def nodules(
    scans: Annotated[list[Path], typer.Argument(help="DICOM folders, volume files, or folders of either.")],
    output: Annotated[Path, Option("--output", "-o", help="The CSV file of marks.")] = Path("marks.csv"),
    annotations: Annotated[Path | None, Option(help="Known nodules, to score by LUNA16's rules.")] = None,
    excluded: Annotated[Path | None, Option(help="Findings on which a mark is ignored.")] = None,
    rescore: Annotated[
        Path | None, Option(metavar="STUDY", help="A study on dataset=luna16, whose models score the marks.")
    ] = None,
    variant: Annotated[str | None, Option(help="Which of that study's models to use.")] = None,
    trust_code: TrustCode = False,
    threshold: Threshold = DEFAULT_THRESHOLD,
    masks: Annotated[bool, Option(help="Write NIfTI masks of the lungs and the findings.")] = False,
    pictures: Annotated[bool, Option(help="Draw each step and the top marks.")] = True,
    denoiser: Annotated[
        Denoiser, Option("--filter", help="How slices are denoised.")
    ] = DEFAULT_STAGES.filter,
    lungs: Annotated[Clustering, Option(help="How air is told from tissue.")] = DEFAULT_STAGES.lungs,
    border: Annotated[Border, Option(help="How the mask keeps wall nodules.")] = DEFAULT_STAGES.border,
    levels: Annotated[Thresholds, Option(help="How grey thresholds are found.")] = DEFAULT_STAGES.levels,
    ranking: Annotated[Ranking, Option(help="How regions are ranked.")] = DEFAULT_STAGES.ranking,
) -> None:
    """Mark lung nodules in chest CT scans. For research, not for patient care."""
    from medfold.nodules.find import files_folder, find_nodules

    def announce(scan: "ScanFile", marks: "pd.DataFrame") -> None:
        found = marks[marks["probability"] >= threshold]
        say(f"{scan.seriesuid}: {len(found)} of {len(marks)} marks reach probability {threshold:g}")
        for mark in found.head(5).itertuples():
            place = f"{mark.coordX:.1f}, {mark.coordY:.1f}, {mark.coordZ:.1f}"
            say(f"  {mark.probability:.2f}  {mark.diameter_mm:4.1f} mm, {mark.texture}, at {place}")

    result = find_nodules(
        *scans,
        output=output,
        stages=Stages(denoiser, lungs, border, levels, ranking),
        annotations=annotations,
        excluded=excluded,
        rescore=rescore,
        variant=variant,
        trust_code=trust_code,
        threshold=threshold,
        masks=masks,
        pictures=pictures,
        on_scan=announce,
    )
    if result.scores is not None:
        say("")
        for metric, value in result.scores.to_numpy():
            say(f"{metric:22}{'undefined' if math.isnan(value) else format(value, '.4g')}")
        if not result.scores.set_index("metric").loc["nodules", "value"]:
            say("No annotation names these scans. If one should, compare the two seriesuid columns.")
    say(f"\nMarks: {output}")
    if masks or pictures or annotations:
        say(f"Other files: {files_folder(output)}")
    say(NOTICE)
