import errno
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("words", "status"), [(["--help"], 0), (["train", "train.epoch=1"], 2)])
def test_help_and_config_errors_import_nothing_heavy(words, status):
    command = [sys.executable, "-X", "importtime", "-m", "medfold", *words]
    result = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == status
    assert imported & {"typer", "torch", "pandas", "numpy", "Traceback (most recent call last):"} == {"typer"}


def test_a_failed_trial_is_reported_while_the_others_finish(medfold, tiny, tmp_path):
    words = [*tiny, "split=holdout", "~split.folds", "seeds=[0]", f"output={tmp_path}"]
    words += ["optimizer=sgd", "optimizer.lr=1e30,0.01"]
    status, text = medfold("train", "-m", *words)
    assert status == 1
    assert "NaN" in text and "lr=0.01" in text and "Lightning" not in text
    assert (tmp_path / "report.html").exists()


def test_a_dry_run_prints_the_plan_and_writes_nothing(medfold, tiny, tmp_path):
    words = [*tiny, "model.dropout=0.1,0.2", "seeds=[1,2,3]", f"output={tmp_path / 'study'}"]
    status, text = medfold("train", "-m", "--dry-run", *words)
    assert (status, list(tmp_path.iterdir())) == (0, [])
    assert "12 trials, 12 to run" in text


def test_an_audit_writes_cases_and_splits_and_trains_nothing(medfold, tiny, tmp_path):
    assert medfold("audit", *tiny, f"output={tmp_path}")[0] == 0
    assert {file.name for file in tmp_path.glob("[!.]*")} == {
        "cases.csv",
        "splits.csv",
        "audit.csv",
        "duplicates.html",
    }


def test_a_full_disk_is_named(medfold, tiny, tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pandas.DataFrame.to_csv", full)
    status, text = medfold("audit", *tiny, f"output={tmp_path}")
    assert status == 2 and "The disk is full" in text
