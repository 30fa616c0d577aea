"""`medfold predict`."""

from pathlib import Path
from typing import Annotated

import typer

from medfold import api
from medfold.cli.console import progress_display, say
from medfold.cli.options import CsvOutput, Fold, Root, StudyDir, TrustCode, Variant
from medfold.errors import UserError

LISTED = 5


def predict(
    folder: StudyDir,
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Image files, folders, series or tables.")
    ],
    output: CsvOutput = Path("scores.csv"),
    variant: Variant = None,
    fold: Fold = None,
    root: Root = None,
    pattern: Annotated[str | None, typer.Option(help="Takes patients from paths: {patient}/*.")] = None,
    trust_code: TrustCode = False,
) -> None:
    """Score new images with a finished study, per image and per patient."""
    with progress_display() as observer:
        scores = api.predict(
            folder,
            *inputs,
            output=output,
            variant=variant,
            fold=fold,
            root=root,
            pattern=pattern,
            trust_code=trust_code,
            observer=observer,
        )
    errors = scores.images["error"][scores.images["error"] != ""]
    say(f"Scored {len(scores.images) - len(errors):,} of {len(scores.images):,} images.")
    for reason in errors.unique()[:LISTED]:
        say(f"  Not scored: {reason}")
    if unusual := (scores.images["warning"] != "").sum():
        say(
            f"Warning: {unusual:,} of them look unlike the training images, so their scores may mean "
            "nothing. The `warning` column marks them."
        )
    say(f"Files: {', '.join(map(str, scores.files))}")
    if len(errors) == len(scores.images):
        raise UserError("No image could be scored. The `error` column has each one's reason.")
