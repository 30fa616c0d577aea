import pandas as pd
import pytest

import medfold
from medfold.config.sources import SOURCES, Reader
from medfold.data.cases import Cases
from medfold.errors import UserError
from medfold.tasks import Binary


def read_toy(dataset, cache, progress):
    ids = [f"{number}.png" for number in range(24)]
    table = pd.DataFrame({"id": ids, "label": ["well", "ill"] * 12, "site": ["a"] * 20 + ["b"] * 4})
    return Cases("toy", table.assign(path=f"{dataset.root}/" + table["id"]), Binary(("well", "ill"), "ill"))


@pytest.fixture
def audit(monkeypatch, save_scans, tmp_path):
    monkeypatch.setitem(SOURCES, "toy", Reader(f"{__name__}:read_toy", ("root",), has_columns=False))
    root = save_scans([f"{number}.png" for number in range(24)])
    return lambda *words: medfold.audit(f"dataset.root={root}", f"output={tmp_path / 'audit'}", *words)


def test_a_source_is_one_function_and_one_line(audit):
    study = audit("dataset=toy", "+dataset.where.site=a")
    assert sorted(study.cases["id"]) == sorted(f"{number}.png" for number in range(20))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dataset=toy", "dataset.table=labels.csv"], "toy source reads no dataset.table"),
        (["dataset=toy", "dataset.group_by=[site]"], "no columns to group by"),
        ([], "dataset.root is set, but not its kind"),
        (["dataset.source=foldr"], "source cannot be foldr. Did you mean folder"),
        (["dataset=toy", "+dataset.external.other.source=luna16"], "source cannot be luna16"),
    ],
)
def test_what_a_source_cannot_use_is_refused(audit, words, message):
    with pytest.raises(UserError, match=message):
        audit(*words)
