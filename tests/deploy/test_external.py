import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import medfold


def test_the_report_scores_an_external_set_as_predict_does(tmp_path):
    random = np.random.default_rng(0)
    for name, patients in (("main", 100), ("abroad", 60)):
        ill = np.repeat(np.arange(patients) % 4 == 0, 2)
        table = pd.DataFrame(random.normal(size=(len(ill), 6)) + 0.6 * ill[:, None]).add_prefix("feature")
        table = table.assign(
            id=[f"{name}{row}" for row in range(len(ill))], label=np.where(ill, "ill", "normal")
        )
        table.assign(patient=[f"{name}{row // 2}" for row in range(len(ill))]).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    data = [
        "dataset=features",
        f"dataset.table={tmp_path}/main.csv",
        f"dataset.external.abroad.table={tmp_path}/abroad.csv",
    ]
    settings = [
        "evaluation.threshold=youden",
        "evaluation.resamples=100",
        "launcher.jobs=1",
        "fusion.lasso=false",
    ]
    study = medfold.train(*data, *settings, f"output={tmp_path}/study")
    scores = medfold.predict(study.path, tmp_path / "abroad.csv")

    reported = study.summary.query("variant == 'table' and part == 'external_abroad' and `class` == 'all'")
    for level, table in {"image": scores.images, "patient": scores.pooled["patient"]}.items():
        ill, called = table["patient"].str[6:].astype(int) % 4 == 0, table["predicted"] == "ill"
        expected = [
            roc_auc_score(ill, table["prob_ill"]),
            recall_score(ill, called),
            recall_score(~ill, ~called),
        ]
        figures = reported[reported["level"] == level].set_index("metric")["mean"]
        assert figures[["auc", "sensitivity", "specificity"]].tolist() == pytest.approx(expected)
        assert figures["brier"] == pytest.approx(np.mean((table["prob_ill"] - ill) ** 2))
        assert (called == (table["prob_ill"] > scores.cutoffs[level]["ill"])).all()
        assert f"{scores.cutoffs[level]['ill']:.3f}" in (study.path / "tables/cutoffs.md").read_text()
