import json
import shutil
import socket

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from scipy.special import expit, logit
from typer.testing import CliRunner

import medfold
from medfold.cli import app
from medfold.config.request import compose_request
from medfold.observer import Observer
from medfold.study.plan import reserve_output
from medfold.study.run import plan_study


def stored(study, fold, variant):
    rows = study.predictions.query("part == 'test' and fold == @fold and variant == @variant")
    return rows.set_index("id")


@pytest.mark.parametrize("variant", [None, "dropout=0.2"])
def test_a_moved_fold_gives_its_stored_predictions_again(corners, moved, pictures, variant, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    expected = stored(corners, 1, variant or "selected")
    found = (
        medfold.predict(moved, pictures, variant=variant, fold=1).images.set_index("id").loc[expected.index]
    )
    assert found["predicted"].tolist() == expected["predicted"].tolist()
    for column in ("prob_a", "logit_a", "prob_normal"):
        np.testing.assert_allclose(found[column], expected[column], atol=1e-4)


def test_a_multilabel_study_gives_its_stored_predictions_again(two_findings):
    expected = stored(two_findings, 0, "compact").filter(regex="^(prob|predicted)_")
    found = medfold.predict(two_findings.path, two_findings.path.parent / "data").images.set_index("id")
    np.testing.assert_allclose(found.loc[expected.index, expected.columns].astype(float), expected, atol=1e-4)


def test_the_ensemble_and_patients_are_means_of_probabilities(corners, pictures, tmp_path):
    table = pictures / "labels.csv"
    scores = medfold.predict(corners.path, table, output=tmp_path / "new.csv")
    folds = [medfold.predict(corners.path, table, fold=fold).images["prob_a"] for fold in (0, 1)]
    final = json.loads((corners.path / "decisions.json").read_text())["final selected"]
    calibrated = logit(np.mean(folds, axis=0)) / final["temperature"] - np.diff(final["offsets"])
    np.testing.assert_allclose(scores.images["prob_a"], expit(calibrated))
    assert scores.cutoffs["image"]["a"] == pytest.approx(expit(final["thresholds"]["image"][0]))
    patients = pd.read_csv(tmp_path / "new_per_patient.csv", index_col="patient")
    assert len(patients) == 40
    np.testing.assert_allclose(patients["prob_a"], scores.images.groupby("patient")["prob_a"].mean())


def test_each_level_is_called_at_its_own_stored_threshold(moved, pictures):
    decisions = json.loads((moved / "decisions.json").read_text())
    for decision in decisions.values():
        decision["thresholds"] = {"image": [50, -50], "patient": [-50, 50]}
    (moved / "decisions.json").write_text(json.dumps(decisions))
    scores = medfold.predict(moved, pictures / "labels.csv")
    assert set(scores.images["predicted"]) == {"normal"}
    assert set(scores.pooled["patient"]["predicted"]) == {"a"}


def test_unreadable_files_get_a_reason_and_the_rest_are_scored(corners, pictures, tmp_path):
    shutil.copy(pictures / "scan4.png", tmp_path)
    (tmp_path / "cut.png").write_bytes((pictures / "scan4.png").read_bytes()[:200])
    (tmp_path / "empty.dcm").touch()
    lines = ["Cohort", "Path;Patient ID", "scan4;007", "cut.png;007", "empty.dcm;7", "gone.png;7", ";7"]
    (tmp_path / "list.csv").write_text("\n".join(lines))
    scores = medfold.predict(corners.path, tmp_path / "list.csv")
    images = scores.images.set_index("id")
    assert (
        images["prob_a"].dropna().index.tolist()
        == images.query("error == ''").index.tolist()
        == ["scan4.png"]
    )
    assert len(images) == 5 and "empty" in images.at["empty.dcm", "error"]
    patients = scores.pooled["patient"]
    assert patients[["patient", "images", "unreadable"]].to_numpy().tolist() == [["007", 1, 1], ["7", 0, 3]]
    assert patients["prob_a"].tolist() == pytest.approx(
        [images.at["scan4.png", "prob_a"], np.nan], nan_ok=True
    )
    assert len(medfold.predict(corners.path, tmp_path).images) == 3


def test_a_grey_model_takes_a_colour_picture_as_its_brightness(corners, tmp_path):
    colour = PIL.Image.fromarray(np.random.default_rng(0).integers(0, 200, (32, 32, 3), np.uint8))
    colour.save(tmp_path / "colour.png")
    colour.convert("L").save(tmp_path / "grey.png")
    first, second = medfold.predict(corners.path, tmp_path).images["logit_a"]
    assert first == pytest.approx(second, abs=1e-5)


def test_a_volume_is_scored_on_the_studys_number_of_slices(moved, tmp_path):
    config = moved / "config.yaml"
    config.write_text(config.read_text().replace("count: 5", "count: 2"))
    (tmp_path / "new/ann").mkdir(parents=True)
    np.save(tmp_path / "new/ann/scan.npy", np.random.default_rng(0).integers(0, 200, (8, 32, 32), np.uint8))
    scores = medfold.predict(moved, tmp_path / "new", pattern="{patient}/*")
    assert scores.images["id"].tolist() == ["ann/scan.npy#2", "ann/scan.npy#6"]
    assert [table.iloc[0, 0] for table in scores.pooled.values()] == ["ann", "ann/scan.npy"]


def test_a_real_series_is_read_as_the_studys_own_were(moved, real_data):
    series = real_data / "lidc/LIDC-IDRI-0001"
    assert medfold.predict(moved, series, fold=0).pooled["patient"]["images"].tolist() == [133]
    cases = moved / "cases.csv"
    cases.write_text(cases.read_text().replace(".png", ".nii#3"))
    volumes = medfold.predict(moved, series, fold=0).pooled["volume"]
    assert volumes[["volume", "images"]].to_numpy().tolist() == [["LIDC-IDRI-0001", 5]]


@pytest.mark.parametrize("name", ["hf-hub:someone/resnet18", "os.system"])
def test_a_study_cannot_name_code_to_fetch_or_run(moved, pictures, name):
    for card in moved.glob("trials/*/model.json"):
        card.write_text(card.read_text().replace('"compact"', f'"{name}"'))
    with pytest.raises(medfold.UserError, match="no backbone called"):
        medfold.predict(moved, pictures / "scan0.png")


@pytest.mark.parametrize("damaged", ["trials/*/weights.safetensors", "trials/*/model.json", "decisions.json"])
def test_a_damaged_study_is_named(moved, pictures, damaged):
    for file in moved.glob(damaged):
        file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(medfold.UserError, match="moved"):
        medfold.predict(moved, pictures / "scan0.png")


def test_mistakes_are_refused_before_anything_is_overwritten(corners, pictures):
    table = pictures / "labels.csv"
    for options, message in [
        ({"output": table}, "also an input"),
        ({"output": corners.path / "predictions.csv"}, "own files"),
        ({"variant": "dropout=0.3"}, "Did you mean"),
        ({"fold": 2}, "Choose from: 0, 1"),
    ]:
        with pytest.raises(medfold.UserError, match=message):
            medfold.predict(corners.path, table, **options)


def test_the_command_fails_only_if_nothing_was_scored(corners, pictures, tmp_path):
    words = ["predict", str(corners.path), "-o", str(tmp_path / "new.csv"), str(tmp_path / "gone.png")]
    assert isinstance(CliRunner().invoke(app, words).exception, medfold.UserError)
    result = CliRunner().invoke(app, [*words, str(pictures / "scan0.png")])
    assert result.exit_code == 0 and "Scored 1 of 2" in result.output


@pytest.mark.parametrize("recorded", [True, False])
def test_a_second_run_without_patients_leaves_no_table_of_them(corners, pictures, tmp_path, recorded):
    medfold.predict(corners.path, pictures / "labels.csv", output=tmp_path / "new.csv", fold=0)
    assert (tmp_path / "new_per_patient.csv").exists()
    if not recorded:
        (tmp_path / ".new.csv.medfold").unlink()
    medfold.predict(corners.path, pictures / "scan0.png", output=tmp_path / "new.csv", fold=0)
    assert [file.name for file in tmp_path.glob("*.csv")] == ["new.csv"]
    shutil.copy(pictures / "labels.csv", tmp_path / "mine.csv")
    with pytest.raises(medfold.UserError, match="did not write"):
        medfold.predict(corners.path, pictures / "scan0.png", output=tmp_path / "mine.csv")


def test_an_image_unlike_the_training_set_is_flagged(corners, pictures, tmp_path):
    for patient in ("ann", "bob"):
        (tmp_path / patient).mkdir()
    PIL.Image.radial_gradient("L").save(tmp_path / "ann/other.png")
    fresh = np.random.default_rng(1).integers(0, 110, (32, 32), np.uint8)
    PIL.Image.fromarray(fresh).save(tmp_path / "bob/usual.png")
    scores = medfold.predict(corners.path, tmp_path, pattern="{patient}/*", fold=0)
    assert scores.images["warning"].tolist() == ["unlike the training images", ""]
    assert (scores.pooled["patient"]["warning"] != "").tolist() == [True, False]


@pytest.mark.parametrize(("pick", "refused"), [("region", True), ("even", False)])
def test_a_model_of_slices_chosen_by_masks_refuses_a_volume_without(moved, tmp_path, pick, refused):
    mask, random = np.zeros((8, 32, 32), np.uint8), np.random.default_rng(0)
    mask[5, 4:9, 4:9] = 1
    for number in range(12):
        folder = tmp_path / "volumes" / "ab"[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{number}.npy", random.integers(0, 200, mask.shape, np.uint8))
        np.save(folder / f"{number}_mask.npy", mask)
    words = ["dataset=folder", f"dataset.root={tmp_path / 'volumes'}", f"dataset.frames.pick={pick}"]
    request = compose_request([*words, "split.folds=2", f"output={tmp_path / 'planned'}"])
    reserve_output(plan_study(request, Observer()))
    shutil.copy(tmp_path / "planned/training_images.json", moved)
    (tmp_path / "volumes/a/0_mask.npy").unlink()
    images = medfold.predict(moved, tmp_path / "volumes/a", fold=0).images
    assert images["prob_a"].isna().equals(images["id"].str.startswith("0.npy") & refused)
    assert images["error"].str.contains("masks or points chose").any() == refused
