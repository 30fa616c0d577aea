"""How long a report takes to build, imports included, on made-up studies of several sizes.

python scripts/benchmarks/report.py
"""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from medfold.tasks import Multiclass, Multilabel

# The tests' study maker; it trains nothing.
write_study = runpy.run_path(str(Path(__file__).parents[2] / "tests/report/conftest.py"))["write_study"]

THREE_CLASSES = Multiclass(("normal", "benign", "malignant"))
FOURTEEN_LABELS = Multilabel(tuple(f"finding {number}" for number in range(14)))
STUDIES = {
    "600 images, 3 classes, 5 folds": {"task": THREE_CLASSES, "patients": 120, "images": 5, "folds": 5},
    "6,000 images, 2 classes, 5 folds": {"patients": 2000, "folds": 5},
    "500 trials (20 variants, 5 folds, 5 seeds) on 3,000 images, 3 classes": {
        "task": THREE_CLASSES,
        "patients": 1000,
        "folds": 5,
        "seeds": range(5),
        "skills": {f"variant {number}": 1 + number / 20 for number in range(20)},
    },
    "25,000 test images, 14 labels": {"task": FOURTEEN_LABELS, "patients": 25_000, "folds": 1},
}
BUILD = """
import pathlib, resource, sys, time
from medfold.report.build import build_report
from medfold.store.folder import StudyFolder
build_report(StudyFolder(pathlib.Path(sys.argv[1])))
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
print(f"{time.process_time():.1f} CPU seconds, {megabytes} MB")
"""

if __name__ == "__main__":
    for name, settings in STUDIES.items():
        with tempfile.TemporaryDirectory() as folder:
            write_study(Path(folder), **settings)
            print(f"{name}: ", end="", flush=True)
            subprocess.run([sys.executable, "-c", BUILD, folder], check=True)
