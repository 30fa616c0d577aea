from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from medfold.config.schema.dataset import Source
from medfold.data.audit.groups import ties
from medfold.data.audit.neighbours import connect
from medfold.data.cases import text_column
from medfold.data.sources.rows import cases_from_rows


@pytest.fixture(scope="session")
def grouped():
    """Reads rows with `image` and `label`, without files. Returns the cases, and each row's group."""

    def read(rows, header_patients=None, **settings):
        rows = pd.DataFrame(rows).astype(str).astype(object)
        files = pd.DataFrame({"id": rows["image"], "path": rows["image"]})
        if header_patients is not None:
            files["patient"] = header_patients
        cases = cases_from_rows(rows, files, Path(), Source(**settings))
        table = cases.table.set_index("id").loc[rows["image"]]
        pairs = [ties(text_column(table, name)) for name in ("patient", "linked")]
        return cases, np.asarray(connect(len(table), *pairs))

    return read
