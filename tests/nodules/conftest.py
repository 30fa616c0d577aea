import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from medfold.nodules.phantom import make_chest


@pytest.fixture(scope="session")
def chest():
    return make_chest(seed=100, diameters=(20, 14, 12, 6, 8, 9), spacing=(2.0, 1.5, 1.5))


@pytest.fixture(scope="session")
def measures():
    """The functions of the benchmark behind docs/nodules.md."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "scripts/benchmarks/nodules.py")))
