import json
import shutil

import pytest

from medfold.store.publish import Occupied, publish, published_files


def run(folder, files, command="features", variant=None):
    with publish(folder / "features.csv", command, variant) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    return {f.relative_to(folder).as_posix(): f.read_text() for f in folder.rglob("[!.]*") if f.is_file()}


def test_a_rerun_replaces_its_files_and_removes_the_stale_ones_only(tmp_path):
    run(tmp_path, {"features.csv": "1", "a/b/old.md": "1", "tables/old.md": "1", "tables/edited.md": "1"})
    for name in ("tables/mine.md", "tables/edited.md"):
        (tmp_path / name).write_text("mine")
    run(tmp_path, {"features.csv": "2"})
    assert contents(tmp_path) == {"features.csv": "2", "tables/mine.md": "mine", "tables/edited.md": "mine"}
    assert not (tmp_path / "a").exists()
    assert published_files(tmp_path) == {tmp_path / "features.csv"}


@pytest.mark.parametrize("name", ["features.csv", "skipped.csv"])
@pytest.mark.parametrize("ran_before", [False, True])
def test_a_users_file_or_edit_stops_the_whole_write(tmp_path, name, ran_before):
    if ran_before:
        run(tmp_path, {"features.csv": "1", "skipped.csv": "1"})
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(Occupied, match=name):
        run(tmp_path, {"features.csv": "2", "skipped.csv": "2"})
    assert contents(tmp_path) == before


def test_in_a_study_an_edited_file_is_set_aside(tmp_path, caplog):
    (tmp_path / "study.json").write_text("{}")
    for text in ("first edit", "second edit"):
        run(tmp_path, {"features.csv": "1"})
        (tmp_path / "features.csv").write_text(text)
    run(tmp_path, {"features.csv": "2"})
    kept = {"features-edited-1.csv": "first edit", "features-edited-2.csv": "second edit"}
    assert contents(tmp_path) == {"study.json": "{}", "features.csv": "2", **kept}
    assert "features-edited-2.csv" in caplog.text


@pytest.mark.parametrize(("command", "variant"), [("predict", "a"), ("explain", "b")])
def test_results_of_another_command_or_variant_stay(tmp_path, command, variant):
    run(tmp_path, {"features.csv": "1"}, "explain", "a")
    with pytest.raises(Occupied, match="explain` for a"):
        run(tmp_path, {"features.csv": "2"}, command, variant)


def test_a_failed_command_changes_nothing(tmp_path):
    run(tmp_path, {"features.csv": "1"})
    with pytest.raises(KeyboardInterrupt), publish(tmp_path / "features.csv", "features") as draft:
        (draft / "features.csv").write_text("2")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"features.csv": "1"}


def test_a_run_that_died_between_two_files_can_be_repeated(tmp_path, monkeypatch):
    run(tmp_path, {"features.csv": "1", "skipped.csv": "1"})
    move = shutil.move
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(shutil, "move", lambda a, b: 1 / 0 if a.name == "skipped.csv" else move(a, b))
        run(tmp_path, {"features.csv": "2", "skipped.csv": "2"})
    assert contents(tmp_path) == {"features.csv": "2", "skipped.csv": "1"}
    run(tmp_path, {"features.csv": "3", "skipped.csv": "3"})
    assert set(contents(tmp_path).values()) == {"3"}


def test_a_record_cannot_reach_outside_its_folder(tmp_path):
    run(tmp_path / "out", {"features.csv": "id,original_glcm_Contrast\n"})
    outside = shutil.copy(tmp_path / "out/features.csv", tmp_path / "outside.csv")
    file = tmp_path / "out/.features.csv.medfold"
    record = json.loads(file.read_text())
    record["files"]["../outside.csv"] = record["files"]["features.csv"]
    file.write_text(json.dumps(record))
    run(tmp_path / "out", {"features.csv": "2"})
    assert outside.exists()
