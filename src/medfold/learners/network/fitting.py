"""Builds a network for a fold, trains it with Lightning, and saves the best epoch."""

from functools import partial

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import Logger, MLFlowLogger, TensorBoardLogger
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch.utils.data import DataLoader

from medfold.config.keys import values_of
from medfold.config.schema.root import Recipe
from medfold.config.schema.running import Logging
from medfold.data.pixels import Pixels
from medfold.learners.base import Examples, FitContext
from medfold.learners.network.balance import class_weights, learnt_weights, loss_weights, multiply_odds
from medfold.learners.network.batches import Batches, in_order
from medfold.learners.network.hardware import choose_accelerator, choose_precision
from medfold.learners.network.learner import NetworkLearner
from medfold.learners.network.model import WEIGHTS, ModelCard, NetworkModel
from medfold.learners.network.module import ClassifierModule
from medfold.learners.network.objectives import Loss, SemiSupervised, Supervised
from medfold.learners.network.optimization import freeze, optimizer_with_schedule
from medfold.learners.network.recorder import CheckpointFile, Recorder
from medfold.learners.network.sampling import EpochSampler
from medfold.learners.network.stopping import best_epoch, finished
from medfold.models.cost import measure_cost
from medfold.models.inputs import PIXELS
from medfold.models.tiny_maps import skip_padding
from medfold.models.weights import load_weights
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord
from medfold.tasks import Task

_IMAGES_FOR_STATISTICS = 256


def build_model(recipe: Recipe, task: Task, channels: int) -> NetworkModel:
    card = ModelCard(recipe.model, task.record, recipe.preprocess, channels)
    network = card.build()
    freeze(network, recipe.train)
    return NetworkModel(network, card)


def fit_network(
    learner: NetworkLearner, train: Examples, val: Examples, place: FitContext
) -> tuple[NetworkModel, TrialRecord]:
    recipe, task, folder = learner.recipe, learner.task, place.folder
    recorder = Recorder(folder, recipe.train, place.pruner)
    torch.manual_seed(learner.seed)
    model = build_model(recipe, task, train.inputs.spec.channels)
    if place.parent:
        load_weights(model.network, place.parent.path / WEIGHTS)
        multiply_odds(model.network, np.array(place.parent.record().class_weights or 1.0))
    elif not recipe.model.pretrained:
        model.network.encoders[PIXELS].normalise_by(*_pixel_statistics(train.inputs))
    cost = measure_cost(model.network)
    accelerator = choose_accelerator(recipe.train)
    precision = choose_precision(recipe.train, accelerator, cost)

    if accelerator == "cpu" and model.network.encoders[PIXELS].channels_last:
        skip_padding(model.network)
    sampler = EpochSampler(task.truth(train.targets), recipe, learner.seed, len(learner.unlabelled or ()))
    loss = Loss(task, loss_weights(train.targets, task, recipe.train), recipe.train.label_smoothing)
    width = model.network.head.in_features
    objective = SemiSupervised(recipe, loss, width) if recipe.sscl.enabled else Supervised(recipe, loss)
    optimizer = partial(optimizer_with_schedule, recipe, len(sampler))
    module = ClassifierModule(
        model.network, objective, optimizer, task.validation_metrics, recipe.train.weight_averaging
    )
    recorder.resume()
    recorder.consult_pruner(recorder.history)
    if not finished(recorder.history, recipe.train):
        pl.Trainer(
            accelerator=accelerator,
            devices=recipe.train.devices,
            strategy="ddp_spawn" if recipe.train.devices > 1 else "auto",
            precision=precision,
            max_epochs=recipe.train.epochs,
            num_sanity_val_steps=0,
            callbacks=[recorder],
            logger=_loggers(learner.logging, recipe, folder),
            # Without the first, Lightning takes a Slurm job for a process group of its own.
            plugins=[LightningEnvironment(), CheckpointFile()],
            default_root_dir=folder.path,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
            benchmark=accelerator == "cuda",
        ).fit(
            module,
            DataLoader(Batches(train, learner.unlabelled), batch_size=None, sampler=sampler),
            DataLoader(Batches(val), batch_size=None, sampler=in_order(val.inputs)),
            ckpt_path=folder.checkpoint if recorder.history else None,
        )
        if recipe.train.devices > 1:  # Other processes did the training.
            recorder.resume()

    model.network.load_state_dict(recorder.best)
    model.network.to(accelerator)
    weights = class_weights(train.targets, task, recipe.train, sampler.draws)
    if (weights != 1).any():  # The stored network gives risks.
        logits = model.logits(val.inputs).cpu().numpy()
        weights = learnt_weights(task, weights, logits, val.targets, train.targets)
        multiply_odds(model.network, 1 / weights)
    model.save(folder)
    model.network.to(accelerator)
    return model, TrialRecord(
        seconds=recorder.seconds,
        peak_memory_mb=recorder.peak_bytes / 1e6,
        device=accelerator,
        precision=precision,
        threads=torch.get_num_threads(),
        parameters=cost.parameters,
        best_epoch=best_epoch(recorder.history, recipe.train.early_stopping),
        class_weights=tuple(weights.tolist()),
    )


def _pixel_statistics(inputs: Pixels) -> tuple[list[float], list[float]]:
    """Each channel's mean and SD, from evenly spaced images."""
    rows = np.unique(np.linspace(0, len(inputs) - 1, _IMAGES_FOR_STATISTICS).astype(int))
    stride = max(1, inputs.spec.shape[0] // 64)
    values = inputs.read(rows)[:, ::stride, ::stride] / 255
    return values.mean(axis=(0, 1, 2)).tolist(), values.std(axis=(0, 1, 2)).clip(min=1e-3).tolist()


def _loggers(logging: Logging, recipe: Recipe, folder: TrialFolder) -> list[Logger]:
    loggers: list[Logger] = []
    if logging.tensorboard:
        loggers.append(
            TensorBoardLogger(folder.path, name="", version="tensorboard", default_hp_metric=False)
        )
    if logging.mlflow:
        study = folder.path.parents[1].name
        loggers.append(MLFlowLogger(study, run_name=folder.path.name, tracking_uri=logging.mlflow))
    for logger in loggers:
        logger.log_hyperparams(values_of(recipe))
    return loggers
