import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from typer.testing import CliRunner

from medfold.cli import app
from medfold.errors import UserError
from medfold.nodules.comparisons import compare_denoisers
from medfold.nodules.find import find_nodules
from medfold.nodules.phantom import make_chest
from medfold.nodules.source.annotations import read_annotations
from medfold.nodules.source.scans import list_scans
from medfold.nodules.thresholds import lung_histogram
from medfold.nodules.volume import COORDINATES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A phantom stored tilted, flipped and with swapped axes, and its annotations as ITK places them."""
    folder = tmp_path_factory.mktemp("scans")
    chest = make_chest(seed=101, diameters=(10, 12), spacing=(2.0, 2.0, 1.5))
    image = sitk.GetImageFromArray(chest.scan.values)
    image.SetSpacing(chest.scan.spacing[::-1])
    image.SetOrigin((-100, 20, -300))
    image.SetDirection(sitk.Euler3DTransform((0, 0, 0), 0, 0, 0.2).GetMatrix())
    indices = chest.scan.to_index(chest.nodules[COORDINATES].to_numpy())[:, ::-1]
    nodules = chest.nodules.assign(seriesuid="1.2.3")
    nodules[COORDINATES] = [image.TransformContinuousIndexToPhysicalPoint(index) for index in indices]
    nodules.to_csv(folder / "annotations.csv", index=False)
    sitk.WriteImage(sitk.DICOMOrient(image, "AIL"), folder / "1.2.3.mhd")
    return folder


def test_the_command_writes_marks_scores_pictures_and_masks_on_the_scans_grid(folder, tmp_path):
    options = ["-o", tmp_path / "m.csv", "--masks", "--annotations", folder / "annotations.csv"]
    result = CliRunner().invoke(app, ["nodules", str(folder), *map(str, options)])
    assert "not for patient care" in result.output
    marks, files = pd.read_csv(tmp_path / "m.csv"), tmp_path / "m-files"
    assert marks.columns[:5].tolist() == ["seriesuid", *COORDINATES, "probability"]
    assert pd.read_csv(files / "scores.csv", index_col="metric").loc["cpm", "value"] == 1
    assert {file.name for file in files.glob("1.2.3/*.png")} == {"steps.png", "marks.png"}

    scan = sitk.ReadImage(folder / "1.2.3.mhd")
    lungs, nodules = (sitk.ReadImage(files / "1.2.3" / f"{name}.nii.gz") for name in ("lungs", "nodules"))
    assert lungs.IsSameImageGeometryAs(scan, 1e-4, 1e-4)
    assert np.mean(sitk.GetArrayFromImage(scan)[sitk.GetArrayFromImage(lungs) == 1] < -500) > 0.9
    centres = marks[COORDINATES].to_numpy()[:2]
    assert [nodules[nodules.TransformPhysicalPointToIndex(centre)] for centre in centres] == [1, 2]


def test_a_bad_scan_is_named_and_the_others_are_kept(folder, tmp_path):
    (tmp_path / "broken.nii").write_text("no scan")
    with pytest.raises(UserError, match=r"1 of 2 scans.*broken\.nii"):
        find_nodules(tmp_path / "broken.nii", folder, output=tmp_path / "m.csv", pictures=False)
    assert set(pd.read_csv(tmp_path / "m.csv")["seriesuid"]) == {"1.2.3"}


def test_missing_scans_and_scans_of_one_name_are_refused(folder, tmp_path):
    with pytest.raises(UserError, match="holds no DICOM series"):
        list_scans([tmp_path])
    (tmp_path / "1.2.3.nii.gz").touch()
    with pytest.raises(UserError, match=r"Several scans are called 1\.2\.3"):
        list_scans([folder, tmp_path])


def test_annotations_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "annotations.csv"
    path.write_text("Nodules\n\nSeriesUID;CoordX;CoordY;CoordZ;Diameter_mm\n007;1,5;-2;3;\n")
    assert read_annotations(path).fillna(-1).to_numpy().tolist() == [["007", 1.5, -2, 3, -1]]
    path.write_text("seriesuid,coordX,coordY,coordZ,diameter_mm\na,1,,3,4\n")
    with pytest.raises(UserError, match="Row 2"):
        read_annotations(path)


def test_the_real_nodule_is_the_best_mark(real_data):
    result = find_nodules(real_data / "lidc", annotations=real_data / "lidc" / "annotations.csv")
    assert result.scores.set_index("metric").loc["cpm", "value"] == 1
    assert result.marks["diameter_mm"][0] == pytest.approx(23.35, rel=0.1)


def test_the_filter_and_the_optimiser_on_a_real_slice(real_data, measures):
    section = np.clip(list_scans([real_data / "lidc"])[0].read().values[80, 180:340, 90:250], -1024, 1000)
    table = compare_denoisers([section], (20, 50, 100), data_range=2024).set_index("filter")
    assert set(table.groupby("noise")[["psnr", "ssim"]].idxmax().to_numpy().ravel()) == {"rwicwm"}
    assert np.sum(measures.optimiser_gaps(lung_histogram(section)[0], 4, range(20)) <= 0.001) >= 19
