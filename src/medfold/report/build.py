"""Everything that a study's folder shows, rebuilt from what its trials stored."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from medfold.report import notes, records
from medfold.report.figures.comparison import comparison_plot
from medfold.report.figures.confusion import confusion_plot
from medfold.report.figures.curves import curve_plots
from medfold.report.figures.learning import learning_plot
from medfold.report.figures.style import Picture, Plot, save_plot, style
from medfold.report.formats.write import write_table
from medfold.report.fusion.selection import correlation_plot, selection_tables
from medfold.report.load import load_results
from medfold.report.page.answer import answer, headline_figures, verdict
from medfold.report.page.claim import claim_table
from medfold.report.page.html import write_page
from medfold.report.page.methods import methods
from medfold.report.results import Results
from medfold.report.table import Table
from medfold.report.tables.cohort import cohort_table
from medfold.report.tables.cost import cost_table
from medfold.report.tables.differences import ablation_table, controls_table
from medfold.report.tables.final import cutoffs_table
from medfold.report.tables.scores import classes_table, folds_table, main_table, metrics_table
from medfold.report.tables.subgroups import subgroups_table
from medfold.report.text import part_name, part_suffix
from medfold.store.csv import write_csv
from medfold.store.files import write_json
from medfold.store.folder import StudyFolder
from medfold.store.publish import publish


def build_report(folder: StudyFolder) -> Table:
    """Write the study's results, tables, figures and `report.html`, and return its main table."""
    results = load_results(folder)
    with publish(folder.path / "report.html", "report") as draft:
        write_csv(draft / "predictions.csv", records.predictions_table(results))
        for level in results.cohort.levels[1:]:
            write_csv(
                draft / f"predictions_per{part_suffix(level)}.csv", records.predictions_table(results, level)
            )
        write_csv(draft / "metrics.csv", records.metrics_table(results))
        write_csv(draft / "summary.csv", records.summary_table(results))
        write_csv(draft / "errors.csv", records.errors_table(results))
        write_json(draft / "decisions.json", results.decisions)

        caveats = notes.caveats(results)
        tables = [replace(table, notes=table.notes + caveats) for table in _tables(results) if table]
        for table in tables:
            write_table(table, draft / "tables")
        with style():
            pictures = [save_plot(plot, draft / "figures") for plot in _plots(results) if plot]
        _write_page(draft / "report.html", results, tables, pictures)
    return tables[0]


def _tables(results: Results) -> Iterator[Table | None]:
    yield main_table(results)
    yield ablation_table(results)
    yield controls_table(results)
    for part in results.lead_parts:
        yield metrics_table(results, part)
        yield classes_table(results, part)
    yield cutoffs_table(results)
    yield from selection_tables(results)
    yield folds_table(results)
    yield subgroups_table(results)
    yield cohort_table(results)
    yield cost_table(results)


def _plots(results: Results) -> Iterator[Plot | None]:
    controls = [results.label(name) for name in results.with_role("control")]
    for part in results.lead_parts:
        yield from curve_plots(results, part)
        yield confusion_plot(results, part)
        key = results.headline(part)
        keys = [each for each in results.keys(results.variants) if each[1:] == key[1:]]
        estimates = {results.label(each.variant): results.estimates[each] for each in keys}
        shown = [label for label in controls if label in estimates]
        cases = f"{part_name(part)} {results.noun(key)}s"
        yield comparison_plot(f"comparison{part_suffix(part)}", cases, estimates, shown)
    yield learning_plot(results)
    yield correlation_plot(results)


def _write_page(path: Path, results: Results, tables: list[Table], pictures: list[Picture]) -> None:
    passages = methods(results)
    write_page(
        path,
        title=f"Results on {results.data_name}",
        headline=headline_figures(results),
        answer=answer(results),
        caveats=notes.caveats(results),
        verdict=verdict(results),
        findings=results.manifest.data.findings,
        tables=tables,
        pictures=pictures,
        methods=list(passages.values()),
        checklist=claim_table(passages),
    )
