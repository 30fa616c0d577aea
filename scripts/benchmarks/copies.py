"""Plants augmented copies of real images, and counts how many the audit groups with their source.

python scripts/benchmarks/copies.py IMAGE ...
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from medfold.data.audit.groups import group_images
from medfold.data.pixels import decode

sys.path.append(str(Path(__file__).parents[2] / "tests" / "data" / "audit"))
from augmented import augmented

KINDS = {
    "black corners": {},
    "reflected corners": {"fill": "reflect"},
    "enlarged black canvas": {"canvas": 0},
    "enlarged grey canvas": {"canvas": 128},
    "enlarged white canvas": {"canvas": 255},
    "zoom and shift of 10%": {"fill": "nearest", "zoom": 0.1, "shift": 0.1, "light": 0.2},
    "zoom and shift of 20%": {"fill": "nearest", "zoom": 0.2, "shift": 0.2, "light": 0.2},
}


def measure(sources: list[Image.Image], kind: str) -> None:
    """Each source has one copy, which is the hardest case: no third image can link the two."""
    random = np.random.default_rng(1)
    pictures = [each for source in sources for each in (source, augmented(source, random, **KINDS[kind]))]
    with tempfile.TemporaryDirectory() as name:
        table = pd.DataFrame({"path": [f"{name}/{number}.bmp" for number in range(len(pictures))]})
        for path, picture in zip(table["path"], pictures, strict=True):
            picture.save(path)
        groups = group_images(table, decode(table, [], Path(name))).groups
    found = groups[::2] == groups[1::2]
    joins = len(groups) - found.sum() - len(set(groups))
    print(f"{kind}: {found.mean():.1%} of {len(found):,} copies found, {joins} joins of different sources")


def reduced(path: str) -> Image.Image:
    picture = Image.open(path).convert("L")
    picture.thumbnail((224, 224))
    return picture


if __name__ == "__main__":
    sources = [reduced(path) for path in sys.argv[1:]]
    for kind in KINDS:
        measure(sources, kind)
