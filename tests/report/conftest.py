import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

from medfold.config.schema.evaluation import Evaluation
from medfold.config.schema.root import Recipe
from medfold.config.schema.split import Split
from medfold.config.schema.training import Augment, Model, Optimizer, Train
from medfold.store.csv import write_csv
from medfold.store.folder import StudyFolder
from medfold.store.manifest import DataRecord, Finding, Manifest, TrialEntry, TrialRecord, Variant
from medfold.tasks import Binary

BINARY = Binary(("benign", "malignant"), "malignant")


def made_up_cases(task, patients, images, random):
    patient = np.repeat(np.arange(patients), images)
    names = [f"PT{number:05}" for number in patient]
    cases = pd.DataFrame({"id": [f"scans/{name}/{row}.png" for row, name in enumerate(names)]})
    cases = cases.assign(patient=names, group=names, unit=names)
    if task.kind == "multilabel":
        truth = (random.random((patients, len(task.classes))) < 0.3)[patient].astype(float)
        truth[random.random(truth.shape) < 0.05] = np.nan
        cases[[f"label_{name}" for name in task.classes]] = truth
    else:
        truth = np.eye(len(task.classes))[patient % len(task.classes)]
        cases["label"] = np.array(task.classes)[truth.argmax(1)]
    cases["site"] = random.choice(["north", "south"], patients)[patient]
    cases["Patient Age"] = random.integers(30, 90, patients)[patient]
    cases["Gender"] = random.choice(["F", "M"], patients)[patient]
    return cases, patient, np.nan_to_num(truth)


def made_up_splits(patient, classes, folds, external):
    """Each image's part in each fold. One fold means a holdout split."""
    block = patient // classes % (folds if folds > 1 else 3)
    for fold in range(folds):
        parts = np.where(block == fold, "test", np.where(patient // classes // 7 % 3 == 0, "val", "train"))
        yield np.where(patient > 0.8 * patient.max(), "external_abroad", parts) if external else parts


def as_log_odds(logits):
    rest = [logsumexp(np.delete(logits, column, 1), axis=1) for column in range(logits.shape[1])]
    return logits - np.column_stack(rest)


def write_study(
    path,
    task=BINARY,
    skills=None,
    patients=60,
    images=3,
    folds=3,
    seeds=(0,),
    external=False,
    failed=(),
    data_seed=0,
    **evaluation,
):
    """A study folder with made-up scores. `skills` maps a variant to its separation of the classes."""
    random, folder = np.random.default_rng(data_seed), StudyFolder(path)
    cases, patient, truth = made_up_cases(task, patients, images, random)
    difficulty = random.normal(size=(patients, len(task.classes)))[patient]
    splits = list(made_up_splits(patient, len(task.classes), folds, external))
    skills = (skills or {"compact": 2.0}) | {"majority": 0.0, "thumbnail": 0.7}
    variants, entries = [], []
    for number, (name, skill) in enumerate(skills.items()):
        control = name in ("majority", "thumbnail")
        recipe = Recipe(
            model=Model("compact", pretrained="/home/someone/weights.pt", aux_head=number % 2 == 1),
            optimizer=Optimizer(lr=0.003),
            augment=Augment(flip=True, rotate=15),
            train=Train(epochs=8, batch_size=32),
        )
        role = "control" if control else "selected" if name == "selected" else "model"
        variants.append(Variant(name, role, recipe if role == "model" else None))
        for fold, parts in enumerate(splits):
            for seed in seeds[:1] if control else seeds:
                state = "failed" if (name, fold) in failed else "done"
                owner = 0 if name == "selected" else number
                entries.append(TrialEntry(name, fold, seed, f"{owner}-{fold}-{seed}", state))
                if state == "done" and name != "selected":
                    logits = (skill * truth + difficulty + random.normal(size=truth.shape)) * (skill > 0)
                    log_odds = logits - skill / 2 if task.kind == "multilabel" else as_log_odds(logits)
                    write_trial(folder.trial(entries[-1].folder), task, cases, parts, log_odds, control)

    write_csv(path / "cases.csv", cases)
    tables = [cases[["id"]].assign(fold=fold, part=parts) for fold, parts in enumerate(splits)]
    write_csv(path / "splits.csv", pd.concat(tables)[["fold", "id", "part"]])
    data = DataRecord(
        "made-up",
        f"fingerprint{data_seed}",
        task.record,
        unit="patient",
        clinical=("Patient Age", "Gender"),
        findings=(Finding("duplicates", "4 near-duplicate images were kept in one part.", "handled"),),
        caveats=("The data is synthetic.",),
    )
    manifest = Manifest(
        command="medfold train dataset.root=/home/someone/scans",
        packages={"medfold": "0.1.0", "torch": "2.6.0"},
        data=data,
        split=Split("kfold", folds) if folds > 1 else Split("holdout"),
        evaluation=Evaluation(**evaluation),
        variants=tuple(variants),
        trials=tuple(entries),
        caveats=("The budget was reduced.",),
    )
    folder.write_manifest(manifest)
    return folder


def write_trial(trial, task, cases, parts, log_odds, control):
    table = pd.DataFrame(log_odds, columns=[f"logit_{name}" for name in task.classes])
    table = pd.concat([pd.DataFrame({"part": parts, "id": cases["id"]}), table], axis=1)
    write_csv(trial.path / "predictions.csv", table[parts != "train"])
    if control:
        trial.write_record(TrialRecord("done", seconds=0.1))
        return
    trial.write_record(TrialRecord("done", None, 12.5, 640.0, "cpu", "32", 1, 94_000, 7))
    epoch = np.arange(1, 9)
    curves = {"train_loss": 0.9 / epoch, "val_loss": 0.3 + 0.6 / epoch, "val_auc": 0.9 - 0.3 / epoch}
    history = pd.DataFrame({"epoch": epoch, "lr": 0.003, **curves, "val_accuracy": 0.8 - 0.3 / epoch})
    write_csv(trial.path / "history.csv", history)


@pytest.fixture(scope="session")
def make_study(tmp_path_factory):
    return lambda **settings: write_study(tmp_path_factory.mktemp("study"), **settings)
