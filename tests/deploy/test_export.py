import json
import re
import sys

import numpy as np
import onnx
import PIL.Image
import pydicom
import pytest

import medfold
from medfold.deploy.export import file as export
from medfold.deploy.export import graph, picture_input
from medfold.evaluation.decision import Calibration
from medfold.store.unrecorded import unrecorded_files


@pytest.fixture(scope="module")
def exported(corners, tmp_path_factory):
    return medfold.export(corners.path, tmp_path_factory.mktemp("export") / "model.onnx").path


def run(file, pictures):
    session = graph.runtime().InferenceSession(file.read_bytes())
    return session.run(None, {"image": np.stack([PIL.Image.open(path) for path in pictures])[..., None]})


@pytest.mark.parametrize("batch", [1, 3, 16])
def test_the_file_alone_answers_as_predict_does(exported, corners, pictures, batch):
    files = [pictures / f"scan{number}.png" for number in range(batch)]
    expected = medfold.predict(corners.path, *files).images
    probabilities, predicted = run(exported, files)
    classes = json.loads({item.key: item.value for item in onnx.load(exported).metadata_props}["classes"])
    np.testing.assert_allclose(probabilities, expected[[f"prob_{name}" for name in classes]], atol=1e-5)
    assert [classes[number] for number in predicted] == expected["predicted"].tolist()


def test_pictures_of_another_size_are_resized_inside(exported, corners, pictures, tmp_path):
    for number in range(4):
        PIL.Image.open(pictures / f"scan{number}.png").resize((301, 50)).save(tmp_path / f"{number}.png")
    expected = medfold.predict(corners.path, tmp_path).images["prob_a"]
    np.testing.assert_allclose(run(exported, sorted(tmp_path.iterdir()))[0][:, 0], expected, atol=1e-3)


def test_the_stated_conversion_of_16_bit_values_gives_predict_s_answer(exported, corners, pictures, tmp_path):
    stated = json.loads({item.key: item.value for item in onnx.load(exported).metadata_props}["input"])
    formula = re.search(r"by (round\(.*?1\)\))", stated)[1]
    assert "minimum and maximum" in stated and "low = center - width / 2 and high = low + width - 1" in stated
    value = 500 + 15 * np.asarray(PIL.Image.open(pictures / "scan4.png"), np.uint16)
    PIL.Image.fromarray(value).save(tmp_path / "deep.png")
    dicom = pydicom.Dataset()
    dicom.SOPClassUID, dicom.WindowCenter, dicom.WindowWidth = "1.2.840.10008.5.1.4.1.1.7", 2000, 2400
    dicom.set_pixel_data(value, "MONOCHROME2", 16)
    dicom.save_as(tmp_path / "windowed.dcm", enforce_file_format=True)
    for name, low, high in [("deep.png", value.min(), value.max()), ("windowed.dcm", 800, 3199)]:
        names = {"round": np.round, "clip": np.clip, "value": value.astype(float), "low": low, "high": high}
        PIL.Image.fromarray(eval(formula, names).astype(np.uint8)).save(tmp_path / "converted.png")
        expected = medfold.predict(corners.path, tmp_path / name).images["prob_a"].item()
        assert run(exported, [tmp_path / "converted.png"])[0][0, 0] == pytest.approx(expected, rel=1e-4)


def test_a_graph_that_resizes_differently_is_not_written(moved, tmp_path, monkeypatch):
    monkeypatch.setattr(picture_input, "_RESIZE", 'Resize<mode="linear">')
    with pytest.raises(medfold.UserError, match="resizes pictures differently"):
        medfold.export(moved, tmp_path / "model.onnx")


def test_only_an_exported_file_is_replaced(exported, moved, tmp_path):
    assert unrecorded_files(exported, "export") == [exported]
    (tmp_path / "model.onnx").write_bytes(b"another program's model")
    with pytest.raises(medfold.UserError, match="did not write"):
        medfold.export(moved, tmp_path / "model.onnx")


def test_the_file_is_valid_and_names_no_patient_or_path(exported, corners):
    onnx.checker.check_model(exported, full_check=True)
    content = exported.read_bytes()
    private = ["secret", "scan1", ".py", "site-packages", str(corners.path.parent), sys.prefix]
    assert [word for word in private if word.encode() in content] == []
    assert list(exported.parent.iterdir()) == [exported]


def test_int8_is_smaller_and_reports_its_loss(two_findings, tmp_path):
    result = medfold.export(two_findings.path, tmp_path / "small.onnx", int8=True)
    (loss,) = result.int8_loss.itertuples()
    stored = two_findings.metrics.query("variant == 'compact' and part == 'val' and level == 'image'")
    assert loss.auc == pytest.approx(stored.query("`class` == 'all' and metric == 'auc'")["value"].item())
    assert loss.auc_int8 == pytest.approx(loss.auc, abs=0.1)
    weights = next(two_findings.path.glob("trials/compact*/weights.safetensors"))
    assert result.path.stat().st_size < weights.stat().st_size / 3
    files = [two_findings.path.parent / f"data/scan{number}.png" for number in (8, 10, 12, 14)]
    expected = medfold.predict(two_findings.path, *files).images[["predicted_a", "predicted_b"]]
    assert run(result.path, files)[1].tolist() == expected.astype(bool).to_numpy().tolist()


def test_a_graph_that_differs_from_pytorch_is_not_written(moved, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "convert", lambda model, _: graph.convert(model, Calibration(50)))
    with pytest.raises(medfold.UserError, match="differs from PyTorch"):
        medfold.export(moved, tmp_path / "model.onnx", fold=0)
    assert not (tmp_path / "model.onnx").exists()


def test_an_int8_file_and_its_studys_report_name_no_patient_or_path(two_findings, tmp_path):
    model = medfold.export(two_findings.path, tmp_path / "small.onnx", int8=True).path.read_bytes()
    page = re.sub(rb"base64,[^\"]+", b"", (two_findings.path / "report.html").read_bytes())
    private = ["secret", "scan1", "labels.csv", "site-packages", str(tmp_path.parent), sys.prefix]
    for content in (model, page):
        assert [word for word in private if word.encode() in content] == []
