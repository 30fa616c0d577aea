"""The same settings must go on giving the same predictions, or else stored trials would be reused wrongly.

A change that alters them raises `ALGORITHM_VERSION`. The first run after that records the new predictions.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import medfold
from medfold.study.trials import ALGORITHM_VERSION

PINNED = Path(__file__).with_name("pinned") / f"version{ALGORITHM_VERSION}"
TOLERANCE = 0.03
"""In log-odds. Other processors round differently, and training lets that grow: to 0.007 without AVX."""
SHARED = "split: holdout\nseeds: [0]\nevaluation.resamples: 100\nlauncher.jobs: 1\nlauncher.threads: 1\n"
BRIEF = "preprocess.size: 16\ntrain.epochs: 3\ntrain.batch_size: 16\ntrain.precision: 32\n"
STUDIES = {
    "network": BRIEF
    + """
dataset.patients: 24
variants:
  plain: {}
  averaged: {train.weight_averaging: 0.9, model.aux_head: true,
             train.balance: oversample, scheduler: plateau}
  staged: {stages: [{train.epochs: 1}], train.early_stopping.monitor: auc}
  sscl: {sscl.enabled: true, train.labelled_share: 0.5}
""",
    "multilabel": BRIEF + "dataset: table\ndataset.table: labels.csv\n",
    "fusion": "dataset.patients: 45\nmodel: radiomics\nradiomics.filters: [original]\nfusion.clinical: [age]",
}


def write_findings():
    random, rows = np.random.RandomState(0), []  # NumPy never changes this generator's numbers.
    for number in range(60):
        picture, finding = random.randint(0, 150, (16, 16)), ["a", "b", "a|b", "normal", "normal"][number % 5]
        picture[:6, :6] += 100 * ("a" in finding.split("|"))
        picture[-6:, -6:] += 100 * ("b" in finding)
        PIL.Image.fromarray(picture.astype(np.uint8)).save(f"{number}.png")
        rows.append((f"{number}.png", f"p{number}", finding))
    pd.DataFrame(rows, columns=["image", "patient", "label"]).to_csv("labels.csv", index=False)


@pytest.mark.parametrize("name", STUDIES)
def test_predictions_stay_as_they_were_recorded(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_findings()
    Path("experiment.yaml").write_text(SHARED + STUDIES[name])
    predictions = medfold.train("experiment=experiment.yaml", "output=study").predictions
    found = predictions.query("part == 'test' and variant != 'selected'").set_index(["variant", "id"])
    found, file = found.filter(like="logit_").sort_index(), PINNED / f"{name}.csv"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        found.round(4).to_csv(file)
        pytest.fail(f"Recorded {file}. Commit it, and delete the earlier version's.")
    expected = pd.read_csv(file, index_col=["variant", "id"])
    pd.testing.assert_frame_equal(found, expected, atol=TOLERANCE, rtol=0)
