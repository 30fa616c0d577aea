import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import medfold
from medfold.config.request import compose_request
from medfold.config.schema.running import Launcher
from medfold.learners.base import Resources
from medfold.observer import Observer
from medfold.store.folder import StudyFolder
from medfold.study.launch.local import share_cores
from medfold.study.plan import make_plan, reserve_output
from medfold.study.run import plan_study


@pytest.fixture
def copy(reference, tmp_path):
    return shutil.copytree(reference.path, tmp_path / "copy")


def stamps(path):
    return {file: file.stat().st_mtime_ns for file in path.glob("trials/*/predictions.csv")}


def plan(*words, **options):
    return plan_study(compose_request(words, **options), Observer())


def test_every_image_is_tested_once_and_no_patient_is_in_two_parts(reference):
    tested = reference.predictions.query("variant == 'compact' and part == 'test'")
    assert sorted(tested["id"]) == sorted(reference.cases["id"])
    parts = reference.splits.merge(reference.cases, on="id").groupby(["fold", "patient"])["part"].nunique()
    assert (parts == 1).all()
    assert set(reference.summary["variant"]) == {"compact", "majority", "thumbnail"}


def test_the_stored_metrics_follow_from_the_stored_predictions(reference):
    cell = "variant == 'compact' and part == 'test' and fold == 1"
    rows = reference.predictions.query(cell)
    stored = reference.metrics.query(
        f"{cell} and level == 'image' and metric == 'auc' and `class` == 'benign'"
    )
    assert stored["value"].item() == pytest.approx(
        roc_auc_score(rows["label"] == "benign", rows["logit_benign"])
    )


def test_a_moved_study_is_not_trained_again(tiny, reference, copy):
    before = stamps(copy)
    assert medfold.train(*tiny, f"output={copy}").summary.equals(reference.summary)
    assert stamps(copy) == before


def test_a_fold_run_alone_from_the_stored_config_equals_that_fold_of_the_whole(reference, tmp_path):
    alone = medfold.train(
        "only_folds=[1]", f"output={tmp_path}", config_dir=reference.path, config_name="config"
    )
    assert alone.predictions.equals(reference.predictions.query("fold == 1").reset_index(drop=True))


def test_more_seeds_and_variants_extend_a_study_and_validation_picks_the_winner(tiny, copy):
    before = stamps(copy)
    study = medfold.train(*tiny, "model.aux_head=false,true", "seeds=[1]", f"output={copy}", multirun=True)
    assert before.items() <= stamps(copy).items()
    assert len(stamps(copy)) == len(before) + 6
    scores = study.metrics.query(
        "part == 'val' and level == 'image' and metric == 'auc' and `class` == 'all'"
    )
    means = scores.pivot_table("value", "fold", "variant")
    assert (means["selected"] == means[["aux_head=false", "aux_head=true"]].max(axis=1)).all()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("train.epochs=3", "train.epochs=2"),
        ("split.seed=1", "another split"),
        ("dataset.patients=27", "other data"),
    ],
)
def test_another_study_is_never_overwritten(tiny, reference, change, reason):
    with pytest.raises(medfold.UserError, match=reason):
        plan(*tiny, change, f"output={reference.path}")


def test_a_trial_s_name_follows_the_pixels_and_not_their_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(20):
        (tmp_path / "a" / str(number % 2)).mkdir(parents=True, exist_ok=True)
        Image.effect_noise((32, 32), 60).save(tmp_path / "a" / str(number % 2) / f"{number}.png")
    shutil.copytree(tmp_path / "a", tmp_path / "b")

    def names(root, *words):
        return {
            job.folder
            for job in plan("dataset=folder", f"dataset.root={root}", "dataset.name=x", *words).jobs
        }

    first = names("a")
    assert names("b", "launcher.jobs=2") == first < names("a", "seeds=[0,1]")
    Image.effect_noise((32, 32), 60).save(tmp_path / "a" / "0" / "0.png")
    assert not {folder.path.name for folder in names("a")} & {folder.path.name for folder in first}


def test_a_killed_study_resumed_by_two_processes_at_once_equals_an_undisturbed_one(tiny, reference, tmp_path):
    command = [sys.executable, "-m", "medfold", "train", *tiny, f"output={tmp_path}"]
    process = subprocess.Popen(command)
    while process.poll() is None and not any(tmp_path.glob("trials/compact*/history.csv")):
        time.sleep(0.005)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    both = [subprocess.Popen(command), subprocess.Popen([*command, "launcher.jobs=2"])]
    assert [process.wait() for process in both] == [0, 0]
    assert (tmp_path / "predictions.csv").read_bytes() == (reference.path / "predictions.csv").read_bytes()


def test_two_processes_give_one_prediction_a_case(tiny, tmp_path):
    words = ["train.devices=2", "train.accelerator=cpu", "only_folds=[0]", "logging.tensorboard=true"]
    words.append("train.weight_averaging=0.99")
    study = medfold.train(*tiny, *words, f"output={tmp_path}")
    held_out = study.splits.query("fold == 0 and part != 'train'")
    assert sorted(study.predictions.query("variant == 'compact'")["id"]) == sorted(held_out["id"])
    assert any(tmp_path.glob("trials/*/tensorboard/events*"))


def test_mlflow_gets_each_epoch_of_each_trial(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    words = [
        "only_folds=[0]",
        f"logging.mlflow={(tmp_path / 'runs').as_uri()}",
        f"output={tmp_path / 'study'}",
    ]
    medfold.train(*tiny, *words)
    (logged,) = tmp_path.glob("runs/*/*/metrics/val_loss")
    (history,) = tmp_path.glob("study/trials/*/history.csv")
    losses = [float(line.split()[1]) for line in logged.read_text().splitlines()]
    assert losses == pytest.approx(pd.read_csv(history)["val_loss"].tolist())


def test_a_search_picks_in_each_fold_and_reuses_its_candidates(tiny, tmp_path):
    words = [*tiny, "train.epochs=3", "optimizer.lr=tag(log,interval(1e-6,1e-1))", f"output={tmp_path}"]
    medfold.train(*words, "search.trials=6", multirun=True)
    before, first = stamps(tmp_path), StudyFolder(tmp_path).manifest().candidates
    study = medfold.train(*words, "search.trials=7", multirun=True)
    candidates = StudyFolder(tmp_path).manifest().candidates
    assert before.items() <= stamps(tmp_path).items()
    assert candidates[:6] == first[:6]
    assert {candidate.state for candidate in candidates} == {"done", "pruned"}
    chosen = study.metrics.query(
        "variant == 'selected' and part == 'val' and level == 'image' and `class` == 'all'"
    )
    best = [max(item.score or 0 for item in candidates if item.fold == fold) for fold in (0, 1)]
    assert chosen.query("metric == 'auc'")["value"].tolist() == pytest.approx(best)


def test_cores_are_shared_in_the_way_that_ends_soonest():
    needs, plenty = Resources(memory_bytes=10, gpus_here=0), 1000
    assert share_cores(Launcher(), 1, needs, 2, plenty) == (1, 2)
    assert share_cores(Launcher(), 20, needs, 2, plenty) == (2, 1)
    assert share_cores(Launcher(), 5, needs, 20, plenty) == (5, 4)
    assert share_cores(Launcher(), 20, needs, 8, memory=30) == (2, 4)
    assert share_cores(Launcher(), 20, needs._replace(gpus_here=4, devices=2), 16, plenty) == (2, 4)


def class_folders(root, labels):
    """The settings that read one noise picture for each label."""
    for number, label in enumerate(labels):
        (root / label).mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(number).integers(0, 256, (32, 32), np.uint8)
        Image.fromarray(pixels).save(root / label / f"{number}.png")
    return ["dataset=folder", f"dataset.root={root}"]


def listener(said):
    observer = Observer()
    observer.say = said.append
    return observer


def test_a_folder_with_any_name_is_read(tmp_path):
    words = class_folders(tmp_path / r"C:\My Data" / "a=b, #1 [x] (y)" / "Données/胸部", "ab" * 10)
    said = []
    plan_study(compose_request([*words, f"output={tmp_path / 'study'}"]), listener(said))
    assert "20 images in 20 groups, 2 classes" in "\n".join(said)


def test_all_damaged_files_are_listed_before_training(tmp_path):
    words = class_folders(tmp_path / "scans", "ab" * 10)
    empty, cut = tmp_path / "scans/a/0.png", tmp_path / "scans/b/1.png"
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:500])
    with pytest.raises(medfold.UserError, match=r"(?s)2 files.*0\.png.*1\.png"):
        plan(*words, f"output={tmp_path / 'study'}")


def test_a_rare_class_is_mentioned_before_training(tmp_path):
    words, said = class_folders(tmp_path / "scans", "a" * 8 + "b" * 2), []
    plan_study(compose_request([*words, "split=kfold5", f"output={tmp_path / 'study'}"]), listener(said))
    assert "b (patients or groups: 2; absent from 3 of 5 folds)" in "\n".join(said)


def test_a_trial_is_named_by_the_precision_that_it_uses_and_not_by_its_device(tiny, reference):
    def names(*words):
        return {job.folder.path.name for job in plan(*tiny, *words).jobs}

    trials = reference.trials.query("variant == 'compact'")
    (used,) = {precision.partition("-")[0] for precision in trials["precision"]}
    assert names(f"train.precision={used}", "train.accelerator=cpu") == set(trials["folder"])
    assert not names("train.precision=16") & set(trials["folder"])


def test_a_study_goes_on_in_its_precision_on_a_machine_that_would_choose_another(tiny, tmp_path):
    def on_machine(precision, *words):
        request = plan(*tiny, *words).request
        made = make_plan(request, plan(*tiny).data, in_worker=lambda *_: (Resources(), precision))
        assert reserve_output(made)
        return [job.folder.path.name for job in made.jobs]

    first = on_machine("bf16", f"output={tmp_path / 'a'}")
    assert (
        on_machine("32", f"output={tmp_path / 'a'}") == first != on_machine("32", f"output={tmp_path / 'b'}")
    )


@pytest.mark.parametrize(("words", "precision"), [([], "32"), (["launcher.gpus=1"], "16")])
def test_on_slurm_the_precision_follows_the_request_and_not_the_login_node(tiny, words, precision):
    draft = plan(*tiny, "launcher=slurm", *words)
    made = make_plan(draft.request, draft.data, in_worker=lambda function, *arguments: function(*arguments))
    assert {job.learner.recipe.train.precision for job in made.jobs} == {precision}


def test_only_the_phantom_s_epochs_are_capped(tmp_path):
    def epochs(*words):
        return plan(*words).jobs[0].learner.recipe.train.epochs

    root = class_folders(tmp_path, "ab" * 10)[1]
    assert (epochs("dataset.patients=24"), epochs("dataset.patients=24", "dataset.max_epochs=7")) == (20, 7)
    assert epochs("dataset=folder", root) == epochs("dataset.source=folder", root) == 60
