from pathlib import Path

import pandas as pd
import pytest

from medfold.config.request import compose_request

pytestmark = pytest.mark.usefixtures("in_clinic")


def written():
    return compose_request(["experiment=experiment.yaml"])


def test_class_folders_give_two_networks_and_a_word_on_patients(medfold):
    status, text = medfold("init", "scans")
    assert status == 0 and "benign (20)" in text and "30 groups" in text
    assert (written().config.dataset.source, len(written().variants)) == ("folder", 2)


def test_a_tables_columns_are_found_whatever_their_names(medfold):
    names = {"image": "Scan ${file}", "mask": "Tumour: seg #1", "patient": "Case ID", "label": "Diagnosis"}
    table = pd.read_csv("labels.csv").rename(columns=names)
    table.loc[table["Case ID"] == "p0001", "Diagnosis"] = "odd\n- one"
    table.to_excel("mine.xlsx", index=False, startrow=2)
    assert medfold("init", "mine.xlsx")[0] == 0
    dataset = written().config.dataset
    assert {role: getattr(dataset.columns, role) for role in names} == names
    assert dataset.labels.drop == ("odd - one",)
    assert written().variants["radiomics"].fusion.blocks == ("radiomics",)
    assert "38 images in 19 groups" in medfold("audit", "experiment=experiment.yaml")[1]


def test_an_unclear_label_is_asked_for_and_no_file_is_overwritten(medfold):
    table = pd.read_csv("labels.csv").drop(columns="label")
    table.assign(Histology=["ductal", "lobular"] * 20).to_csv("mine.csv", index=False)
    status, text = medfold("init", "mine.csv")
    assert status == 2 and "--label" in text and "Histology" in text
    assert medfold("init", "mine.csv", "--label", "histology")[0] == 0
    before = Path("experiment.yaml").read_text()
    assert medfold("init", "scans")[0] == 2
    assert Path("experiment.yaml").read_text() == before


def test_the_breast_ultrasound_folder_is_read_as_it_comes(medfold, real_data):
    status, text = medfold("init", str(real_data / "breast-ultrasound"))
    assert status == 0 and "252 images of 252 patients: benign (154), malignant (98)" in text
    assert written().config.dataset.columns.mask == "Mask_tumor_filename"


def test_a_table_beside_class_folders_wins_even_with_pandas_index_in_it(medfold):
    table = pd.read_csv("labels.csv").drop(columns="mask")
    table.rename(columns={"image": "thyroid_image", "patient": "MRN"}).to_csv("scans/sheet.csv")
    assert "40 images of 20 patients" in medfold("init", "scans")[1]
