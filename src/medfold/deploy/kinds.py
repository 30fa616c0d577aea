"""The one place where the learner that wrote a trial picks the code that uses it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
import pandas as pd

from medfold.deploy.explain.heatmaps import explain_networks
from medfold.deploy.explain.shap_values import explain_fusion
from medfold.deploy.fusion import score_fusion
from medfold.deploy.networks import Scored, score_networks
from medfold.deploy.trained import Trained
from medfold.errors import UserError
from medfold.observer import Observer
from medfold.store.folder import TrialFolder


class Kind(NamedTuple):
    score: Callable[[list[TrialFolder], pd.DataFrame, Observer], Scored]
    explain: Callable[[Trained, pd.DataFrame, Path, Observer], pd.DataFrame]
    """Draws the cases that `deploy.explain` chose into a folder, and gives their rows of `explain.csv`."""


KINDS = {"network": Kind(score_networks, explain_networks), "fusion": Kind(score_fusion, explain_fusion)}


class _Card(msgspec.Struct):
    learner: str = "network"


def learner_of(trial: TrialFolder) -> str:
    file = trial.path / "model.json"
    try:
        learner = msgspec.json.decode(file.read_bytes(), type=_Card).learner
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise UserError(f"{file} is missing or damaged. Copy the study's whole folder again.") from error
    if learner not in KINDS:
        raise UserError(f"This version of medfold cannot use a {learner} model. Name another --variant.")
    return learner
