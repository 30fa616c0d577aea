import shutil

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

import medfold
from medfold.nodules.patches import PIXEL_MM, cut_patches
from medfold.nodules.phantom import make_chest
from medfold.nodules.volume import COORDINATES, Volume


@pytest.fixture(scope="module")
def luna(tmp_path_factory):
    """Four coarse scans in two subsets, laid out as LUNA16 is, and a study on them."""
    root, tables = tmp_path_factory.mktemp("luna"), []
    for number in range(4):
        chest = make_chest(number, (9, 10, 11, 12), spacing=(3.0, 2.0, 2.0), noise_hu=60)
        image = sitk.GetImageFromArray(chest.scan.values)
        image.SetSpacing(chest.scan.spacing[::-1])
        (root / f"subset{number % 2}").mkdir(exist_ok=True)
        sitk.WriteImage(image, root / f"subset{number % 2}" / f"1.{number}.mha")
        tables.append(chest.nodules.assign(seriesuid=f"1.{number}"))
    pd.concat(tables).to_csv(root / "annotations.csv", index=False)
    budget = [
        "train.epochs=2",
        "split.val=0.5",
        "launcher.jobs=1",
        "launcher.threads=1",
        "evaluation.resamples=100",
    ]
    return root, medfold.train("dataset=luna16", f"dataset.root={root}", *budget, f"output={root / 'study'}")


def test_the_official_subsets_are_the_folds(luna):
    tested = luna[1].splits.query("part == 'test'").merge(luna[1].cases, on="id")
    assert tested.groupby("fold")["patient"].agg(set).tolist() == [{"1.0", "1.2"}, {"1.1", "1.3"}]


def test_a_renamed_scan_is_rescored_by_the_fold_that_never_saw_it_and_marks_have_their_true_labels(
    luna, tmp_path
):
    root, study = luna
    shutil.copy(root / "subset1" / "1.1.mha", tmp_path / "new.mha")
    marks = medfold.find_nodules(tmp_path / "new.mha", rescore=study.path).marks
    stored = study.predictions.query("variant == 'compact' and part == 'test' and patient == '1.1'")
    stored = stored.sort_values("prob_nodule", ascending=False)
    assert marks["probability"].tolist() == pytest.approx(stored["prob_nodule"].tolist(), abs=1e-5)

    nodules = pd.read_csv(root / "annotations.csv", dtype={"seriesuid": str}).query("seriesuid == '1.1'")
    gaps = np.linalg.norm(marks[COORDINATES].to_numpy()[:, None] - nodules[COORDINATES].to_numpy(), axis=2)
    hits = (gaps < nodules["diameter_mm"].to_numpy() / 2).any(axis=1)
    assert 0 < hits.sum() < len(hits)
    assert hits.tolist() == (stored["label"] == "nodule").tolist()


def test_a_patch_shows_three_planes_through_its_mark():
    values = np.full((80, 80, 80), -1000, np.int16)
    values[38:43, 38:43, 46:51] = 400  # 8 mm to the patient's left of the mark
    (patch,) = cut_patches(Volume.axial(values, (1, 1, 1)), pd.DataFrame([[40, 40, 40]], columns=COORDINATES))
    middle, right = len(patch) // 2, len(patch) // 2 + round(8 / PIXEL_MM)
    assert patch[middle, right].tolist() == [255, 255, 0]
    assert not patch[:, :middle].any()


def test_predict_sends_whole_scans_to_rescoring(luna):
    with pytest.raises(medfold.UserError, match="--rescore"):
        medfold.predict(luna[1].path, luna[0] / "subset0")
