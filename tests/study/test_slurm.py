import os
import subprocess
import time

import pytest

import medfold

pytestmark = pytest.mark.skipif(
    not os.environ.get("MEDFOLD_TEST_SLURM"), reason="needs scripts/slurm-cluster"
)


def queue(*options):
    command = ["squeue", "--noheader", "--array", "--format=%i", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_an_array_that_is_left_requeued_and_collected_equals_a_local_run(tiny, reference, tmp_path):
    precision = reference.trials["precision"][0].partition("-")[0]
    words = [*tiny, f"train.precision={precision}", "launcher=slurm", "launcher.jobs=2", f"output={tmp_path}"]
    assert medfold.train(*words, "launcher.wait=false").table is None
    while not any(tmp_path.glob("trials/compact*/log.txt")):
        assert queue()
        time.sleep(0.05)
    subprocess.run(["scontrol", "requeue", queue("--states=RUNNING")[0]], check=True)
    assert medfold.train(*words).predictions.equals(reference.predictions)
    assert len(list(tmp_path.glob("slurm/*_submitted.pkl"))) == 2


def test_a_refusal_by_slurm_is_passed_on(tiny, tmp_path):
    with pytest.raises(medfold.UserError, match="nvalid partition"):
        medfold.train(*tiny, "launcher=slurm", "launcher.partition=none", f"output={tmp_path}")
