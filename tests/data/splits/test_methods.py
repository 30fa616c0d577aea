import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medfold.config.schema.split import Split
from medfold.data.splits.check import check_folds
from medfold.data.splits.methods import LEFT_OUT, make_folds
from medfold.errors import UserError
from medfold.tasks import Binary

TASK = Binary(("a", "b"))


def folds_of(groups, labels, columns=None, **settings):
    labels = np.asarray(labels)
    classes = labels if labels.ndim == 2 else np.eye(labels.max() + 1, dtype=bool)[labels]
    table = pd.DataFrame(columns or {}, index=range(len(labels)))
    return make_folds(table, np.asarray(groups), classes, Split(**settings))


@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(0, 2)), min_size=8, max_size=40),
    st.integers(2, 5),
    st.integers(0, 99),
)
def test_kfold_tests_each_image_once_and_keeps_groups_whole(patients, k, seed):
    sizes, patient_labels = np.array(patients).T
    groups, labels = np.repeat(np.arange(len(sizes)), sizes), np.repeat(patient_labels, sizes)
    folds = folds_of(groups, labels, method="kfold", folds=k, seed=seed)
    assert (np.sum([parts == "test" for parts in folds], axis=0) == 1).all()
    for parts in folds:
        assert set(parts) == {"train", "val", "test"}
        assert pd.Series(parts).groupby(groups).nunique().max() == 1
        assert set(labels[parts == "train"]) == set(labels[parts != "test"])
        for label in np.flatnonzero(np.bincount(patient_labels) >= k):
            assert label in labels[parts == "test"]


@pytest.mark.parametrize(("val", "test"), [(0.15, 0.15), (0.1, 0.3)])
def test_holdout_gives_each_class_its_shares(val, test):
    labels = np.repeat([0, 1], [800, 200])
    (parts,) = folds_of(np.arange(1000) // 2, labels, method="holdout", val=val, test=test)
    shares = pd.crosstab(labels, parts, normalize="index")[["val", "test"]]
    np.testing.assert_allclose(shares, [[val, test]] * 2, atol=0.011)


def test_repeats_and_seeds_draw_other_folds_and_the_same_seed_the_same():
    groups = np.repeat(np.arange(40), np.arange(40) % 7 + 1)
    labels = groups % 2
    once, twice = (folds_of(groups, labels, method="kfold", repeats=repeats) for repeats in (1, 2))
    np.testing.assert_array_equal(once, twice[:5])
    others = [*twice[5:], *folds_of(groups, labels, method="kfold", seed=1)]
    assert not any(np.array_equal(a == "test", b == "test") for a in once for b in others)


def test_a_rare_class_is_reported_and_leaves_no_fold_empty():
    groups = np.repeat(np.arange(10), 3)
    labels = (groups < 2).astype(int)
    folds = folds_of(groups, labels, method="kfold")
    assert all(set(parts) == {"train", "val", "test"} and labels[parts == "train"].any() for parts in folds)
    findings = check_folds(folds, groups, np.eye(2, dtype=bool)[labels], TASK)
    assert "b (patients or groups: 2; absent from 3 of 5 folds)" in findings[-1].message


def test_a_supplied_test_part_stays_and_what_leaks_is_left_out():
    partition = ["train", "train", "train", "val", "val", "test", "test"]
    (parts,) = folds_of([0, 1, 2, 1, 3, 2, 3], [0] * 7, {"partition": partition}, method="official")
    assert parts.tolist() == ["train", LEFT_OUT, LEFT_OUT, "val", LEFT_OUT, "test", "test"]


@pytest.mark.parametrize("held_out", ["test", "val"])
def test_validation_is_carved_from_training_when_one_other_part_is_supplied(held_out):
    partition = ["train"] * 40 + [held_out] * 10
    (parts,) = folds_of(np.arange(50), np.arange(50) % 2, {"partition": partition}, method="official")
    assert (parts[40:] == "test").all()
    assert pd.Series(parts[:40]).value_counts().to_dict() == {"train": 34, "val": 6}


def test_each_site_is_tested_once_without_its_patients_from_elsewhere():
    sites, groups = np.repeat(["a", "b", "c"], 10), np.r_[0:29, 0]
    folds = folds_of(groups, np.arange(30) % 2, {"site": sites}, method="by_site")
    for parts, site in zip(folds, "abc", strict=True):
        np.testing.assert_array_equal(parts == "test", sites == site)
    assert (folds[0][29], folds[2][0]) == (LEFT_OUT, LEFT_OUT)


@pytest.mark.parametrize(
    ("method", "cause"),
    [("kfold", "at least 5 patients"), ("official", "own split"), ("by_site", "two sites")],
)
def test_a_split_that_the_data_cannot_give_is_refused(method, cause):
    with pytest.raises(UserError, match=cause):
        folds_of([0, 1, 2, 3], [0, 1, 0, 1], method=method)


def test_the_check_catches_a_leak_and_a_fold_with_one_class():
    parts, classes = np.array(["train", "train", "val", "test"]), np.eye(2, dtype=bool)
    with pytest.raises(AssertionError):
        check_folds([parts], np.array([0, 1, 2, 0]), classes[[0, 1, 0, 1]], TASK)
    with pytest.raises(UserError, match="one class"):
        check_folds([parts], np.arange(4), classes[[0, 0, 0, 1]], TASK)


def test_a_leaky_split_needs_permission():
    with pytest.raises(ValueError, match="allow_leaks"):
        Split(by_image=True)


def test_the_whole_nih_table_is_balanced_in_every_finding(real_data):
    table = pd.read_csv(real_data / "nih" / "Data_Entry_2017_v2020.csv")
    findings = table["Finding Labels"].str.get_dummies("|").drop(columns="No Finding").to_numpy(bool)
    for parts in folds_of(table["Patient ID"], findings, method="kfold"):
        for part in ("train", "val", "test"):
            np.testing.assert_allclose(findings[parts == part].mean(axis=0), findings.mean(axis=0), rtol=0.1)
