"""From files on disk to splits."""

import shutil

import numpy as np
import pandas as pd
import pydicom
import pytest
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage, generate_uid

import medfold
from medfold.errors import UserError
from medfold.observer import Observer


class Listener(Observer):
    said = ""

    def say(self, message):
        self.said += message


def most_parts(cohort, sources):
    """In how many parts of one fold a source's images are, at most."""
    splits = cohort.splits.assign(source=cohort.splits["id"].map(sources))
    return splits.groupby(["fold", "source"])["part"].nunique().max()


def test_no_lesion_is_in_two_parts(save_scans, cohort_of):
    lesions = np.random.default_rng(0).permutation(np.repeat(np.arange(20), [2, 3] * 10))
    names = [f"ISIC_{24306 + i:07}.png" for i in range(50)]
    root = save_scans(names)
    rows = pd.DataFrame({"lesion_id": [f"HAM_{n:07}" for n in lesions], "image": names, "label": lesions % 2})
    rows.to_csv(root / "t.csv", index=False)
    sources = rows.set_index("image")["lesion_id"]
    cohort = cohort_of(source="table", table=root / "t.csv")
    assert most_parts(cohort, sources) == 1
    assert cohort.record.grouped_by == ("the column lesion_id",)
    assert "lesion_id" in cohort.record.caveats[0] and "HAM" not in repr(cohort.record)
    assert most_parts(cohort_of(source="table", table=root / "t.csv", group_by=[]), sources) > 1


def test_an_id_on_both_sides_of_supplied_folders_is_not_trained_on(save_scans, cohort_of):
    names = [f"train/{'ab'[i % 2]}/CNV-{4000 + 17 * i}-{k}.png" for i in range(16) for k in (1, 2)]
    names += [f"test/{'ab'[i % 2]}/CNV-{4000 + 17 * i}-3.png" for i in range(13, 19)]
    cohort = cohort_of(source="folder", root=save_scans(names))
    assert set(names) - set(cohort.splits["id"]) == set(names[26:32])


@pytest.mark.parametrize(
    ("patient", "source"),
    [
        ("Set_P_{i:05}_LEFT_{view}", "the patient ids less the view"),
        ("Anonymous", "the DICOM study ids"),
        ("", "the DICOM patient names"),
    ],
)
def test_views_are_grouped_by_their_headers(tmp_path, scan, cohort_of, patient, source):
    sources = {}
    for number in range(24):
        i, file = number % 12, pydicom.Dataset()
        file.file_meta = pydicom.dataset.FileMetaDataset()
        file.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        file.SOPClassUID, file.Modality = SecondaryCaptureImageStorage, "MG"
        file.set_pixel_data(np.asarray(scan(number)), "MONOCHROME2", 8)
        file.PatientID = patient.format(i=i, view=["CC", "MLO"][number // 12])
        file.PatientName = "Anonymous^^" if patient else f"Quill^{113 + i}{'^' * (number // 12)}"
        file.SeriesInstanceUID = generate_uid()
        file.StudyInstanceUID = f"1.2.3.{i if patient == 'Anonymous' else number}"
        name = f"{'ab'[i % 2]}/{number}.dcm"
        (tmp_path / name).parent.mkdir(exist_ok=True)
        file.save_as(tmp_path / name, enforce_file_format=True)
        sources[name] = i
    cohort = cohort_of(source="folder", root=tmp_path)
    assert (most_parts(cohort, sources), cohort.record.grouped_by) == (1, (source,))
    assert (cohort.table["patient"] == "").all()
    assert "quill" not in (repr(cohort.record) + cohort.table.to_csv()).lower()


@pytest.mark.parametrize(
    ("name", "said"), [("{n}", "No patient ids"), ("{i}_{n}", "by the 1st number in the file names")]
)
def test_audit_and_init_say_what_keeps_images_together(save_scans, tmp_path, name, said):
    root = save_scans([f"{'ab'[n // 2 % 2]}/{name.format(n=n, i=n // 2)}.png" for n in range(24)])
    audit, init = Listener(), Listener()
    medfold.audit("dataset=folder", f"dataset.root={root}", f"output={tmp_path}/out", observer=audit)
    medfold.init(root, tmp_path / "experiment.yaml", observer=init)
    assert said in audit.said and said in init.said
    assert "some patient leakage may remain" in audit.said


def test_data_without_columns_cannot_be_grouped_by_one(cases_of):
    with pytest.raises(UserError, match="group_by"):
        cases_of(patients=10, group_by=["site"])


def test_an_external_image_of_a_lesion_takes_that_lesion_out_of_training(save_scans, cohort_of):
    root = save_scans([f"{i}.png" for i in range(42)])
    lesions = np.array([*np.arange(40) // 2, 3, 50])
    rows = pd.DataFrame(
        {"image": range(42), "label": lesions % 2, "lesion_id": [f"L{n:05}" for n in lesions]}
    )
    rows[:40].to_csv(root / "t.csv", index=False)
    rows[40:].to_csv(root / "e.csv", index=False)
    cohort = cohort_of(source="table", table=root / "t.csv", external={"north": {"table": root / "e.csv"}})
    assert set(cohort.table["id"]) - set(cohort.splits["id"]) == {"6.png", "7.png"}
    (left_out,) = (finding for finding in cohort.record.findings if finding.kind == "left_out")
    assert left_out.message.startswith("External set north")


@pytest.mark.parametrize("name", ["{i}/{k}", "patient{i}_{k}", "{i}{k}"])
def test_an_external_set_leaves_the_main_datas_audit_as_it_was(save_scans, scan, cohort_of, name):
    def paths(folder, count):
        return [f"{folder}/{'ab'[i % 2]}/{name.format(i=i, k=k)}.png" for i in range(count) for k in (1, 2)]

    main = paths("main", 20)
    root = save_scans(main)
    shutil.copy(root / main[0], root / main[5])
    # Its size gives its labels away, and it has copies of its own and a patient with both labels.
    save_scans({path: scan(i, 48 + 16 * ("/a/" in path)) for i, path in enumerate(paths("north", 60))})
    shutil.copy(
        root / paths("north", 2)[0], root / "north" / "b" / f"{paths('', 1)[0][3:]}".replace("/", "_")
    )
    settings = {"source": "folder", "root": root / "main"}
    alone, joined = cohort_of(**settings), cohort_of(**settings, external={"north": {"root": root / "north"}})

    own = [
        finding for finding in joined.record.findings if not finding.message.startswith("External set north")
    ]
    assert own == list(alone.record.findings)
    assert {"identical", "label_conflict"} <= {f.kind for f in joined.record.findings if f not in own}
    for field in ("unit", "caveats", "grouped_by", "clinical"):
        assert getattr(joined.record, field) == getattr(alone.record, field)
    columns = list(alone.table.filter(["id", "patient", "group", "unit"]))
    assert joined.table[columns][:40].to_numpy().tolist() == alone.table[columns].to_numpy().tolist()
    inside = joined.splits[joined.splits["part"] != "external_north"]
    assert inside.to_numpy().tolist() == alone.splits.to_numpy().tolist()


def test_an_external_sets_patients_and_volumes_give_the_main_data_no_unit(save_scans, scan, cohort_of):
    root = save_scans([f"main/{'ab'[i % 2]}/{i}.png" for i in range(20)] + ["north/a/p1.png"])
    (root / "north" / "b").mkdir()
    scan(1).save(root / "north" / "b" / "p2.tif", save_all=True, append_images=[scan(2), scan(3)])
    external = {"north": {"root": root / "north", "pattern": "{patient}"}}
    cohort = cohort_of(source="folder", root=root / "main", external=external)
    assert (len(cohort.table) > 22, cohort.record.unit) == (True, None)


def test_an_external_set_has_those_clinical_columns_that_it_can(save_scans, cases_of):
    root = save_scans([f"{i}.png" for i in range(4)])
    (root / "t.csv").write_text("image,label,Age,Sex\n0,a,50,F\n1,b,60,M\n")
    (root / "e.csv").write_text("image,label,age\n2,a,70\n3,b,80\n")
    settings = {"columns": {"clinical": ["Age", "Sex"]}, "external": {"north": {"table": root / "e.csv"}}}
    table = cases_of(source="table", table=root / "t.csv", **settings).table
    assert (table["Age"].tolist(), table["Sex"].count()) == (["50", "60", "70", "80"], 2)


def test_nodule_crops_are_grouped_by_exam(real_data, cases_of):
    table = cases_of(source="folder", root=real_data / "nodule-crops").table
    exams = table["id"].str.split("/").str[1]
    assert exams.nunique() == table["linked"].nunique() == len(set(zip(exams, table["linked"], strict=True)))
