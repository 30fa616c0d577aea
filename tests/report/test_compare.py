from medfold.report.compare import compare_studies
from medfold.store.csv import write_csv


def test_studies_of_the_same_cases_are_paired_whatever_their_order(make_study, tmp_path):
    first, second = (make_study(folds=1, images=1, patients=150) for _ in range(2))
    write_csv(second.path / "cases.csv", second.cases().sample(frac=1, random_state=0))
    table = compare_studies([first, second], tmp_path)
    assert [row[3:7] for row in table.rows] == [
        ["+0.000 (+0.000, +0.000)", test, "1.000", "these models"] for test in ("DeLong", "McNemar")
    ]
    page = (tmp_path / "report.html").read_text()
    assert "paired on the 50 images that both studies tested." in page
    assert "This compares these models, not their recipes." in page
    assert "The data is synthetic." in page
    assert str(first.path.parent) not in page


def test_different_splits_are_paired_on_the_cases_they_share(make_study, tmp_path):
    table = compare_studies([make_study(skills={"a": 0.5}), make_study(skills={"b": 4.0}, folds=1)], tmp_path)
    assert table.rows[0][4] == "DeLong"  # The shared patients all lie in one fold.
    assert float(table.rows[0][5].lstrip("<")) < 0.05
    assert table.rows[0][3].startswith("+0.")
    assert "paired on the 20 patients that both studies tested, of 20 and 60." in " ".join(table.notes)


def test_studies_of_other_cases_are_unpaired_and_say_so(make_study, tmp_path):
    first, second = make_study(), make_study(data_seed=1)
    cases = second.cases()
    write_csv(second.path / "cases.csv", cases.assign(label=cases["label"][::-1].to_numpy()))
    table = compare_studies([first, second], tmp_path)
    assert {row[4] for row in table.rows} == {"unpaired bootstrap"}
    assert "share no test case" in " ".join(table.notes)
