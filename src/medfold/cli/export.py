"""`medfold export`."""

from pathlib import Path
from typing import Annotated

import typer

from medfold import api
from medfold.cli.console import progress_display, say, show_table
from medfold.cli.options import FileOutput, Fold, StudyDir, TrustCode, Variant


def export(
    folder: StudyDir,
    output: FileOutput = Path("model.onnx"),
    variant: Variant = None,
    fold: Fold = None,
    int8: Annotated[bool, typer.Option("--int8", help="Quantise, and report the validation loss.")] = False,
    trust_code: TrustCode = False,
) -> None:
    """Write a study's networks as one ONNX file, checked against PyTorch."""
    with progress_display() as observer:
        result = api.export(folder, output, variant, fold, int8, trust_code, observer)
    say(f"In 32 bits, probabilities are within {result.difference:.0e} of PyTorch's.")
    if result.int8_loss is not None:
        from medfold.deploy.export.int8 import loss_table

        show_table(loss_table(result.int8_loss))
    say(f"Input {result.input}\nFile: {result.path} ({result.path.stat().st_size / 1e6:,.1f} MB)")
