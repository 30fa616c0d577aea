"""What a training step minimises: a function of a network and a batch, which needs no trainer."""

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from medfold.config.schema.root import Recipe
from medfold.config.schema.training import Augment
from medfold.imaging.augment import augment
from medfold.models.classifier import Classifier
from medfold.models.inputs import PIXELS, Batch, Tensors, prepare_inputs
from medfold.tasks import Task

_EMBEDDING_WIDTH = 64
_PROTOTYPE_MEMORY = 0.9


class Loss(nn.Module):
    """The task's loss for one head, with a weight for each class."""

    def __init__(self, task: Task, weights: np.ndarray, smoothing: float) -> None:
        super().__init__()
        self.task, self.smoothing = task, smoothing
        self.weights = nn.Buffer(torch.tensor(weights, dtype=torch.float32))

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        return self.task.loss(logits, targets, self.weights, self.smoothing)


class Supervised(nn.Module):
    def __init__(self, recipe: Recipe, loss: Loss) -> None:
        super().__init__()
        self.recipe, self.loss = recipe, loss

    def forward(self, network: Classifier, batch: Batch) -> Tensor:
        features = network.features(_view(batch.inputs, self.recipe.augment))
        return self.labelled_loss(network, features, batch.targets)

    def labelled_loss(self, network: Classifier, features: Tensor, targets: Tensor) -> Tensor:
        primary, *auxiliary = (self.loss(logits.float(), targets) for logits in network.all_heads(features))
        return torch.lerp(primary, auxiliary[0], self.recipe.model.aux_weight) if auxiliary else primary


class SemiSupervised(Supervised):
    """SSCL: a strong view of each unlabelled image learns from the weak view, and from class prototypes."""

    def __init__(self, recipe: Recipe, loss: Loss, width: int) -> None:
        super().__init__(recipe, loss)
        self.settings, self.task = recipe.sscl, loss.task
        self.weak, self.strong = recipe.augment, _stronger(recipe.augment)
        self.projection = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, _EMBEDDING_WIDTH)
        )
        self.prototypes = nn.Buffer(torch.zeros(self.task.prototypes, _EMBEDDING_WIDTH))

    def forward(self, network: Classifier, batch: Batch) -> Tensor:
        inputs, targets, unlabelled = batch.inputs, batch.targets, batch.unlabelled
        views = [_view(inputs, self.weak), _view(unlabelled, self.weak), _view(unlabelled, self.strong)]
        # One pass, so that BatchNorm sees all three kinds of image together.
        features = network.features({name: torch.cat([view[name] for view in views]) for name in inputs})
        sizes = [len(view[PIXELS]) for view in views]
        _, weak_logits, strong_logits = network.head(features).float().split(sizes)
        known, weak, strong = functional.normalize(self.projection(features).float()).split(sizes)

        contrast = self._contrast(strong, weak, torch.arange(len(weak), device=weak.device)).mean()
        pseudo = self.task.pseudo_label_loss(weak_logits.detach(), strong_logits, self.settings.confidence)
        if self.task.prototypes:
            probability, guess = weak_logits.detach().softmax(dim=1).max(dim=1)
            to_prototypes = self._contrast(strong, self._update_prototypes(known.detach(), targets), guess)
            contrast = contrast + (to_prototypes * (probability >= self.settings.confidence)).mean()
        return (
            self.labelled_loss(network, features[: len(targets)], targets)
            + self.settings.pseudo_label_weight * pseudo
            + self.settings.contrast_weight * contrast
        )

    def _contrast(self, anchors: Tensor, candidates: Tensor, positive: Tensor) -> Tensor:
        """Each anchor's loss for being nearer to other candidates than to its `positive` one."""
        similarity = (anchors @ candidates.T).float()
        if self.settings.contrast == "nt_xent":
            return functional.cross_entropy(
                similarity / self.settings.temperature, positive, reduction="none"
            )
        distance = (2 - 2 * similarity).clamp(min=1e-6).sqrt()
        to_positive = distance.gather(1, positive[:, None])[:, 0]
        to_negative = distance.scatter(1, positive[:, None], torch.inf).amin(dim=1)
        return functional.relu(self.settings.margin + to_positive - to_negative)

    def _update_prototypes(self, embeddings: Tensor, targets: Tensor) -> Tensor:
        """A running mean direction of each class's labelled images."""
        sums = torch.zeros_like(self.prototypes).index_add_(0, targets, embeddings)
        self.prototypes.lerp_(functional.normalize(sums), 1 - _PROTOTYPE_MEMORY)
        return functional.normalize(self.prototypes)


def _view(inputs: Tensors, settings: Augment) -> Tensors:
    with torch.autocast(inputs[PIXELS].device.type, enabled=False):
        return {name: augment(images, settings) for name, images in prepare_inputs(inputs).items()}


def _stronger(weak: Augment) -> Augment:
    """Flips stay as the user chose them, since they can change a label."""
    least = {
        "rotate": 20,
        "shift": 0.12,
        "zoom": 0.25,
        "brightness": 0.4,
        "contrast": 0.5,
        "noise": 0.05,
        "erase": 0.4,
    }
    raised = {name: max(getattr(weak, name), value) for name, value in least.items()}
    return msgspec.structs.replace(weak, moved_share=1.0, **raised)
