import math

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import medfold
from medfold.cli import app
from medfold.errors import UserError
from medfold.nodules.risk.table import assess_risk

SMOKER = {
    **{"age": 62, "education": 4, "bmi": 27, "copd": 0, "cancer_history": 0, "family_history": 0},
    **{"current_smoker": 0, "cigarettes_per_day": 10 / 0.4021541613, "years_smoked": 27, "years_quit": 10},
    "race": "White",
}
WOMAN = {"age": 65, "female": 1, "family_history": 0, "emphysema": 1, "upper_lobe": 1, "spiculation": 1}
NODULE = {"diameter_mm": 15, "nodule_count": 2, "part_solid": 0, "non_solid": 0}


@pytest.fixture
def save(tmp_path):
    def write(*rows, name="people.csv"):
        pd.DataFrame(rows).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def log_odds(probability):
    return math.log(probability / (1 - probability))


def test_the_plcom2012_examples(save):
    changes = [{"cigarettes_per_day": 80}, {}, {"race": "Black"}, {"race": "hispanic"}]
    result = assess_risk(save(*(SMOKER | change for change in changes)))
    assert result["plcom2012"].tolist() == pytest.approx(
        [0.01750922, 0.01063928, 0.01570374, 0.00508693], abs=1e-8
    )
    assert result["plcom2012_group"].tolist() == ["high", "low", "high", "low"]
    assert result["brock"].isna().all()


def test_the_brock_example_under_either_set_of_columns(save):
    worded = {"Sex": "F", "Texture": "Solid", "Diameter mm": "15,0", "nodule_count": 2}
    for row in (WOMAN | NODULE, {key: WOMAN[key] for key in WOMAN if key != "female"} | worded):
        assert assess_risk(save(row))["brock"].item() == pytest.approx(0.4767678, abs=1e-7)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"cigarettes_per_day": 0, "years_smoked": 0}, "never smoked"),
        ({"age": 30}, "age is outside"),
        ({"bmi": ""}, "bmi is missing"),
        ({"bmi": "#DIV/0!"}, "bmi is missing"),
        ({"bmi": "inf"}, "bmi is not a number"),
        ({"education": 2.5}, "education"),
        ({"copd": 2}, "copd is not yes or no"),
        ({"current_smoker": "yes"}, "current smoker"),
        ({"years_smoked": 60}, "more than age"),
        ({"race": "other"}, "race is not"),
        ({"race": "Native Hawaiian"}, "--higher-risk-race"),
    ],
)
def test_a_row_gets_a_reason_instead_of_a_number(save, change, reason):
    result = assess_risk(save(SMOKER | change, SMOKER))
    assert result["plcom2012"].isna().tolist() == [True, False]
    assert reason in result["plcom2012_reason"][0]


def test_the_disputed_coefficient_goes_to_the_chosen_group(save):
    table = save(*(SMOKER | {"race": race} for race in ("White", "Alaska Native", "Pacific Islander")))
    white, indian, islander = assess_risk(table, higher_risk_race="pacific_islander")["plcom2012"]
    assert indian == white
    assert log_odds(islander) - log_odds(white) == pytest.approx(1.027152)


def test_marks_join_their_patients(save):
    rows = [("007", 0.9, 6, "solid"), ("007", 0.8, 15, "solid"), ("007", 0.1, 25, "solid")]
    rows += [("7", 0.9, 9, "non_solid"), ("8", 0.2, 9, "solid")]
    names = ["patient", "probability", "diameter_mm", "texture"]
    marks = save(
        *(dict(zip(names, row, strict=True), seriesuid=f"s{row[0]}") for row in rows), name="marks.csv"
    )
    people = save(*(SMOKER | WOMAN | {"patient": patient, "copd": 1} for patient in ("007", "7", "8", "9")))
    result = assess_risk(people, marks=marks)
    assert result["brock"][0] == pytest.approx(0.4767678)
    assert result["brock"].notna().tolist() == [True, True, False, False]
    expected = ["solid nodule, high risk", "no solid nodule", "no solid nodule", "no scan in the marks"]
    assert result["assessment"].tolist() == expected


@pytest.mark.parametrize("fault", [{"texture": "soild"}, {"probability": "#N/A"}, {"probability": 90}])
def test_an_unreadable_mark_never_means_no_nodule(save, fault):
    mark = {"seriesuid": "s1", "probability": 0.9, "diameter_mm": 9, "texture": "solid"}
    with pytest.raises(UserError, match=r"Row 3 .* probability from 0 to 1"):
        assess_risk(save(SMOKER | {"seriesuid": "s1"}), marks=save(mark, mark | fault, name="marks.csv"))


def test_bad_tables_and_outputs_are_refused(save):
    with pytest.raises(UserError, match="lacks: bmi"):
        assess_risk(save({key: SMOKER[key] for key in SMOKER if key != "bmi"}))
    with pytest.raises(UserError, match="overwritten"):
        assess_risk(save(SMOKER), output=save(SMOKER))


def test_the_command_keeps_text_as_text_and_says_what_it_is_for(save, tmp_path):
    table, output = save(SMOKER | {"patient": "007", "note": "=1+1"}), tmp_path / "risk.csv"
    result = CliRunner().invoke(app, ["risk", str(table), "-o", str(output)])
    assert "not for patient care" in result.output
    assert ",007,'=1+1,0.0106392" in output.read_text()


def test_a_risk_joins_a_model_as_a_clinical_feature(tmp_path):
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {"diameter_mm": random.uniform(4, 28, 60).round(1), "noise": random.normal(size=60)}
    )
    people = people.assign(age=60, female=0, family_history=0, emphysema=0, upper_lobe=1, spiculation=0)
    people = people.assign(texture="solid", nodule_count=1, label=(people["diameter_mm"] > 15).astype(int))
    people.to_csv(tmp_path / "people.csv", index=False)
    medfold.assess_risk(tmp_path / "people.csv", output=tmp_path / "risk.csv")
    data = ["dataset=features", f"dataset.table={tmp_path / 'risk.csv'}", "dataset.columns.features=[noise]"]
    study = medfold.train(*data, "fusion.clinical=[brock]", "split=holdout", f"output={tmp_path / 'study'}")
    auc = study.summary.query("part == 'test' and metric == 'auc' and `class` == 'all'").set_index("variant")
    assert auc.loc["table + clinical", "mean"] == 1
