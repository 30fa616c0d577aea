import html
import re

import msgspec
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from medfold.evaluation.decision import Decision
from medfold.report.build import build_report
from medfold.store.csv import read_csv
from medfold.tasks import Multiclass, Multilabel

HOSTILE = Multiclass(("=1+1", "<b>x</b>", "a_b & 5% $x^$", "../胸"))
WITH_PATH = "pretrained=/home/someone/w.pt"

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def read(study, name):
    text = {"variant", "part", "level", "class", "metric", "id", "patient", "label", "predicted", "ci_method"}
    return read_csv(study.path / f"{name}.csv", lambda column: column not in text)


@pytest.fixture(scope="module")
def sweep(make_study):
    skills = {"small": 1.5, "large": 3.0, WITH_PATH: 1.0, "selected": 0}
    study = make_study(
        task=HOSTILE, skills=skills, patients=120, seeds=(0, 1), external=True, failed=[(WITH_PATH, 1)]
    )
    return study, build_report(study)


@pytest.fixture(scope="module")
def labels(make_study):
    study = make_study(
        task=Multilabel(("mass", "all", "edema")),
        folds=1,
        images=1,
        patients=150,
        threshold="sensitivity",
        temperature_scaling=True,
    )
    build_report(study)
    return study


def test_the_files_have_their_columns(sweep):
    study, _ = sweep
    classes = [f"{kind}_{name}" for kind in ("prob", "logit") for name in HOSTILE.classes]
    origin = ["variant", "seed", "fold", "part"]
    assert list(read(study, "predictions")) == [*origin, "id", "patient", "label", "predicted", *classes]
    assert list(read(study, "metrics")) == [*origin, "level", "class", "metric", "value"]
    assert (
        ",".join(read(study, "summary"))
        == "variant,part,level,class,metric,mean,sd,ci_low,ci_high,ci_method,n,seed_sd"
    )
    assert "\n=" not in (study.path / "summary.csv").read_text().replace(",", "\n")


def test_every_table_and_figure_comes_in_each_format(sweep):
    study, _ = sweep
    per_part = ["metrics", "classes", "metrics_external_abroad", "classes_external_abroad"]
    tables = ["main", "ablation", "controls", "folds", "subgroups", "cohort", "cost", "cutoffs", *per_part]
    assert {file.name for file in (study.path / "tables").iterdir()} == {
        f"{name}.{kind}" for name in tables for kind in ("md", "tex", "docx")
    }
    drawn = ("roc", "precision_recall", "calibration", "decision_curve", "confusion", "comparison")
    figures = ["learning_curves", *drawn, *(f"{name}_external_abroad" for name in drawn)]
    assert {file.name for file in (study.path / "figures").iterdir()} == {
        f"{name}.{kind}" for name in figures for kind in ("png", "pdf")
    }


def test_metrics_follow_from_the_predictions(sweep):
    study, _ = sweep
    trial = "variant == 'large' and seed == 1 and fold == 2 and part == 'test'"
    images = read(study, "predictions").query(trial)
    values = read(study, "metrics").query(trial).set_index(["level", "class", "metric"])["value"]
    columns = [f"prob_{name}" for name in HOSTILE.classes]
    patients = images.groupby(["patient", "label"], as_index=False)[columns].mean()
    for level, table in (("image", images), ("patient", patients)):
        aucs = [roc_auc_score(table["label"] == name, table[f"prob_{name}"]) for name in HOSTILE.classes]
        assert [values[level, name, "auc"] for name in (*HOSTILE.classes, "all")] == pytest.approx(
            [*aucs, np.mean(aucs)]
        )
    assert values["image", "all", "accuracy"] == pytest.approx(
        accuracy_score(images["label"], images["predicted"])
    )


def test_the_spread_in_the_summary_follows_from_the_metrics(sweep):
    study, _ = sweep
    keys = ["variant", "part", "level", "class", "metric"]
    expected = read(study, "metrics").groupby(keys)["value"].agg(["std", "count"])
    summary = read(study, "summary").set_index(keys).loc[expected.index]
    np.testing.assert_allclose(summary[["sd", "n"]], expected, atol=1e-12)
    assert set(summary.query("part == 'val' or metric == 'calibration_error'")["ci_method"]) == {"none"}
    tested = summary.query("part != 'val' and n > 0 and metric != 'calibration_error'")
    assert ((tested["ci_low"] <= tested["mean"]) & (tested["mean"] <= tested["ci_high"])).all()


def test_the_main_table_leads_with_the_selection_and_marks_unfinished_variants(sweep):
    _, table = sweep
    names = [row[0] for row in table.rows[:6]]
    assert names == ["selected", "small", "large", "pretrained=(a file) #4 *", "majority", "thumbnail"]


def test_every_table_carries_the_caveats(sweep):
    for file in (sweep[0].path / "tables").glob("*.md"):
        for caveat in ("The data is synthetic.", "The budget was reduced.", "2 failed"):
            assert caveat in file.read_text(), file.name


def test_the_page_stands_alone_and_names_no_patient_or_path(sweep):
    page = re.sub(r'"data:image/png;base64,[^"]+"', "", (sweep[0].path / "report.html").read_text())
    assert not re.search(r"PT\d|scans/|someone|https?:|<script|<link|<b>x", page)
    assert str(sweep[0].path) not in page
    assert html.escape("<b>x</b>") in page
    landmarks = ["reached an AUC of", "near-duplicate images were kept", "<table>", "<img", "3-fold", "CLAIM"]
    places = [page.index(text) for text in landmarks]
    assert places == sorted(places)


def test_errors_are_listed_most_confident_first(sweep):
    study, _ = sweep
    errors = read(study, "errors").query("variant == 'thumbnail' or variant == 'small' and part == 'test'")
    wrong = read(study, "predictions").query("variant == 'small' and part == 'test' and label != predicted")
    assert errors["confidence"].is_monotonic_decreasing
    assert len(errors) == len(errors.merge(wrong[["id", "label", "predicted"]].drop_duplicates())) > 10


def test_thresholds_reach_their_target_on_validation_data(labels):
    summary = read(labels, "summary").query(
        "variant == 'compact' and part == 'val' and metric == 'sensitivity'"
    )
    assert set(summary["class"]) == {"mass", "all (class)", "edema", "all"}
    assert set(summary["level"]) == {"image", "patient"}
    assert (summary["mean"] >= 0.9).all()


def test_the_stored_decision_reproduces_the_predictions(labels):
    decisions = msgspec.json.decode((labels.path / "decisions.json").read_bytes(), type=dict[str, Decision])
    stored = labels.trial("0-0-0").predictions().set_index("id").filter(like="logit_")
    written = read(labels, "predictions").query("variant == 'compact'").set_index("id").loc[stored.index]
    log_odds = stored.to_numpy() / decisions["0-0-0"].temperature
    called = log_odds > decisions["0-0-0"].thresholds["image"]
    assert decisions["0-0-0"].temperature != 1
    np.testing.assert_allclose(written.filter(like="logit_"), log_odds)
    np.testing.assert_array_equal(written.filter(like="predicted_"), called)
    truth = labels.cases().set_index("id").filter(like="label_").loc[stored.index]
    pd.testing.assert_frame_equal(written.filter(like="label_"), truth)


def test_a_tiny_study_with_undefined_figures_still_gets_its_report(make_study):
    study = make_study(patients=16, images=1, folds=1)
    cases = read_csv(study.path / "cases.csv").drop(columns=["patient", "site"]).assign(label="benign")
    cases.to_csv(study.path / "cases.csv", index=False)
    table = build_report(study)
    assert table.rows[0][table.header.index("AUC (95% CI)")] == "undefined"
    assert not re.search(r"\bnan\b", re.sub(r'base64,[^"]+', "", (study.path / "report.html").read_text()))
