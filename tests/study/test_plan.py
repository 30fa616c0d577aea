import shutil

import numpy as np
import pandas as pd
import pytest

from medfold.config.request import compose_request
from medfold.config.schema.dataset import Dataset
from medfold.data.sources.registry import read_cases
from medfold.errors import UserError
from medfold.observer import Observer
from medfold.study.run import plan_study

VARIANTS = """
preprocess.size: 16
train.epochs: 1
radiomics: {filters: [original], families: [firstorder]}
variants:
  whole: {model: compact}
  cropped: {model: compact, preprocess.crop: true}
  texture: {model: radiomics, fusion.icc: null}
  age: {model: clinical, fusion.clinical: [age]}
"""


class Listener(Observer):
    def __init__(self):
        self.said = []

    def say(self, text):
        self.said.append(text)


def plan(*words):
    listener = Listener()
    return plan_study(compose_request(words, multirun=True), listener), "\n".join(listener.said)


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """The settings of a table with two external sets: `bare` has no masks or ages, and `full` has both."""
    folder = tmp_path_factory.mktemp("sites")
    table = read_cases(Dataset(patients=54), folder).table.groupby("patient").head(1)
    (images := folder / "images").mkdir()
    for file in {*table["path"], *table["mask"]}:
        shutil.copy(file, images)
    table = table.assign(image=table["id"], mask=table["mask"].str.rpartition("/")[2])
    columns = ["image", "label", "patient", "mask", "age"]
    table[:36][columns].to_csv(images / "main.csv", index=False)
    table[36:45][columns[:3]].to_csv(images / "bare.csv", index=False)
    table[45:][columns].to_csv(images / "full.csv", index=False)
    externals = [f"dataset.external.{name}.table={images / name}.csv" for name in ("bare", "full")]
    return ["dataset=table", f"dataset.table={images / 'main.csv'}", "split=holdout", "seeds=[0]", *externals]


def test_a_variant_is_scored_only_on_the_external_sets_that_have_what_it_needs(sites, tmp_path):
    (tmp_path / "variants.yaml").write_text(VARIANTS)

    def predictions(words, name):
        study, said = plan(*words, f"experiment={tmp_path / 'variants.yaml'}", f"output={tmp_path / name}")
        for job in study.jobs:
            job.run()
        folders = {entry.variant: study.study.trial(entry.folder) for entry in study.manifest.trials[:4]}
        return pd.concat({name: folder.predictions() for name, folder in folders.items()}), said

    both, said = predictions(sites, "both")
    counts = both.groupby([both.index.get_level_values(0), "part"]).size().unstack(fill_value=0)
    assert counts["external_bare"].to_dict() == {"whole": 9, "cropped": 0, "texture": 0, "age": 0}
    assert set(counts["external_full"]) == {9}
    assert "cropped is not scored on the external set bare, which lacks masks" in said
    assert "age is not scored on the external set bare, which lacks the column age" in said

    alone, _ = predictions([word for word in sites if ".bare." not in word], "alone")
    assert both.query("part != 'external_bare'").to_numpy().tolist() == alone.to_numpy().tolist()


def test_an_external_set_that_no_variant_can_score_is_refused(sites):
    with pytest.raises(UserError, match="bare lacks the column age, so no variant"):
        plan(*sites, "model=clinical", "fusion.clinical=[age]")


def test_a_feature_that_an_external_table_lacks_is_never_imputed(tmp_path):
    table = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3))).add_prefix("f").assign(label=[0, 1] * 30)
    )
    table[:40].to_csv(tmp_path / "main.csv", index=False)
    table[40:].drop(columns="f2").to_csv(tmp_path / "other.csv", index=False)
    words = [
        f"dataset.table={tmp_path / 'main.csv'}",
        f"dataset.external.other.table={tmp_path / 'other.csv'}",
    ]
    with pytest.raises(UserError, match="other lacks the features f2"):
        plan("dataset=features", *words)


@pytest.mark.parametrize(
    ("words", "seeds"),
    [
        ("split=holdout model.dropout=0,0.1", {0, 1, 2}),
        ("split=holdout model.dropout=0,0.1 seeds=[4]", {4}),
        ("split=holdout", {0}),
        ("split=by_site model.dropout=0,0.1", {0, 1, 2}),
        ("split.folds=2 model.dropout=0,0.1", {0}),
    ],
)
def test_a_comparison_on_a_single_split_gets_three_seeds(words, seeds):
    study, said = plan("dataset.patients=24", *words.split())
    assert {entry.seed for entry in study.manifest.trials} == set(study.request.config.seeds) == seeds
    assert ("3 seeds" in said) == (len(seeds) == 3)


@pytest.mark.parametrize(
    "word",
    [
        "split.folds=3",
        "split.repeats=2",
        "dataset.frames.count=3",
        "evaluation.select_by=accuracy",
        "evaluation.ensemble=true",
        "augment.hue=0.1",
    ],
)
def test_a_setting_that_this_data_or_study_cannot_use_is_refused(sites, tmp_path, word):
    main = sites[1].partition("=")[2]
    table = pd.read_csv(main).assign(split=["train"] * 18 + ["val"] * 9 + ["test"] * 9)
    table.to_csv(tmp_path / "parts.csv", index=False)
    data = [
        "dataset=table",
        f"dataset.table={tmp_path / 'parts.csv'}",
        f"dataset.root={main.removesuffix('main.csv')}",
    ]
    with pytest.raises(UserError, match=f"{word.partition('=')[0]} would have no effect"):
        plan(*data, word)
