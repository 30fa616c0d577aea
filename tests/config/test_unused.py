from pathlib import Path

import pytest
import yaml

from medfold.config.keys import values_of
from medfold.config.request import compose_request
from medfold.config.schema.root import Config
from medfold.config.usage import RULES
from medfold.errors import UserError
from medfold.papers.tables import find_table

SETTINGS = list(values_of(Config()))
ALWAYS_USED = """
    fusion.blocks fusion.clinical seeds only_folds output cache cache_gb
    launcher.name launcher.jobs launcher.threads
    split.method split.by_image split.allow_leaks evaluation.threshold evaluation.temperature_scaling
    evaluation.resamples dataset.name dataset.source dataset._target_ dataset.where dataset.external
    dataset.labels.rename dataset.labels.keep dataset.labels.drop dataset.labels.positive
    dataset.labels.any_finding
"""
CHECKED_ELSEWHERE = """
    search.trials search.seed dataset.table dataset.group_by split.val split.seed split.repeats
    evaluation.select_by evaluation.ensemble
"""


def test_every_setting_has_a_rule_or_is_always_used():
    without_rule = {key for key in SETTINGS if not any(rule.covers(key) for rule in RULES)}
    assert without_rule == {*ALWAYS_USED.split(), *CHECKED_ELSEWHERE.split()}


def test_every_pattern_of_a_rule_names_a_setting():
    for rule in RULES:
        for pattern in rule.keys.split():
            assert any(map(rule._replace(keys=pattern.lstrip("!")).covers, SETTINGS)), pattern


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("model=resnet18 fusion.clinical=[Age]", "fusion.blocks=[embeddings]"),
        ("model=resnet18 fusion.clinical=[Age]", "model=embeddings"),
        ("fusion.clinical=[Age]", "model=clinical"),
        ("model=clinical", "fusion.clinical=[age,sex]"),
        ("model=resnet18 fusion.classifier=svm", "model=fusion"),
        ("optimizer=adam optimizer.momentum=0.9", "optimizer=sgd"),
        ("scheduler.patience=3", "scheduler=plateau"),
        ("model.aux_weight=0.3", "model.aux_head=true"),
        ("sscl.ratio=4", "sscl.enabled=true"),
        ("sscl.enabled=true sscl.margin=1", "sscl.contrast=triplet"),
        ("dataset.unlabelled.root=more", "sscl.enabled=true"),
        ("model=radiomics train.epochs=3", "model=resnet18"),
        ("model=radiomics augment=strong", "model=resnet18"),
        ("model=embeddings optimizer.lr=0.1", "fusion.network=trained"),
        ("radiomics.bin_width=5", "model=radiomics"),
        ("split=kfold5 split.test=0.3", "split=holdout"),
        ("split=holdout split.folds=3", "split=kfold5"),
        ("evaluation.target_sensitivity=0.95", "evaluation.threshold=sensitivity"),
        ("launcher.gpus=1", "launcher=slurm"),
        ("dataset=folder dataset.sheet=a", "dataset=table"),
        ("dataset=nih dataset.columns.label=a", "dataset=table"),
        ("dataset=folder dataset.patients=9", "dataset=phantom"),
        ("stage_start=own_fold", "stages=[{train.epochs:1}]"),
        ("stages=[{scheduler.patience:1}]", "scheduler=plateau"),
        ("dataset.external.b={root:b,columns:{mask:m}}", "dataset.external.b.table=b.csv"),
        ("search.trials=5", "model.dropout=interval(0,0.5)"),
        ("model.aux_head=true,false model.aux_weight=0.2,0.4", "model.aux_head=true"),
        ("optimizer.momentum=interval(0.5,0.9)", "optimizer=sgd"),
    ],
)
def test_a_setting_with_no_effect_is_refused_until_it_has_one(words, fix):
    with pytest.raises(UserError) as refusal:
        compose_request(words.split(), multirun=True)
    indirect = fix.startswith(("stages", "dataset.external", "model.dropout"))
    assert indirect or fix in str(refusal.value)
    kept = [word for word in words.split() if word.split("=")[0] != fix.split("=")[0]]
    assert compose_request([*kept, fix], multirun=True).variants


@pytest.mark.parametrize(
    "words",
    [
        "model=resnet18,radiomics fusion.clinical=[Age]",
        "model=resnet18 fusion.blocks=[] fusion.clinical=[Age]",
        "model=resnet18 fusion.blocks=[radiomics]",
        "model=radiomics,fusion fusion.blocks=[] fusion.clinical=[Age]",
        "experiment=fusion_ablation model=clinical fusion.clinical=[Age]",
        "model=compact,radiomics train.epochs=1,2",
        "stages=[{fusion.lasso:false}]",
    ],
)
def test_no_variant_goes_by_a_name_that_says_more_than_it_does(words):
    with pytest.raises(UserError, match=r"no effect|cannot take|All stages share"):
        compose_request(words.split(), multirun=True)


@pytest.mark.parametrize(
    "words",
    [
        "model=compact,radiomics train.epochs=3 fusion.lasso=false",
        "optimizer=adam,sgd optimizer.momentum=0.8",
        "stages=[{preprocess.wavelet:db2}] preprocess.wavelet_level=2",
        "model=radiomics fusion.blocks=[] fusion.clinical=[age]",
        "experiment=dual_output/hospital1 scheduler=cosine",
    ],
)
def test_a_shared_setting_needs_only_one_user(words):
    assert compose_request(words.split(), multirun=True).variants


def test_a_users_files_are_checked_too_and_a_key_can_be_lifted(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("variants: {net: {model: compact}, texture: {model: radiomics, train: {epochs: 3}}}")
    with pytest.raises(UserError, match=r"train\.epochs would have no effect on the variant texture"):
        compose_request([f"experiment={file}"])
    with pytest.raises(UserError, match="replace the model of the variant net"):
        compose_request([f"experiment={file}", "model=resnet18"])
    file.write_text("scheduler: {patience: 2}")
    with pytest.raises(UserError, match=r"scheduler\.patience"):
        compose_request([f"experiment={file}"])
    assert compose_request([f"experiment={file}", "~scheduler.patience"]).variants
    (tmp_path / "optimizer").mkdir()
    (tmp_path / "optimizer" / "mine.yaml").write_text("name: adam\nmomentum: 0.5")
    with pytest.raises(UserError, match=r"optimizer\.momentum"):
        compose_request(["optimizer=mine"], config_dir=tmp_path)


def test_a_stored_config_runs_again_and_what_is_added_to_it_is_checked(tmp_path):
    stored = Path(__file__).parents[1] / "store/format1/study/config.yaml"
    request = compose_request([f"experiment={stored}"])
    assert (list(request.variants), request.idle) == (["network", "radiomics"], ())
    with pytest.raises(UserError, match="cannot take"):
        compose_request([f"experiment={stored}", "fusion.clinical=[age]"])

    settings = yaml.safe_load(compose_request(["model=clinical", "fusion.clinical=[age]"]).to_yaml())
    settings["optimizer"]["momentum"] = 0.5
    (copy := tmp_path / "copy.yaml").write_text(yaml.safe_dump(settings))
    request = compose_request([f"experiment={copy}"])
    assert (request.config.fusion.blocks, request.idle) == ((), ("optimizer.momentum",))
    assert compose_request([f"experiment={copy}", "model=radiomics"]).config.fusion.blocks == ("radiomics",)


def test_a_quick_table_excuses_its_own_settings_but_not_the_users():
    table = find_table("wavelet/table2")
    part = next(iter(table.parts.values()))
    assert table.request(part, ["split=holdout"], quick=True).variants
    with pytest.raises(UserError, match=r"split\.folds"):
        table.request(part, ["split=holdout", "split.folds=3"], quick=True)
