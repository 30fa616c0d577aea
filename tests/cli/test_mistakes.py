"""What new users get wrong. Each gets a short message with the fix, and nothing is trained."""

import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.usefixtures("in_clinic")
TABLE = "train dataset=table dataset.table=labels.csv"
MISTAKES = {
    "train dataset=folder dataset.root=scnas": "does not exist",
    "train dataset=folder": "dataset.root=",
    "train dataset.root=scans": "dataset=folder",
    "train dataset=folder dataset.root=outlines": "no class folders",
    "train dataset=folder dataset.root=scans dataset.pattern={patient}-*": "does not fit",
    "train dataset=table dataset.table=lables.csv": "does not exist",
    f"{TABLE} dataset.root=scans/benign": "Check dataset.root",
    f"{TABLE} dataset.columns.image=label dataset.columns.label=image": "dataset.columns.image",
    f"{TABLE} dataset.columns.label=patient dataset.columns.patient=label": "dataset.columns.patient",
    f"{TABLE} dataset.columns.label=lable": "Did you mean label",
    f"{TABLE} dataset.labels.keep=[benign]": "at least two",
    f"{TABLE} dataset.labels.positive=cancer": "malignant",
    f"{TABLE} dataset.where.age=>=200": "dataset.where",
    f"{TABLE} split.folds=50": "Lower split.folds",
    "train dataset.patients=3": "add data",
    "train train.epoch=5": "Did you mean train.epochs",
    "train epochs=5": "Did you mean train.epochs",
    "train train.epochs 5": "key=value",
    "train train.epochs=ten": "Expected `int",
    "train model.dropout=0.1,0.2": "Add -m",
    "train -m seeds=1,2": "seeds=[0,1,2]",
    "train model=resnet34": "model.backbone=resnet34",
    "train split=official": "split=kfold5",
    "train evaluation.threshold=youden": "two classes",
    "train dataset.patients=24 model.backbone=resnet81": "Did you mean resnet",
    "predict scans scans": "medfold train",
    "reproduce dual_output/table9": "Did you mean",
    "init nowhere": "Name a folder",
}


def assert_refused(result, fix):
    status, text = result
    message = text.partition("Error:")[2]
    assert status == 2 and fix in message and len(message) < 600, text
    assert not any(Path().rglob("trials"))


@pytest.mark.parametrize(("command", "fix"), MISTAKES.items())
def test_a_mistake_is_named_with_its_fix(medfold, command, fix):
    assert_refused(medfold(*shlex.split(command)), fix)


def test_a_missing_extra_names_its_install_command(medfold, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert_refused(medfold("train", "-m", "optimizer.lr=interval(0.001,0.01)"), "pip install '.[search]'")


def test_too_little_memory_is_said_before_training(medfold, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=4 * 10**8))
    assert_refused(medfold("train", "dataset.patients=24"), "Lower train.batch_size")


def test_no_network_is_an_error_and_never_a_random_start(medfold, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(Path("empty").absolute()))
    words = ["dataset.patients=24", "model=resnet18", "preprocess.size=32"]
    assert_refused(medfold("train", *words), "model.pretrained=PATH")


@pytest.mark.parametrize("verb", ["audit", "train"])
def test_a_users_own_cases_file_is_never_overwritten(medfold, verb):
    before = Path("labels.csv").rename("cases.csv").read_bytes()
    assert_refused(
        medfold(verb, "dataset=table", "dataset.table=cases.csv", "output=."), "name another output"
    )
    assert_refused(medfold(verb, "dataset=folder", "dataset.root=scans", "output=."), "name another output")
    assert Path("cases.csv").read_bytes() == before
