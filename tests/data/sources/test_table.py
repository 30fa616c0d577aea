import numpy as np
import pytest

from medfold.errors import UserError


@pytest.fixture
def read(save_scans, cases_of):
    root = save_scans(["scans/a.png", "scans/b.png", "scans/c.png", "scans/d.png"])

    def read(text, **settings):
        (root / "labels.csv").write_text(text, encoding="utf-8")
        return cases_of(source="table", table=root / "labels.csv", **settings)

    return read


@pytest.mark.parametrize("word", ["n/a", "NA", "#N/A", "not available"])
def test_a_word_for_missing_is_no_class_unless_kept_and_none_is_one(read, word):
    text = f"image,label,smoker\na,None,{word}\nb,{word},no\nc,,no\nd,Mild,yes\n"
    cases = read(text, columns={"clinical": ["smoker"]})
    assert cases.table["label"].tolist() == ["None", "Mild"]
    assert cases.table["smoker"].isna().tolist() == [True, False]
    assert "row 3, 4" in cases.findings[0].message
    kept = read(text, labels={"keep": ["None", "Mild", word]})
    assert kept.table["label"].tolist() == ["None", word, "Mild"]


def test_many_numbers_are_not_taken_for_classes(read):
    text = "image,label,x\n" + "".join(f"a,{number / 2},{number}\n" for number in range(215))
    columns = {"point": ["x", "x"]}
    with pytest.raises(UserError, match=r"215 different numbers(?s:.*)dataset\.task"):
        read(text, columns=columns)
    assert len(read(text, columns=columns, task="multiclass").task.classes) == 215
    with pytest.raises(UserError, match=r"cannot train dataset\.task=regression"):
        read(text, columns=columns, task="regression")


def test_one_hot_columns_are_classes_unless_the_task_says_otherwise(read):
    text, columns = "image,p,q,r\na,1,0,0\nb,0,1.0,0\nc,0,0,1\n", {"labels": ["p", "q", "r"]}
    assert read(text, columns=columns).table["label"].tolist() == ["p", "q", "r"]
    assert read(text, columns=columns, task="multilabel").task.kind == "multilabel"
    with pytest.raises(UserError, match="exactly one label"):
        read(text + "d,1,1,0\n", columns=columns, task="multiclass")


@pytest.mark.parametrize(("rule", "expected"), [("any", [[1, 1], [1, 0]]), ("majority", [[0, 1], [0, 0]])])
def test_each_annotator_has_one_vote(read, rule, expected):
    votes = ["a,R1,Mass", "a,R1,Edema", "a,R1,Edema", "a,R2,Mass", "a,R3,No finding"]
    votes += ["b,R1,Edema", "b,R2,No finding"]
    cases = read("\n".join(["image,by,label", *votes]), columns={"annotator": "by"}, labels={"combine": rule})
    assert cases.task.classes == ("Edema", "Mass")
    assert cases.task.targets(cases.table).tolist() == expected


@pytest.mark.parametrize(("rule", "expected"), [("any", "110"), ("majority", "100")])
def test_readers_of_two_classes_give_two_classes(read, rule, expected):
    cases = read("image,label\na,1\na,1\na,0\nb,1\nb,0\nb,0\nc,0\n", labels={"combine": rule})
    assert ("".join(cases.table["label"]), cases.task.positive) == (expected, "1")


def test_a_missing_file_gets_no_substitute_from_a_looser_reading(read, save_scans):
    save_scans(["scans/e_2.png", "train/f.png", "train/g.png"])
    for text in ("a,x\ne,y", "a.png,x\nb.jpg,y", "test/f.png,x\ntest/g.png,y"):
        with pytest.raises(UserError, match="are not in"):
            read(f"image,label\n{text}\n")


def test_spellings_of_a_label_are_one_class(read):
    assert read("image,label\na,Benign\nb,benign \nc,BENIGN\nd,x\n").task.classes == ("benign", "x")
    task = read("image,label\na,1\nb,1.0\nc,0\nd,0.0\n").task
    assert (task.classes, task.positive) == (("0", "1"), "1")


def test_the_order_of_rows_and_decimal_commas_change_nothing(read):
    columns = {"clinical": ["size"]}
    clean = read("image,label,size\na,x,1.5\nb,y,2\n", columns=columns)
    assert clean.table.equals(read("Image;Label;Size\nb;y;2,0\na;x;1,5\n", columns=columns).table)


@pytest.mark.parametrize(
    "typed",
    ["scans\\a.png", "scans/a", "a.png", "./scans/A.PNG", "images/scans/a.png", "C:\\My Data\\scans\\a.png"],
)
def test_a_path_is_found_as_people_write_it(read, typed):
    assert read(f"image,label\n{typed},x\nb,y\n").table["id"].tolist() == ["scans/a.png", "scans/b.png"]


def test_a_file_of_the_same_name_elsewhere_is_no_substitute(read, save_scans):
    with pytest.raises(UserError, match=r"other/a.png \(row 2\)"):
        read("image,label\nother/a.png,x\nb,y\n")
    save_scans(["more/a.png"])
    with pytest.raises(UserError, match=r"more/a\.png, scans/a\.png"):
        read("image,label\na.png,x\nb,y\n")


def test_missing_images_are_counted_if_asked(read):
    cases = read("image,label\na,x\nb,y\ngone,y\n", partial=True)
    assert len(cases.table) == 2
    assert "1 of the table's 3" in cases.caveats[0]


def test_classes_are_merged_renamed_and_dropped(read):
    text = "image,label\na,1\nb,2\nc,4\nd,3\n"
    cases = read(text, labels={"rename": {"1": "benign", "2": "benign", "4": "malignant"}, "drop": ["3"]})
    assert cases.table["label"].tolist() == ["benign", "benign", "malignant"]
    assert cases.task.positive == "malignant"
    assert read(text, labels={"keep": ["2", "3"], "positive": "2"}).task.positive == "2"
    swapped = read("image,label\na,0\nb,1\n", labels={"rename": {"0": "malignant", "1": "benign"}})
    assert swapped.task.positive == "malignant"
    with pytest.raises(UserError, match="not a class"):
        read(text, labels={"drop": ["5"]})


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"view": "pa"}, "ab"),
        ({"view": ["AP", "LL"]}, "cd"),
        ({"age": [">=18", "<70"], "view": "!=LL"}, "bc"),
    ],
)
def test_rows_are_filtered(read, where, kept):
    cases = read("image,label,view,age\na,x,PA,9\nb,y,PA,18\nc,x,AP,40\nd,y,LL,50\n", where=where)
    assert cases.table["id"].tolist() == [f"scans/{name}.png" for name in kept]


def test_joined_labels_and_a_column_for_each_agree(read):
    joined = read("image,label\na,Mass|edema\nb,No Finding\nc,edema\n")
    apart = read("image,edema,Mass\na,1,yes\nb,0,0.0\nc,TRUE,0\n", columns={"labels": ["edema", "Mass"]})
    assert joined.task == apart.task
    for cases in (joined, apart):
        np.testing.assert_array_equal(cases.task.targets(cases.table), [[1, 1], [0, 0], [1, 0]])


def test_regions_of_one_file_get_ids_of_their_own(read):
    cases = read("image,label,px,py\na,x,5,6\na,y,20,30\nb,y,1,2\n", columns={"point": ["px", "py"]})
    assert cases.table["id"].tolist() == ["scans/a.png@1", "scans/a.png@2", "scans/b.png"]
    assert cases.table["y"].tolist() == [6, 30, 2]


def test_a_clinical_column_cannot_pass_for_one_of_the_cases_own(read):
    cases = read("image,label,width\na,x,5\nb,y,not available\n", columns={"clinical": ["width"]})
    assert "width" not in cases.table
    assert cases.table["clinical_width"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("image,label\na,x\nb,y\na.png,y\n", {}, "Rows 2, 4 disagree"),
        ("image,label,patient\na,x,1\nb,y,\n", {}, "'patient' is empty in row 3"),
        ("image,label,split\na,x,train\nb,y,tset\n", {}, "Row 3 has 'tset'"),
        ("image,label\na,x\nb,y\nc,x;y\n", {}, "separator=;"),
        ("image,label\na,x\nb,x\n", {}, "one class"),
        ("image,lable\na,x\n", {}, "Did you mean lable"),
        ("image,p,q\na,1,\nb,0,1\n", {"columns": {"labels": ["p", "q"]}}, "empty in row 2"),
        ("image,p,q\na,1,2\nb,0,1\n", {"columns": {"labels": ["p", "q"]}}, "Row 2 has '2'"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(read, text, settings, cause):
    with pytest.raises(UserError, match=cause):
        read(text, **settings)


def test_data_named_without_its_kind_is_not_replaced_by_the_phantom(cases_of, tmp_path):
    with pytest.raises(UserError, match="dataset=folder"):
        cases_of(root=tmp_path)


def test_of_many_missing_images_the_first_few_are_named(read):
    with pytest.raises(UserError, match=r"30 of the 32.*gone0 \(row 4\), gone1 \(row 5\)") as refusal:
        read("image,label\na,x\nb,y\n" + "".join(f"gone{number},x\n" for number in range(30)))
    assert "gone29" not in str(refusal.value)
