"""The networks' costs, as figures for a paper's table."""

from dataclasses import replace
from functools import partial

import torch

from medfold.config.keys import with_values
from medfold.papers.measure.measured import Measured, Order, look_up
from medfold.report.efficiency import efficiency_plot, efficiency_table
from medfold.study.profile import profile_request


def measured_profile(
    order: Order, classes: int | None = None, channels: int | None = None, device: str | None = None
) -> Measured:
    request = order.request
    if device == "cuda" and not torch.cuda.is_available():
        return Measured(lambda select: None, ["This machine has no GPU to measure."])
    if device:
        on_device = {"train.accelerator": device}
        variants = {name: with_values(recipe, on_device) for name, recipe in request.variants.items()}
        request = replace(request, variants=variants)
    profile = profile_request(request, order.observer, classes, channels)
    return Measured(
        partial(look_up, profile.set_index("variant")),
        efficiency_table(profile).notes,
        plots={"efficiency": partial(efficiency_plot, profile)},
    )
