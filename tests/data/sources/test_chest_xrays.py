import numpy as np
import pytest

CHEXPERT_HEADER = (
    "Path,Sex,Age,Frontal/Lateral,AP/PA,No Finding,Enlarged Cardiomediastinum,Cardiomegaly,Lung Opacity,"
    "Lung Lesion,Edema,Consolidation,Pneumonia,Atelectasis,Pneumothorax,Pleural Effusion,Pleural Other,"
    "Fracture,Support Devices"
)


@pytest.fixture
def nih(save_scans):
    root = save_scans([f"images_001/images/0000000{i}_000.png" for i in (1, 2, 3)])
    (root / "Data_Entry_2017.csv").write_text(
        "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,View Position,"
        "OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y],\n"
        "00000001_000.png,Mass|Edema,0,1,058Y,M,PA,2682,2749,0.143,0.143,\n"
        "00000002_000.png,No Finding,0,2,018M,F,AP,2682,2749,0.143,0.143,\n"
        "00000003_000.png,Mass,0,3,411Y,F,PA,2682,2749,0.143,0.143,\n"
    )
    (root / "test_list.txt").write_text("00000003_000.png\n")
    return root


@pytest.fixture
def chexpert(save_scans):
    cells = {  # No Finding, Cardiomegaly, Support Devices
        "train/patient00001/study1/view1_frontal.jpg": ("", "1.0", ""),
        "train/patient00001/study2/view1_lateral.jpg": ("", "-1.0", ""),
        "train/patient00002/study1/view1_frontal.jpg": ("1.0", "", "1.0"),
        "valid/patient00003/study1/view1_frontal.jpg": ("0.0", "0.0", "0.0"),
    }
    root = save_scans([f"CheXpert-v1.0-small/{path}" for path in cells]) / "CheXpert-v1.0-small"
    for part in ("train", "valid"):
        rows = [
            f"CheXpert-v1.0-small/{path},Male,60,Frontal,AP,{normal},,{heart}{',' * 11}{devices}"
            for path, (normal, heart, devices) in cells.items()
            if path.startswith(part)
        ]
        (root / f"{part}.csv").write_text("\n".join([CHEXPERT_HEADER, *rows]))
    return root


def test_nih_is_read_as_distributed(nih, cases_of):
    cases = cases_of(source="nih", root=nih)
    assert cases.task.classes == ("Edema", "Mass")
    np.testing.assert_array_equal(cases.task.targets(cases.table), [[1, 1], [0, 0], [0, 1]])
    np.testing.assert_array_equal(cases.table["age"].astype(float), [58, 1.5, np.nan])
    assert cases.table["partition"].tolist() == ["train", "train", "test"]
    assert cases.table["patient"].tolist() == ["1", "2", "3"]


def test_nih_as_normal_against_abnormal(nih, cases_of):
    cases = cases_of(source="nih", root=nih, labels={"any_finding": True})
    assert (cases.table["label"].tolist(), cases.task.positive) == (
        ["abnormal", "normal", "abnormal"],
        "abnormal",
    )


@pytest.mark.parametrize(
    ("policies", "expected", "record"),
    [
        ({}, [1, np.nan, 0, 0], "Uncertain labels are ignored: 1."),
        (
            {"uncertain": "positive", "blank": "ignore"},
            [1, 1, np.nan, 0],
            "Blank labels are ignored: 49.",
        ),
        ({"uncertain": "negative"}, [1, 0, 0, 0], "Uncertain labels count as negative: 1."),
    ],
)
def test_chexpert_has_separate_recorded_policies(chexpert, cases_of, policies, expected, record):
    cases = cases_of(source="chexpert", root=chexpert, labels=policies)
    np.testing.assert_array_equal(cases.table["label_Cardiomegaly"], expected)
    assert record in [finding.message for finding in cases.findings]


def test_chexpert_takes_patient_and_part_from_the_path(chexpert, cases_of):
    for root in (chexpert, chexpert.parent):
        table = cases_of(source="chexpert", root=root).table
        assert table["patient"].tolist() == ["patient00001", "patient00001", "patient00002", "patient00003"]
        assert table["partition"].tolist() == ["train", "train", "train", "val"]


def test_chexpert_as_normal_against_abnormal_leaves_out_the_uncertain(chexpert, cases_of):
    table = cases_of(source="chexpert", root=chexpert, labels={"any_finding": True}).table
    assert table["label"].tolist() == ["abnormal", "normal", "normal"]
