"""Studies that were damaged, or started twice."""

import shutil

import pytest
import torch

import medfold
from medfold.config.request import compose_request
from medfold.observer import Observer
from medfold.store.folder import StudyFolder
from medfold.store.manifest import TrialRecord
from medfold.store.publish import published_files
from medfold.store.unrecorded import unrecorded_files
from medfold.study.plan import reserve_output
from medfold.study.run import plan_study


def shorten(file):
    content = file.read_bytes()
    file.write_bytes(content[: content.rindex(b"\n", 0, len(content) // 2) + 1])


def test_damaged_trials_are_trained_again(tiny, reference, tmp_path):
    folder = shutil.copytree(reference.path, tmp_path / "study")
    first, second = sorted(folder.glob("trials/compact*"))
    (first / "trial.json").write_bytes(b"")
    torch.save({"training": "\n" * 1000}, first / "checkpoint.pt")
    shorten(first / "checkpoint.pt")
    shorten(second / "predictions.csv")  # At the end of a line, so that it still reads as a table.
    shorten(next(folder.glob("trials/majority*/predictions.csv")))
    assert (medfold.report(folder).trials["state"] == "pending").sum() == 3
    assert medfold.train(*tiny, f"output={folder}").predictions.equals(reference.predictions)


def test_shortened_weights_make_a_trial_pending_and_deleted_ones_do_not(reference, tmp_path):
    study = StudyFolder(shutil.copytree(reference.path, tmp_path / "study"))
    first, second = (study.trial(folder.name) for folder in study.path.glob("trials/compact*"))
    shorten(first.path / "weights.safetensors")
    (second.path / "weights.safetensors").unlink()
    assert (first.record().state, second.record().state) == ("pending", "done")


def reserve(*words):
    """What a run does before its first trial starts."""
    plan = plan_study(compose_request(words), Observer())
    assert reserve_output(plan)
    return plan


def test_a_plan_is_not_written_over_a_study_that_started_since(tiny, tmp_path):
    late = plan_study(compose_request([*tiny, "seeds=[1]", f"output={tmp_path}"]), Observer())
    reserve(*tiny, "seeds=[0]", f"output={tmp_path}")
    assert not reserve_output(late)
    assert {entry.seed for entry in StudyFolder(tmp_path).manifest().trials} == {0}


def test_a_second_run_that_starts_before_any_trial_adds_its_seed_or_is_refused(tiny, tmp_path):
    reserve(*tiny, "seeds=[0]", f"output={tmp_path}")
    reserve(*tiny, "seeds=[1]", f"output={tmp_path}")
    assert {entry.seed for entry in StudyFolder(tmp_path).manifest().trials} == {0, 1}
    with pytest.raises(medfold.UserError, match="other data"):
        reserve(*tiny, "dataset.patients=27", f"output={tmp_path}")


def test_a_study_that_only_failed_gives_way_and_leaves_no_trials(tiny, tmp_path):
    failed = reserve(*tiny, "optimizer.lr=1e9", f"output={tmp_path}").jobs
    for job in failed:
        job.folder.write_record(TrialRecord("failed", "NaN"))
    reserve(*tiny, f"output={tmp_path}")
    assert not any(job.folder.path.exists() for job in failed)


def test_a_copy_without_hidden_files_still_knows_its_own(reference):
    known = {
        file
        for name, command in {"report.html": "report", "config.yaml": "train", "audit.csv": "audit"}.items()
        for file in unrecorded_files(reference.path / name, command)
    }
    assert known == published_files(reference.path)
