import numpy as np
import pandas as pd
import pytest

from medfold.config.schema.dataset import Columns, Dataset
from medfold.config.schema.split import Split
from medfold.data.cohort import build_cohort
from medfold.data.sources.registry import read_cases
from medfold.errors import UserError
from medfold.learners.fusion.columns import ready_made_block

MEASURED = [f"f{number}" for number in range(6)]


@pytest.fixture
def table():
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 6)).round(4), columns=MEASURED)
    return numbers.assign(label=["benign"] * 40 + ["malignant"] * 40)


@pytest.fixture
def cohort_of(tmp_path):
    def build(table, **columns):
        table.to_csv(tmp_path / "features.csv", index=False)
        dataset = Dataset(source="features", table=str(tmp_path / "features.csv"), columns=Columns(**columns))
        return build_cohort(read_cases(dataset, tmp_path), None, dataset, Split())

    return build


def warnings(cohort):
    return " ".join(finding.message for finding in cohort.record.findings if finding.severity == "warning")


def test_only_measurements_become_features(table, cohort_of):
    others = {"Nr": range(80), "Patient ID": np.arange(80)[::-1] // 2, "note": "text", "age": 50}
    table = table.assign(**others, lesion_id=np.arange(80)[::-1], diagnostics_Mask_VoxelNum=7)
    cohort = cohort_of(table, clinical=("age",))
    assert list(ready_made_block(cohort.table)) == MEASURED
    assert cohort.table["group"].nunique() == 40
    assert list(ready_made_block(cohort_of(table, features=("F1", "diag*")).table)) == [
        "f1",
        table.columns[-1],
    ]


def test_a_column_with_no_name_is_no_feature_but_one_that_is_mostly_missing_is(table, cohort_of):
    table = table.assign(
        f0=table["f0"].astype(object).where(table.index % 4 == 0, "#N/A"), **{"": table["f1"]}
    )
    assert list(ready_made_block(cohort_of(table).table)) == MEASURED


def test_repeated_rows_stay_together_but_equal_categories_do_not(table, cohort_of):
    assert cohort_of(pd.concat([table, table[:5]])).table["group"].nunique() == 80
    assert cohort_of(table.assign(**(table[MEASURED] > 0).astype(int))).table["group"].nunique() == 80


def test_rows_of_one_case_stay_together(table, cohort_of):
    cases = [f"C{number // 2:04}" for number in range(80)]
    assert cohort_of(table.assign(case_id=cases)).table["group"].nunique() == 40


def test_the_fingerprint_follows_the_values(table, cohort_of):
    assert cohort_of(table).record.fingerprint != cohort_of(table.eval("f0 = f0 + 1")).record.fingerprint


def test_columns_that_give_the_label_away_are_flagged(table, cohort_of):
    assert not warnings(cohort_of(table))
    assert "away: code" in warnings(cohort_of(table.assign(code=np.arange(80) // 40)))
    many = pd.concat([table, table.eval("f0 = f0 + 1")], ignore_index=True)
    proof = np.where((many["label"] == "benign") & (many.index < 80), "follow-up", "biopsy")
    assert "proof has a value that rules out malignant" in warnings(
        cohort_of(many.assign(proof=proof), clinical=("proof",))
    )


def test_faults_are_named(table, cohort_of):
    with pytest.raises(UserError, match=r"Row 2 has '<0\.5' in the column 'f2'"):
        cohort_of(table.assign(f2=["<0.5"] * 60 + ["0.7"] * 20))
    with pytest.raises(UserError, match=r"Row 5 has '1\.2\.3' in the column 'f2'"):
        cohort_of(table.assign(f2=table["f2"].astype(object).where(table.index != 3, "1.2.3")))
    with pytest.raises(UserError, match=r"dataset\.columns\.patient=id"):
        cohort_of(table.assign(id=np.arange(80) % 2))
