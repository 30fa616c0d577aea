from dataclasses import replace

import numpy as np
import pytest
import torch

from medfold.config.keys import with_values
from medfold.config.schema.root import Recipe
from medfold.config.schema.training import Train
from medfold.data.pixels import Pixels
from medfold.evaluation.arrays import sigmoid
from medfold.learners.base import Examples, FitContext
from medfold.learners.network.balance import class_weights, learnt_weights
from medfold.learners.network.learner import NetworkLearner
from medfold.learners.network.model import NetworkModel
from medfold.learners.network.module import ClassifierModule
from medfold.learners.network.sampling import EpochSampler
from medfold.store.cache.arrays import MappedFile
from medfold.store.folder import TrialFolder
from medfold.tasks import Binary, Multilabel

TASK = Binary(("well", "ill"), "ill")
SMALL = {"model.backbone": "compact", "preprocess.size": 16, "optimizer.lr": 0.003, "train.batch_size": 32}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Training, validation and test images. A fifth are ill, and those are a little brighter."""
    random, targets = np.random.default_rng(0), (np.arange(700) % 5 == 0).astype(np.int64)
    shades = random.normal(100 + 15 * targets, 15)[:, None] + random.normal(0, 2, (700, 256))
    shades.astype(np.uint8).tofile(path := tmp_path_factory.mktemp("shades") / "pixels")
    pixels = Pixels((MappedFile(str(path), (16, 16, 1), "uint8"),), np.zeros(700, int), np.arange(700))
    examples = Examples(np.arange(700), pixels, targets)
    return [examples.take(rows) for rows in np.split(np.arange(700), [200, 300])]


def fit(task, settings, train, val, place):
    recipe = with_values(Recipe(), SMALL | {"train.epochs": 4, "train.precision": "32"} | settings)
    return NetworkLearner(recipe, task).fit(train, val, place)


def best_weights(module):
    return module.trainer.checkpoint_callback.best


@pytest.fixture
def trainings(monkeypatch):
    """Each fit's module, with the head's bias that it started from."""
    seen, start = [], ClassifierModule.__init__

    def spy(self, *arguments):
        start(self, *arguments)
        seen.append((self, self.network.head.bias.detach().cpu().clone()))

    monkeypatch.setattr(ClassifierModule, "__init__", spy)
    return seen


@pytest.mark.parametrize(
    ("balance", "multilabel"),
    [("weights", False), ("oversample", False), ("weights", True), ("undersample", True)],
)
def test_a_fifth_ill_gives_a_mean_risk_of_a_fifth(parts, tmp_path, trainings, balance, multilabel):
    task, folder = Multilabel(("ill",)) if multilabel else TASK, TrialFolder(tmp_path)
    if multilabel:
        parts = [replace(part, targets=part.targets[:, None].astype("float32")) for part in parts]
    model, record = fit(task, {"train.balance": balance}, *parts[:2], FitContext(folder))
    stored = NetworkModel.load(folder).predict(parts[2].inputs)[:, -1]
    assert sigmoid(stored).mean() == pytest.approx(0.2, abs=0.04)

    # The recorded weights lead back to the network as it was trained, and so to its predicted classes.
    model.network.load_state_dict(best_weights(trainings[0][0]))
    trained = model.predict(parts[2].inputs)[:, -1]
    assert sigmoid(trained).mean() > 0.3
    assert stored + np.log(record.class_weights[-1]) == pytest.approx(trained, abs=1e-3)


def test_a_later_stage_goes_on_from_the_weights_as_they_were_trained(parts, tmp_path, trainings):
    first, short = TrialFolder(tmp_path / "first"), {"train.epochs": 1}
    _, record = fit(TASK, short, *parts[:2], FitContext(first))
    first.write_record(record)
    fit(TASK, short, *parts[:2], FitContext(TrialFolder(tmp_path / "second"), first))
    assert record.class_weights[1] > 1.2
    assert torch.allclose(trainings[1][1], best_weights(trainings[0][0])["head.bias"], atol=1e-6)


@pytest.mark.parametrize("balance", ["oversample", "undersample"])
def test_a_findings_factor_is_the_rise_of_its_odds_in_the_batches(balance):
    targets = (np.random.default_rng(0).random((200, 3)) < [0.1, 0.3, 0.6]).astype("float32")
    targets[::9, 1] = np.nan
    task, train = Multilabel(tuple("abc")), Train(batch_size=200, balance=balance)
    sampler, drawn = EpochSampler(targets, Recipe(train=train), seed=0), []
    for epoch in range(200):
        sampler.set_epoch(epoch)
        drawn += [targets[rows.labelled] for rows in sampler]
    before, after = np.nanmean(targets, axis=0), np.nanmean(np.vstack(drawn), axis=0)
    rise = after / (1 - after) / (before / (1 - before))
    assert class_weights(targets, task, train, sampler.draws) == pytest.approx(rise, rel=0.03)


@pytest.mark.parametrize("tilt", [1, 3])
def test_only_the_tilt_that_a_network_has_is_undone_whatever_the_validation_parts_prevalence(tilt):
    train, val = np.arange(1000) % 5 // 4, np.arange(4000) % 2
    signal = np.random.default_rng(0).normal(val)
    logits = np.column_stack([0 * signal, signal - 0.5 + np.log(tilt / 4)])
    assert learnt_weights(TASK, np.array([1.0, 3]), logits, val, train) == pytest.approx([1, tilt], rel=0.1)
    assert learnt_weights(TASK, np.array([1.0, 3]), logits[:9], 0 * val[:9], train).tolist() == [1, 3]
