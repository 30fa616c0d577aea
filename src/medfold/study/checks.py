"""Refuses what turns out to be wrong with a request once the data is split."""

from medfold.config.request import Request
from medfold.config.unused import refuse_unused
from medfold.config.usage import Rule
from medfold.data.cases import text_column
from medfold.errors import UserError, first_few
from medfold.learners.registry import requirements
from medfold.learners.study_data import StudyData

MAX_TRIALS = 20_000


def check_request(request: Request, data: StudyData) -> None:
    """`request` holds the seeds and variants of a study that it extends, too."""
    cohort, folds = data.cohort, len(data.folds)
    if unknown := [fold for fold in request.config.only_folds or () if fold >= folds]:
        raise UserError(f"There is no fold {first_few(unknown)}. This split has folds 0 to {folds - 1}.")
    if (count := len(request.variants) * folds * len(request.seeds)) > MAX_TRIALS:
        raise UserError(f"This study has {count:,} trials, and the limit is {MAX_TRIALS:,}. Divide it.")
    pictures = {picture for recipe in request.variants.values() for picture in requirements(recipe).pictures}
    colour = any(data.examples(picture).inputs.spec.channels > 1 for picture in pictures)
    method, parts = cohort.split.method, set(text_column(cohort.table, "partition"))
    rules = [
        Rule("augment.hue", "images in colour", lambda config: colour or not config.augment.hue),
        Rule(
            "augment.saturation", "images in colour", lambda config: colour or not config.augment.saturation
        ),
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
