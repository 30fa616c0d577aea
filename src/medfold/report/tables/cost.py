"""What each variant took to train."""

from statistics import median

from medfold.report.results import Results
from medfold.report.table import Table


def cost_table(results: Results) -> Table | None:
    rows = []
    for variant in results.with_role("selected", "model"):
        records = [trial.record() for trial in results.trials(variant)]
        devices = dict.fromkeys(record.device for record in records if record.device)
        rows.append(
            [
                results.label(variant),
                f"{len(records):,}",
                _median([record.parameters for record in records], ",.0f"),
                _median([record.best_epoch for record in records], "g"),
                _median([record.seconds for record in records], ",.1f"),
                _median([record.peak_memory_mb for record in records], ",.0f"),
                ", ".join(devices),
            ]
        )
    header = ["Model", "Trials", "Parameters", "Epoch kept", "Seconds", "Peak memory (MB)", "Device"]
    remarks = ["Medians over trials; a trial is one fold and seed."]
    return Table("cost", "Cost of a trial", header, rows, remarks) if rows else None


def _median(values: list[float | None], style: str) -> str:
    known = [value for value in values if value is not None]
    return format(median(known), style) if known else ""
