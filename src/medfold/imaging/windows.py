"""From real values to 8-bit grey levels. Every rule looks at one image only, so nothing is fitted."""

import numpy as np

from medfold.config.schema.preprocess import Preprocess, WindowName
from medfold.errors import UserError
from medfold.imaging.image import Curve, Image

WINDOWS: dict[WindowName, tuple[float, float]] = {
    "lung": (-600, 1500),
    "mediastinum": (50, 350),
    "soft_tissue": (40, 400),
    "liver": (30, 150),
    "bone": (400, 1800),
    "brain": (40, 80),
    "stroke": (40, 40),
    "full": (0, 2000),
}
"""Level and width, in Hounsfield units."""


def choose_curve(image: Image, settings: Preprocess) -> Curve | None:
    """The chosen window, else the file's own, else a scaling; None leaves 8-bit values as they are."""
    window = settings.window
    if isinstance(window, str) and image.array.dtype.kind == "u":
        raise UserError(
            "it does not hold Hounsfield units; leave out preprocess.window, or give it as [level,width]"
        )
    if window is None and image.curve is not None:
        return image.curve
    if window is None and image.hounsfield:
        window = "full"
    if window is not None:
        level, width = WINDOWS[window] if isinstance(window, str) else window
        return Curve.ramp(level - width / 2, level + width / 2)
    if image.array.dtype == np.uint8:
        return None
    if settings.scaling == "percentile":
        low, high = np.percentile(image.array, (0.5, 99.5))
        if high > low:
            return Curve.ramp(low, high)
    return Curve.ramp(float(image.array.min()), float(image.array.max()))


def to_grey_levels(values: np.ndarray, curve: Curve | None, inverted: bool) -> np.ndarray:
    if curve is None:
        return 255 - values if inverted else values
    if inverted:  # mirroring the input, not the output, rounds exactly as for the picture's plain twin
        values, curve = -values.astype(float), Curve(-curve.values[::-1], 255 - curve.levels[::-1])
    return np.rint(np.interp(values, *curve)).astype(np.uint8)
