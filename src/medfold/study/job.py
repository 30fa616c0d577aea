"""What a launcher runs: a trial, or a fold's whole search."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from medfold.errors import UserError, is_disk_full
from medfold.learners.base import FitFailed, Pruned
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord


@dataclass(frozen=True)
class Job(ABC):
    folder: TrialFolder
    uses_torch: bool

    @abstractmethod
    def work(self) -> TrialRecord:
        """Do the job, going on from whatever its folder holds."""

    @property
    def done(self) -> bool:
        return self.folder.record().state == "done"

    def lineage(self) -> Sequence[tuple[int, "Job"]]:
        """This job and all that it starts from, each with the number of stages before it."""
        return [(0, self)]

    def run(self) -> None:
        """Work unless another process already has, and record how it ended."""
        self.folder.path.mkdir(parents=True, exist_ok=True)
        with self.folder.lock():
            if not self.done:
                self.folder.write_record(TrialRecord("pending"))
                self.folder.write_record(self._outcome())
            if self.done:
                self.folder.tidy()

    def fail(self, error: str) -> None:
        """Record a death that the job could not record itself."""
        if not self.done:
            self.folder.write_record(TrialRecord("failed", error))

    def _outcome(self) -> TrialRecord:
        try:
            return self.work()
        except Pruned:
            return TrialRecord("pruned")
        except (FitFailed, UserError) as error:
            return TrialRecord("failed", str(error))
        except Exception as error:
            if is_disk_full(error):
                raise  # Every other job would fail as well.
            traceback.print_exc()
            return TrialRecord("failed", f"{type(error).__name__}: {error}")
