"""Pictures of what the nodule detector did. Pillow draws them, as they are made for every scan."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from medfold.nodules import NOTICE
from medfold.nodules.detect import Detection
from medfold.store.files import atomic

TOP_MARKS = 5
LUNG_WINDOW_HU = (-1100, 300)
CLOSE_UP_MM = 64
MARK_COLOUR, LUNG_COLOUR = (255, 176, 0), (86, 180, 233)
_CAPTION_HEIGHT, _GAP = 26, 6

Tile = tuple[str, np.ndarray]


def draw_pictures(detection: Detection, folder: Path) -> None:
    _save(_steps(detection), folder / "steps.png")
    if detection.candidates:
        _save(_top_marks(detection), folder / "marks.png")


def _steps(detection: Detection) -> list[list[Tile]]:
    """Each stage on the axial slice through the best mark, and the lung mask from the front."""
    lungs, denoised, levels = detection.lungs.values, detection.denoised.values, detection.levels
    centre = detection.candidates[0].region.centre if detection.candidates else np.array(lungs.shape) / 2
    z, y = round(centre[0]), lungs.sum(axis=(0, 2)).argmax()
    classes = np.digitize(denoised[z], levels) * lungs[z] / len(levels)
    regions = detection.labels(threshold=0).values[z] > 0
    thresholds = ", ".join(f"{level:.0f}" for level in levels)
    return [
        [
            ("1 Scan", _render(detection.scan.values[z], 2)),
            ("2 Filtered", _render(denoised[z], 2)),
            ("3 Lung mask", _render(denoised[z], 2, lungs[z], LUNG_COLOUR)),
        ],
        [
            ("3 Lung mask, coronal", _render(denoised[::-1, y], 2, lungs[::-1, y], LUNG_COLOUR)),
            (f"4 Thresholds: {thresholds} HU", _render(np.interp(classes, (0, 1), LUNG_WINDOW_HU), 2)),
            ("5 Candidates", _render(denoised[z], 2, regions)),
        ],
    ]


def _top_marks(detection: Detection) -> list[list[Tile]]:
    """A column per mark, with its axial, coronal and sagittal views."""
    labels = detection.labels(threshold=0).values
    span = np.arange(CLOSE_UP_MM) - CLOSE_UP_MM // 2
    rows: list[list[Tile]] = [[], [], []]
    for rank, mark in enumerate(detection.candidates[:TOP_MARKS], start=1):
        z, y, x = np.rint(mark.region.centre).astype(int)
        title = f"{rank}: {mark.region.diameter_mm:.1f} mm, probability {mark.probability:.2f}"
        views = {
            title: (z, y + span[:, None], x + span),
            "coronal": (z - span[:, None], y, x + span),
            "sagittal": (z - span[:, None], y + span, x),
        }
        for row, (caption, view) in zip(rows, views.items(), strict=True):
            points = np.broadcast_arrays(*view)
            hu = ndimage.map_coordinates(detection.scan.values, points, order=0, cval=LUNG_WINDOW_HU[0])
            row.append((caption, _render(hu, 4, ndimage.map_coordinates(labels, points, order=0) == rank)))
    return rows


def _render(
    hu: np.ndarray, zoom: int, mask: np.ndarray | None = None, colour: tuple[int, int, int] = MARK_COLOUR
) -> np.ndarray:
    """A slice in the lung window, with the mask's outline."""
    grey = Image.fromarray(np.interp(hu, LUNG_WINDOW_HU, (0, 255)).astype(np.uint8))
    pixels = np.array(grey.resize((grey.width * zoom, grey.height * zoom)).convert("RGB"))
    if mask is not None:
        enlarged = mask.repeat(zoom, axis=0).repeat(zoom, axis=1)
        pixels[ndimage.binary_dilation(enlarged, iterations=2) & ~enlarged] = colour
    return pixels


def _save(rows: list[list[Tile]], path: Path) -> None:
    width = max(pixels.shape[1] for row in rows for _, pixels in row) + _GAP
    tops = np.cumsum([0, *(max(len(pixels) for _, pixels in row) + _CAPTION_HEIGHT for row in rows)])
    sheet = Image.new("RGB", (width * len(rows[0]) + _GAP, tops[-1] + _CAPTION_HEIGHT))
    pen = ImageDraw.Draw(sheet)
    for top, row in zip(tops, rows, strict=False):
        for column, (caption, pixels) in enumerate(row):
            left = _GAP + column * width
            pen.text((left, top + 5), caption, font_size=15)
            sheet.paste(Image.fromarray(pixels), (left, top + _CAPTION_HEIGHT))
    pen.text((_GAP, tops[-1] + 5), NOTICE, font_size=15)
    with atomic(path) as temporary:
        sheet.save(temporary, compress_level=1)
