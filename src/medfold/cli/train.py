"""`medfold train`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from medfold import api
from medfold.cli.console import progress_display, say
from medfold.cli.options import ConfigDir, ConfigName, Multirun, Overrides, TrustCode
from medfold.cli.outcome import show_outcome

if TYPE_CHECKING:
    from medfold.config.request import Request


class ConfigKind(StrEnum):
    job = "job"


def train(
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
    cfg: Annotated[ConfigKind | None, typer.Option("--cfg", "-c", help="Print the config and stop.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and stop.")] = False,
    trust_code: TrustCode = False,
) -> None:
    """Run a study, or go on with an interrupted one."""
    words = overrides or []
    if cfg or dry_run:
        from medfold.config.request import compose_request

        request = compose_request(words, multirun, config_dir, config_name, trust_code)
        say(request.to_yaml() if cfg else _describe_plan(request))
        return
    try:
        with progress_display() as observer:
            study = api.train(
                *words,
                multirun=multirun,
                config_dir=config_dir,
                config_name=config_name,
                trust_code=trust_code,
                observer=observer,
            )
    except KeyboardInterrupt:
        say("Stopped. The same command goes on from the last finished epoch.")
        raise
    show_outcome(study)


def _describe_plan(request: "Request") -> str:
    from medfold.learners.registry import make_learner
    from medfold.study.prepare import named_variants
    from medfold.study.run import plan_study

    with progress_display() as observer:
        plan = plan_study(request, observer)
    config = plan.request.config
    lines = [f"Output: {plan.study.path}", f"Seeds: {', '.join(map(str, plan.request.seeds))}", "Variants:"]
    task = plan.data.cohort.task
    for name, recipe in named_variants(plan.request, task).items():
        lines.append(f"  {name}: {make_learner(recipe, task).summary()}")
    lines += [f"Searching {key} in {interval}" for key, interval in request.intervals.items()]
    kind = f"searches of {config.search.trials} candidates" if request.intervals else "trials"
    left = sum(not job.done for job in plan.jobs)
    return "\n".join([*lines, f"{len(plan.jobs)} {kind}, {left} to run (launcher={config.launcher.name})"])
