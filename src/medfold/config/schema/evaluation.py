"""How stored predictions are scored. Changing these settings never retrains."""

from typing import Annotated, Literal

import msgspec

from medfold.config.schema.base import Section


class Evaluation(Section, frozen=True):
    select_by: Literal["auc", "accuracy", "balanced_accuracy", "cross_entropy"] = "auc"
    """The validation metric that picks the winner of a sweep in each fold."""
    threshold: Literal["default", "youden", "sensitivity"] = "default"
    """`default` is the cut-off that the class weights imply; the others are fitted on held-out data."""
    target_sensitivity: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.9
    """The validation sensitivity that `threshold=sensitivity` reaches."""
    temperature_scaling: bool = False
    """Calibrates each trial's probabilities with a temperature fitted on its validation data."""
    ensemble: bool = False
    """Scores the mean probability of a fold's seeds as one model, in place of each seed by itself."""
    resamples: Annotated[int, msgspec.Meta(ge=100, le=10_000)] = 1000
    """Bootstrap resamples behind each interval and paired test."""
