"""Reported figures, recomputed from the predictions. The studies hold made-up scores."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics

from medfold.config.schema.evaluation import Evaluation
from medfold.config.schema.fusion import Fusion
from medfold.config.schema.root import Recipe
from medfold.config.schema.split import Split
from medfold.config.schema.training import Model
from medfold.evaluation.arrays import softmax_log_odds
from medfold.evaluation.significance import compare
from medfold.report import notes
from medfold.report.load import load_results
from medfold.report.page.answer import answer, headline_figures
from medfold.report.page.methods import methods
from medfold.report.records import predictions_table, summary_table
from medfold.report.tables.cohort import cohort_table
from medfold.report.tables.scores import folds_table, main_table
from medfold.report.tables.subgroups import subgroups_table
from medfold.store.csv import write_csv
from medfold.store.folder import StudyFolder
from medfold.store.manifest import DataRecord, Manifest, TrialEntry, TrialRecord, Variant
from medfold.tasks import Binary, Multiclass

BINARY, THREE = Binary(("well", "ill"), "ill"), Multiclass(("a", "b", "c"))


def people(labels, images=1, task=BINARY, **columns):
    """A row per image of each patient, whose label is a class's number."""
    patient = np.repeat(np.arange(len(labels)), images)
    table = pd.DataFrame({"label": np.array(task.classes)[np.array(labels, int)], **columns}).iloc[patient]
    names = [f"P{number}" for number in patient]
    ids = [f"{name}/{row}.png" for row, name in enumerate(names)]
    return table.assign(id=ids, patient=names, group=names, unit=names, number=patient).reset_index(drop=True)


def rotating(cases, folds=5):
    """Each fold's parts: it tests one block of patients and validates on the next."""
    block = (cases["number"] // 2 % folds).to_numpy()
    return [np.select([block == f, block == (f + 1) % folds], ["test", "val"], "train") for f in range(folds)]


def binary(scores):
    return np.column_stack([-np.asarray(scores), scores])


@pytest.fixture(scope="session")
def results_of(tmp_path_factory):
    def build(
        cases, folds, log_odds, task=BINARY, recipes=None, seeds=(0,), method="kfold", rule=None, **chosen
    ):
        """`log_odds` is an array, or a function of the variant, fold and seed. NaN rows are not stored."""
        folder, entries = StudyFolder(tmp_path_factory.mktemp("study")), []
        recipes = recipes or {"net": Recipe()}
        for name, (fold, parts), seed in (
            (n, f, s) for n in recipes for f in enumerate(folds) for s in seeds
        ):
            entries.append(TrialEntry(name, fold, seed, f"{len(entries)}", "done"))
            own = log_odds(name, fold, seed) if callable(log_odds) else log_odds
            table = pd.DataFrame(own, columns=[f"logit_{each}" for each in task.classes])
            table = table.assign(part=parts, id=cases["id"])[~np.isin(parts, ["train", ""])].dropna()
            write_csv(folder.trial(entries[-1].folder).path / "predictions.csv", table)
            folder.trial(entries[-1].folder).write_record(TrialRecord("done"))
        write_csv(folder.path / "cases.csv", cases.drop(columns="number"))
        splits = pd.concat(cases[["id"]].assign(fold=fold, part=parts) for fold, parts in enumerate(folds))
        write_csv(folder.path / "splits.csv", splits[splits["part"] != ""])
        manifest = Manifest(
            command="",
            packages={},
            data=DataRecord(
                "made-up", "", task.record, "patient", rule, clinical=tuple(cases.filter(["Sex"]))
            ),
            split=Split(method),
            evaluation=Evaluation(resamples=100, **chosen),
            variants=tuple(Variant(name, "model", recipe) for name, recipe in recipes.items()),
            trials=tuple(entries),
        )
        folder.write_manifest(manifest)
        return load_results(folder)

    return build


def figure(results, metric, level="image", name="all", part="test"):
    table = summary_table(results).set_index(["part", "level", "class", "metric"])
    return table.loc[(part, level, name, metric), "mean"]


def test_a_seed_that_never_finds_the_disease_is_not_skipped(results_of):
    cases = people(ill := np.arange(40) % 2)
    results = results_of(cases, rotating(cases), lambda _, fold, seed: binary(ill - 0.5 - seed), seeds=(0, 1))
    assert [figure(results, metric) for metric in ("precision", "mcc")] == [0.5, 0.5]


def test_small_easy_sites_do_not_lift_the_headline(results_of):
    random, site = np.random.default_rng(0), np.repeat([0, 1, 2], [500, 20, 20])
    ill = np.arange(540) % 2
    scores = np.where(site == 0, 0.66, 8) * (ill - 0.5) + random.normal(size=540)
    folds = [np.where(site == f, "test", np.where(np.arange(540) % 10 < 2, "val", "train")) for f in range(3)]
    results = results_of(people(ill), folds, binary(scores), method="by_site")
    assert figure(results, "auc") == pytest.approx(metrics.roc_auc_score(ill, scores), abs=0.04)
    assert figure(results, "accuracy") == pytest.approx(np.mean((scores > 0) == ill))
    # That the sites differ is no doubt about whether the model beats chance on them.
    chance = results.of("net").changed(lambda trial: replace(trial, log_odds=0 * trial.log_odds))
    assert compare(results.of("net"), chance, "auc").p < 0.001


def test_a_small_site_is_hidden_among_the_folds(results_of):
    site = np.repeat([0, 1, 2], [40, 20, 4])
    folds = [np.where(site == f, "test", np.where(np.arange(64) % 4 < 2, "val", "train")) for f in range(3)]
    results = results_of(people(np.arange(64) % 2), folds, binary(np.arange(64.0) % 3), method="by_site")
    assert [row[1] for row in folds_table(results).rows] == ["40", "hidden", "hidden"]


def test_the_final_model_gives_a_patient_its_own_risk_under_any(results_of):
    random, cases = np.random.default_rng(0), people(np.arange(900) % 3 == 0, 6)
    cases.loc[cases.index % 6 > 0, "label"] = "well"
    folds = [np.where(cases["number"] >= 600, "external_abroad", parts) for parts in rotating(cases, 3)]
    scores = random.normal(-3, size=len(cases)) + 1.5 * (cases["label"] == "ill")
    patients = predictions_table(results_of(cases, folds, binary(scores), rule="any"), "patient")
    assert patients.query("part == 'external_abroad'")["prob_ill"].mean() == pytest.approx(1 / 3, abs=0.03)


def test_a_fold_of_one_class_is_named(results_of):
    cases = people([0, 1] * 20 + [0] * 10)
    folds = [
        np.where(cases.index // 20 == f, "test", np.where(cases.index % 4 < 2, "val", "train"))
        for f in range(3)
    ]
    results = results_of(cases, folds, binary(np.arange(50.0) % 2 - 0.5), method="by_site")
    assert "AUC leaves out 1 fold" in " ".join(main_table(results).notes)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_a_rare_class_that_is_always_missed_counts_in_full(results_of):
    labels = np.arange(50) % 2
    labels[[0, 2]] = 2  # In two of the five folds.
    cases, predicted = people(labels, task=THREE), labels % 2
    results = results_of(cases, rotating(cases), softmax_log_odds(3 * np.eye(3)[predicted]), THREE)
    assert figure(results, "balanced_accuracy") == pytest.approx(2 / 3)
    assert figure(results, "precision") == pytest.approx(
        metrics.precision_score(labels, predicted, average="macro")
    )
    assert np.isnan(figure(results, "precision", name="c"))


def test_calibration_error_comes_from_the_pooled_predictions(results_of):
    random = np.random.default_rng(0)
    risk = random.random(120)
    cases = people(ill := random.random(120) < risk)
    results = results_of(cases, rotating(cases), binary(logit(risk)))
    gaps = pd.Series(risk - ill).groupby((10 * risk).astype(int)).sum()
    assert figure(results, "calibration_error") == pytest.approx(gaps.abs().sum() / 120)


def test_a_small_subgroup_is_pooled_with_its_counts_and_no_value_gets_a_row(results_of):
    random, ill = np.random.default_rng(0), np.arange(120) % 2
    women = [*range(0, 24, 2), 1, 3, 5]
    sex = np.where(np.isin(np.arange(120), women), "F", np.where(np.arange(120) > 110, None, "M"))
    scores = ill - 0.5 + random.normal(size=120)
    cases = people(ill, Sex=sex)
    rows = {
        row[0]: row[1:] for row in subgroups_table(results_of(cases, rotating(cases), binary(scores))).rows
    }
    size, auc, _, sensitivity, specificity = rows["Sex: F"]
    found, cleared = (scores[women[-3:]] > 0).sum(), (scores[women[:-3]] < 0).sum()
    assert (size, auc[:5]) == ("15", f"{metrics.roc_auc_score(ill[women], scores[women]):.3f}")
    assert (sensitivity, specificity) == (
        f"{found / 3:.3f} ({found}/3)",
        f"{cleared / 12:.3f} ({cleared}/12)",
    )
    assert rows["Sex: not given"][0] == "9"


@pytest.mark.parametrize("women", [[*range(2), *range(50, 70)], [0, 40, 80]])
def test_a_small_cell_cannot_be_read_or_worked_out(results_of, women):
    cases = people(np.arange(120) % 2, Sex=np.where(np.isin(np.arange(120), women), "F", "M"))
    parts = np.repeat(["test", "val", "train"], [30, 20, 70])
    results = results_of(cases, [parts], binary(np.random.default_rng(0).normal(size=120)), method="holdout")
    assert subgroups_table(results) is None
    table = cohort_table(results)
    assert {row[table.header.index("Test")] for row in table.rows if row[0].startswith("Sex")} <= {"hidden"}


def test_few_positives_cannot_support_a_target_and_the_final_model_uses_all_folds(results_of):
    random, ill = np.random.default_rng(0), np.arange(100) % 2
    cases, scores = people(ill), 1.5 * ill + random.normal(size=100)
    results = results_of(
        cases, rotating(cases), binary(scores), threshold="sensitivity", target_sensitivity=0.95
    )
    assert "hold 10 positive patients. So few cannot support" in " ".join(answer(results))
    assert "cannot support" in " ".join(main_table(results).notes)
    final = results.decisions["final net"]
    called = BINARY.calibrate(binary(scores), final)[:, 1] > final.thresholds["image"][1]
    assert called[ill == 1].sum() == 48  # The fewest of all 50 that reach 0.95.


@pytest.mark.parametrize("slices", [1, 5, 20])
def test_the_most_suspicious_slice_does_not_cost_a_patient_its_specificity(results_of, slices):
    random, cases = np.random.default_rng(0), people(np.arange(600) % 2, slices)
    scores = random.normal(-1.645, size=len(cases)) + 4 * (cases["label"] == "ill")
    results = results_of(cases, rotating(cases), binary(scores), rule="any")
    assert figure(results, "specificity", "patient") == pytest.approx(0.95, abs=0.03)


@pytest.fixture(scope="module")
def with_and_without_external(results_of):
    """252 volumes of the main data, 25 of them left out, and 99 external ones that one variant lacks."""
    random, cases = np.random.default_rng(0), people(np.arange(351) % 2, 5, Sex=["F", "M", "M"] * 117)
    cases["id"] = cases["patient"] + ".nii#" + (cases.index % 5).astype(str)
    abroad, left_out = cases["number"] >= 252, cases["number"] < 25
    folds = [np.select([abroad, left_out], ["external_abroad", ""], parts) for parts in rotating(cases)]
    recipes = {
        "small": Recipe(model=Model("compact")),
        "large": Recipe(model=Model("resnet18")),
        "forest": Recipe(fusion=Fusion(("radiomics",), classifier="forest")),
        "ridge": Recipe(fusion=Fusion(clinical=("Sex",), classifier="logistic")),
    }
    scores = random.normal(size=(4, 5, len(cases))) + (cases["label"] == "ill").to_numpy() * [
        [[3]],
        [[1]],
        [[1]],
        [[1]],
    ]
    scores[3, :, abroad] = np.nan

    def log_odds(name, fold, seed):
        return binary(scores[list(recipes).index(name), fold])

    alone = results_of(
        cases[~abroad], [f[~abroad] for f in folds], lambda *run: log_odds(*run)[~abroad], recipes=recipes
    )
    return results_of(cases, folds, log_odds, recipes=recipes), alone


def test_the_methods_give_each_count_for_what_it_is_and_describe_every_variant(with_and_without_external):
    text = " ".join(methods(with_and_without_external[0]).values())
    assert "held 1,260 slices of 252 volumes of 252 patients" in text
    assert re.search("left out 125 slices .* leaves 1,135 slices of 227 volumes", text)
    assert "external abroad set, of 495 slices of 99 volumes of 99 patients" in text
    for name, word in {"small": "compact", "large": "resnet18", "forest": "forest", "ridge": "ridge"}.items():
        assert re.search(f'For "{name}": [^:]*{word}', text)


def test_an_external_set_changes_nothing_about_the_main_data(with_and_without_external):
    both, alone = with_and_without_external
    assert {topic: text for topic, text in methods(both).items() if topic != "external"} == methods(alone)
    assert [row[:2] for row in cohort_table(both).rows] == cohort_table(alone).rows
    assert answer(both)[0] == answer(alone)[0]


def test_a_variant_that_a_set_cannot_feed_is_not_scored_there(with_and_without_external):
    results = with_and_without_external[0]
    cells = {tuple(row[:2]): row[2] for row in main_table(results).rows}
    assert [name for (name, _), cell in cells.items() if cell == "not scored"] == ["ridge"] * 2
    assert (
        float(cells["ridge", "patient, test"][:5])
        > 0.5
        < float(cells["forest", "slice, external abroad"][:5])
    )


def test_the_headline_is_per_patient_and_each_verdict_names_its_set(with_and_without_external):
    results = with_and_without_external[0]
    summary = summary_table(results).query("variant == 'small' and `class` == 'all' and metric == 'auc'")
    auc = summary.set_index(["part", "level"])["mean"]
    assert headline_figures(results)[0][:2] == ("AUC per patient", f"{auc['test', 'patient']:.3f}")
    internal, external, _ = answer(results)
    assert re.match(rf"On the internal .* {auc['test', 'image']:.3f} \(.*\) per slice", internal)
    assert re.match(
        rf"On the external abroad .* {auc['external_abroad', 'image']:.3f} \(.*\) per slice", external
    )


def test_the_final_model_gives_risks_and_states_its_cut_off(results_of):
    random, ill = np.random.default_rng(0), np.arange(1500) % 5 == 0
    cases = people(ill)
    folds = [np.where(cases.index >= 1000, "external_abroad", parts) for parts in rotating(cases, 3)]
    results = results_of(cases, folds, binary(4 * (ill - 0.5 + random.normal(size=1500))))
    abroad = predictions_table(results).query("part == 'external_abroad'")
    assert (len(abroad), abroad["prob_ill"].mean()) == (500, pytest.approx(0.2, abs=0.02))
    cutoff = expit(results.decisions["final net"].thresholds["image"][1])
    assert ((abroad["prob_ill"] > cutoff) == (abroad["predicted"] == "ill")).all()
    assert f"a probability of {cutoff:.3g} for ill" in answer(results)[-1]
    assert "calibration was fitted on all out-of-fold" in notes.final_model(results)


def by_scikit_learn(table, task):
    """One seed's overall figures."""
    truth, predicted = table["label"], table["predicted"]
    classes = [task.positive] if task.positive else list(task.classes)
    counted = {"labels": classes, "average": "macro", "zero_division": np.nan if task.positive else 0}

    def ranking(score, name):
        folds = [fold for _, fold in table.groupby("fold") if (fold["label"] == name).nunique() == 2]
        values = [score(fold["label"] == name, fold[f"logit_{name}"]) for fold in folds]
        return np.average(values, weights=list(map(len, folds)))

    return {
        "auc": np.mean([ranking(metrics.roc_auc_score, name) for name in classes]),
        "average_precision": np.mean([ranking(metrics.average_precision_score, name) for name in classes]),
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "sensitivity": metrics.recall_score(truth, predicted, **counted),
        "precision": metrics.precision_score(truth, predicted, **counted),
        "f1": metrics.f1_score(truth, predicted, **counted),
        "kappa": metrics.cohen_kappa_score(truth, predicted),
        "brier": sum(metrics.brier_score_loss(truth == name, table[f"prob_{name}"]) for name in classes),
        "cross_entropy": metrics.log_loss(truth, table[[f"prob_{name}" for name in sorted(task.classes)]]),
    }


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([BINARY, THREE]), st.integers(1, 2), st.booleans())
def test_the_summary_follows_from_the_predictions(results_of, seed, task, seeds, calibrated):
    random, classes = np.random.default_rng(seed), len(task.classes)
    labels = np.append(np.repeat(range(classes), 8), random.choice(2, random.integers(10, 60)))
    cases = people(labels, random.integers(1, 4, len(labels)), task)
    block = np.append(np.arange(8 * classes) % 4, random.choice([0, 0, 0, 1, 2], len(labels)))[
        cases["number"]
    ]
    folds = [np.select([block == f, block == 3], ["test", "val"], "train") for f in range(3)]
    truth = (cases["label"].to_numpy()[:, None] == np.array(task.classes)).astype(float)

    def log_odds(*_):
        return softmax_log_odds(np.round(truth + random.normal(size=truth.shape) - np.arange(classes), 1))

    results = results_of(cases, folds, log_odds, task, seeds=range(seeds), temperature_scaling=calibrated)
    for level in ("image", "patient"):
        tested = predictions_table(results, level).query("part == 'test'")
        expected = pd.DataFrame([by_scikit_learn(own, task) for _, own in tested.groupby("seed")]).mean()
        found = {metric: figure(results, metric, level) for metric in expected.index}
        assert found == pytest.approx(expected.to_dict(), nan_ok=True)
