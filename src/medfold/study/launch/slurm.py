"""Submits jobs as a Slurm array, which can be left and collected later."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from medfold.config.schema.running import Launcher
from medfold.errors import UserError, import_extra
from medfold.store.cache.leases import lease_to_trials
from medfold.store.files import write_text
from medfold.store.folder import StudyFolder
from medfold.store.manifest import TrialRecord
from medfold.study.job import Job
from medfold.study.launch.host import host

_DEFAULT_THREADS = 4
_ARRAY_SIZE = 1000  # Slurm's default MaxArraySize is 1001.
_LONGEST_PAUSE = 30


class _Task:
    def __call__(self, job: Job, threads: int) -> None:
        host(job, threads)

    def checkpoint(self, *arguments: Any) -> Any:
        """submitit calls this at a time limit or preemption; the job goes on from its own folder."""
        return import_extra("submitit", "slurm").helpers.DelayedSubmission(self, *arguments)


def require_slurm() -> None:
    import_extra("submitit", "slurm")
    if not shutil.which("sbatch"):
        raise UserError(
            "launcher=slurm needs sbatch. Run this on a cluster's login node, or use launcher=local."
        )


def run_on_slurm(
    jobs: Sequence[Job], study: StudyFolder, launcher: Launcher, devices: int, tick: Callable[[], None]
) -> None:
    with study.lock():
        queued = _queued()
        fresh = [job for job in jobs if _slurm_id(job) not in queued and not job.done]
        for start in range(0, len(fresh), _ARRAY_SIZE):
            _submit(fresh[start : start + _ARRAY_SIZE], study, launcher, devices)
    if not launcher.wait:
        return
    pause, unfinished = 1.0, list(jobs)
    while unfinished:
        time.sleep(pause)
        pause, queued = min(_LONGEST_PAUSE, 1.1 * pause), _queued()
        unfinished = [job for job in unfinished if job.folder.record().state == "pending"]
        for job in unfinished:
            if _slurm_id(job) not in queued:
                job.fail(f"Slurm job {_slurm_id(job)} ended early. See its log in the study's slurm folder.")
        tick()


def _submit(jobs: Sequence[Job], study: StudyFolder, launcher: Launcher, devices: int) -> None:
    submitit = import_extra("submitit", "slurm")
    threads = launcher.threads or _DEFAULT_THREADS
    executor = submitit.SlurmExecutor(study.path / "slurm", max_num_timeout=100)
    executor.update_parameters(
        job_name="medfold",
        time=launcher.minutes,
        partition=launcher.partition,
        account=launcher.account,
        ntasks_per_node=1,
        cpus_per_task=threads * devices,
        mem=f"{launcher.memory_gb}G" if launcher.memory_gb else None,
        gpus_per_node=launcher.gpus or None,
        array_parallelism=launcher.jobs or _ARRAY_SIZE,
    )
    for job in jobs:
        job.folder.write_record(TrialRecord("pending"))
    lease_to_trials([job.folder for job in jobs])
    try:
        submitted = executor.map_array(_Task(), jobs, [threads] * len(jobs))
    except submitit.core.utils.FailedJobError as error:
        raise UserError(
            f"Slurm refused the jobs: {str(error).strip()}\nCheck the launcher.* settings."
        ) from error
    for job, task in zip(jobs, submitted, strict=True):
        write_text(_id_file(job), task.job_id)


def _queued() -> set[str]:
    """The user's pending and running tasks. Unlike sacct, squeue works on a cluster without accounting."""
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--user={os.getuid()}"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise UserError(
            f"squeue failed: {result.stderr.strip()}\nSubmitted jobs go on; run this command again."
        )
    return set(result.stdout.split())


def _id_file(job: Job) -> Path:
    return job.folder.path / ".slurm-job"


def _slurm_id(job: Job) -> str | None:
    return _id_file(job).read_text() if _id_file(job).exists() else None
