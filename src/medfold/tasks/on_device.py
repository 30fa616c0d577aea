"""The figures that follow a network's training, computed on its device with torchmetrics."""

import torch
from torch import Tensor
from torchmetrics.functional.classification import binary_auroc, multilabel_stat_scores

_UNKNOWN = -1


def class_means(log_odds: Tensor, called: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """Each class against the rest. An undefined figure is left out, where torchmetrics counts it as 0."""
    cells = truth.float().nan_to_num(_UNKNOWN).long()
    tp, fp, tn, fn, _ = multilabel_stat_scores(
        called.long(), cells, cells.shape[1], average=None, ignore_index=_UNKNOWN, validate_args=False
    ).unbind(-1)
    # Given values outside 0 to 1, torchmetrics applies a sigmoid, which ties all log-odds above 17.
    # The probability that another score is lower keeps their order.
    probabilities = log_odds.unique(return_inverse=True)[1] / log_odds.numel()
    aucs = torch.full_like(log_odds[0], torch.nan)
    for column in ((cells == 1).any(dim=0) & (cells == 0).any(dim=0)).nonzero().flatten().tolist():
        aucs[column] = binary_auroc(probabilities[:, column], cells[:, column], ignore_index=_UNKNOWN)
    figures = {"auc": aucs, "accuracy": (tp + tn) / (tp + fp + tn + fn), "f1": 2 * tp / (2 * tp + fp + fn)}
    return {name: values.nanmean() for name, values in figures.items()}
