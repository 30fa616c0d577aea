import shutil
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import yaml

import medfold
from medfold.config.request import compose_request
from medfold.observer import Observer
from medfold.study.run import plan_study

CODE = """
from pathlib import Path
import pandas as pd
from torch import nn

from my_blocks import Rows

Path("imported").touch()


def network(channels, width):
    return nn.Sequential(nn.Conv2d(channels, width, 3), nn.AdaptiveAvgPool2d(2), Rows())


def table(count):
    return pd.DataFrame({"image": f"{n}.png", "label": n % 2, "patient": n} for n in range(count))
"""
BLOCKS = """
from torch import nn


class Rows(nn.Module):
    def forward(self, x):
        return x.view(x.size(0), -1)
"""
EXPERIMENT = """
dataset: {_target_: my_code.table, arguments: {count: 30}}
model: {_target_: my_code.network, arguments: {width: 5}}
split: holdout
train.epochs: 1
launcher.threads: 1
evaluation.resamples: 100
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("own")), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        Path("my_code.py").write_text(CODE)
        Path("my_blocks.py").write_text(BLOCKS)
        Path("mine.yaml").write_text(EXPERIMENT)
        for number, noise in enumerate(np.random.default_rng(0).integers(0, 255, (30, 16, 16), np.uint8)):
            PIL.Image.fromarray(noise).save(f"{number}.png")
        return medfold.train("experiment=mine.yaml", "output=study").path.parent


@pytest.fixture
def elsewhere(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "copy"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_code", raising=False)
    Path("imported").unlink()


def test_a_users_network_and_table_train_and_predict(elsewhere):
    study = medfold.report("study")
    assert study.trials.set_index("variant").loc["network", "parameters"] == 5 * 9 + 5 + 20 * 2 + 2
    stored = study.predictions.query("variant == 'network'")
    again = medfold.predict("study", *stored["id"], trust_code=True).images
    assert again["logit_1"].tolist() == pytest.approx(stored["logit_1"].tolist(), abs=1e-5)


def test_a_stored_study_runs_no_code_unless_it_is_trusted(elsewhere):
    medfold.report("study")
    for use in (
        lambda: medfold.predict("study", "0.png"),
        lambda: medfold.explain("study"),
        lambda: medfold.export("study", "model.onnx"),
        lambda: medfold.train("experiment=study/config.yaml"),
    ):
        with pytest.raises(medfold.UserError, match="--trust-code"):
            use()
    Path("study/config.yaml").write_text("dataset: {}")
    with pytest.raises(medfold.UserError, match=r"my_code\.network.*--trust-code"):
        medfold.predict("study", "0.png")
    assert not Path("imported").exists()


def test_edited_code_reuses_no_trial(elsewhere):
    precision = yaml.safe_load(Path("study/config.yaml").read_text())["train"]["precision"]
    words = ["experiment=mine.yaml", f"train.precision={precision}"]

    def names():
        return {job.folder.path.name for job in plan_study(compose_request(words), Observer()).jobs}

    before = names()
    assert before <= {folder.name for folder in Path("study/trials").iterdir()}
    Path("my_blocks.py").write_text(BLOCKS.replace("x.view", "x.relu().view"))
    assert not names() & before


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("dataset._target_=no_code.table", r"Put no_code\.py in this folder"),
        ("dataset.arguments={size: 3}", "unexpected keyword"),
        ("dataset._target_=__main__.table", "a file of its own"),
        ("model.backbone=resnet18", "Set one to null"),
    ],
)
def test_a_wrong_target_is_explained(elsewhere, setting, message):
    with pytest.raises(medfold.UserError, match=message):
        plan_study(compose_request(["experiment=mine.yaml", setting]), Observer())
