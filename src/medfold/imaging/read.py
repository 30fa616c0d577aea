"""One way to read any image, for training, prediction and radiomics.

The readers of DICOM, volumes and video are imported when first needed, as their libraries load slowly.
"""

import os
import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from medfold.errors import UserError
from medfold.imaging import dicom
from medfold.imaging.formats.arrays import open_array
from medfold.imaging.formats.pictures import count_pages, read_picture
from medfold.imaging.image import Image

PICTURES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp")
PAGED = (".tif", ".tiff", ".gif")
ARRAYS = (".npy", ".npz")
DETACHED = (".nhdr", ".mhd")
VOLUMES = (".nii", ".nii.gz", ".nrrd", ".mha", *DETACHED)
VIDEOS = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
SUFFIXES = PICTURES + PAGED + ARRAYS + VOLUMES + VIDEOS + dicom.SUFFIXES


class Unreadable(UserError):
    """A file that cannot be used; the message is one line, which starts with its path."""


def read_image(path: str | Path, member: str | None = None, item: int | None = None) -> Image:
    """Read a file, or the folder of a DICOM series.

    `member` names an array in an `.npz` file, or a series in a folder that holds several.
    `item` picks a row of an array that stacks many cases.
    """
    path = os.fspath(path)
    with reading(path):
        return _dispatch(path, member, item).finite()


def is_image_file(path: str | Path) -> bool:
    path = Path(path)
    if path.name.startswith(".") or "__MACOSX" in path.parts:
        return False
    return path.name.lower().endswith(SUFFIXES) or dicom.is_dicom(path)


def may_be_stack(path: str, member: str | None = None, has_items: bool = False) -> bool:
    """False where a header shows that this is a picture, which spares decoding it."""
    try:
        with reading(path):
            if has_items:
                with open_array(path, member) as file:
                    return not file.stacks_pictures
            if path.lower().endswith(PAGED):
                return count_pages(path) > 1
            if _is_dicom_file(path):
                return dicom.is_multi_frame(Path(path))
    except Unreadable:
        return False
    return not path.lower().endswith(PICTURES)


def files_of(path: str) -> list[str]:
    """The files that an image is read from."""
    if path.lower().endswith(PICTURES):
        return [path]
    if Path(path).is_dir():
        return sorted(entry.path for entry in os.scandir(path) if not entry.name.startswith("."))
    if path.lower().endswith(DETACHED):
        names = re.findall(rb"(?im)^(?:ElementDataFile\s*=|data ?file:)\s*(.+?)\s*$", Path(path).read_bytes())
        return [path, *(str(file) for n in names if (file := Path(path).parent / os.fsdecode(n)).exists())]
    return [path]


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a bad file into one line, and silence its warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Unreadable:
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
        raise Unreadable(f"{path}: {reason}") from error


def _dispatch(path: str, member: str | None, item: int | None) -> Image:
    status, name = os.stat(path), path.lower()  # noqa: PTH116
    if stat.S_ISDIR(status.st_mode):
        from medfold.imaging.formats.dicom import read_series

        return read_series(path, member)
    if status.st_size == 0:
        raise UserError("the file is empty")
    if name.endswith(ARRAYS):
        with open_array(path, member) as file:
            return file.image(item)
    if name.endswith(VOLUMES):
        from medfold.imaging.formats.volumes import read_volume

        return read_volume(path)
    if name.endswith(VIDEOS):
        from medfold.imaging.formats.video import read_video

        with Path(path).open("rb") as stream:
            return read_video(stream)
    if _is_dicom_file(path):
        from medfold.imaging.formats.dicom import read_dicom

        return read_dicom([path])
    return read_picture(path)


def _is_dicom_file(path: str) -> bool:
    return not path.lower().endswith(PICTURES + PAGED) and dicom.is_dicom(Path(path))
