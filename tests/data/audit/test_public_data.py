import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

ULTRASOUND = {"image": "Image_filename", "label": "Classification", "mask": "Mask_tumor_filename"}


def thumbnail_accuracy(cohort):
    small = cohort.thumbnails.read(slice(None)).reshape(-1, 32, 2, 32, 2).mean(axis=(2, 4)).reshape(-1, 1024)
    labels, ids, scores = cohort.table["label"].to_numpy(), pd.Index(cohort.table["id"]), []
    for _, fold in cohort.splits.groupby("fold"):
        train, test = (ids.get_indexer(fold["id"][fold["part"] == part]) for part in ("train", "test"))
        scores.append(
            KNeighborsClassifier(1).fit(small[train], labels[train]).score(small[test], labels[test])
        )
    return np.mean(scores)


def assert_balanced(cohort):
    tested = cohort.splits.query("part == 'test'").merge(cohort.table, on="id")
    np.testing.assert_allclose(
        pd.crosstab(tested["fold"], tested["label"], normalize="columns"), 0.2, atol=0.02
    )


def audit_table(cohort, folder):
    cohort.write(folder)
    return pd.read_csv(folder / "audit.csv")


def test_grouping_takes_away_the_thumbnails_advantage_on_lung_slices(real_data, cohort_of):
    data = {"source": "folder", "root": real_data / "lung-ct-slices"}
    assert thumbnail_accuracy(cohort_of(**data)) <= 0.75
    leaky = cohort_of({"by_image": True, "allow_leaks": True}, **data)
    assert thumbnail_accuracy(leaky) >= 0.97
    assert "Leaky" in leaky.record.caveats[0]


def test_no_two_nih_patients_are_joined(real_data, cohort_of):
    cohort = cohort_of(source="nih", root=real_data / "nih", partial=True)
    assert cohort.table["group"].nunique() == 621
    assert "111,499" in cohort.record.caveats[0]


@pytest.mark.parametrize("patient", ["CaseID", None])
def test_no_two_ultrasound_patients_are_joined(real_data, cohort_of, patient):
    columns = ULTRASOUND | {"patient": patient, "clinical": ["Age", "BIRADS"]}
    cohort = cohort_of(
        source="table", table=real_data / "breast-ultrasound" / "clinical.xlsx", columns=columns
    )
    assert cohort.table["group"].nunique() == 256
    assert cohort.table["label"].value_counts().to_dict() == {"benign": 154, "malignant": 98, "normal": 4}
    (shortcut,) = (finding for finding in cohort.record.findings if finding.kind == "shortcut")
    assert "BIRADS" in shortcut.message


def test_nodule_crops_split_evenly_with_and_without_patient_ids(real_data, cohort_of, tmp_path):
    root = real_data / "nodule-crops"
    named = cohort_of(
        source="folder", root=root, pattern="{label}/{patient}/{nodule}/*", columns={"unit": "nodule"}
    )
    assert (named.table["group"].nunique(), named.table["unit"].nunique()) == (494, 882)
    named.table[["id", "label"]].to_csv(tmp_path / "labels.csv")
    unnamed = cohort_of(source="table", root=root, table=tmp_path / "labels.csv", columns={"image": "id"})
    assert unnamed.table["group"].value_counts().max() < 100
    for cohort in (named, unnamed):
        assert_balanced(cohort)


def test_adrenal_volumes_split_evenly(real_data, cohort_of):
    cohort = cohort_of(
        {"method": "kfold"}, source="medmnist", name="adrenalmnist3d", root=real_data / "medmnist"
    )
    assert cohort.table.groupby("group")["volume"].nunique().max() == 1
    assert_balanced(cohort)


def test_the_conflicting_pair_of_breastmnist_is_named(real_data, cohort_of, tmp_path):
    cohort = cohort_of(source="medmnist", name="breastmnist", root=real_data / "medmnist")
    audit = audit_table(cohort, tmp_path)
    assert audit.query("finding == 'label_conflict'")["id"].tolist() == ["train/115", "test/76"]
    assert "train/115" not in set(cohort.splits["id"])
    assert (cohort.splits["part"] == "test").sum() == 156


def test_the_leaking_groups_of_pneumoniamnist_are_named(real_data, cohort_of, tmp_path):
    audit = audit_table(
        cohort_of(source="medmnist", name="pneumoniamnist", root=real_data / "medmnist"), tmp_path
    )
    sets = audit.groupby("finding")["set"].nunique()
    assert (sets["identical"], sets["leaking_identical"]) == (27, 8)
