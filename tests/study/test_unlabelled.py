import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medfold.config.request import compose_request
from medfold.errors import UserError
from medfold.observer import Observer
from medfold.study.run import plan_study


def trials(*words):
    return plan_study(compose_request([*words, "sscl.enabled=true", "preprocess.size=16"]), Observer()).jobs


def shades(pixels):
    """Each test image carries its patient's number as the shade of its first pixel."""
    return set(pixels.read(slice(None))[:, 0, 0, 0].tolist())


@pytest.fixture
def data(tmp_path):
    """Patients 0 to 19 have a labelled row; 10 to 24 a blank row; 15 to 29 a file in another folder."""
    random = np.random.default_rng(0)

    def save(name, patient):
        pixels = random.integers(0, 256, (16, 16), dtype=np.uint8)
        pixels[0, 0] = patient
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name)
        return name

    rows = [(save(f"a{n}.png", n), f"P{n}", "ab"[n % 2]) for n in range(20)]
    rows += [(save(f"b{n}.png", n), f"p{n}", "") for n in range(10, 25)]
    for n in range(15, 30):
        save(f"more/P{n}/scan.png", n)
    (tmp_path / "more/P99").mkdir()
    (tmp_path / "more/P99/copy.png").write_bytes((tmp_path / "a0.png").read_bytes())
    pd.DataFrame(rows, columns=["image", "patient", "label"]).to_csv(tmp_path / "labels.csv", index=False)
    return [
        "dataset=table",
        f"dataset.table={tmp_path / 'labels.csv'}",
        f"dataset.unlabelled.root={tmp_path / 'more'}",
    ]


def test_no_image_of_a_held_out_patient_is_used_even_unlabelled(data):
    for trial in trials(*data, "dataset.unlabelled.pattern={patient}/*"):
        parts = trial.parts()
        held_out = shades(parts["val"].inputs) | shades(parts["test"].inputs)
        assert shades(trial.learner.unlabelled) == {0, *range(10, 30)} - held_out


def test_nor_is_an_image_of_a_held_out_lesion(data, tmp_path):
    rows = pd.read_csv(tmp_path / "labels.csv")
    rows["lesion_id"] = "L" + rows.pop("patient").str[1:].str.zfill(5)
    rows.to_csv(tmp_path / "labels.csv", index=False)
    for trial in trials(*data[:2]):
        parts = trial.parts()
        held_out = shades(parts["val"].inputs) | shades(parts["test"].inputs)
        assert shades(trial.learner.unlabelled) == set(range(10, 25)) - held_out


def test_unlabelled_images_need_patient_ids_where_the_labelled_have_them(data):
    with pytest.raises(UserError, match="other_patients"):
        trials(*data)


def test_labels_are_hidden_by_patient_and_every_class_keeps_some(tiny):
    for trial in trials(*tiny, "dataset.patients=60", "train.labelled_share=0.25"):
        train = trial.parts()["train"]
        patients = {name.partition("_")[0] for name in train.ids}
        assert sum(name.partition("_")[0] in patients for name in trial.examples.ids) == len(train)
        assert set(train.targets) == {0, 1, 2}
        assert 0.15 < len(train) / (len(train) + len(trial.learner.unlabelled)) < 0.35


def test_sscl_with_nothing_unlabelled_is_refused(tiny):
    with pytest.raises(UserError, match="no unlabelled images"):
        trials(*tiny)
