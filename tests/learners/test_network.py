import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from medfold.config.keys import with_values
from medfold.config.schema.root import Recipe
from medfold.config.schema.training import EarlyStopping, Train
from medfold.errors import UserError
from medfold.learners.base import FitContext, FitFailed, Pruned
from medfold.learners.network.balance import loss_weights
from medfold.learners.network.batches import Batches
from medfold.learners.network.fitting import build_model
from medfold.learners.network.learner import NetworkLearner
from medfold.learners.network.model import NetworkModel
from medfold.learners.network.module import ClassifierModule
from medfold.learners.network.objectives import Loss, SemiSupervised
from medfold.learners.network.sampling import EpochSampler
from medfold.learners.network.stopping import best_epoch, finished
from medfold.models.weights import public_name
from medfold.store.folder import TrialFolder
from medfold.tasks import Binary, Multilabel, one_of

TASK = Binary(("plain", "bright"), "bright")
BASE = {
    "model.backbone": "compact",
    "preprocess.size": 16,
    "optimizer.lr": 0.003,
    "train.epochs": 4,
    "train.batch_size": 8,
    "train.accelerator": "cpu",
    "augment.rotate": 10,
}


def recipe(settings):
    return with_values(Recipe(), BASE | settings)


@pytest.fixture
def val(examples_of):
    return examples_of(16).take(np.arange(36, 48))


@pytest.fixture
def fit(examples_of, val, tmp_path):
    def run(settings, name="trial", images=36, pruner=None):
        folder = TrialFolder(tmp_path / name)
        learner = pickle.loads(pickle.dumps(NetworkLearner(recipe(settings), TASK)))
        model, record = learner.fit(
            examples_of(16).take(np.arange(images)), val, FitContext(folder, pruner=pruner)
        )
        return model, record, folder

    return run


@pytest.mark.parametrize(
    "settings",
    [
        {"model.aux_head": True, "model.dropout": 0.2, "train.label_smoothing": 0.1},
        {
            "optimizer.name": "sgd",
            "optimizer.lr": 0.02,
            "scheduler.name": "cosine",
            "train.balance": "oversample",
        },
        {"optimizer.name": "rmsprop", "optimizer.lr": 1e-4, "scheduler.name": "none"},
        {"optimizer.name": "adam", "scheduler.name": "step", "train.weight_averaging": 0.9},
    ],
)
def test_it_learns_and_the_saved_model_predicts_the_same(fit, val, settings):
    model, _, folder = fit(settings | {"train.epochs": 8})
    log_odds = model.predict(val.inputs)
    assert (log_odds.argmax(axis=1) == val.targets).all()
    assert np.allclose(NetworkModel.load(folder).predict(val.inputs), log_odds, atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"model.dropout": 0.3, "train.weight_averaging": 0.9},
        {"scheduler.name": "plateau", "scheduler.patience": 0, "optimizer.lr": 0.1},
        {
            "scheduler.name": "cosine",
            "train.early_stopping.patience": 2,
            "train.early_stopping.min_delta": 99,
        },
    ],
)
def test_two_epochs_and_a_resume_equal_an_undisturbed_run(fit, val, settings):
    whole, _, whole_folder = fit(settings, "whole")
    with pytest.raises(Pruned):
        fit(settings, "resumed", pruner=lambda epoch, loss: epoch == 2)
    resumed, _, resumed_folder = fit(settings, "resumed")
    assert " ".join(whole_folder.history()) == "epoch lr train_loss val_loss val_auc val_accuracy val_f1"
    assert resumed_folder.history().equals(whole_folder.history())
    assert (resumed.predict(val.inputs) == whole.predict(val.inputs)).all()


@pytest.fixture
def scripted_losses(monkeypatch):
    """Replaces the validation losses, and notes each epoch's weights."""
    weights = []

    def script(*losses):
        def scripted(self):
            weights.append(self.network.head.weight.detach().clone())
            self.log("val_loss", losses[self.current_epoch])

        monkeypatch.setattr(ClassifierModule, "on_validation_epoch_end", scripted)
        return weights

    return script


def test_stopping_and_the_tested_weights_follow_one_rule(fit, scripted_losses):
    weights = scripted_losses(0.50, 0.495, 0.60, 0.1)
    model, record, _ = fit({"train.early_stopping.patience": 2, "train.early_stopping.min_delta": 0.01})
    assert (len(weights), record.best_epoch) == (3, 1)
    assert torch.equal(model.network.head.weight, weights[0])


def test_a_resume_goes_on_after_the_last_epoch_and_not_the_best(fit, scripted_losses):
    weights = scripted_losses(0.3, 0.4, 0.5, 0.6)
    with pytest.raises(Pruned):
        fit({}, pruner=lambda epoch, loss: epoch == 3)
    _, _, folder = fit({})
    assert len(weights) == 4
    assert folder.history()["epoch"].tolist() == [1, 2, 3, 4]


def test_an_undefined_auc_leaves_the_choice_to_the_loss():
    history = [{"val_auc": np.nan, "val_loss": loss} for loss in (0.5, 0.4, 0.6)]
    rule = EarlyStopping("auc", patience=1)
    assert (best_epoch(history, rule), finished(history, Train(early_stopping=rule))) == (2, True)


def test_rounding_does_not_make_an_equal_auc_a_new_best():
    history = [{"val_auc": auc} for auc in (0.8, 0.99999994, 1.0)]
    assert best_epoch(history, EarlyStopping("auc")) == 2


@pytest.mark.parametrize("images", [9, 5])
def test_batch_norm_never_meets_a_lone_image(fit, images):
    # At 16 pixels this backbone's last feature map is a single value per channel.
    _, _, folder = fit({"model.backbone": "test_resnet", "train.epochs": 1}, images=images)
    assert np.isfinite(folder.history()["train_loss"]).all()


def test_a_loss_that_turns_nan_fails_the_trial(fit):
    with pytest.raises(FitFailed, match="NaN"):
        fit({"optimizer.name": "sgd", "optimizer.lr": 1e30})


def test_frozen_layers_keep_their_weights_and_statistics(fit):
    settings = {"train.freeze": ["backbone.*"], "train.unfreeze": ["backbone.4.0.*"], "train.epochs": 1}
    torch.manual_seed(0)
    before = build_model(recipe(settings), TASK, 1).network.state_dict()
    after = fit(settings)[0].network.state_dict()
    changed = {public_name(name) for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"mean", "std", "backbone.4.0.weight", "head.weight", "head.bias"}
    with pytest.raises(UserError, match="No parameter matches encoder"):
        fit({"train.freeze": ["encoder"]})


def test_new_weights_are_not_mixed_with_cached_attention_biases(examples_of):
    settings = recipe({"model.backbone": "efficientformerv2_s0", "preprocess.size": 64})
    used, fresh = (build_model(settings, TASK, 1) for _ in range(2))
    for parameter in fresh.network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    inputs = examples_of(64).inputs.take(np.arange(2))
    used.predict(inputs)
    used.network.load_state_dict(fresh.network.state_dict())
    assert (used.predict(inputs) == fresh.predict(inputs)).all()


@pytest.mark.parametrize(
    ("balance", "counts"), [("none", [32, 16]), ("oversample", [24, 24]), ("undersample", [16, 16])]
)
def test_an_epoch_draws_the_classes_as_asked(examples_of, balance, counts):
    examples, settings = examples_of(16), Recipe(train=Train(batch_size=10, balance=balance))
    batches = [
        Batches(examples)[rows] for rows in EpochSampler(TASK.truth(examples.targets), settings, seed=0)
    ]
    assert torch.cat([batch.targets for batch in batches]).bincount().tolist() == counts
    assert max(len(batch.inputs["pixels"]) for batch in batches) <= 10


def test_class_weights_are_capped():
    assert loss_weights(np.repeat([0, 1, 2], [100, 50, 1]), one_of("abc"), Train()).tolist() == [1, 2, 3]


def test_ignored_cells_leave_the_loss():
    targets = np.array([[1, np.nan], [0, 1]], dtype=np.float32)
    logits = torch.tensor([[0.5, 9.0], [-1.0, 2.0]])
    expected = functional.binary_cross_entropy_with_logits(
        torch.tensor([0.5, -1, 2]), torch.tensor([1.0, 0, 1])
    )
    assert Loss(Multilabel(("a", "b")), np.ones(2), 0)(logits, torch.tensor(targets)) == pytest.approx(
        expected
    )


def test_multilabel_training_puts_no_float64_on_the_device(examples_of, tmp_path, monkeypatch):
    examples = examples_of(16)
    examples = replace(
        examples, targets=np.column_stack([examples.targets, 1 - examples.targets]).astype("float32")
    )
    step, types = ClassifierModule.training_step, set()

    def spy(self, batch):
        types.update(
            tensor.dtype for tensor in (*batch.inputs.values(), batch.targets, *self.state_dict().values())
        )
        return step(self, batch)

    monkeypatch.setattr(ClassifierModule, "training_step", spy)
    learner = NetworkLearner(recipe({}), Multilabel(("bright", "plain")))
    model, _ = learner.fit(examples, examples, FitContext(TrialFolder(tmp_path)))
    assert types == {torch.uint8, torch.float32, torch.int64}
    assert ((model.predict(examples.inputs) > 0) == examples.targets).all()


@pytest.mark.parametrize(
    ("contrast", "multilabel"), [("nt_xent", False), ("triplet", False), ("nt_xent", True)]
)
def test_sscl_learns_from_few_labels(examples_of, val, tmp_path, contrast, multilabel):
    few, rest = examples_of(16).take(np.arange(6)), examples_of(16).inputs.take(np.arange(6, 36))
    task, known = TASK, val
    if multilabel:
        task = Multilabel(TASK.classes)
        few, known = (replace(part, targets=np.eye(2, dtype="float32")[part.targets]) for part in (few, val))
    settings = {"sscl.enabled": True, "sscl.contrast": contrast, "train.labelled_share": 0.125}
    learner = NetworkLearner(recipe(settings), task, unlabelled=rest)
    model, _ = learner.fit(few, known, FitContext(TrialFolder(tmp_path)))
    assert (model.predict(val.inputs).argmax(axis=1) == val.targets).all()


def test_the_triplet_loss_equals_pytorch_s():
    anchors, candidates = functional.normalize(torch.randn(2, 2, 8), dim=2)
    objective = SemiSupervised(
        recipe({"sscl.contrast": "triplet", "sscl.margin": 1.5}), Loss(TASK, np.ones(2), 0), 4
    )
    expected = functional.triplet_margin_loss(anchors, candidates, candidates.flip(0), 1.5, reduction="none")
    assert torch.allclose(objective._contrast(anchors, candidates, torch.arange(2)), expected, atol=1e-4)


def test_the_scaling_rule_is_stored_with_the_model(fit):
    _, _, folder = fit({"preprocess.scaling": "percentile", "train.epochs": 1})
    assert NetworkModel.load(folder).card.preprocess.scaling == "percentile"


def test_logits_become_the_same_scores_alone_as_in_a_batch():
    model = build_model(recipe({}), TASK, 1)
    logits = torch.tensor([[0, 0.9], [0, 1.5], [0, 20], [0, 30]])
    alone = np.vstack([model.log_odds(batch) for batch in logits.split(1)])
    np.testing.assert_array_equal(alone, model.log_odds(logits))
    assert alone[:, 1] == pytest.approx([0.9, 1.5, 20, 30])


def test_class_weights_put_no_float64_on_the_device(fit, monkeypatch):
    step, types = ClassifierModule.training_step, set()

    def spy(self, batch):
        types.update(
            tensor.dtype
            for tensor in (*batch.inputs.values(), batch.targets, *self.parameters(), *self.buffers())
        )
        return step(self, batch)

    monkeypatch.setattr(ClassifierModule, "training_step", spy)
    fit({"train.epochs": 1})
    assert types == {torch.uint8, torch.float32, torch.int64}


def test_three_cases_on_two_processes_are_scored_once_each(examples_of, tmp_path):
    train, three = (examples_of(16).take(rows) for rows in (np.arange(16), np.arange(36, 39)))
    settings = {"train.devices": 2, "train.epochs": 1, "train.balance": "none"}
    folder = TrialFolder(tmp_path)
    model, _ = NetworkLearner(recipe(settings), TASK).fit(train, three, FitContext(folder))
    assert model.predict(three.inputs).shape == (3, 2)
    # Padding the three to two cases a process would count one twice.
    loss = functional.cross_entropy(model.logits(three.inputs), torch.tensor(three.targets))
    assert folder.history()["val_loss"].item() == pytest.approx(loss.item(), rel=1e-4)
