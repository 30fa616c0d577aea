"""Time the pixel cache on a folder of pictures, against a plain Pillow loop.

python scripts/benchmarks/decoding.py FOLDER --size 224 --count 1000
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image

from medfold.config.schema.preprocess import Preprocess
from medfold.data.pixels import decode
from medfold.imaging.read import is_image_file


def copy_pictures(source: Path, target: Path, count: int, min_side: int) -> list[str]:
    """`count` files, repeating the pictures if there are fewer."""
    pictures = [path for path in sorted(source.rglob("*")) if is_image_file(path)]
    large = [path for path in pictures if min(PIL.Image.open(path).size) >= min_side]
    return [
        str(shutil.copyfile(path, target / f"{number}{path.suffix}"))
        for number, path in enumerate(islice(cycle(large), count))
    ]


def plain_loop(paths: list[str], size: int) -> None:
    for path in paths:
        np.asarray(PIL.Image.open(path).convert("RGB").resize((size, size), PIL.Image.Resampling.BILINEAR))


def report(name: str, work: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(
        f"{name:24}{time.perf_counter() - wall:8.2f} s{time.process_time() - cpu:8.2f} s CPU in this process"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--min-side", type=int, default=0, help="leaves smaller pictures out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        paths = copy_pictures(options.folder, Path(scratch), options.count + 1, options.min_side)
        added = pd.DataFrame({"path": paths})
        paths.pop()
        job = pd.DataFrame({"path": paths}), [Preprocess(size=options.size)], Path(scratch, "cache")
        report("plain loop", lambda: plain_loop(paths, options.size))
        report("first run", lambda: decode(*job))
        report("later run", lambda: decode(*job))
        report("one file added", lambda: decode(added, *job[1:]))
        pixels = decode(*job).pixels[0]
        batches = np.random.default_rng(0).integers(len(pixels), size=(1000, 32))
        report("1,000 batches of 32", lambda: sum(len(pixels.read(rows)) for rows in batches))


if __name__ == "__main__":
    main()
