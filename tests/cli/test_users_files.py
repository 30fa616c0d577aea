"""No command replaces a file that it did not write, and each can be run again over its own."""

from pathlib import Path

import pytest

import medfold

STUDY = Path(__file__).parents[1] / "store/format1/study"
MINE = "patient,my notes\n1,keep\n"
RISK_TABLE = (
    "age,sex,family_history,emphysema,diameter_mm,part_solid,non_solid,upper_lobe,nodule_count,spiculation\n"
)


def risk(folder, tiny):
    (folder.parent / "people.csv").write_text(RISK_TABLE + "62,female,no,no,8,no,no,yes,1,no\n")
    medfold.assess_risk(folder.parent / "people.csv", output=folder / "risk.csv")


COMMANDS = {
    "audit.csv": lambda folder, tiny: medfold.audit(*tiny, f"output={folder}"),
    "features.csv": lambda folder, tiny: medfold.features("dataset.patients=3", f"output={folder}"),
    "report.html": lambda folder, tiny: medfold.compare(STUDY, STUDY, output=folder),
    "risk.csv": risk,
}


def visible(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_its_own_files_only(name, tiny, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / name).write_text(MINE)
    with pytest.raises(medfold.UserError, match=name):
        COMMANDS[name](folder, tiny)
    assert visible(folder) == {folder / name: MINE.encode()}
    (folder / name).unlink()
    COMMANDS[name](folder, tiny)
    first = visible(folder)
    (folder / f".{name}.medfold").unlink()  # As an earlier medfold left its results.
    COMMANDS[name](folder, tiny)
    assert visible(folder).keys() == first.keys()


@pytest.mark.parametrize(
    ("command", "name"),
    [("train", "summary.csv"), ("audit", "cases.csv"), ("profile", "profile.csv")],
)
def test_a_file_in_the_way_stops_the_command_before_it_writes(command, name, tiny, tmp_path):
    (tmp_path / name).write_text(MINE)
    with pytest.raises(medfold.UserError, match=name):
        getattr(medfold, command)(*tiny, f"output={tmp_path}")
    assert visible(tmp_path) == {tmp_path / name: MINE.encode()}
