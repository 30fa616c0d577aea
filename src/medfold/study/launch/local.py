"""Runs jobs side by side on this machine's cores or GPUs."""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack

import loky
import psutil

from medfold.config.schema.running import Launcher
from medfold.errors import UserError
from medfold.learners.base import Resources
from medfold.study.job import Job
from medfold.study.launch.host import host
from medfold.study.launch.worker import Worker

_MOST_THREADS = 16
_THREAD_SCALING = 0.7
"""A trial on n threads runs about n to this power times as fast as on one."""


def require_memory(needs: Resources) -> None:
    """The estimate is rough, so only a trial far beyond the machine is refused."""
    memory = psutil.virtual_memory().total
    if not needs.gpus_here and needs.memory_bytes > 2 * memory:
        raise UserError(
            f"A trial needs about {needs.memory_bytes / 1e9:,.0f} GB of memory, and this machine has "
            f"{memory / 1e9:,.0f} GB. Lower train.batch_size or preprocess.size."
        )


def share_cores(launcher: Launcher, jobs: int, needs: Resources, cores: int, memory: int) -> tuple[int, int]:
    """How many jobs run side by side, and each one's threads per device.

    Results depend on the threads, so this looks at the whole study and the machine's size,
    never at what is left to do or free at the moment.
    """
    cores = max(1, cores // needs.devices)

    def threads(side_by_side: int) -> int:
        return launcher.threads or max(1, min(_MOST_THREADS, cores // side_by_side))

    def duration(side_by_side: int) -> float:
        return math.ceil(jobs / side_by_side) / threads(side_by_side) ** _THREAD_SCALING

    if launcher.jobs:
        best = min(launcher.jobs, jobs)
    elif needs.gpus_here:
        best = max(1, min(jobs, needs.gpus_here // needs.devices))
    else:
        most = min(jobs, cores // (launcher.threads or 1), int(0.7 * memory / needs.memory_bytes))
        best = min(range(1, max(1, most) + 1), key=duration)
    return best, threads(best)


def run_locally(
    jobs: Sequence[Job],
    study_size: int,
    launcher: Launcher,
    needs: Resources,
    first: Worker,
    tick: Callable[[], None],
) -> None:
    slots, threads = share_cores(launcher, study_size, needs, loky.cpu_count(), psutil.virtual_memory().total)
    waiting, running = deque(jobs), dict[Future, tuple[Worker, Job]]()
    with ExitStack() as stack:
        idle = [first]
        for slot in range(1, min(slots, len(jobs))):
            idle.append(Worker(first.modules, _gpus_of(slot, needs)))
            stack.callback(idle[-1].close)
        while waiting or running:
            while waiting and idle:
                worker, job = idle.pop(0), waiting.popleft()
                running[worker.submit(host, job, threads)] = worker, job
            for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                try:
                    future.result()
                except loky.BrokenProcessPool:
                    job.fail(
                        "Its process died, perhaps out of memory. Lower train.batch_size or launcher.jobs."
                    )
                    worker.start()
                idle.append(worker)
            tick()


def _gpus_of(slot: int, needs: Resources) -> list[str] | None:
    """The first slot sees all GPUs and takes the first ones; each other slot sees only its own."""
    if not needs.gpus_here:
        return None
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else [str(number) for number in range(needs.gpus_here)]
    return [names[(slot * needs.devices + device) % needs.gpus_here] for device in range(needs.devices)]
