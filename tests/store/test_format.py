"""`format1/` holds a study of the phantom as format version 1 stored it. It must never be written again.

Its weights are not kept. `tensors.json` has their names, types and shapes, which are filled with seeded
numbers, and `scores.csv` has what format 1's models made of those.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import medfold
from medfold.store.manifest import FORMAT_VERSION

STORED = Path(__file__).with_name("format1")


def made_up(name, dtype, shape, random):
    if name.endswith(("running_var", "std")) or (name.endswith("weight") and len(shape) == 1):
        return random.uniform(0.5, 1.5, shape).astype(dtype)
    if name.endswith("scale"):  # Wide enough to keep raw radiomics values within the SVM's kernel.
        return random.uniform(10, 20, shape).astype(dtype)
    spread = np.sqrt(2 / np.prod(shape[1:])) if len(shape) > 1 else 0.2
    return np.asarray(random.normal(0, spread, shape)).astype(dtype)


@pytest.fixture
def study(tmp_path):
    folder = shutil.copytree(STORED / "study", tmp_path / "study")
    random = np.random.RandomState(0)  # NumPy never changes this generator's numbers.
    for file, tensors in json.loads((STORED / "tensors.json").read_text()).items():
        filled = {name: made_up(name, dtype, shape, random) for name, (dtype, *shape) in tensors.items()}
        safetensors.numpy.save_file(filled, folder / file)
    return folder


def test_its_report_is_rebuilt_with_the_same_figures(study):
    medfold.report(study)
    keys = ["variant", "part", "level", "class", "metric"]
    before, after = (
        pd.read_csv(folder / "summary.csv", index_col=keys) for folder in (STORED / "study", study)
    )
    # Format 1's means skipped a class that was never or always predicted.
    kept = before.query("`class` != 'all' or metric not in ['precision', 'npv']")["mean"]
    np.testing.assert_allclose(after["mean"][kept.index], kept, atol=1e-4)


@pytest.mark.parametrize("variant", ["network", "radiomics"])
def test_its_models_predict_what_they_stored(study, variant):
    stored = pd.read_csv(STORED / "scores.csv").query("variant == @variant").set_index("id")
    scores = medfold.predict(study, STORED / "images", variant=variant, pattern="{patient}_*").images
    expected = stored["logit_malignant"][scores["id"]]
    assert scores["logit_malignant"].tolist() == pytest.approx(expected.tolist(), abs=1e-4)


def test_a_newer_format_is_refused(study):
    manifest = study / "study.json"
    manifest.write_text(
        manifest.read_text().replace('"format_version": 1', f'"format_version": {FORMAT_VERSION + 1}')
    )
    with pytest.raises(medfold.UserError, match="Upgrade medfold"):
        medfold.report(study)


def test_its_report_replaces_what_it_wrote_without_a_record_and_drops_what_is_stale(study):
    (study / "tables").mkdir()
    for name in ("main.md", "subgroups.md", "for the paper.md"):
        (study / "tables" / name).write_text("from before")
    medfold.report(study)
    assert [file.name for file in study.glob("tables/*.md") if file.read_text() == "from before"] == [
        "for the paper.md"
    ]
