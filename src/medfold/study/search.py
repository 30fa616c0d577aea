"""A search with Optuna. Each fold has its own, since its validation cases are other folds' test cases."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from medfold.config.keys import with_values
from medfold.config.request import Request
from medfold.learners.base import FitFailed
from medfold.store.files import write_json
from medfold.store.manifest import SearchCandidate, SearchResult, TrialRecord
from medfold.study.job import Job
from medfold.study.prepare import Fold
from medfold.study.select import validation_score
from medfold.study.trial import Trial
from medfold.study.trials import TrialMaker, identity

if TYPE_CHECKING:
    import optuna

_RANDOM_STARTS = 5


@dataclass(frozen=True)
class SearchJob(Job):
    """Seeded and sequential, so a resumed search proposes the same candidates and finds them trained."""

    request: Request
    maker: TrialMaker
    fold: Fold

    @property
    def uses_torch(self) -> bool:
        return bool(self.request.network_stages)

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
                scores_by_candidate[number], score = (
                    validation_score([scores], trial.learner.task.metric(config.evaluation.select_by)),
                    scores[0],
                )
                study.tell(proposal, scores_by_candidate[number][0])
            else:
                study.tell(proposal, state=optuna.trial.TrialState["PRUNED" if state == "pruned" else "FAIL"])
            defined = score is not None and not math.isnan(score)
            candidates.append(SearchCandidate(self.fold.number, values, state, score if defined else None))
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
        return self.maker.model(recipe, self.fold, seed)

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


def make_search(maker: TrialMaker, request: Request, fold: Fold) -> SearchJob:
    config, recipes = request.config, request.variants
    settings = [
        {name: identity(recipes[name]) for name in recipes},
        request.intervals,
        config.search,
        request.seeds,
    ]
    settings += sorted(features.digest for features in maker.features.values())
    folder = maker.folder("search", fold, *settings, config.evaluation.select_by)
    return SearchJob(folder, request, maker, fold)
