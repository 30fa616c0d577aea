import pytest

from medfold.errors import UserError
from medfold.report.load import load_results
from medfold.store.csv import write_csv


def test_nothing_is_fitted_on_test_cases(make_study):
    study = make_study(threshold="youden", temperature_scaling=True)
    trial, fitted = study.trial("0-0-0"), load_results(study).decisions["0-0-0"]

    def after_scaling(part):
        table = trial.predictions()
        table.loc[table["part"] == part, ["logit_benign", "logit_malignant"]] *= 3
        write_csv(trial.path / "predictions.csv", table)
        return load_results(study).decisions["0-0-0"]

    assert after_scaling("test") == fitted
    assert after_scaling("val").temperature == pytest.approx(3 * fitted.temperature, rel=1e-2)


def test_the_leading_variant_is_chosen_on_validation_data(make_study):
    study = make_study(skills={"weak": 0.5, "strong": 4.0}, folds=1)
    table = study.trial("1-0-0").predictions()
    table.loc[table["part"] == "test", ["logit_benign", "logit_malignant"]] *= -1
    write_csv(study.trial("1-0-0").path / "predictions.csv", table)
    assert load_results(study).lead == "strong"


@pytest.mark.parametrize(
    "content", ["", "part,id\ntest,x\n", "part,id,logit_benign,logit_malignant\ntest,x,1,-1\n"]
)
def test_damaged_predictions_are_named(make_study, content):
    study = make_study(folds=1)
    (study.trial("0-0-0").path / "predictions.csv").write_text(content)
    with pytest.raises(UserError, match="0-0-0 are damaged"):
        load_results(study)


def test_a_study_with_no_finished_trial_says_so(make_study):
    study = make_study(folds=1, failed=[(name, 0) for name in ("compact", "majority", "thumbnail")])
    with pytest.raises(UserError, match="has finished"):
        load_results(study)
