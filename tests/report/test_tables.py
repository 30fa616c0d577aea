import msgspec
import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import confusion_matrix, roc_auc_score

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.root import Recipe
from medfold.evaluation.predictions import confusion
from medfold.learners.registry import make_learner
from medfold.report import clinical, notes
from medfold.report.load import load_results
from medfold.report.page.methods import methods
from medfold.report.records import predictions_table
from medfold.report.tables.cohort import cohort_table
from medfold.report.tables.differences import ablation_table, controls_table
from medfold.report.tables.scores import folds_table, main_table, metrics_table
from medfold.store.csv import write_csv
from medfold.store.manifest import SearchCandidate
from medfold.tasks import Binary
from medfold.wording import without_paths


def records(table):
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]


def mean_auc(predictions):
    trials = predictions.query("part == 'test'").groupby(["fold", "seed"])
    aucs = [roc_auc_score(trial["label"], trial["logit_malignant"]) for _, trial in trials]
    return np.average(aucs, weights=trials.size())


def test_variants_are_compared_on_the_folds_that_both_finished(make_study):
    results = load_results(make_study(skills={"base": 1.0, "other": 2.0}, failed=[("other", 0)]))
    shared = predictions_table(results).query("fold > 0")
    gain = mean_auc(shared.query("variant == 'other'")) - mean_auc(shared.query("variant == 'base'"))
    row = records(ablation_table(results))[2]
    assert (row["Variant"], row["Per"], row["Test"]) == ("other *", "image", "paired bootstrap")
    assert row["Difference (95% CI)"].startswith(f"{gain:+.3f} (")
    assert [name for name in row if name.endswith("p")] == ["p"]


@pytest.mark.parametrize(
    ("folds", "seeds", "subject"),
    [(1, (0,), "these models"), (1, (0, 1, 2), "recipes"), (3, (0,), "recipes")],
)
def test_one_seed_on_one_split_makes_no_claim_about_recipes(make_study, folds, seeds, subject):
    table = ablation_table(load_results(make_study(skills={"a": 1, "b": 2}, folds=folds, seeds=seeds)))
    assert {row["Compares"] for row in records(table)} == {subject}
    assert ("no claim about their recipes" in " ".join(table.notes)) == (subject != "recipes")


def test_independent_cases_get_delong_and_mcnemar(make_study):
    results = load_results(make_study(folds=1, images=1, patients=150))
    assert [row["Test"] for row in records(controls_table(results))] == ["DeLong", "McNemar"] * 2
    assert any("DeLong's interval" in note for note in metrics_table(results, "test").notes)


def test_the_main_table_fits_a_terminal(make_study):
    table = main_table(load_results(make_study(seeds=(0, 1))))
    assert sum(max(map(len, column)) + 3 for column in zip(table.header, *table.rows, strict=True)) <= 100


def test_without_a_positive_class_neither_is_named(make_study):
    results = load_results(make_study(task=Binary(("left", "right"))))
    table = main_table(results)
    assert "Sens." not in table.header
    assert "positive class is" not in " ".join(table.notes)


def test_an_ensemble_scores_the_mean_probability_of_each_folds_seeds(make_study):
    single, joined = (
        load_results(make_study(seeds=(3, 4, 5), temperature_scaling=True, ensemble=ensemble))
        for ensemble in (False, True)
    )
    assert list(joined.of("compact").trials) == [(0, 3), (1, 3), (2, 3)]
    seeds = [expit(single.of("compact").trials[1, seed].log_odds) for seed in (3, 4, 5)]
    assert expit(joined.of("compact").trials[1, 3].log_odds) == pytest.approx(np.mean(seeds, axis=0))
    assert joined.decisions["0-1-4"].temperature == single.decisions["0-1-4"].temperature
    assert "mean probability of 3 seeds" in notes.decisions(joined)


def test_the_cohort_counts_patients_and_shows_no_rare_value(make_study):
    study = make_study()
    cases = study.cases()
    cases["site"] = cases["patient"]
    cases.loc[cases["patient"] == "PT00003", "Gender"] = "only one"
    cases.loc[cases["patient"] < "PT00002", "Gender"] = "f "
    write_csv(study.path / "cases.csv", cases)
    rows = dict(cohort_table(load_results(study)).rows)
    ages = cases.drop_duplicates("patient")["Patient Age"].astype(int)
    assert (rows["Images"], rows["Patients"], rows["Images: benign"]) == ("180", "60", "90 (50%)")
    assert rows["Patient Age"] == f"{ages.mean():.1f} ± {ages.std():.1f}"
    assert rows.pop("site") == "hidden"
    assert len(list(rows)[5:]) == 1  # The rare value is hidden, and so is one of the two others.
    assert list(rows)[5] in ("Gender: M", "Gender: f")


def test_the_confusion_matrix_counts_an_image_once(make_study):
    results = load_results(make_study(seeds=(0, 1, 2)))
    tested = predictions_table(results).query("variant == 'compact' and part == 'test'")
    expected = confusion_matrix(tested["label"], tested["predicted"]) / 3
    np.testing.assert_allclose(confusion(results.of("compact").trials), expected)


def test_a_search_shows_each_folds_winner(make_study):
    study = make_study(skills={"compact": 2.0, "selected": 0})
    tried = [(0.1, "done", 0.7), (0.01, "done", 0.9), (1.0, "pruned", 0.95)]
    candidates = tuple(SearchCandidate(0, {"optimizer.lr": rate}, *outcome) for rate, *outcome in tried)
    study.write_manifest(msgspec.structs.replace(study.manifest(), candidates=candidates))
    results = load_results(study)
    assert [row[-1] for row in folds_table(results).rows] == ["optimizer.lr=0.01", "compact", "compact"]
    assert "tried 3 candidates in all, and set optimizer.lr" in methods(results)["variants"]


@pytest.mark.parametrize(
    ("fusion", "said"),
    [
        (Fusion(), {"The network", "AdamW"}),
        (Fusion(("radiomics",)), {"SVM", "ICC"}),
        (Fusion(("embeddings",)), {"SVM", "The network"}),
        (Fusion(("embeddings",), network="trained"), {"SVM", "The network", "AdamW"}),
    ],
)
def test_the_methods_name_only_the_steps_that_ran(fusion, said):
    text = str(make_learner(Recipe(fusion=fusion), None).methods())
    assert {word for word in ("SVM", "ICC", "The network", "AdamW") if word in text} == said


@pytest.mark.parametrize(
    ("column", "is_age"), [("Age", 1), ("PatientAge", 1), ("AGE_YEARS", 1), ("stage", 0), ("Image", 0)]
)
def test_age_is_found_under_any_spelling(column, is_age):
    assert clinical.is_named(column, "age") == is_age


@pytest.mark.parametrize("path", ["/data/w", "~/My Data/w", r"C:\My Data\w", "../w", "weights/w.safetensors"])
def test_paths_leave_names(path):
    assert (
        without_paths(f"torchvision/resnet18, from={path}, lr=0.1")
        == "torchvision/resnet18, from=(a file), lr=0.1"
    )
