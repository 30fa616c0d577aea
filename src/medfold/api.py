"""The commands as functions. They take the same `key=value` words, and raise `UserError` for bad input.

Imports are inside the functions, so that a config error costs no more than reading the config.
"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medfold.errors import UserError, import_extra
from medfold.observer import Observer

if TYPE_CHECKING:
    import pandas as pd

    from medfold.deploy.explain.cases import Explanation
    from medfold.deploy.export.file import Exported
    from medfold.deploy.predict import Scores
    from medfold.nodules.find import FoundNodules
    from medfold.papers.run import Reproduction
    from medfold.report.table import Table
    from medfold.study.result import Study

_SILENT = Observer()


def init(
    data: str | Path,
    output: str | Path = "experiment.yaml",
    label: str | None = None,
    observer: Observer = _SILENT,
) -> Path:
    """Write an experiment file for a folder of images or a label table, and return its path."""
    from medfold.study.starter import write_starter

    path = Path(output).expanduser()
    write_starter(Path(data).expanduser().absolute(), path, label, observer)
    return path


def train(
    *overrides: str,
    multirun: bool = False,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    trust_code: bool = False,
    observer: Observer = _SILENT,
) -> "Study":
    """Run a study, or go on with it. `Study.trials` tells whether a trial failed."""
    from medfold.config.request import compose_request

    request = compose_request(overrides, multirun, config_dir, config_name, trust_code)
    from medfold.study.run import run_study

    options = {"--config-dir": config_dir, "--config-name": config_name}
    words = [*["-m"] * multirun, *(f"{name}={value}" for name, value in options.items() if value), *overrides]
    return run_study(request, shlex.join(["medfold", "train", *words]), observer)


def audit(
    *overrides: str,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    observer: Observer = _SILENT,
) -> "Study":
    """Check and split the data without training. The result has `cases` and `splits`."""
    from medfold.config.request import compose_request

    request = compose_request(overrides, False, config_dir, config_name)
    from medfold.study.audit import run_audit

    return run_audit(request.config, observer)


def reproduce(
    table: str, *overrides: str, quick: bool = False, observer: Observer = _SILENT
) -> "Reproduction":
    """Run a published table, such as `wavelet/table2`, and write it beside the paper's figures."""
    from medfold.papers.tables import find_table

    published = find_table(table)
    from medfold.papers.run import run_table

    command = shlex.join(["medfold", "reproduce", table, *["--quick"] * quick, *overrides])
    return run_table(published, overrides, quick, command, observer)


def features(
    *overrides: str,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    observer: Observer = _SILENT,
) -> "pd.DataFrame":
    """Write and return `features.csv`. Its `attrs` hold the `folder`, and why any image was `skipped`."""
    from medfold.config.request import compose_request

    request = compose_request(overrides, False, config_dir, config_name, also_used=("radiomics.",))
    from medfold.study.features import run_features

    return run_features(request.config, observer)


def report(folder: str | Path) -> "Study":
    """Rebuild a study's tables and report from what its trials stored."""
    from medfold.store.folder import StudyFolder
    from medfold.study.result import write_results

    return write_results(StudyFolder(Path(folder).expanduser().resolve()))


def compare(*folders: str | Path, output: str | Path) -> "Table":
    """Compare studies, in pairs where they share test cases, and write the comparison to `output`."""
    from medfold.report.compare import compare_studies
    from medfold.store.folder import StudyFolder
    from medfold.store.publish import publish

    path = Path(output).expanduser()
    if StudyFolder(path).exists:
        raise UserError(f"{output} holds a study. Name another folder for the comparison.")
    with publish(path / "report.html", "compare") as draft:
        return compare_studies([StudyFolder(Path(folder).expanduser()) for folder in folders], draft)


def profile(
    *overrides: str,
    multirun: bool = False,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    classes: int | None = None,
    channels: int | None = None,
    observer: Observer = _SILENT,
) -> "pd.DataFrame":
    """Measure each variant's network. The result is `profile.csv`, whose folder is in `attrs["folder"]`."""
    from medfold.config.request import compose_request

    request = compose_request(overrides, multirun, config_dir, config_name)
    from medfold.study.profile import run_profile

    return run_profile(request, observer, classes, channels)


def predict(
    folder: str | Path,
    *inputs: str | Path,
    output: str | Path | None = None,
    variant: str | None = None,
    fold: int | None = None,
    root: str | Path | None = None,
    pattern: str | None = None,
    trust_code: bool = False,
    observer: Observer = _SILENT,
) -> "Scores":
    """Score files, folders, series or tables with a finished study. Only `output` makes it write files."""
    from medfold.deploy.trained import open_trained

    trained = open_trained(folder, variant, fold, trust_code)
    from medfold.deploy.predict import predict

    return predict(trained, inputs, _path(output), _path(root), pattern, observer)


def explain(
    folder: str | Path,
    *inputs: str | Path,
    output: str | Path | None = None,
    variant: str | None = None,
    fold: int | None = None,
    target: str | None = None,
    cases: int = 12,
    root: str | Path | None = None,
    trust_code: bool = False,
    observer: Observer = _SILENT,
) -> "Explanation":
    """Explain a study's right and wrong test cases, or new images. `target` is the class to explain."""
    from medfold.deploy.trained import open_trained

    trained = open_trained(folder, variant, fold, trust_code)
    from medfold.deploy.explain.cases import explain, held_out_cases, new_cases
    from medfold.study.trials import slug

    table = (
        new_cases(trained, inputs, _path(root), target, observer)
        if inputs
        else held_out_cases(trained, target)
    )
    default = trained.study.path / ("explain_inputs" if inputs else "explain") / slug(variant or "")
    return explain(trained, table, cases, _path(output) or default, variant, observer)


def export(
    folder: str | Path,
    output: str | Path,
    variant: str | None = None,
    fold: int | None = None,
    int8: bool = False,
    trust_code: bool = False,
    observer: Observer = _SILENT,
) -> "Exported":
    """Write a study's networks as one ONNX file, and check it against PyTorch."""
    from medfold.deploy.trained import open_trained

    trained = open_trained(folder, variant, fold, trust_code)
    for module in ("onnx", "onnxscript"):
        import_extra(module, "export")
    from medfold.deploy.export.file import export

    return export(trained, Path(output).expanduser(), int8, observer)


def find_nodules(*scans: str | Path, **options: Any) -> "FoundNodules":
    """Mark nodules in CT scans. The options are those of `medfold.nodules.find.find_nodules`."""
    from medfold.nodules.find import find_nodules

    return find_nodules(*scans, **options)


def assess_risk(table: str | Path, **options: Any) -> "pd.DataFrame":
    """Add lung cancer risks to a table. The options are those of `medfold.nodules.risk.table.assess_risk`."""
    from medfold.nodules.risk.table import assess_risk

    return assess_risk(table, **options)


def _path(typed: str | Path | None) -> Path | None:
    return None if typed is None else Path(typed).expanduser()


def cache(
    *overrides: str, clear: bool = False, config_dir: str | Path | None = None, config_name: str | None = None
) -> "pd.DataFrame":
    """The cache's megabytes by `kind`: `mb` and `mb_in_use`. `clear` first deletes all that is not in use."""
    from medfold.config.request import compose_request
    from medfold.store.cache.limit import cache_contents

    return cache_contents(compose_request(overrides, False, config_dir, config_name).config, clear)
