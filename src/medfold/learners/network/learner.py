"""The network learner as plain data, which a study can plan with before PyTorch is imported."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field

from medfold.config.schema.root import Recipe
from medfold.config.schema.running import Logging
from medfold.data.pixels import Pixels
from medfold.learners.base import Examples, FitContext, FittedModel
from medfold.store.manifest import TrialRecord
from medfold.tasks import Task


@dataclass(frozen=True)
class Resources:
    memory_bytes: int
    """A rough estimate for one trial on the CPU."""
    gpus_here: int
    """The GPUs that this machine could give it."""
    devices: int = 1

    @classmethod
    def largest(cls, all_needs: Sequence["Resources"]) -> "Resources":
        return cls(*map(max, zip(*map(astuple, all_needs), strict=True)))


@dataclass(frozen=True)
class NetworkLearner:
    recipe: Recipe
    task: Task
    seed: int = 0
    logging: Logging = field(default_factory=Logging)
    unlabelled: Pixels | None = None
    """For SSCL, images that show no validation or test patient."""

    def fit(self, train: Examples, val: Examples, place: FitContext) -> tuple[FittedModel, TrialRecord]:
        from medfold.learners.network.fitting import fit_network

        return fit_network(self, train, val, place)

    def check(self, images: Pixels, runs_here: bool) -> Resources:
        """Build the network once, so that a wrong name, size or weights file stops the study at its start."""
        from medfold.learners.network.fitting import build_model
        from medfold.learners.network.hardware import count_gpus
        from medfold.models.cost import measure_cost

        assert self.recipe.train.batch_size is not None
        channels, batch = images.spec.channels, min(self.recipe.train.batch_size, len(images))
        model = build_model(self.recipe, self.task, channels)
        cost = measure_cost(model.network)
        # PyTorch itself; weights, gradients, optimizer and checkpoint; about four floats per layer output.
        views = 1 + 2 * self.recipe.sscl.ratio * self.recipe.sscl.enabled
        memory = 10**9 + 40 * cost.parameters + 16 * cost.outputs * views * batch
        return Resources(memory, count_gpus(self.recipe.train) if runs_here else 0, self.recipe.train.devices)
