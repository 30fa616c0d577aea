"""A process of its own for training, so that a crash or a library's noise stays there."""

import importlib
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import loky
import psutil

from medfold.study.launch.host import ENVIRONMENT, send_output_to


class Worker:
    """Starts importing the learner's libraries at once, while the study is still reading its data."""

    def __init__(self, modules: Collection[str], gpus: list[str] | None = None) -> None:
        self.modules = modules
        self._environment = ENVIRONMENT | ({"CUDA_VISIBLE_DEVICES": ",".join(gpus)} if gpus else {})
        self.start()

    def start(self) -> None:
        self._executor = loky.ProcessPoolExecutor(
            1, initializer=_start, initargs=(os.getpid(),), env=self._environment
        )
        self.submit(_import, self.modules)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        return self._executor.submit(function, *arguments)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.submit(function, *arguments).result()

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _start(parent: int) -> None:
    send_output_to(Path(os.devnull))
    # Processes that Lightning starts from here would inherit a start method that only loky knows.
    multiprocessing.set_start_method("spawn", force=True)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _import(modules: Collection[str]) -> None:
    for module in modules:
        importlib.import_module(module)


def _die_with(parent: int) -> None:
    """A killed study must not leave workers that go on writing to its folder."""
    me = psutil.Process()
    while me.ppid() == parent:
        time.sleep(0.1)
    for process in (*me.children(recursive=True), me):
        process.kill()
