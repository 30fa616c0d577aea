"""The figures that follow training, against scikit-learn and against those that a study reports."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

from medfold.tasks import Multilabel, one_of


def figures(task, logits, targets):
    found = task.validation_metrics(torch.tensor(logits, dtype=torch.float32), torch.tensor(targets))
    assert {value.dtype for value in found.values()} == {torch.float32}
    return {name: value.item() for name, value in found.items()}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, 999), st.integers(1, 20), st.integers(1, 4), st.booleans(), st.sampled_from([0.1, 1, 60])
)
def test_they_equal_the_reported_ones(seed, cases, classes, multilabel, scale):
    random = np.random.default_rng(seed)
    if multilabel:
        task = Multilabel(tuple("abcd"[:classes]))
        targets = random.choice(np.float32([0, 1, np.nan]), (cases, classes))
    else:
        task, targets = one_of("abcde"[: classes + 1]), random.integers(classes + 1, size=cases)
    # Drawn with repeats, so that scores tie.
    logits = random.choice(random.normal(0, scale, (cases, task.outputs)), cases).astype(np.float32)
    expected = {name: task.score(name, targets, task.log_odds(logits)) for name in ("auc", "accuracy", "f1")}
    assert figures(task, logits, targets) == pytest.approx(expected, abs=5e-7, nan_ok=True)


def test_they_equal_scikit_learns():
    random = np.random.default_rng(0)
    logits, targets = random.normal(size=(200, 3)), random.integers(3, size=200)
    probabilities, called = torch.tensor(logits).softmax(1).numpy(), logits.argmax(1)
    assert figures(one_of("abc"), logits, targets) == pytest.approx(
        {
            "auc": roc_auc_score(targets, probabilities, multi_class="ovr"),
            "accuracy": (called == targets).mean(),
            "f1": f1_score(targets, called, average="macro"),
        }
    )


@pytest.mark.parametrize(("low", "high"), [(0.9, 1.5), (20, 30), (-300, -200)])
def test_no_scale_of_logits_hides_their_order(low, high):
    assert figures(one_of("ab"), [[0, low], [0, high]], [0, 1])["auc"] == 1
    assert figures(Multilabel(("a",)), [[low], [high]], [[0.0], [1.0]])["auc"] == 1


def test_an_absent_class_is_left_out():
    assert figures(one_of("abc"), [[5, 0, 0], [0, 5, 0]], [0, 1]) == {"auc": 1, "accuracy": 1, "f1": 1}
