"""A search with Optuna. Each fold has its own, since its validation cases are other folds' test cases."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from medfold.config.keys import with_values
from medfold.config.request import Request
from medfold.learners.base import FitFailed, Learner, recipe_identity
from medfold.learners.registry import make_learner, requirements
from medfold.learners.study_data import Fold, StudyData
from medfold.store.files import write_json
from medfold.store.folder import StudyFolder
from medfold.store.manifest import SearchCandidate, SearchResult, TrialRecord
from medfold.study.job import Job
from medfold.study.select import validation_score
from medfold.study.trials import Trial, make_trial, trial_folder

if TYPE_CHECKING:
    import optuna

_RANDOM_STARTS = 5


@dataclass(frozen=True)
class SearchJob(Job):
    """Seeded and sequential, so a resumed search proposes the same candidates and finds them trained."""

    request: Request
    study: StudyFolder
    data: StudyData
    fold: Fold

    def work(self) -> TrialRecord:
        import optuna

        config = self.request.config
        study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_STARTS, seed=config.search.seed),
            pruner=optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=2),
        )
        candidates, scores_by_candidate = [], {}
        for number in range(config.search.trials):
            proposal = study.ask()
            values = self._propose(proposal)
            trial = self._try(values, proposal)
            state, score = trial.folder.record().state, None
            if state == "done":
                scores = trial.validation_scores(config.evaluation.select_by)
                metric = trial.learner.task.metric(config.evaluation.select_by)
                scores_by_candidate[number], score = validation_score([scores], metric), scores[0]
                study.tell(proposal, scores_by_candidate[number][0])
            else:
                study.tell(proposal, state=optuna.trial.TrialState["PRUNED" if state == "pruned" else "FAIL"])
            defined = score is not None and not math.isnan(score)
            candidates.append(
                SearchCandidate(self.fold.number or 0, values, state, score if defined else None)
            )
            self.folder.write_progress((number + 1) / (config.search.trials + len(self.request.seeds) - 1))
        if not scores_by_candidate:
            raise FitFailed(f"Every candidate failed. The last one said: {trial.folder.record().error}")

        best = candidates[max(scores_by_candidate, key=scores_by_candidate.__getitem__)].values
        winners = {seed: self._trial(best, seed) for seed in self.request.seeds}
        for winner in winners.values():
            winner.run()
        names = {seed: winner.folder.path.name for seed, winner in winners.items()}
        write_json(self.folder.path / "search.json", SearchResult(tuple(candidates), names))
        return TrialRecord("done")

    def _propose(self, proposal: "optuna.Trial") -> dict[str, Any]:
        values: dict[str, Any] = {}
        if len(self.request.variants) > 1:
            values["variant"] = proposal.suggest_categorical("variant", list(self.request.variants))
        for key, interval in self.request.intervals.items():
            suggest: Any = proposal.suggest_int if interval.whole else proposal.suggest_float
            values[key] = suggest(key, interval.low, interval.high, log=interval.log)
        return values

    def _trial(self, values: Mapping[str, Any], seed: int) -> Trial:
        variants = self.request.variants
        base = variants[values.get("variant", next(iter(variants)))]
        recipe = with_values(base, {key: values[key] for key in self.request.intervals})
        learner = make_learner(recipe, self.data.cohort.task, seed)
        return make_trial(self.study, self.data, learner.plan(self.data, self.fold))

    def _try(self, values: Mapping[str, Any], proposal: "optuna.Trial") -> Trial:
        def pruner(epoch: int, val_loss: float) -> bool:
            proposal.report(-val_loss, epoch)
            return proposal.should_prune()

        config = self.request.config
        trial = self._trial(values, self.request.seeds[0])
        if trial.done:
            for row in trial.folder.history().to_dict("records"):
                pruner(row["epoch"], row["val_loss"])
        replace(trial, pruner=pruner if config.search.prune else None).run()
        return trial


def make_search(study: StudyFolder, request: Request, data: StudyData, fold: Fold) -> SearchJob:
    config, learners = request.config, searched_learners(request, data)
    variants = {name: (recipe_identity(each.recipe), each.identity(data)) for name, each in learners.items()}
    settings = variants, request.intervals, config.search, request.seeds, config.evaluation.select_by
    uses_torch = any(requirements(recipe).uses_torch for recipe in request.variants.values())
    return SearchJob(trial_folder(study, "search", fold, settings), uses_torch, request, study, data, fold)


def searched_learners(request: Request, data: StudyData) -> dict[str, Learner]:
    """Each variant with a value for what is searched, which may switch on a step that needs more inputs."""
    values = {key: interval.low for key, interval in request.intervals.items()}
    recipes = {name: with_values(recipe, values) for name, recipe in request.variants.items()}
    return {name: make_learner(recipe, data.cohort.task) for name, recipe in recipes.items()}
