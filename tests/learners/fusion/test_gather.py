import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medfold.config.schema.fusion import Fusion
from medfold.errors import UserError
from medfold.learners.fusion.columns import clinical_block, columns_for
from medfold.learners.fusion.gather import add_radiomics, add_second_reading, gather
from medfold.learners.fusion.inputs import Feature
from medfold.radiomics import Radiomics

RADIOMICS = Fusion(("radiomics",))
FIRST_ORDER = Radiomics(families=("firstorder",), filters=("original",))
MEAN = "original_firstorder_Mean"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Ten patients with two frames in each of two modalities. The left half of a frame has a known shade."""
    folder, rows = tmp_path_factory.mktemp("frames"), []
    left = np.tile(np.arange(8) < 4, (8, 1))
    for name, mask in {"left": left, "right": ~left, "empty": left & False}.items():
        Image.fromarray(mask).save(folder / f"{name}.png")
    for patient in range(10):
        for modality, shade in [("B", patient), ("B", patient + 10), ("Flow", 100), ("Flow", 200)]:
            path = folder / f"{len(rows)}.png"
            Image.fromarray(np.where(left, shade, 255).astype(np.uint8)).save(path)
            rows.append((path.name, str(path), str(folder / "left.png"), f"p{patient}", modality))
    return pd.DataFrame(rows, columns=["id", "path", "mask", "unit", "modality"])


def measured(table, fusion, cache):
    return add_radiomics(gather(table, fusion, cache), table, FIRST_ORDER)


def with_masks(table, column, name, rows):
    other = table["mask"].str.replace("left.png", f"{name}.png")
    return table.assign(**{column: other.where(table.index.isin(rows), table.get(column))})


def test_frames_are_averaged_within_each_modality_and_an_empty_one_is_named(table, tmp_path):
    inputs = measured(with_masks(table, "mask", "empty", [2]), RADIOMICS, tmp_path)
    pooled = inputs.pool(inputs.blocks)
    assert pooled["B", "radiomics", MEAN].tolist() == list(range(5, 15))
    assert pooled["Flow", "radiomics", MEAN].tolist() == [200] + [150] * 9
    assert inputs.skipped == {"2.png": "empty mask"}


def test_a_second_reader_counts_only_where_there_is_one(table, tmp_path):
    table = with_masks(table, "second_mask", "right", range(0, 40, 4))
    inputs = add_second_reading(measured(table, RADIOMICS, tmp_path), table, FIRST_ORDER)
    assert inputs.outlines == {"B": "a second reader's", "Flow": "perturbed ones"}
    first, second = inputs.readings(pd.MultiIndex.from_tuples([("B", "radiomics", MEAN)]))[..., 0]
    assert (first.tolist(), second.tolist()) == (list(range(10)), [255] * 10)


def test_too_few_second_masks_are_refused(table, tmp_path):
    table = with_masks(table, "second_mask", "right", [0, 4])
    with pytest.raises(UserError, match="Only 2 cases"):
        add_second_reading(measured(table, RADIOMICS, tmp_path), table, FIRST_ORDER)


@pytest.mark.parametrize(
    ("change", "modalities", "words"),
    [
        (lambda table: table.drop([6, 7]), (), "no Flow image of p1"),
        (lambda table: table, ("flwo",), "Did you mean Flow"),
        (lambda table: table.drop(columns="modality"), ("B",), "dataset.columns.modality"),
        (lambda table: table.drop(columns="unit"), (), "dataset.columns.patient"),
        (lambda table: with_masks(table, "mask", "empty", [0, 1]), ("b",), r"0.png \(empty mask\), 1.png"),
    ],
)
def test_what_is_missing_is_named(table, tmp_path, change, modalities, words):
    with pytest.raises(UserError, match=words):
        measured(change(table), Fusion(("radiomics",), modalities=modalities), tmp_path)


def test_clinical_columns_are_numbers_or_categories_and_new_cases_may_lack_a_category():
    known = pd.DataFrame({"Age": ["50", None, "61.5"], "grade": ["2", "4a", None], "secret": "x"})
    block = clinical_block(known, ("age", "grade"))
    assert list(block) == ["age", "grade=2", "grade=4a"]
    np.testing.assert_equal(block.to_numpy(), [[50, 1, 0], [np.nan, 0, 1], [61.5, np.nan, np.nan]])
    new = pd.DataFrame({"age": ["40", None], "grade": ["2", None]})
    again = columns_for(new, [Feature("", "clinical", name) for name in block], ("age", "grade"))
    np.testing.assert_equal(again["clinical"].to_numpy(), [[40, 1, 0], [np.nan] * 3])


def test_a_typo_does_not_turn_numbers_into_categories():
    with pytest.raises(UserError, match="but also 5o"):
        clinical_block(pd.DataFrame({"age": [*map(str, range(30, 60)), "5o"]}), ("age",))
