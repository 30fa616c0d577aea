"""The files of a study and of its trials."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pandas as pd
from filelock import FileLock

from medfold.errors import UserError
from medfold.store.csv import read_csv
from medfold.store.files import write_json, write_text
from medfold.store.manifest import FORMAT_VERSION, Manifest, TrialRecord

_RESULTS = (
    *("predictions.csv", "history.csv", "model.json", "search.json"),
    *("weights.safetensors", "features.safetensors"),
)


@dataclass(frozen=True)
class TrialFolder:
    path: Path

    @property
    def checkpoint(self) -> Path:
        """The state after the last epoch, kept until the trial is done."""
        return self.path / "checkpoint.pt"

    def lock(self) -> FileLock:
        """Held while the trial runs."""
        return FileLock(self.path / ".lock")

    def progress(self) -> float:
        try:
            return float((self.path / ".progress").read_text())
        except FileNotFoundError:
            return 0.0

    def write_progress(self, share: float) -> None:
        write_text(self.path / ".progress", str(share))

    def tidy(self) -> None:
        """Remove what only an unfinished trial needs, and what killed writers left."""
        for file in (self.checkpoint, self.path / ".progress", *self.path.glob(".partial-*")):
            file.unlink(missing_ok=True)

    def record(self) -> TrialRecord:
        """A trial with a damaged record, or with a file that was cut short, is pending again."""
        try:
            content = (self.path / "trial.json").read_bytes()
            lengths = msgspec.json.decode(content, type=_Lengths).lengths
            # Weights may be deleted to save space, since a report needs none.
            needed = (name for name in lengths if name == "predictions.csv" or (self.path / name).exists())
            if all(_length(self.path / name) >= lengths[name] for name in needed):
                return msgspec.json.decode(content, type=TrialRecord)
        except (FileNotFoundError, msgspec.DecodeError):
            pass
        return TrialRecord()

    def write_record(self, record: TrialRecord) -> None:
        files = [self.path / name for name in _RESULTS if record.state == "done"]
        lengths = {file.name: _length(file) for file in files if file.exists()}
        write_json(self.path / "trial.json", msgspec.to_builtins(record) | {"lengths": lengths})

    def discard(self) -> None:
        """Remove an unwanted trial's files, and its folder unless the user has put others there."""
        self.tidy()
        for name in (*_RESULTS, "trial.json", "log.txt", ".lock"):
            (self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            self.path.rmdir()

    def predictions(self) -> pd.DataFrame:
        """`part`, `id`, and each class's log-odds as `logit_<class>`, for all but the training part."""
        return read_csv(self.path / "predictions.csv", lambda column: column.startswith("logit_"))

    def history(self) -> pd.DataFrame:
        """`epoch` (from 1), `lr`, `train_loss`, `val_loss`, `val_auc`, `val_accuracy`, or nothing."""
        file = self.path / "history.csv"
        return pd.read_csv(file) if file.exists() else pd.DataFrame()


@dataclass(frozen=True)
class StudyFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / "study.json").is_file()

    def lock(self) -> FileLock:
        """Held while the study's own files are written. The system frees it when a process dies."""
        return FileLock(self.path / ".lock", is_singleton=True)

    def manifest(self) -> Manifest:
        if not self.exists:
            raise UserError(f"{self.path} holds no study.json. Name the folder that `medfold train` wrote.")
        content = (self.path / "study.json").read_bytes()
        try:
            if msgspec.json.decode(content, type=_Versioned).format_version > FORMAT_VERSION:
                raise UserError(f"A newer medfold wrote {self.path}. Upgrade medfold to open it.")
            return msgspec.json.decode(content, type=Manifest)
        except msgspec.DecodeError as error:
            raise UserError(f"{self.path / 'study.json'} is damaged ({error}). Restore a copy.") from error

    def write_manifest(self, manifest: Manifest) -> None:
        write_json(self.path / "study.json", manifest)

    def cases(self) -> pd.DataFrame:
        """`id`, `patient`, `group`, `label` or `label_<class>`, then any `unit`, `site` and clinical data."""
        table = read_csv(self.path / "cases.csv")
        # Labels that take several columns are numbers.
        findings = [] if "label" in table else [name for name in table if name.startswith("label_")]
        return table.astype(dict.fromkeys(findings, float))

    def splits(self) -> pd.DataFrame:
        """`fold` (from 0), `id`, `part`: train, val, test, or `external_<name>`."""
        return read_csv(self.path / "splits.csv").astype({"fold": int})

    def trial(self, name: str) -> TrialFolder:
        return TrialFolder(self.path / "trials" / name)


class _Versioned(msgspec.Struct):
    format_version: int


class _Lengths(msgspec.Struct):
    lengths: dict[str, int] = {}


def _length(file: Path) -> int:
    """A table's lines, which stay the same when another program saves it, or else the bytes."""
    return file.read_bytes().count(b"\n") if file.suffix == ".csv" else file.stat().st_size
