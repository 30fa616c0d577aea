"""The whole configuration."""

from typing import Any, Literal

import msgspec

from medfold.config.schema.base import Index, NonNegative, Section
from medfold.config.schema.dataset import Dataset
from medfold.config.schema.evaluation import Evaluation
from medfold.config.schema.fusion import Fusion
from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.radiomics import Radiomics
from medfold.config.schema.running import Launcher, Logging, Search
from medfold.config.schema.split import Split
from medfold.config.schema.sscl import Sscl
from medfold.config.schema.training import Augment, Model, Optimizer, Scheduler, Train


class Recipe(Section, frozen=True):
    """The settings in which the variants of a study may differ."""

    preprocess: Preprocess = Preprocess()
    augment: Augment = Augment()
    model: Model = Model()
    optimizer: Optimizer = Optimizer()
    scheduler: Scheduler = Scheduler()
    train: Train = Train()
    sscl: Sscl = Sscl()
    radiomics: Radiomics = Radiomics()
    fusion: Fusion = Fusion()
    stages: tuple[dict[str, Any], ...] = ()
    """Earlier stages of training, each as the settings in which it differs from the last."""
    stage_start: Literal["own_fold", "best_fold"] = "own_fold"
    """Whose weights a stage goes on from. `best_fold` leaks: it has trained on other folds' test cases."""

    @property
    def network(self) -> "Recipe | None":
        """The network that predicts or gives embeddings, as a recipe of its own, if there is one."""
        if self.fusion.enabled and "embeddings" not in self.fusion.blocks:
            return None
        return msgspec.structs.replace(self, radiomics=Radiomics(), fusion=Fusion())


class Config(Recipe, frozen=True):
    """A recipe, and the settings that all variants share."""

    dataset: Dataset = msgspec.field(default_factory=Dataset)
    split: Split = Split()
    evaluation: Evaluation = Evaluation()
    search: Search = Search()
    launcher: Launcher = Launcher()
    logging: Logging = Logging()
    seeds: tuple[Index, ...] | None = None
    """Each variant trains once per fold and seed; by default one, or three to compare on a single split."""
    only_folds: tuple[Index, ...] | None = None
    """Runs only these folds, counted from 0."""
    output: str | None = None
    """The study's folder; by default one under `outputs/`, named from the data and the settings."""
    cache: str | None = None
    """The folder for decoded pixels, features and downloads; by default the user's cache folder."""
    cache_gb: NonNegative = 50
    """The cache's size limit. What was used least recently goes first, but nothing that a study needs."""

    def __post_init__(self) -> None:
        if self.seeds is not None and not 0 < len(set(self.seeds)) == len(self.seeds):
            raise ValueError("seeds must be a list of different numbers, such as seeds=[0,1,2]")
        if self.stage_start == "best_fold" and not self.split.allow_leaks:
            raise ValueError(
                "stage_start=best_fold starts each fold from a model that has seen its test cases. "
                "To run it all the same, add split.allow_leaks=true"
            )

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{name: getattr(self, name) for name in Recipe.__struct_fields__})
