import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import safetensors.torch

import medfold
from medfold.config.request import compose_request
from medfold.config.schema.dataset import Dataset
from medfold.data.sources.registry import read_cases
from medfold.learners.calibration import platt
from medfold.learners.fusion.embeddings import Embedder, embed, embedding_block
from medfold.learners.fusion.model import FusionModel
from medfold.models.compact import compact
from medfold.observer import Observer
from medfold.store.folder import StudyFolder
from medfold.study.run import plan_study

ALONE = ["launcher.jobs=1", "launcher.threads=1", "evaluation.resamples=100"]
FEW = ["radiomics.filters=[original]", "radiomics.families=[shape2D,firstorder]", "split.folds=2"]
SMALL_NETWORK = ["model.backbone=compact", "preprocess.size=16"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The phantom's two modalities as a user's folder and table, with two frames of each."""
    folder = tmp_path_factory.mktemp("data")
    table = read_cases(Dataset(patients=48, modalities=("CT", "Flow")), folder).table
    table = table[table["label"] != "normal"].groupby(["patient", "modality"]).head(2)
    (images := folder / "images").mkdir()
    for file in {*table["path"], *table["mask"]}:
        shutil.copy(file, images)
    table = table.assign(image=table["id"], mask=table["mask"].str.rpartition("/")[2])
    table[["image", "mask", "label", "patient", "modality", "age"]].to_csv(images / "labels.csv", index=False)
    safetensors.torch.save_file(compact(3, 16).state_dict(), images / "weights.safetensors")
    return images


def words(data, *more):
    frozen = ["model=fusion", *SMALL_NETWORK, f"model.pretrained={data / 'weights.safetensors'}"]
    return ["dataset=table", f"dataset.table={data / 'labels.csv'}", *frozen, *FEW, *ALONE, *more]


def plan(*settings):
    return plan_study(compose_request(settings), Observer())


def names(*settings):
    return {job.folder.path.name for job in plan(*settings).jobs}


@pytest.fixture(scope="module")
def study(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return medfold.train(*words(data, "fusion.clinical=[age]", "fusion.lasso=false", f"output={folder}"))


def test_a_frozen_backbone_is_stored_once_and_the_report_shows_the_selection(study):
    assert set(study.trials["state"]) == {"done"}
    assert len(list(study.path.glob("trials/*frozen*/weights.safetensors"))) == 1
    assert not [file for file in study.path.rglob("*") if file.suffix in (".pkl", ".pt", ".joblib")]
    counts = (study.path / "tables" / "selection.md").read_text()
    assert all(text in counts for text in ("CT radiomics", "Flow embeddings", "clinical", "perturbed"))
    assert (study.path / "tables" / "stability.md").exists()
    assert (study.path / "figures" / "feature_correlation.png").exists()


def test_a_moved_study_predicts_what_it_stored(study, data, tmp_path):
    shutil.copytree(study.path, tmp_path / "moved")
    scores = medfold.predict(tmp_path / "moved", data / "labels.csv", fold=1).images.set_index("id")
    stored = study.predictions.query("fold == 1 and variant not in ['majority', 'thumbnail']")
    assert set(stored["part"]) == {"train", "val", "test"}
    again = scores["logit_malignant"][stored["id"]].to_numpy()
    assert again == pytest.approx(stored["logit_malignant"].to_numpy(), abs=1e-4)


def test_a_bad_file_mask_or_case_gets_its_reason_and_the_rest_are_scored(study, data, tmp_path):
    table = pd.read_csv(data / "labels.csv").sort_values("image", ignore_index=True).head(16)
    whole = medfold.predict(study.path, data / "labels.csv", fold=0).images.set_index("id")
    table.loc[0, "image"], table.loc[4, "mask"] = "labels.csv", ""
    table.drop(index=[9, 11]).to_csv(tmp_path / "new.csv", index=False)
    scores = medfold.predict(study.path, tmp_path / "new.csv", root=data, fold=0).images.set_index("id")
    errors = scores["error"].reindex(table["image"], fill_value="").tolist()
    assert [number for number, error in enumerate(errors) if error] == [0, 4, 8, 10]
    assert "labels.csv" in errors[0] and "mask" in errors[4] and "Flow" in errors[8]
    intact = table["image"][12:]
    assert scores["prob_malignant"][intact].tolist() == pytest.approx(
        whole["prob_malignant"][intact].tolist(), abs=1e-4
    )


def test_shap_values_add_up_to_each_test_patients_log_odds(study, tmp_path):
    medfold.explain(study.path, output=tmp_path)
    plots = {f"shap_{kind}{by}.png" for kind in ("bar", "beeswarm") for by in ("", "_by_kind")}
    assert {file.name for file in tmp_path.glob("*.png")} == plots
    sums = pd.read_csv(tmp_path / "shap.csv").groupby("case")["shap"].sum()
    tested = study.predictions.query("part == 'test' and variant not in ['majority', 'thumbnail']")
    for _, fold in tested.groupby("fold"):
        assert np.ptp(fold["logit_malignant"].to_numpy() - sums[fold["patient"]].to_numpy()) < 1e-6


def test_a_trial_is_named_by_what_it_uses_and_not_by_where_that_is(data, tmp_path):
    copy = shutil.copytree(data, tmp_path / "copy")
    table, used = pd.read_csv(copy / "labels.csv"), "fusion.clinical=[age]"
    assert names(*words(copy, used)) == names(*words(data, used))
    table.assign(age=table["age"] + (table.index == 0)).to_csv(copy / "labels.csv", index=False)
    assert names(*words(copy, "dataset.columns.clinical=[age]")) == names(*words(data))
    (shared,) = names(*words(copy, used)) & names(*words(data, used))
    assert "frozen" in shared

    shutil.copy(copy / table["mask"][0], copy / "second.png")
    table.assign(second_mask="second.png").to_csv(copy / "labels.csv", index=False)
    before = names(*words(copy))
    shutil.copy(copy / table["mask"][1], copy / "second.png")
    assert before & names(*words(copy)) == before & names(*words(data)) == {shared}


def test_a_trained_network_is_the_plain_networks_trial():
    settings = ["dataset.patients=24", "split.folds=2", *SMALL_NETWORK, "train.epochs=1"]
    assert names(*settings) < names(*settings, "fusion.blocks=[embeddings]", "fusion.network=trained")


def test_cross_fitting_describes_each_training_image_by_a_network_that_never_saw_it(data, tmp_path):
    settings = words(data, "fusion.network=cross_fitted", "fusion.modalities=[Flow]", f"output={tmp_path}")
    trial = plan(*settings, "train.epochs=1").jobs[-1]
    trial.run()
    assert trial.done and len(trial.parents) == 3
    train = trial.parts()["train"]
    embedders = [
        Embedder(job.folder, *role) for job, role in zip(trial.parents, trial.learner.roles, strict=True)
    ]
    block = embedding_block(train.inputs, embedders, trial.learner.recipe.train).to_numpy()
    images, described = trial.examples.inputs.images, 0
    for network in trial.parents:
        seen = images.iloc[np.concatenate(list(network.fold.rows.values()))]
        assert set(seen["modality"]) == {"Flow"}
        assert not set(seen["group"]) & set(images["group"].iloc[trial.fold.rows["test"]])
        unseen = (train.inputs.images["modality"] == "Flow") & ~train.inputs.images["group"].isin(
            seen["group"]
        )
        own = embed(network.folder, train.inputs.pixels, train.inputs.cache, trial.learner.recipe.train)
        assert (block[unseen] == own[unseen]).all()
        described += unseen.sum()
    assert described == len(train) / 2


def test_a_model_with_a_trained_network_is_calibrated_on_cases_that_the_network_did_not_learn(data, tmp_path):
    settings = words(data, "fusion.network=trained", "fusion.modalities=[Flow]", "train.epochs=1")
    trial = plan(*settings, f"output={tmp_path}").jobs[-1]
    trial.run()
    val = trial.parts()["val"]
    first = np.unique(val.inputs.sample_numbers, return_index=True)[1]
    log_odds = FusionModel.load(trial.folder).predict(val.inputs)[first, 1]
    assert platt(log_odds, val.targets[first] == 1) == pytest.approx((1, 0), abs=0.01)


def test_two_modalities_beat_one_on_the_phantom(tmp_path):
    phantom = ["dataset.patients=240", "dataset.modalities=[CT,Flow]", "model=radiomics", "fusion.icc=null"]
    phantom += FEW

    def accuracy(modalities):
        right = []
        for trial in plan(*phantom, f"fusion.modalities={modalities}", f"output={tmp_path}").jobs:
            trial.run()
            test = trial.parts()["test"]
            right += list(FusionModel.load(trial.folder).predict(test.inputs).argmax(axis=1) == test.targets)
        return np.mean(right)

    assert accuracy("[CT,Flow]") > max(accuracy("[CT]"), accuracy("[Flow]"))


def noise_table(folder, seed):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 1000)).round(3)).add_prefix("f")
    table.assign(label=["benign", "malignant"] * 30).to_csv(folder / f"noise{seed}.csv", index=False)
    return [
        "dataset=features",
        f"dataset.table={folder / f'noise{seed}.csv'}",
        f"output={folder / str(seed)}",
    ]


def test_sixty_cases_of_a_thousand_noise_features_score_by_chance_and_without_pytorch(tmp_path):
    # A PyTorch that cannot be imported, for the command and for its worker.
    (tmp_path / "torch.py").write_text("raise ImportError")
    settings = noise_table(tmp_path, 0)
    subprocess.run([sys.executable, "-m", "medfold", "train", *settings, *ALONE], cwd=tmp_path, check=True)
    summary = medfold.study.result.Study(tmp_path / "0").summary
    auc = summary.query("variant == 'table' and metric == 'auc' and `class` == 'all'").set_index("part")
    assert auc.loc["train", "mean"] > 0.95
    assert abs(auc.loc["test", "mean"] - 0.5) < 0.15

    scores = medfold.predict(tmp_path / "0", tmp_path / "noise0.csv", fold=0).images.set_index("id")
    folder = StudyFolder(tmp_path / "0")
    stored = folder.trial(folder.manifest().trials[0].folder).predictions()
    assert scores["logit_benign"][stored["id"]].tolist() == pytest.approx(stored["logit_benign"].tolist())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["fusion.classifier=forest"], "needs a fusion model"),
        (["model=embeddings", "model.backbone=compact"], "random embeddings"),
        (["fusion.blocks=[table]"], "dataset=features"),
        (["model=clinical", "fusion.clinical=[height]"], "needs a column height"),
    ],
)
def test_mistakes_stop_the_study_at_its_start(settings, message):
    with pytest.raises(medfold.UserError, match=message):
        plan("dataset.patients=24", *settings)


def test_the_features_command_names_what_it_skips(data, tmp_path):
    table = pd.read_csv(data / "labels.csv")
    table.assign(mask=table["mask"].where(table.index > 0)).to_csv(tmp_path / "labels.csv", index=False)
    source = ["dataset=table", f"dataset.table={tmp_path / 'labels.csv'}", f"dataset.root={data}"]
    features = medfold.features(*source, *FEW, f"output={tmp_path}")
    written = pd.read_csv(tmp_path / "features.csv")
    assert written.shape == features.shape == (len(table) - 1, 1 + 9 + 18) and written.columns[0] == "id"
    assert pd.read_csv(tmp_path / "skipped.csv").to_numpy().tolist() == [[table["image"][0], "no mask"]]


def test_feature_tables_keep_their_patients_their_order_and_their_rare_values(tmp_path):
    random, sick = np.random.default_rng(0), np.arange(60) // 2 % 2
    table = pd.DataFrame({"T": sick + random.normal(size=60), "t": random.normal(size=60), "label": sick})
    table = table.assign(doctor=np.where(np.arange(60) < 8, "Dr Rare", "Dr Common"))
    table.assign(MRN=np.arange(60) // 2 * 7).to_csv(tmp_path / "f.csv", index=False)
    chain = [
        "fusion.clinical=[doctor]",
        "fusion.p_value=null",
        "fusion.correlation=null",
        "fusion.lasso=false",
    ]
    data = ["dataset=features", f"dataset.table={tmp_path / 'f.csv'}", "split.folds=2"]
    study = medfold.train(*data, *chain, *ALONE, f"output={tmp_path / 'study'}")
    page = re.sub(r"base64,[\w+/=]+", "", (study.path / "report.html").read_text())
    assert study.cases["group"].nunique() == 30
    assert "Dr Common" in page and "Dr Rare" not in page and "MRN" not in page

    table.drop(columns="label").to_csv(tmp_path / "a.csv")
    table[::-1].to_csv(tmp_path / "b.csv", index=False)
    scores = medfold.predict(study.path, tmp_path / "a.csv", tmp_path / "b.csv").images["prob_1"].to_numpy()
    assert scores[:60] == pytest.approx(scores[:59:-1])
    assert np.corrcoef(scores[:60], table["T"])[0, 1] > 0.7
