import pytest
import safetensors.torch
import torch

import medfold
from medfold.config.request import compose_request
from medfold.observer import Observer
from medfold.study.run import plan_study

TWO_STAGES = "stages=[{optimizer.lr: 0.01, train.freeze: []}]"


def plan(tiny, *words):
    return plan_study(compose_request([*tiny, TWO_STAGES, *words], multirun=True), Observer())


def trained_on(trial):
    return {row for _, stage in trial.lineage() for part in ("train", "val") for row in stage.fold.rows[part]}


def test_a_stage_shared_by_variants_is_planned_once_and_first(tiny):
    jobs = plan(tiny, "optimizer.lr=0.001,0.002").jobs
    assert [len(job.parents) for job in jobs] == [0, 0, 1, 1, 1, 1]


def test_no_held_out_image_reaches_either_stage_unless_leaks_are_allowed(tiny):
    assert not any(trained_on(job) & set(job.fold.rows["test"]) for job in plan(tiny).jobs)
    with pytest.raises(medfold.UserError, match="allow_leaks"):
        plan(tiny, "stage_start=best_fold")
    leaky = plan(tiny, "stage_start=best_fold", "split.allow_leaks=true")
    assert trained_on(leaky.jobs[-1]) & set(leaky.jobs[-1].fold.rows["test"])
    assert "Leaky protocol" in leaky.manifest.caveats[0]


def test_a_stage_goes_on_from_its_parent_and_changes_only_the_named_parameters(tiny, tmp_path):
    words = ["train.freeze=[backbone.*]", "only_folds=[0]", f"output={tmp_path}"]
    medfold.train(*tiny, TWO_STAGES, *words)
    files = (job.folder.path / "weights.safetensors" for job in plan(tiny, *words).jobs)
    first, second = map(safetensors.torch.load_file, files)
    assert {name for name in first if not torch.equal(first[name], second[name])} == {
        "head.weight",
        "head.bias",
    }
