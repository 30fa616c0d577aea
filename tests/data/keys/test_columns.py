import numpy as np
import pandas as pd
import pytest

from medfold.config.schema.dataset import Columns
from medfold.errors import UserError

SOURCES = np.random.default_rng(0).permutation(np.repeat(np.arange(120), [1, 2, 3] * 40))
COUNT = len(SOURCES)


def table(**columns):
    return {"image": [f"{i}.png" for i in range(COUNT)], "label": SOURCES % 2} | columns


def by_source(groups):
    return np.array_equal(pd.factorize(groups)[0], pd.factorize(SOURCES)[0])


def others(rows):
    """Columns that repeat and are no ids. `rows` says which rows share their values."""
    random = np.random.default_rng(1)
    columns = {
        "Age": random.integers(18, 90, COUNT),
        "idade": random.normal(55, 15, COUNT).astype(int),
        "PSA": random.integers(0, 200, COUNT) / 10,
        "hr": random.normal(80, 15, COUNT).astype(int),
        "bytes": random.integers(50000, 52000, COUNT),
        "acquired": [f"2020-03-{day:02}" for day in random.integers(1, 29, COUNT)],
        "seen": 20200301 + random.integers(0, 28, COUNT),
        "Follow-up #": random.geometric(0.15, COUNT),
        "scanner_id": [f"SN{4000 + number}" for number in random.integers(0, 14, COUNT)],
        "rad_id": [f"R{number}" for number in random.integers(0, 17, COUNT)],
        "Slice No": random.integers(0, 60, COUNT),
        "origin": random.choice([f"{a}{b}" for a in ("north", "south") for b in "abcdefghij"], COUNT),
        "lesion": random.choice(["mass", "cyst", "scar", "none"], COUNT),
    }
    return {name: np.asarray(values)[rows] for name, values in columns.items()}


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("lesion_id", "HAM_{:07}"),
        ("StudyInstanceUID", "1.2.840.1.2.{}"),
        ("Case", "{}"),
        ("accession number", "{}"),
        ("ID", "{}"),
        ("Hospital Number", "4{:05}"),
        ("X-ray No", "{}"),
        ("clinic", "RX{:04}"),
        ("Fallnummer", "{}"),
        ("编号", "A{:04}"),
    ],
)
def test_a_column_that_repeats_in_twos_and_threes_is_an_id(grouped, name, spelling):
    cases, groups = grouped(table(**others(SOURCES), **{name: map(spelling.format, SOURCES)}))
    assert by_source(groups)
    assert cases.grouped_by == (f"the column {name}",)
    assert "patient" not in cases.table


def test_a_hospital_number_joins_its_scans_whatever_their_labels(grouped):
    scans = 2 * SOURCES + np.arange(COUNT) % 2
    rows = table(label=scans % 2, scan_id=[f"S{scan:04}" for scan in scans], hospital_no=410000 + 7 * SOURCES)
    assert by_source(grouped(rows)[1])


def test_ages_that_go_with_the_label_are_no_ids(grouped):
    assert not grouped(table(Age=40 + SOURCES % 30))[0].grouped_by


def test_measurements_dates_counters_and_scanners_are_no_ids(grouped):
    cases, groups = grouped(table(**others(np.arange(COUNT))))
    assert (len(set(groups)), cases.grouped_by) == (COUNT, ())


@pytest.mark.parametrize(
    "name",
    ["PatID", "Patient Name", "Patient #", "patient code", "Patient's name", "Pt. No.", "subjectid", "MRN"],
)
def test_a_patient_column_is_known_by_any_usual_name(grouped, name):
    cases, groups = grouped(table(**{name: SOURCES, "Patient Age": SOURCES % 50, "pT": SOURCES % 4}))
    assert by_source(groups)
    assert (cases.table["patient"].nunique(), cases.findings) == (120, ())


def test_what_is_counted_within_patients_does_not_join_them(grouped):
    within = pd.Series(SOURCES).groupby(SOURCES).cumcount()
    columns = {"lesion_id": within, "visit": (SOURCES + 7 * within) % 31, "plate code": SOURCES // 40}
    columns["probe_id"] = [f"PR{100 + number % 15}" for number in range(COUNT)]
    columns["trial_id"] = [f"NCT{100 + source % 12}" for source in SOURCES]
    assert by_source(grouped(table(patient=SOURCES, **columns, **others(SOURCES)))[1])


def test_a_handful_of_slides_are_ids_and_a_handful_of_unknown_codes_are_not(grouped):
    codes = [f"S{100 + source % 6}" for source in SOURCES]
    assert len(set(grouped(table(slide_id=codes))[1])) == 6
    assert len(set(grouped(table(coil=codes))[1])) == COUNT


def test_a_family_joins_its_patients(grouped):
    cases, groups = grouped(table(patient=SOURCES, family_id=SOURCES // 2))
    assert (cases.table["patient"].nunique(), len(set(groups))) == (120, 60)


def test_an_id_that_only_some_rows_have_groups_those(grouped):
    lesions = [f"IL_{source:05}" if source < 60 else ["", "unknown"][source % 2] for source in SOURCES]
    assert len(set(grouped(table(lesion_id=lesions))[1])) == 60 + (SOURCES >= 60).sum()


def test_the_choice_can_be_overridden(grouped):
    rows = table(lesion_id=SOURCES, day=SOURCES % 7)
    assert len(set(grouped(rows, group_by=())[1])) == COUNT
    cases, groups = grouped(rows, group_by=("Day",))
    assert (len(set(groups)), cases.grouped_by) == (7, ("the column day",))
    with pytest.raises(UserError, match=r"dataset\.group_by"):
        grouped(rows, group_by=("lesion",))


@pytest.mark.parametrize("word", ["#N/A", "unknown", "Anonymous", "ANONYMIZED^", "n/a"])
def test_a_placeholder_is_no_id(grouped, word):
    ids = [word if source < 30 else f"anon{source}" for source in SOURCES]
    for cases, groups in (grouped(table(patient=ids)), grouped(table(), header_patients=ids)):
        assert (cases.table["patient"] == "").sum() == (SOURCES < 30).sum()
        assert len(set(groups)) == 90 + (SOURCES < 30).sum()


@pytest.mark.parametrize(("spoilt", "cause"), [("1.23456E+11", "rounded number"), ("02-Jan", "a date")])
@pytest.mark.parametrize("name", ["patient", "lesion_id"])
def test_ids_that_excel_spoilt_are_refused(grouped, name, spoilt, cause):
    with pytest.raises(UserError, match=cause):
        grouped(table(**{name: [spoilt if source == 5 else f"{source}-40" for source in SOURCES]}))


@pytest.mark.parametrize("spelling", ["{kind}_P_{source:05}_{view}", "{source:04}-{count}"])
def test_header_ids_of_single_views_are_grouped_and_not_called_patients(grouped, spelling):
    counts = pd.Series(SOURCES).groupby(SOURCES).cumcount()
    views, kinds = ["LEFT_CC", "LEFT_MLO", "RIGHT_CC_1"], ["Calc-Test", "Mass-Training"]
    ids = [
        spelling.format(kind=kinds[count % 2], source=source, view=views[count], count=count + 1)
        for source, count in zip(SOURCES, counts, strict=True)
    ]
    cases, groups = grouped(table(), header_patients=ids)
    assert by_source(groups)
    assert "patient" not in cases.table


def test_header_ids_that_begin_with_their_site_stay_apart(grouped):
    cases, groups = grouped(table(), header_patients=[f"{s % 10:02}-{s // 10:03}" for s in SOURCES])
    assert by_source(groups)
    assert cases.table["patient"].nunique() == 120


def test_words_for_missing_are_no_clinical_category(grouped):
    smoker = ["yes", "None", "n/a", "#N/A", "not available", "NA"] * 40
    cases, _ = grouped(table(smoker=smoker), columns=Columns(clinical=("smoker",)))
    assert set(cases.table["smoker"].dropna()) == {"yes", "None"}
