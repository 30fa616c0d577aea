"""What every learner must do, in the manner of scikit-learn's estimator checks."""

import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
from PIL import Image
from sklearn.metrics import roc_auc_score

import medfold
from medfold.config.request import compose_request
from medfold.learners import registry
from medfold.learners.controls import CONTROLS
from medfold.learners.new_cases import NewCases
from medfold.models.compact import compact
from medfold.observer import Observer
from medfold.store.folder import StudyFolder
from medfold.study.run import plan_study
from medfold.study.trials import make_trial

TOY = {"brightness": "toy:BrightnessLearner"}
"""The one line that adding a learner takes, besides its own file."""
NETWORK = "model.backbone=compact preprocess.size=16"
SETTINGS = {
    "network": f"{NETWORK} train.epochs=8 train.batch_size=8",
    "fusion": "model=radiomics radiomics.filters=[original] radiomics.families=[firstorder] fusion.icc=null",
    "fusion of embeddings": f"model=embeddings {NETWORK} model.pretrained={{data}}/weights.safetensors",
    "brightness": "model.backbone=brightness",
    **dict.fromkeys(CONTROLS, NETWORK),
}


@pytest.fixture(scope="module", autouse=True)
def with_toy():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent)
        patch.setattr(registry, "LEARNERS", TOY | registry.LEARNERS)
        yield


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Noise with a mask, which is brighter in one class."""
    folder, random = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for number in range(60):
        pixels = random.integers(0, 150, (32, 32), np.uint8) + np.uint8(60 * (number % 2))
        Image.fromarray(pixels).save(folder / f"{number}.png")
    Image.fromarray(np.pad(np.ones((24, 24), bool), 4)).save(folder / "outline.png")
    rows = [(f"{n}.png", "outline.png", f"p{n}", ["dark", "light"][n % 2]) for n in range(60)]
    pd.DataFrame(rows, columns=["image", "mask", "patient", "label"]).to_csv(folder / "t.csv", index=False)
    safetensors.torch.save_file(compact(3, 16).state_dict(), folder / "weights.safetensors")
    return folder


def words(name, data):
    settings = f"dataset=table dataset.table={{data}}/t.csv split=holdout {SETTINGS[name]}"
    return [word.format(data=data) for word in settings.split()]


def planned(name, data, output):
    plan = plan_study(compose_request([*words(name, data), f"output={output}"]), Observer())
    return next((job for job in plan.controls if job.learner.label == name), plan.jobs[-1])


@pytest.fixture(scope="module", params=SETTINGS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def trial(name, data, tmp_path_factory):
    """Finished, as a worker would have run it."""
    trial = planned(name, data, tmp_path_factory.mktemp("study"))
    pickle.loads(pickle.dumps(trial)).run()
    assert trial.folder.record().error is None
    return trial


def log_odds(trial, part):
    return trial.folder.predictions().query("part == @part").filter(like="logit_").to_numpy()


def test_every_learner_is_checked_here():
    assert {*registry.LEARNERS, *CONTROLS} <= set(SETTINGS)


def test_it_scores_each_held_out_case_and_learns(name, trial):
    stored = trial.folder.predictions()
    for part in ("val", "test"):
        assert list(stored["id"][stored["part"] == part]) == list(trial.parts()[part].ids)
    auc = roc_auc_score(trial.parts()["test"].targets, log_odds(trial, "test")[:, 1])
    assert auc == 0.5 if name == "majority" else auc > 0.9


def test_the_same_seed_gives_the_same_predictions_whatever_the_test_labels(name, trial, data, tmp_path):
    again = planned(name, data, tmp_path)
    again.examples.targets[again.fold.rows["test"]] ^= 1
    again.run()
    assert again.folder.path.name == trial.folder.path.name
    assert again.folder.predictions().equals(trial.folder.predictions())


def test_its_name_follows_the_seed_and_the_fold(trial, tmp_path):
    def named(learner, fold):
        return make_trial(StudyFolder(tmp_path), trial.data, learner.plan(trial.data, fold)).folder.path.name[
            -16:
        ]

    other_seed, other_fold = replace(trial.learner, seed=1), trial.fold._replace(digest="other")
    assert named(trial.learner, trial.fold) == trial.folder.path.name[-16:]
    assert trial.folder.path.name[-16:] not in {
        named(other_seed, trial.fold),
        named(trial.learner, other_fold),
    }


def test_its_defaults_are_filled_once(trial):
    assert trial.learner.with_defaults(images=10**6, side=500) == trial.learner.recipe


def test_a_moved_model_scores_new_cases_as_it_stored_them_and_names_a_bad_file(name, trial, data, tmp_path):
    if name in CONTROLS:
        pytest.skip("A control stores no model.")
    moved = StudyFolder(shutil.copytree(trial.folder.path.parents[1], tmp_path / "moved"))
    folder, cases = moved.trial(trial.folder.path.name), trial.data.cohort.table.iloc[trial.fold.rows["test"]]
    cases = pd.concat([cases, cases[:1].assign(id="bad", unit="bad", path=str(data / "t.csv"))])
    learner = registry.stored_learner(folder)
    with NewCases(cases, Observer()) as new:
        scores = learner.score(learner.load(folder), new)
    assert learner is type(trial.learner) and list(new.faults) == [len(cases) - 1]
    assert scores[:-1] == pytest.approx(log_odds(trial, "test"), abs=1e-4)


def test_it_describes_itself_without_a_path(name, trial, data):
    methods = trial.learner.methods()
    assert set(methods) <= {"preprocessing", "model", "training", "selection"}
    assert name in CONTROLS or methods["model"]
    assert str(data) not in f"{methods} {trial.learner.summary()}"


def test_planning_imports_no_pytorch_and_measures_no_region(data, tmp_path):
    studies = [[*words(name, data), f"cache={tmp_path}"] for name in SETTINGS if name not in TOY]
    script = f"""
import sys
from medfold.config.request import compose_request
from medfold.observer import Observer
from medfold.radiomics import table
from medfold.study.run import plan_study
table.feature_table = None
assert all(plan_study(compose_request(words), Observer()).jobs for words in {studies})
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_learner_in_a_new_file_trains_reports_and_predicts(data, tmp_path):
    brief = "launcher.jobs=1", "evaluation.resamples=100", f"output={tmp_path}"
    study = medfold.train(*words("brightness", data), *brief)
    assert set(study.summary["variant"]) == {"brightness", *CONTROLS}
    assert "nearest mean brightness" in (tmp_path / "report.html").read_text()
    assert list(medfold.predict(tmp_path, data / "0.png", data / "1.png").images["predicted"]) == [
        "dark",
        "light",
    ]
    with pytest.raises(medfold.UserError, match="cannot be explained"):
        medfold.explain(tmp_path)
