import os
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

import medfold
from medfold.cli import app
from medfold.config.schema.root import Config
from medfold.store.cache import leases
from medfold.store.cache.entries import cached_folders, new_entry
from medfold.store.cache.limit import trim, using_cache
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord

ROOM_FOR_TWO = 2.5e-3
HOLDER = """
import sys
from pathlib import Path
from medfold.store.cache.entries import cached_folders
cached_folders(Path(sys.argv[1]), "toy", ["a"], None)
print("leased", flush=True)
sys.stdin.read()
"""


def write(folders):
    for folder in folders.values():
        with new_entry(folder):
            (folder / "file").write_bytes(bytes(10**6))


@pytest.fixture
def study(tmp_path):
    """Uses an entry of 1 MB for each letter, and returns their folders."""

    def run(letters, limit=1.0, then=lambda: None):
        time.sleep(0.02)  # File times are coarse.
        with using_cache(Config(cache=str(tmp_path), cache_gb=limit)) as cache:
            folders = cached_folders(cache, "toy", list(letters), write)
            then()
        return folders

    return run


def test_the_least_recently_used_goes_first(study):
    a, b, again, c = (study(letter, ROOM_FOR_TWO)[0] for letter in "abac")
    assert again == a and (a.exists(), b.exists(), c.exists()) == (True, False, True)


def test_a_study_keeps_what_it_needs_beyond_the_limit(study, tmp_path):
    old = study("z")
    needed = study("abc", 0, then=lambda: medfold.cache(f"cache={tmp_path}", clear=True))
    assert [folder.exists() for folder in old + needed] == [False, True, True, True]
    assert trim(tmp_path, 0) == [] and not list(tmp_path.rglob("*.json"))


def test_another_process_keeps_its_entries_until_it_is_killed(study, tmp_path):
    a, b = study("ab")
    command = [sys.executable, "-c", HOLDER, str(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"leased"
        trim(tmp_path, 0)
        assert (a.exists(), b.exists()) == (True, False)
        holder.kill()
    trim(tmp_path, 0)
    assert not a.exists()


@pytest.mark.parametrize("end", ["finished", "cancelled"])
def test_queued_trials_keep_their_entries_until_the_last_one_ends(study, tmp_path, end):
    trials = [TrialFolder(tmp_path / "study" / name) for name in "12"]
    for trial in trials:
        trial.write_record(TrialRecord("pending"))
    (a,) = study("a", then=lambda: leases.lease_to_trials(trials))
    for trial in trials:
        trim(tmp_path, 0)
        assert a.exists()
        if end == "finished":
            trial.write_record(TrialRecord("done"))
        else:
            os.utime(trial.path, (0, time.time() - leases.IDLE_SECONDS - 1))
    trim(tmp_path, 0)
    assert not a.exists()


def test_a_damaged_folder_is_written_again_and_an_abandoned_one_goes(study, tmp_path):
    a, b = study("ab")
    os.truncate(a / "file", 5)
    (b / "sizes.json").unlink()
    study("a")
    assert (a / "file").stat().st_size == 10**6 and not b.exists()


def test_the_command_shows_the_cache_and_clears_only_its_own_files(study, tmp_path):
    (a,) = study("a")
    own = [tmp_path / a.name / "file", tmp_path / "pixels" / "scan.png", a.parent / "notes" / "todo.txt"]
    for file in own:
        file.parent.mkdir()
        file.write_text("mine")
    shown = CliRunner().invoke(app, ["cache", f"cache={tmp_path}"]).output
    assert "holds 1.0 MB" in shown and "toy" in shown and a.exists()
    assert "holds 0.0 MB" in CliRunner().invoke(app, ["cache", "--clear", f"cache={tmp_path}"]).output
    assert not a.exists() and all(file.exists() for file in own)


def test_a_study_left_in_slurms_queue_keeps_its_pixels(tiny, tmp_path, monkeypatch):
    pytest.importorskip("submitit")
    for command in ("sbatch", "squeue", "srun"):
        (tmp_path / command).write_text("#!/bin/sh\necho Submitted batch job 7\n")
        (tmp_path / command).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    cache, output = f"cache={tmp_path}", tmp_path / "study"
    medfold.train(*tiny, cache, "cache_gb=0", "launcher=slurm", "launcher.wait=false", f"output={output}")
    assert "pixels" in medfold.cache(cache, clear=True)["kind"].tolist()
    for trial in output.glob("trials/*"):
        TrialFolder(trial).write_record(TrialRecord("failed"))
    assert medfold.cache(cache, clear=True).empty
