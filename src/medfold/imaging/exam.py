"""Tells an exam's scans from what a scanner exports beside them."""

from collections import defaultdict
from collections.abc import Sequence

from medfold.imaging.dicom import Series

FEWEST_SLICES = 5
"""Of a volume."""
MOST_STRAYS = 3
"""A series this short beside a volume is a localizer, bolus tracking or a reference picture."""


def extras(found: Sequence[Series], stacked: bool = True) -> dict[Series, str]:
    """The series that are no scans, each with what it is. An exam of nothing but localizers keeps them.

    Unless files are `stacked` into volumes, they were picked one by one, and only their own marks count.
    """
    scanned = {one.patient for one in found if one.kind in ("image", "capture")}
    volumes = defaultdict(list)
    for one in found:
        if stacked and one.kind == "image" and one.slices >= FEWEST_SLICES:
            volumes[one.patient, one.study].append(one)

    left_out = {}
    for one in found:
        beside = volumes[one.patient, one.study]
        if one.kind == "no image":
            left_out[one] = "objects that hold no image"
        elif one.kind in ("localizer", "screenshot") and one.patient in scanned:
            left_out[one] = f"{one.kind}s"
        elif one.kind == "capture" and beside:
            left_out[one] = "screenshots"
        elif one.kind == "image" and one.slices <= MOST_STRAYS and any(_strays(one, v) for v in beside):
            left_out[one] = "stray slices beside a volume"
    return left_out


def _strays(one: Series, volume: Series) -> bool:
    """Slices of the volume's own series that are in another folder were put there on purpose."""
    return one.files[0].parent == volume.files[0].parent or (one.study != "" and one.uid != volume.uid)
