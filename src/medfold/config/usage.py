"""What each setting needs in order to have any effect."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from medfold.config.schema.root import Config
from medfold.config.sources import SOURCES


class Rule(NamedTuple):
    keys: str
    """Patterns, with spaces between them. One that starts with `!` makes an exception."""
    needs: str
    """Ends the sentence `it needs ...`."""
    holds: Callable[[Config], object]
    """Is given the shared settings with those of one variant, or of one of its stages."""

    def covers(self, key: str) -> bool:
        patterns = self.keys.split()
        return f"!{key}" not in patterns and any(fnmatchcase(key, pattern) for pattern in patterns)


def _trains(config: Config) -> bool:
    return config.network is not None and not (config.fusion.enabled and config.fusion.network == "frozen")


def _reads(*sources: str) -> Callable[[Config], bool]:
    return lambda config: ("_target_" if config.dataset._target_ else config.dataset.source) in sources


def _finding_columns(config: Config) -> bool:
    return bool(config.dataset.columns.labels) or config.dataset.source == "chexpert"


_WITH_COLUMNS = ("_target_", *(name for name, reader in SOURCES.items() if reader.has_columns))
_IMAGE_TABLES = tuple(name for name in _WITH_COLUMNS if name not in ("folder", "features"))

# fmt: off
RULES = (
    Rule("preprocess.* model.* train.accelerator", "a model with a network", lambda c: c.network),
    Rule("augment.* optimizer.* scheduler.* train.* !train.accelerator sscl.* model.aux_* model.dropout "
         "stages stage_start logging.* search.prune",
         "a network that is trained: one such as model=resnet18, or fusion.network=trained", _trains),
    Rule("dataset.max_epochs", "a trained network, and no train.epochs",
         lambda c: _trains(c) and c.train.epochs is None),
    Rule("preprocess.margin", "preprocess.crop=true, and no preprocess.spacing",
         lambda c: c.preprocess.crop and not c.preprocess.spacing),
    Rule("preprocess.scaling", "preprocess.window=null", lambda c: c.preprocess.window is None),
    Rule("preprocess.wavelet_level", "preprocess.wavelet", lambda c: c.preprocess.wavelet),
    Rule("augment.moved_share", "augment.rotate, augment.shift or augment.zoom",
         lambda c: c.augment.rotate or c.augment.shift or c.augment.zoom),
    Rule("model.aux_weight", "model.aux_head=true", lambda c: c.model.aux_head),
    Rule("model.arguments*", "your own network, in model._target_", lambda c: c.model._target_),
    Rule("optimizer.momentum", "optimizer=sgd or rmsprop", lambda c: c.optimizer.name in ("sgd", "rmsprop")),
    Rule("scheduler.factor", "scheduler=plateau or step", lambda c: c.scheduler.name in ("plateau", "step")),
    Rule("scheduler.patience", "scheduler=plateau", lambda c: c.scheduler.name == "plateau"),
    Rule("scheduler.milestones", "scheduler=step", lambda c: c.scheduler.name == "step"),
    Rule("train.early_stopping.patience train.early_stopping.min_delta",
         "a monitor other than last", lambda c: c.train.early_stopping.monitor != "last"),
    Rule("train.max_class_weight", "train.balance=weights", lambda c: c.train.balance == "weights"),
    Rule("train.unfreeze", "train.freeze", lambda c: c.train.freeze),
    Rule("sscl.* !sscl.enabled dataset.unlabelled.*", "sscl.enabled=true", lambda c: c.sscl.enabled),
    Rule("sscl.temperature", "sscl.contrast=nt_xent", lambda c: c.sscl.contrast == "nt_xent"),
    Rule("sscl.margin", "sscl.contrast=triplet", lambda c: c.sscl.contrast == "triplet"),
    Rule("stage_start", "earlier stages, in stages", lambda c: c.stages),

    Rule("radiomics.* fusion.icc", "radiomics features, as with model=radiomics or model=fusion",
         lambda c: "radiomics" in c.fusion.blocks),
    Rule("radiomics.bin_width", "radiomics.bin_count=null", lambda c: c.radiomics.bin_count is None),
    Rule("radiomics.normalize_scale", "radiomics.normalize=true", lambda c: c.radiomics.normalize),
    Rule("fusion.p_value fusion.correlation fusion.lasso fusion.classifier fusion.c",
         "a fusion model, such as model=fusion or model=radiomics", lambda c: c.fusion.enabled),
    Rule("fusion.modalities", "a model of image features, such as model=fusion", lambda c: c.fusion.blocks),
    Rule("fusion.network", "embeddings, as with model=embeddings or model=fusion",
         lambda c: "embeddings" in c.fusion.blocks),
    Rule("fusion.c", "fusion.classifier=svm or logistic", lambda c: c.fusion.classifier != "forest"),

    Rule("split.folds", "k-fold, as with split=kfold5", lambda c: c.split.method in ("auto", "kfold")),
    Rule("split.test", "split=holdout", lambda c: c.split.method == "holdout"),
    Rule("evaluation.target_sensitivity", "evaluation.threshold=sensitivity",
         lambda c: c.evaluation.threshold == "sensitivity"),
    Rule("launcher.wait launcher.partition launcher.account launcher.minutes launcher.memory_gb "
         "launcher.gpus", "launcher=slurm", lambda c: c.launcher.name == "slurm"),

    Rule("dataset.root dataset.frames.* dataset.columns.frame dataset.columns.point dataset.columns.box",
         "images, which dataset=features lacks", lambda c: c.dataset.source != "features"),
    Rule("dataset.sheet", "a label table's file, as with dataset=table",
         _reads("table", "nih", "chexpert", "features")),
    Rule("dataset.sheet", "a workbook, as a text file has no sheets",
         lambda c: not str(c.dataset.table).lower().endswith((".csv", ".tsv", ".txt"))),
    Rule("dataset.unit_label", "a unit other than image", lambda c: c.dataset.columns.unit != "image"),
    Rule("dataset.pattern", "dataset=folder or dataset=table", _reads("folder", *_IMAGE_TABLES)),
    Rule("dataset.partial dataset.all_matches dataset.columns.mask dataset.columns.second_mask",
         "a table of images, as with dataset=table", _reads(*_IMAGE_TABLES)),
    Rule("dataset.columns.image", "dataset=table", _reads("table", "_target_", "features")),
    Rule("dataset.task dataset.columns.* !dataset.columns.unit dataset.labels.separator dataset.labels.blank",
         "data with columns, as with dataset=table", _reads(*_WITH_COLUMNS)),
    Rule("dataset.columns.unit", "data with columns, as with dataset=table",
         lambda c: _reads(*_WITH_COLUMNS)(c) or c.dataset.columns.unit in ("image", "patient")),
    Rule("dataset.columns.label dataset.columns.patient dataset.labels.separator",
         "dataset=table, as dataset=nih knows its own columns", lambda c: c.dataset.source != "nih"),
    Rule("dataset.columns.label dataset.labels.separator",
         "one column of labels, in place of a column for each finding", lambda c: not _finding_columns(c)),
    Rule("dataset.labels.uncertain", "findings in dataset.columns.labels", _finding_columns),
    Rule("dataset.labels.combine dataset.columns.annotator", "dataset=table",
         _reads("table", "_target_", "nih")),
    Rule("dataset.columns.annotator", "dataset.labels.combine=majority",
         lambda c: c.dataset.labels.combine == "majority"),
    Rule("dataset.stack* dataset.part_tables* dataset.join*", "dataset=table", _reads("table")),
    Rule("dataset.columns.features", "dataset=features", _reads("features")),
    Rule("dataset.size", "a MedMNIST set; a network's input size is preprocess.size", _reads("medmnist")),
    Rule("dataset.modalities", "dataset=phantom; other data has dataset.columns.modality", _reads("phantom")),
    Rule("dataset.patients", "dataset=phantom or chest_phantom", _reads("phantom", "chest_phantom")),
    Rule("dataset.excluded", "dataset=luna16", _reads("luna16")),
    Rule("dataset.arguments*", "your own function, in dataset._target_", _reads("_target_")),
    Rule("dataset.unlabelled.pattern dataset.unlabelled.other_patients", "dataset.unlabelled.root",
         lambda c: c.dataset.unlabelled.root),
)
# fmt: on
