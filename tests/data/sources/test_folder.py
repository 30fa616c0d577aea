import shutil
from pathlib import Path

import pandas as pd
import pytest

from medfold.data.classes import single_label_task
from medfold.data.sources.masks import pair_masks
from medfold.data.sources.pattern import match_pattern
from medfold.errors import UserError


def test_junk_is_skipped_and_never_a_class(save_scans, cases_of):
    root = save_scans(
        ["a/1.png", "b/deep/er/2.JPG", "a/._1.png", "__MACOSX/a/1.png", ".ipynb_checkpoints/1.png"]
    )
    for junk in (".DS_Store", "a/Thumbs.db", "b/notes.txt"):
        (root / junk).write_bytes(b"junk")
    (root / "a" / "loop").symlink_to(root)
    cases = cases_of(source="folder", root=root)
    assert (cases.table["id"].tolist(), cases.task.classes) == (["a/1.png", "b/deep/er/2.JPG"], ("a", "b"))


@pytest.mark.parametrize(
    ("image", "masks"),
    [
        ("a/scan (1).png", ["a/scan (1)_mask.png", "a/scan (1)_mask_1.png"]),
        ("a/images/1.png", ["a/masks/1.png"]),
        ("images/a/1.jpg", ["Masks/a/1.png"]),
        ("a/p1/image.nii.gz", ["a/p1/mask.nii.gz"]),
        ("a/p1/ct.nii.gz", ["a/p1/label.nii.gz"]),
        ("a/1_img.nii.gz", ["a/1_seg.nii.gz"]),
        ("a/1.png", ["a/mask_1.png"]),
        ("a/case1.png", ["a/case1_tumor.png", "a/case1_other1.png"]),
        ("tumor/1_tumor.png", []),
        ("a/IMG_1.png", ["a/IMG_1_tumor.png"]),
        ("a/IMG_1.png", ["a/IMG_1_mask.png"]),
        ("a/images/image_1.png", ["a/images/image_1_lesion.png"]),
        ("a/images/1.png", ["a/masks/1_mask.png"]),
        ("a/1.png", ["masks/1.png"]),
        ("benign/1.png", ["benign_mask/1.png"]),
        ("a/p1/p1_photo/p1.bmp", ["a/p1/p1_lesion/p1_lesion.bmp"]),
        ("imagesTr/p1_0000.nii.gz", ["labelsTr/p1.nii.gz"]),
    ],
)
def test_masks_are_paired_and_never_images(image, masks):
    assert pair_masks(sorted([image, *masks])) == {image: masks[0] if masks else ""}


@pytest.mark.parametrize(
    "files",
    [
        ["normal/1.png", "tumor/1.png", "other/1.png"],
        ["normal/1.png", "cancer/1_tumor.png"],
        ["LYM/1.png", "SEG/1.png"],
        ["train/LYM/1.png", "train/MON/1.png", "train/SEG/1.png"],
        ["LYM/LYM_1.png", "SEG/SEG_1.png"],
        ["with_mask/1.png", "without/2.png"],
    ],
)
def test_a_class_named_like_a_mask_stays_a_class(files):
    assert list(pair_masks(files)) == files


@pytest.mark.parametrize(
    "names", [("train", "val", "test"), ("Training", "Validation", "Testing"), ("train_set", "valid", "TEST")]
)
@pytest.mark.parametrize("layout", ["{part}/{label}/1.png", "{label}/{part}/1.png"])
def test_supplied_parts_are_recognised(save_scans, cases_of, names, layout):
    root = save_scans([layout.format(part=part, label=label) for part in names for label in "ab"])
    table = cases_of(source="folder", root=root).table.set_index("id")
    for name, part in zip(names, ("train", "val", "test"), strict=True):
        assert table.loc[layout.format(part=name, label="b"), ["partition", "label"]].tolist() == [part, "b"]


def test_parts_share_one_class_map_and_a_new_test_class_can_be_renamed(save_scans, cases_of):
    root = save_scans(["train/a/1.png", "train/b/1.png", "train/c/1.png", "test/B/1.png", "test/c/1.png"])
    assert cases_of(source="folder", root=root).task.classes == ("a", "b", "c")
    save_scans(["test/d/1.png"])
    with pytest.raises(UserError, match=r"dataset.labels.rename=\{d: a\}"):
        cases_of(source="folder", root=root)
    assert cases_of(source="folder", root=root, labels={"rename": {"d": "a"}}).task.classes == ("a", "b", "c")


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        ("{label}/{patient}/*", "a/p 1/visit/1.png", {"label": "a", "patient": "p 1"}),
        ("{patient}_*", "a/x_y/007_left_2.png", {"patient": "007"}),
        ("{patient}-{site}", "a/1.2-north.nii.gz", {"patient": "1.2", "site": "north"}),
        ("**/{patient}/*.png", "a/b/c/1.png", {"patient": "c"}),
        ("*\\{patient}", "a/p1/1.png", {"patient": "p1"}),
        ("* ({patient}).jpg", "a/case (12).jpg", {"patient": "12"}),
    ],
)
def test_patterns(pattern, path, fields):
    assert match_pattern(pd.Series([path]), pattern).iloc[0].to_dict() == fields


@pytest.mark.parametrize("pattern", ["{label}/{patient}/{nodule}/*", "{a}/{a}", "*/*", "{patient}*"])
def test_a_pattern_that_cannot_work_is_refused(pattern):
    with pytest.raises(UserError, match=r"dataset\.pattern="):
        match_pattern(pd.Series(["a/1.png"]), pattern)


def test_a_pattern_applies_below_the_supplied_parts_and_units_belong_to_their_patient(save_scans, cases_of):
    root = save_scans(["train/a/p1/n1/1.png", "train/b/p2/n1/1.png", "test/a/p3/n1/1.png"])
    cases = cases_of(
        source="folder", root=root, pattern="{label}/{patient}/{nodule}/*", columns={"unit": "nodule"}
    )
    assert (cases.unit, cases.table["unit"].tolist()) == ("nodule", ["p3/n1", "p1/n1", "p2/n1"])


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (("malignant", "normal"), "malignant"),
        (("NORMAL", "PNEUMONIA"), "PNEUMONIA"),
        (("benigno", "maligno"), "maligno"),
        (("glioma", "no_tumor"), "glioma"),
        (("benign", "non-benign"), "non-benign"),
        (("abnormal", "normal"), "abnormal"),
        (("nodule", "non-nodule"), "nodule"),
        (("bacterial", "viral"), None),
        (("1", "2"), None),
    ],
)
def test_the_disease_is_the_positive_class_or_neither_is(classes, positive):
    assert single_label_task(classes).positive == positive


def test_a_dicom_series_is_one_volume_and_its_header_names_the_patient(real_data, tmp_path, cases_of):
    series = tmp_path / "nodule" / "scan"
    series.mkdir(parents=True)
    for file in sorted((real_data / "lidc" / "LIDC-IDRI-0001").glob("*.dcm"))[:3]:
        shutil.copy(file, series)
    (tmp_path / "normal").mkdir()
    shutil.copy(real_data / "dicom" / "CT_small.dcm", tmp_path / "normal" / "IM1")
    (tmp_path / "labels.csv").write_text("image,label\nnodule/scan,nodule\nnormal/IM1,normal\n")
    for source in (
        {"source": "folder", "root": tmp_path},
        {"source": "table", "table": tmp_path / "labels.csv"},
    ):
        table = cases_of(**source).table
        assert table["volume"].unique().tolist() == ["nodule/scan", "normal/IM1"]
        assert table["patient"].unique().tolist() == ["LIDC-IDRI-0001", "1CT1"]
        assert Path(table["path"][0]) == series


def test_masks_beside_their_images_are_no_cases(save_scans, cases_of):
    root = save_scans([f"{label}/scan (1){end}.png" for label in "ab" for end in ("", "_mask", "_mask_1")])
    table = cases_of(source="folder", root=root).table
    assert table["id"].tolist() == ["a/scan (1).png", "b/scan (1).png"]
    assert [Path(mask) for mask in table["mask"]] == [root / label / "scan (1)_mask.png" for label in "ab"]


def test_a_class_missing_from_the_test_folder_shifts_no_number(save_scans, cases_of):
    root = save_scans(["train/a/1.png", "train/b/1.png", "train/c/1.png", "test/b/1.png", "test/c/1.png"])
    cases = cases_of(source="folder", root=root)
    assert cases.task.targets(cases.table)[cases.table["partition"] == "test"].tolist() == [1, 2]


def test_the_patients_of_a_single_class_are_no_classes(save_scans, cases_of):
    root = save_scans([f"glioma/p{patient}/1.png" for patient in range(6)])
    with pytest.raises(UserError, match="one class, glioma"):
        cases_of(source="folder", root=root)
