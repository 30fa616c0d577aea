"""Folders as scanners export them."""

import shutil

import numpy as np
import pandas as pd
import pydicom
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydicom import uid

from medfold.config.schema.dataset import Dataset
from medfold.data.sources.files import list_images
from medfold.data.sources.registry import read_cases
from medfold.data.sources.series import dicom_ids, stack_series
from medfold.errors import UserError
from medfold.imaging.masks import draw_box, read_mask
from medfold.imaging.read import read_image

AXIAL, CORONAL, SAGITTAL = [1, 0, 0, 0, 1, 0], [1, 0, 0, 0, 0, -1], [0, 1, 0, 0, 0, -1]
UNEVEN = [2.5 * n for n in range(16)] + [37.5 + 5 * n for n in range(1, 15)]
EXAM = {"PatientID": "p1", "StudyInstanceUID": "1.2", "Modality": "MR"}


@pytest.fixture
def write_slice(write_dicom):
    def write(name, value=0, z=0, series="1.2.3", plane=AXIAL, **tags):
        usual = {
            "SOPClassUID": uid.MRImageStorage,
            "SeriesInstanceUID": series,
            "ImagePositionPatient": [0, 0, z],
            "ImageOrientationPatient": plane,
        }
        return write_dicom(name, np.full((4, 6), value, np.int16), **EXAM | usual | tags)

    return write


@pytest.fixture
def write_scan(write_slice):
    """Each slice holds its own number."""

    def write(folder, heights=range(20), **tags):
        for number, z in enumerate(heights):
            path = write_slice(f"{folder}/{number}.dcm", number, z, **tags)
        return path.parent

    return write


@pytest.fixture
def stack(tmp_path):
    def run(stackable=True, named=()):
        ids = pd.Series(list_images(tmp_path), dtype=object)
        files = pd.DataFrame({"id": ids, "path": f"{tmp_path}/" + ids})
        files, findings = stack_series(
            files, pd.Series(stackable, ids.index), {tmp_path / name for name in named}
        )
        return files, " ".join(finding.message for finding in findings)

    return run


def write_object(path, sop_class):
    file = pydicom.Dataset()
    file.update(EXAM | {"SOPClassUID": sop_class, "SOPInstanceUID": "1.9", "SeriesInstanceUID": "1.2.3"})
    file.save_as(path, implicit_vr=True, enforce_file_format=True)


@pytest.mark.parametrize(
    "folders",
    [("exam",) * 3, ("exam/ax", "exam/1", "exam/2"), ("exam/3/DICOM", "exam/1/DICOM", "exam/2/DICOM")],
)
@pytest.mark.parametrize(
    ("localizer", "screenshot"),
    [
        (
            {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]},
            {"ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]},
        ),
        ({"SeriesDescription": "AAHead_Scout"}, {}),
    ],
)
def test_an_exam_is_one_case_and_the_rest_is_counted(
    write_scan, write_slice, write_dicom, stack, folders, localizer, screenshot
):
    scan = write_scan(folders[0])
    write_slice(f"{folders[1]}/a.dcm", series="1.2.4", plane=CORONAL, **localizer)
    write_dicom(f"{folders[2]}/b.dcm", np.zeros((8, 8), np.uint8), **EXAM, **screenshot)
    files, said = stack()
    assert files["id"].tolist() == [folders[0]]
    assert "2 (localizers 1, screenshots 1)" in said
    assert read_image(scan).shape == (20, 4, 6)
    assert dicom_ids(files["path"])["study"].tolist() == ["1.2"]


def test_a_localizer_is_known_by_its_three_planes(write_scan, write_slice, stack):
    write_scan("exam/t2")
    for name, plane in enumerate((AXIAL, CORONAL, SAGITTAL)):
        for step in range(5):
            write_slice(
                f"exam/1/{name}{step}.dcm", series="1.2.4", plane=plane, ImagePositionPatient=[step] * 3
            )
    files, said = stack()
    assert files["id"].tolist() == ["exam/t2"] and "localizers 15" in said


@pytest.mark.parametrize("heights", [[9], [9] * 8])
def test_bolus_tracking_in_a_folder_of_its_own_is_no_case(write_scan, stack, heights):
    write_scan("exam/2", Modality="CT")
    write_scan("exam/3", heights, series="1.2.4", Modality="CT")
    write_scan("exam/chosen", [4], Modality="CT")
    write_scan("exam/later", [4], series="1.3.4", Modality="CT", StudyInstanceUID="1.3")
    files, said = stack()
    assert files["id"].tolist() == ["exam/2", "exam/chosen/0.dcm", "exam/later/0.dcm"]
    assert f"beside a volume {len(heights)}" in said


def test_what_is_all_that_a_patient_has_is_kept(write_scan, write_slice, write_dicom, stack):
    write_scan("a/p1")
    write_slice("a/p2/1.dcm", PatientID="p2", SeriesDescription="Topogram")
    write_dicom("a/p3/1.dcm", np.zeros((8, 8), np.uint8), PatientID="p3")
    files, said = stack()
    assert files["patient"].tolist() == ["p1", "p2", "p3"] and not said


@pytest.mark.parametrize("named", ["exam/1", "exam/1/a.dcm"])
def test_a_localizer_that_the_user_names_is_kept(write_scan, write_slice, stack, named):
    write_scan("exam/2", range(5))
    write_slice("exam/1/a.dcm", series="1.2.4", SeriesDescription="Survey")
    assert [len(stack(named=names)[0]) for names in ([], [named])] == [1, 2]


def test_loose_slices_stay_but_for_marked_ones(write_scan, write_slice, stack):
    write_scan("a", range(5))
    write_slice("a/other.dcm", series="1.2.4")
    write_slice("a/scout.dcm", series="1.2.5", SeriesDescription="3-pl Loc")
    files, said = stack(stackable=False)
    assert len(files) == 6 and "localizers 1" in said


@pytest.mark.parametrize("sop_class", [uid.RawDataStorage, "1.3.12.2.1107.5.9.1"])  # the latter is Siemens'
def test_an_object_without_pixels_is_ignored(write_scan, stack, sop_class):
    scan = write_scan("exam")
    write_object(scan / "XX_0001", sop_class)
    shutil.copy(scan / "3.dcm", scan / "3 (copy).dcm")
    files, said = stack()
    assert len(files) == 1 and "copies of a slice 1, objects that hold no image 1" in said
    assert read_image(scan).array[:, 0, 0].tolist() == list(range(20))
    with pytest.raises(UserError, match="holds no image"):
        read_image(scan / "XX_0001")


def test_a_slice_that_is_cut_anywhere_is_never_ignored(write_scan):
    scan = write_scan("exam", range(3))
    content = (scan / "2.dcm").read_bytes()
    for kept in range(0, len(content) - 1, 7):
        (scan / "2.dcm").write_bytes(content[:kept])
        with pytest.raises(UserError):
            read_image(scan)


def test_four_series_in_subfolders_are_four_volumes(write_scan, stack):
    names = [f"p1/{name}" for name in ("FLAIR", "T1w", "T1wCE", "T2w")]
    for number, name in enumerate(names):
        write_scan(name, range(5), series=f"1.2.{number}")
    files, said = stack()
    assert files["id"].tolist() == names and not said
    assert [read_image(path, name).shape for path, name in files[["path", "member"]].values] == [
        (5, 4, 6)
    ] * 4


@pytest.mark.parametrize(
    ("tag", "times"),
    [
        ("TriggerTime", [0, 40, 80, 120]),
        ("TemporalPositionIdentifier", [1, 2, 9, 10]),
        ("AcquisitionTime", ["095958", "095959.5", "100000", "100001"]),
        ("InstanceNumber", [8, 9, 10, 11]),
    ],
)
def test_a_cine_is_in_order_of_time(write_slice, tag, times):
    for phase, name in enumerate("3142"):
        tags = {"InstanceNumber": int(name), "SOPInstanceUID": f"1.{name}", tag: times[phase]}
        path = write_slice(f"cine/{name}.dcm", phase, z=1e-5 * int(name), **tags)
    assert read_image(path.parent).array[:, 0, 0].tolist() == [0, 1, 2, 3]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(names=st.permutations(range(6)))
def test_each_phase_of_a_series_is_a_volume(write_slice, stack, names):
    for name, (phase, z) in zip(names, np.ndindex(2, 3), strict=True):
        write_slice(f"exam/{name}.dcm", 10 * phase + z, z, TriggerTime=50 * phase)
    files = stack()[0].sort_values("id")
    assert files["id"].tolist() == ["exam/1.2.3-1", "exam/1.2.3-2"]
    volumes = [
        read_image(path, name).array[:, 0, 0].tolist() for path, name in files[["path", "member"]].values
    ]
    assert volumes == [[0, 1, 2], [10, 11, 12]]


def test_rounding_of_the_orientation_does_not_split_a_series(write_slice):
    for z, tilt in enumerate((0.0049, 0.0051, 0.0049, 0.0051)):
        path = write_slice(f"exam/{z}.dcm", z=z, plane=[1, tilt, 0, -tilt, 1, 0])
    assert read_image(path.parent).shape == (4, 4, 6)


@pytest.mark.parametrize("plane", [AXIAL, [0, 1, 0, 1, 0, 0]])
@pytest.mark.parametrize(
    "heights", [UNEVEN, [*range(6), *range(10, 130, 5)], [*range(20), *range(24, 74, 5)]]
)
def test_a_point_in_uneven_slices_lies_on_its_file(write_scan, plane, heights):
    sign = np.cross(plane[:3], plane[3:])[2]
    image = read_image(write_scan("exam", [float(sign * z) for z in heights], plane=plane))
    for z in (0, 3, 15, 25, 29):
        assert image.array[draw_box(image, 2, 1, z, None, None)] == pytest.approx([z], abs=0.01)
    with pytest.raises(UserError, match="outside"):
        draw_box(image, 2, 1, 30, None, None)


@pytest.mark.parametrize("kind", ["npy", "nii"])
def test_a_mask_with_a_slice_for_each_uneven_file(write_scan, write_volume, tmp_path, kind):
    image = read_image(write_scan("exam", UNEVEN))
    mask = np.zeros((30, 4, 6), np.uint8)
    mask[25, 1, 2] = 1
    np.save(tmp_path / "m.npy", mask)
    write_volume("m.nii", mask, "RAI", spacing=(1, 1, UNEVEN[-1] / 29))
    region = read_mask(tmp_path / f"m.{kind}", image)
    assert 25 in image.array[region] and np.abs(image.array[region] - 25).max() <= 0.5
    assert region[:, 1, 2].sum() == region.sum()


@pytest.mark.parametrize("source", ["folder", "table"])
def test_patients_folders_are_read_as_a_data_set(write_scan, write_slice, tmp_path, source):
    patients = {"sick/p1": "sick", "well/p2": "well"}
    for number, folder in enumerate(patients):
        for series, name in enumerate(("FLAIR", "T1w", "T1wCE", "T2w")):
            write_scan(f"{folder}/{name}", range(5), series=f"1.{number}.{series}", PatientID=folder[-2:])
        write_slice(f"{folder}/1/1.dcm", SeriesDescription="localizer", PatientID=folder[-2:])
    pd.DataFrame(patients.items(), columns=["image", "label"]).to_csv(tmp_path / "labels.csv", index=False)
    where = {"root": str(tmp_path)} if source == "folder" else {"table": str(tmp_path / "labels.csv")}
    cases = read_cases(Dataset(source=source, **where), tmp_path / ".cache")
    volumes = cases.table.groupby(["patient", "label"])["volume"].nunique()
    assert volumes.to_dict() == {("p1", "sick"): 4, ("p2", "well"): 4}
    assert cases.table["frame"].notna().all()
    assert any("localizers 2" in finding.message for finding in cases.findings)
