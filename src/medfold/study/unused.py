"""Refuses the settings that turn out to have no effect once the data is split and the study is planned."""

from medfold.config.request import Request
from medfold.config.unused import refuse_unused
from medfold.config.usage import Rule
from medfold.data.cases import text_column
from medfold.data.cohort import Cohort


def refuse_unused_in_study(request: Request, cohort: Cohort) -> None:
    """`request` holds the seeds and variants of a study that it extends, too."""
    method, parts = cohort.split.method, set(text_column(cohort.table, "partition"))
    rules = [
        Rule(
            "split.folds", "split=kfold5, as the data's own split is the default", lambda _: method == "kfold"
        ),
        Rule(
            "split.val split.seed split.repeats",
            "split=kfold5 or split=holdout, as the data's own split has all three parts",
            lambda _: method != "official" or not {"val", "test"} <= parts,
        ),
        Rule(
            "dataset.frames.*", "volumes or clips, and the data has none", lambda _: "volume" in cohort.table
        ),
        Rule(
            "evaluation.select_by",
            "several variants, or a search",
            lambda _: len(request.variants) > 1 or request.intervals,
        ),
        Rule(
            "evaluation.ensemble",
            "several seeds, as in seeds=[0,1,2]",
            lambda config: len(request.seeds) > 1 or not config.evaluation.ensemble,
        ),
    ]
    refuse_unused(request.given, [request.config], rules=rules)
