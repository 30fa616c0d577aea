import shutil

import numpy as np
import PIL.Image
import pytest

import medfold
from medfold.deploy.explain.overlap import measure_overlap


def test_test_cases_are_explained_by_the_fold_that_held_them_out(corners, tmp_path):
    medfold.explain(corners.path, output=tmp_path, cases=7)  # Its second page of right cases goes stale.
    assert (tmp_path / "right-2.png").exists()
    result = medfold.explain(corners.path, output=tmp_path, target="a", cases=1)
    cases = result.cases.set_index("id")
    stored = corners.predictions.query("part == 'test' and variant == 'selected'").set_index("id")
    columns = ["fold", "label", "predicted"]
    assert cases[columns].to_numpy().tolist() == stored.loc[cases.index, columns].to_numpy().tolist()
    np.testing.assert_allclose(cases["probability"], stored.loc[cases.index, "prob_a"])
    assert cases["hit"].count() == 40 and cases["hit"].mean() > 0.8
    assert cases["region_share"].dropna().unique().tolist() == [12**2 / 32**2]
    assert sorted(file.name for file in tmp_path.glob("*.png")) == ["right-1.png", "wrong-1.png"]
    assert result.table.rows[-1][:2] == ["all", "40"]


@pytest.mark.parametrize(("finding", "hit"), [("a", 1), ("b", 0)])
def test_each_finding_has_its_own_map_which_boxes_can_score(two_findings, tmp_path, finding, hit):
    study = shutil.copytree(two_findings.path, tmp_path / "study")
    config = study / "config.yaml"
    config.write_text(config.read_text().replace("box: []", "box: [x, y, w, h]"))
    PIL.Image.open(two_findings.path.parent / "data/scan4.png").resize((64, 96)).save(tmp_path / "both.png")
    (tmp_path / "boxes.csv").write_text("image,x,y,w,h\nboth.png,32,0,32,48\ngone.png,1,1,2,2\n")
    both, gone = medfold.explain(study, tmp_path / "boxes.csv", target=finding).cases.itertuples()
    assert (both.hit, both.region_share, both.picture) == (hit, 0.25, "inputs-1.png")
    assert "gone.png" in gone.error


def test_each_variant_keeps_its_own_explanations(moved, pictures):
    variants = [None, "dropout=0.2"]
    first, second = (medfold.explain(moved, pictures / "scan0.png", variant=name) for name in variants)
    assert second.folder == first.folder / "dropout_0_2"
    assert all((result.folder / "inputs-1.png").exists() for result in (first, second))
    with pytest.raises(medfold.UserError, match=r"for dropout=0\.2"):
        medfold.explain(moved, pictures / "scan0.png", variant="dropout=0.0", output=second.folder)


def test_without_its_data_a_study_says_what_to_correct(moved):
    with pytest.raises(medfold.UserError, match=r"config\.yaml"):
        medfold.explain(moved)


def test_changed_images_are_not_explained(moved, pictures):
    data = shutil.copytree(pictures, moved.parent / "gone/data")
    for file in data.glob("*[0-9].png"):
        PIL.Image.new("L", (32, 32), 20).save(file)
    with pytest.raises(medfold.UserError, match="changed"):
        medfold.explain(moved)


def test_overlap_of_a_small_map():
    heat, region = np.array([[1, 0.6], [0.4, 0]]), np.array([[True, False], [True, False]])
    assert measure_overlap(heat, region) == pytest.approx(
        {"hit": 1, "heat_inside": 0.7, "iou": 1 / 3, "region_share": 0.5}
    )
    assert measure_overlap(0 * heat, region) == {"hit": 0, "heat_inside": 0, "iou": 0, "region_share": 0.5}
