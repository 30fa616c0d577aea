"""Downloads as they come: `init` writes a file, and the cases that the file gives are checked."""

import itertools
import shutil
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom
import pytest
import SimpleITK
from PIL import Image
from pydicom.data import get_testdata_file
from pydicom.uid import generate_uid

from medfold import api
from medfold.config.request import compose_request
from medfold.config.schema.root import Recipe
from medfold.errors import UserError
from medfold.observer import Observer
from medfold.study.prepare import load_cases, prepare

ROOT = Path("download")
TEN = range(10)
CLASSES = ("benign", "malignant")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(names, size=32):
    for name in names:
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(zlib.crc32(name.encode())).integers(0, 255, (size, size), np.uint8)
        if "mask" in name or "_seg" in name:
            pixels = np.pad(np.ones((size // 2, size // 2), np.uint8), size // 4)
        if name.endswith(".nii"):
            SimpleITK.WriteImage(SimpleITK.GetImageFromArray(np.stack([pixels] * 3)), ROOT / name)
        else:
            Image.fromarray(pixels).save(ROOT / name)


def table(name, header, rows):
    (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / name).write_text("\n".join([header, *rows]).strip())


def start(path=ROOT, label=None):
    api.init(path, label=label)
    return load_cases(compose_request(["experiment=experiment.yaml"]).config, Observer())


def prepared():
    """The cohort, with the pixels that the written variants ask for."""
    request = compose_request(["experiment=experiment.yaml", "preprocess.size=16"])
    preprocess = request.variants["small network"].preprocess
    config = request.config
    return prepare(
        load_cases(config, Observer()), config, {"": Recipe(preprocess=preprocess)}, Observer()
    ).cohort


def test_class_folders_within_patients():
    save(f"{8860 + p}/{label}/x{x}.png" for p in TEN for label in "01" for x in range(2))
    assert start().task.classes == ("0", "1")
    cases = prepared().table
    assert len(cases) == 40 and cases["group"].nunique() == 10
    assert (cases["patient"] == cases["id"].str[:4]).all()


def test_grades_above_sides_stay_the_classes():
    save(f"{grade}/{side}/{i}.png" for grade in range(5) for side in ("left", "right") for i in range(3))
    assert start().task.classes == tuple("01234")


def test_one_hot_columns_are_found():
    save(f"input/I_{i}.jpg" for i in range(15))
    marks = ["1.0,0.0,0.0", "0.0,1.0,0.0", "0.0,0.0,1.0"]
    table("truth/GroundTruth.csv", "image,MEL,NV,BCC,UNK", (f"I_{i},{marks[i % 3]},0.0" for i in range(15)))
    cases = start()
    assert (cases.task.kind, cases.task.classes) == ("multiclass", ("MEL", "NV", "BCC"))
    assert cases.table.set_index("id")["label"]["input/I_4.jpg"] == "NV"


def test_a_row_for_each_reader_and_finding():
    save(f"train/x{i}.png" for i in TEN)
    seen = {"R1": "Nodule,8", "R2": "Edema,3", "R3": "No finding,14"}
    rows = (f"x{i},{seen[by if i % 2 else 'R3']},{by},{i}{by[1]}" for i in TEN for by in seen)
    table("train.csv", "image_id,class_name,class_id,rad_id,x_min", rows)
    cases = start()
    assert cases.task.classes == ("Edema", "Nodule")
    assert cases.table["label_Edema"].tolist() == cases.table["label_Nodule"].tolist() == [0, 1] * 5
    assert not cases.grouped_by
    assert "combined_rows" in [finding.kind for finding in cases.findings]


def test_a_left_and_a_right_image_are_both_used_and_stay_together():
    save(f"eyes/{side}{i * 7 + len(side)}.jpg" for i in TEN for side in ("a", "bb"))
    rows = (f"{50 + i},{'FM'[i % 2]},{i % 3},a{i * 7 + 1}.jpg,bb{i * 7 + 2}.jpg,{i // 5}" for i in TEN)
    table("data.csv", "Patient Age,Patient Sex,Smoking,Left-Fundus,Right-Fundus,label", rows)
    cases = start()
    assert (len(cases.table), cases.clinical) == (20, ("Patient Age", "Patient Sex"))
    assert "Could also hold: Smoking" in Path("experiment.yaml").read_text()
    groups = prepared().table.set_index("id")["group"]
    assert groups.nunique() == 10 and groups["eyes/a8.jpg"] == groups["eyes/bb9.jpg"]


def test_a_table_without_a_header_loses_no_row():
    save(f"train/{i:04}.png" for i in TEN)
    table("train-abnormal.csv", "", (f"{i:04},{i % 2}" for i in TEN))
    assert start().table["label"].tolist() == ["0", "1"] * 5


def test_class_folders_beside_tables_without_labels():
    save(f"{name}/{kind}/{name}-{i}.png" for name in CLASSES for i in TEN for kind in ("images", "masks"))
    for name in CLASSES:
        table(f"{name}.metadata.csv", "FILE NAME,FORMAT,URL", (f"{name}-{i},PNG,site{i % 2}" for i in TEN))
    cases = start()
    assert (cases.task.classes, len(cases.table), cases.table["mask"].count()) == (CLASSES, 20, 20)


def test_classes_that_the_parts_name_differently_are_renamed():
    train = ["adeno_left.lower_T2_N0", "large.cell_left.hilum_T2", "normal", "no_tumor"]
    test = ["adeno", "large.cell", "normal", "notumor"]
    parts = {"train": train, "valid": train, "test": test}
    save(f"Data/{part}/{name}/{i}.png" for part in parts for name in parts[part] for i in range(2))
    cases = start()
    assert cases.table["label"].value_counts().to_dict() == dict.fromkeys(test, 6)


def test_one_mask_serves_four_sequences():
    kinds = ("flair", "t1", "t1ce", "t2", "seg")
    save(f"{CLASSES[p % 2]}/case_{p}/case_{p}_{kind}.nii" for p in TEN for kind in kinds)
    start()
    cases = prepared().table
    assert cases["path"].nunique() == 40
    assert (cases["mask"] == cases["path"].str.replace(r"_[a-z\d]+\.nii", "_seg.nii", regex=True)).all()


def test_masks_of_another_size_stop_nothing():
    save(f"{name}/images/{i}.png" for name in CLASSES for i in TEN)
    save((f"{name}/masks/{i}.png" for name in CLASSES for i in TEN), size=24)
    start()
    assert len(prepared().table) == 20


@pytest.mark.parametrize("folder", ["CheXpert-v1.0 batch 2 (train 1)", "train"])
def test_chexpert_however_it_was_unpacked(folder):
    paths = [f"patient{i:05}/study1/view1_frontal.jpg" for i in TEN]
    save(f"{folder}/{path}" for path in paths)
    findings = (
        "Enlarged Cardiomediastinum,Cardiomegaly,Lung Opacity,Lung Lesion,Edema,Consolidation,Pneumonia"
    )
    header = f"Path,Sex,Age,Frontal/Lateral,AP/PA,No Finding,{findings},Atelectasis,Pneumothorax,"
    header += "Pleural Effusion,Pleural Other,Fracture,Support Devices"
    table(
        "train.csv", header, (f"CheXpert-v1.0/train/{path},Male,60,Frontal,AP,1{',' * 13}" for path in paths)
    )
    cases = start()
    assert (len(cases.task.classes), cases.table["patient"].tolist()) == (14, [path[:12] for path in paths])


def test_the_nih_sample_with_its_second_copy():
    save(f"sample/images/{i:08}_000.png" for i in TEN)
    shutil.copytree(ROOT / "sample/images", ROOT / "sample/sample/images")
    rows = (f"{i:08}_000.png,{'Mass|Edema' if i % 2 else 'No Finding'},{i},060Y" for i in TEN)
    table("sample_labels.csv", "Image Index,Finding Labels,Patient ID,Patient Age", rows)
    cases = start()
    assert (len(cases.table), cases.task.classes, cases.clinical) == (10, ("Edema", "Mass"), ("age",))


def test_class_folders_with_their_second_copy():
    save(f"chest/{part}/{name}/{i}.png" for part in ("train", "test") for name in CLASSES for i in range(3))
    shutil.copytree(shutil.copytree(ROOT / "chest", "copy"), ROOT / "chest/chest")
    assert start().table["partition"].value_counts().to_dict() == {"train": 6, "test": 6}


def test_a_study_within_the_data_is_no_data_and_keeps_its_folder(monkeypatch):
    save(f"{name}/{i}.png" for name in CLASSES for i in TEN)
    monkeypatch.chdir(ROOT)
    api.audit("dataset=folder", "dataset.root=.")
    [study] = Path("outputs").iterdir()
    for folder in ("figures", "trials/one", "explain/one"):
        shutil.copytree("benign", study / folder)
    api.audit("dataset=folder", "dataset.root=.")
    assert list(Path("outputs").iterdir()) == [study]  # It is named from the data's content.
    assert len(start(Path()).table) == 20


def test_a_row_that_names_a_patients_folder_gives_each_series():
    for patient, series, z in itertools.product(range(6), ("FLAIR", "T1w", "T1wCE", "T2w"), range(3)):
        file = pydicom.dcmread(get_testdata_file("MR_small.dcm"))
        file.PatientID, file.SOPInstanceUID = f"{patient:05}", generate_uid()
        file.SeriesInstanceUID = generate_uid(entropy_srcs=[str(patient), series])
        file.ImagePositionPatient = [0, 0, z]
        (folder := ROOT / f"train/{patient:05}/{series}").mkdir(parents=True, exist_ok=True)
        file.save_as(folder / f"Image-{z}.dcm")
    table("train_labels.csv", "BraTS21ID,MGMT_value", (f"{patient},{patient % 2}" for patient in range(6)))
    cases = start().table
    assert (cases["volume"].nunique(), cases["patient"].nunique()) == (24, 6)
    assert (cases["label"].astype(int) == cases["patient"].astype(int) % 2).all()


def test_a_table_for_each_part_with_names_that_repeat():
    for part in ("Training", "Validation", "Test"):
        save(f"{part}_Set/{part}/{i}.png" for i in TEN)
        table(f"{part}_Set/{part}_Labels.csv", "ID,DR,MH", (f"{i},{i % 2},{int(i % 3 == 0)}" for i in TEN))
    cases = start().table
    parts = {"Tr": "train", "Va": "val", "Te": "test"}
    assert len(cases) == 30 and (cases["partition"] == cases["id"].str[:2].map(parts)).all()


def test_names_that_repeat_are_told_apart_by_the_rows_other_cells():
    save(f"scans/p{p}/{view}.png" for p in TEN for view in ("cc", "mlo"))
    table("a.csv", "who,file,label", (f"p{p},{view}.dcm,{p % 2}" for p in TEN for view in ("cc", "mlo")))
    cases = start().table
    assert len(cases) == 20 and (cases["label"].astype(int) == cases["id"].str[7].astype(int) % 2).all()


def test_labels_in_the_names_are_asked_for_with_the_pattern():
    save(f"CHN_{i:04}_{i % 2}.png" for i in TEN)
    with pytest.raises(UserError, match=r"labels are 0, 1, add: --label '\{part1\}_\{part2\}_\{label\}'"):
        start()
    assert start(label="{part1}_{part2}_{label}").table["label"].tolist() == ["0", "1"] * 5


def test_an_archive_is_named_as_the_cause():
    table("train.zip", "", [])
    with pytest.raises(UserError, match=r"Unpack train\.zip"):
        start()


def test_missing_images_are_counted_and_said():
    save(f"x{i}.png" for i in TEN)
    pd.DataFrame({"file": [f"x{i}" for i in range(12)], "dx": CLASSES * 6}).to_csv(ROOT / "a.csv")
    assert "2 of the table's 12 images are missing" in start().caveats[0]


@pytest.mark.parametrize(
    ("folders", "classes"),
    [
        (["fold_0/all", "fold_0/hem", "fold_1/all", "fold_1/hem"], "all hem"),
        (["x/colon_images/aca", "x/colon_images/n", "x/lung_images/scc"], "aca n scc"),
        (["axial/normal", "axial/glioma", "coronal/normal", "coronal/glioma"], "glioma normal"),
        (["benign/cyst", "benign/adenoma", "malignant/ductal"], "benign malignant"),
        (["a_images/p1", "a_images/p2", "b_images/p3"], "a_images b_images"),
        (["train/train/a", "train/train/b", "test/test"], "a b"),
        (["train/a", "train/b", "test/a", "auto_test/a", "extra/c"], "a b"),
    ],
)
def test_the_level_of_the_classes_is_found(folders, classes):
    save(f"{folder}/{i}.png" for folder in folders for i in range(5))
    assert start().task.classes == tuple(classes.split())


@pytest.mark.parametrize(
    ("header", "row", "label"),
    [
        ("cancer_history,diagnostic", "{odd},{name}", "diagnostic"),
        ("a,b,c,d,e,finding", "{odd},{odd},1,0,{odd},{name}", "finding"),
        ("hand,leg,hip,arm,broken", "{odd},{odd},1,0,{ill}", "broken"),
        ("Classification,Finding", "group{odd},{name}", "Finding"),
    ],
)
def test_the_surest_sign_tells_the_label(header, row, label):
    save(f"{CLASSES[i // 5]}/x{i}.png" for i in TEN)
    rows = (f"x{i}," + row.format(odd=i % 2, ill=i // 5, name=CLASSES[i // 5]) for i in TEN)
    table("a.csv", f"image,{header}", rows)
    start()
    assert f'dataset.columns.label: "{label}"' in Path("experiment.yaml").read_text()


def test_ids_in_a_second_table_are_used():
    names = [f"{zlib.crc32(bytes(i + 1)):x}" for i in range(20)]
    save(f"input/{name}.jpg" for name in names)
    table("truth.csv", "image,MEL,NV", (f"{name},{i % 2},{1 - i % 2}" for i, name in enumerate(names)))
    table("meta.csv", "image,patient_id", reversed([f"{name},P{i % 10}" for i, name in enumerate(names)]))
    patients = start().table.set_index("id")["patient"]
    assert [patients[f"input/{name}.jpg"] for name in names] == [f"P{i}" for i in TEN] * 2


def test_a_table_of_ids_beside_class_folders_is_used_with_them():
    save(f"data/{('cyst', 'stone')[i % 2]}/x{i}.png" for i in range(20))
    table("meta.csv", "file,patient", (f"x{i}.png,P{i % 10}" for i in range(20)))
    cases = start()
    assert (cases.task.classes, cases.table["patient"].nunique()) == (("cyst", "stone"), 10)


def test_a_folder_for_each_view_and_a_table_for_each_part():
    for part, exams in (("train", TEN), ("valid", range(10, 14))):
        save(f"{part}/{view}/{exam:04}.png" for exam in exams for view in ("axial", "coronal"))
        table(f"{part}/_classes.csv", "exam,label", (f"{exam},{exam % 2}" for exam in exams))
    cases = start().table
    assert (cases["partition"].value_counts().to_dict(), cases["unit"].nunique()) == (
        {"train": 20, "val": 8},
        14,
    )


def test_free_text_beside_normal_is_abnormal():
    save(f"x{i}.png" for i in range(20))
    table("a.csv", "image,findings", (f"x{i},{'normal' if i < 8 else f'shadow {i} mm'}" for i in range(20)))
    assert start().table["label"].value_counts().to_dict() == {"abnormal": 12, "normal": 8}


def workbook(name, **sheets):
    with pd.ExcelWriter(ROOT / name) as book:
        for sheet, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=sheet, index=False)


def read(*settings):
    return load_cases(compose_request(list(settings)).config, Observer())


def messages(cases):
    return " ".join(finding.message for finding in cases.findings)


NAMES = [f"{zlib.crc32(bytes(i + 1)):x}.png" for i in range(20)]


@pytest.mark.parametrize("image", ["image", "file name"])
def test_ids_on_another_sheet_are_used_with_or_without_init(image):
    save(NAMES)
    ids = {image: NAMES[::-1], "patient_id": [f"P{i // 2}" for i in range(20)]}
    workbook("a.xlsx", labels={"image": NAMES, "label": [0, 0, 1, 1] * 5}, notes={}, ids=ids)
    for cases in (start(), read("dataset=table", f"dataset.table={ROOT}/a.xlsx")):
        assert cases.table.set_index("id")["patient"].to_dict() == dict(zip(*ids.values(), strict=True))


def test_a_sheet_with_a_row_for_each_box_gives_its_patients():
    save(NAMES)
    boxes = {"image": NAMES * 2, "patient": [f"P{i % 10}" for i in range(40)], "lesion_id": range(40)}
    workbook("a.xlsx", labels={"image": NAMES, "label": [0, 1] * 10}, boxes=boxes)
    for cases in (start(), read("dataset=table", f"dataset.table={ROOT}/a.xlsx")):
        assert (len(cases.table), cases.table["patient"].nunique()) == (20, 10)


def test_sheets_with_other_images_are_stacked_but_not_a_draft():
    save(NAMES)
    first, second = ({"image": names, "label": CLASSES * 5} for names in (NAMES[:10], NAMES[10:]))
    workbook("a.xlsx", first=first, second=second, draft={"image": NAMES[:12], "label": [0, 1] * 6})
    cases = start()
    assert (len(cases.table), cases.task.classes) == (20, CLASSES)


def test_images_without_a_row_are_counted_but_not_masks_or_filtered_rows():
    save([*NAMES, *(name.replace(".", "_mask.") for name in NAMES)])
    table("a.csv", "image,label,age", (f"{name[:-4]},{i % 2},{i}" for i, name in enumerate(NAMES[:12])))
    assert "not name them: 8." in messages(start())
    assert "not name them: 8." in messages(read("experiment=experiment.yaml", "dataset.where.age='>3'"))


def test_a_table_in_each_folder_is_stacked_although_names_repeat():
    for base in range(3):
        save(f"Base1{base}/{i}.png" for i in TEN)
        table(
            f"Base1{base}/a.csv", "Image name,Retinopathy grade", (f"{i}.png,{(i + base) % 2}" for i in TEN)
        )
    labels = start().table.set_index("id")["label"].to_dict()
    assert labels == {f"Base1{base}/{i}.png": str((i + base) % 2) for base in range(3) for i in TEN}


def test_each_parts_tables_are_stacked_and_crops_are_not_pooled_with_their_images():
    for kind, part in itertools.product(("calc", "mass"), ("train", "test")):
        names = [f"{kind}{part[1]}{i}" for i in range(6)]
        save(f"{name}/{file}.png" for name in names for file in ("whole", "cut"))
        rows = (f"{name}/cut.png,{name}/whole.png,{CLASSES[i % 2]},a" for i, name in enumerate(names))
        table(f"{kind}_{part}.csv", f"cropped image,image,pathology,{kind} type", rows)
    cases = start()
    assert cases.table["partition"].value_counts().to_dict() == {"train": 12, "test": 12}
    assert cases.table["id"].str.endswith("whole.png").all()


def test_a_diagnosis_below_body_parts_is_asked_about():
    results = ("negative", "positive")
    save(f"{part}/patient{part}{i}/study1_{results[i % 2]}/1.png" for part in ("hand", "hip") for i in TEN)
    with pytest.raises(UserError, match="negative, positive") as refusal:
        start()
    for pattern, classes in zip(str(refusal.value).split("'")[1::2], (results, ("hand", "hip")), strict=True):
        assert start(label=pattern).task.classes == classes
        Path("experiment.yaml").unlink()


@pytest.mark.parametrize(
    ("classes", "others"),
    [(("no", "yes"), ["extra"]), (CLASSES, ["pred"]), (CLASSES, ["boxes/TRAIN", "boxes/VAL"])],
)
def test_folders_that_are_no_class_are_left_out(classes, others):
    save(f"{folder}/{i}.png" for folder in (*classes, *others) for i in TEN)
    keep = f"dataset.labels.keep=[{','.join(classes)}]"
    for cases in (start(), read("dataset=folder", f"dataset.root={ROOT}", keep)):
        assert (cases.task.classes, len(cases.table)) == (classes, 20)


def test_numbered_folders_within_classes_are_not_offered_as_classes():
    save(f"{('cyst', 'stone')[i % 2]}/E{i}/1.png" for i in TEN)
    start()
    assert "If the classes are" not in Path("experiment.yaml").read_text()


def test_an_age_that_is_also_an_images_number_is_kept():
    save(f"{i}_{side}.png" for i in range(20) for side in ("left", "right"))
    table("a.csv", "ID,Patient Age,label", (f"{i},{(i + 7) % 15},{i % 2}" for i in range(20)))
    assert start().clinical == ("Patient Age",)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"1.xml": ["<case/>"]}, r"files such as 1\.xml.* image and label\.$"),
        ({"a.csv": ["who,label", "Ann,0", "Bob,1"]}, r"no column of a\.csv names them"),
        (
            {"a.csv": ["image,label,image,label", *(f"{i}_1.png,{i % 2},{i}_2.png,0" for i in TEN)]},
            "2 columns named 'image'",
        ),
        (
            {
                "a.csv": ["image,label", *(f"{i}_1.png,{i % 2}" for i in TEN)],
                "ids.csv": ["image,patient", *(f"{i}_1.png,P{i}" for i in range(6))],
            },
            r"joined from ids\.csv",
        ),
    ],
)
def test_an_error_names_the_real_cause(files, cause):
    save(f"{i}_{number}.png" for i in TEN for number in (1, 2))
    for name, (header, *rows) in files.items():
        table(name, header, rows)
    with pytest.raises(UserError, match=cause):
        start()
