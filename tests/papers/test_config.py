import pytest

from medfold.config.keys import values_of
from medfold.config.request import compose_request
from medfold.config.stages import stages_of
from medfold.errors import UserError
from medfold.papers.tables import find_table, published_tables

TABLES = {table.name: table for table in published_tables()}

DUAL_OUTPUT = {
    "model.pretrained": True,
    "model.aux_weight": 0.5,
    "preprocess.size": 224,
    "augment.flip": True,
    "augment.rotate": 15,
    "augment.brightness": 0.2,
    "augment.contrast": 0.2,
    "augment.saturation": 0.2,
    "augment.hue": 0.1,
    "optimizer.name": "adamw",
    "optimizer.lr": 1e-4,
    "scheduler.name": "plateau",
    "scheduler.patience": 5,
    "scheduler.factor": 0.1,
    "train.balance": "none",
    "train.early_stopping.monitor": "auc",
    "train.early_stopping.patience": 10,
    "train.early_stopping.min_delta": 0.001,
}
WAVELET = {
    "model.pretrained": True,
    "optimizer.name": "adam",
    "optimizer.lr": 1e-4,
    "optimizer.weight_decay": 0,
    "train.batch_size": 12,
    "train.epochs": 50,
    "train.balance": "undersample",
}
SQUEEZEVIT = {
    "model.pretrained": False,
    "preprocess.size": 224,
    "optimizer.name": "adam",
    "train.batch_size": 64,
    "train.epochs": 100,
    "train.balance": "none",
}
STATED = {"dual_output": DUAL_OUTPUT, "wavelet": WAVELET, "squeezevit": SQUEEZEVIT}
# These follow MedMNIST's recipe, not the paper's own.
BENCHMARKS = ("ResNet-18", "ResNet-50", "MedMNIST configuration")


def study(table, source="study"):
    return TABLES[table].parts[source].published


def picked(recipe, keys):
    return {key: values_of(recipe)[key] for key in keys}


def configuration(recipe):
    return recipe.train.batch_size, recipe.model.dropout, recipe.optimizer.weight_decay


@pytest.mark.parametrize("name", [name for name in TABLES if name.split("/")[0] in STATED])
def test_every_stage_of_every_table_has_its_papers_settings(name):
    stated = STATED[name.split("/")[0]]
    for part in TABLES[name].parts.values():
        for variant, recipe in part.published.variants.items():
            if name != "dual_output/table3" or variant not in BENCHMARKS:
                assert all(picked(stage, stated) == stated for stage in stages_of(recipe))


@pytest.mark.parametrize("name", [name for name in TABLES if name.split("/")[0] in STATED])
def test_a_table_names_only_variants_that_it_runs(name):
    table = TABLES[name]
    known = {"selected"}.union(*(part.published.variants for part in table.parts.values()))
    for select in (table.layout.select, *table.layout.rows.values(), *table.layout.columns.values()):
        assert {select.variant or "selected", *select.against} <= known


def test_the_dual_output_ablation_and_configurations():
    ablation = study("dual_output/table1")
    assert ablation.config.seeds == (42, 1, 123, 456, 789)
    assert (ablation.config.split.method, ablation.config.split.val, ablation.config.split.test) == (
        "holdout", 0.15, 0.15,
    )  # fmt: skip
    models = [recipe.model for recipe in ablation.variants.values()]
    assert [model.aux_head for model in models] == [True, False] * 5
    assert len({model.backbone for model in models}) == 5
    assert {configuration(recipe) for recipe in ablation.variants.values()} == {(32, 0.3, 0.01)}

    six = [configuration(recipe) for recipe in study("dual_output/sweep").variants.values()]
    assert six == [(batch, *pair) for batch in (16, 32, 64) for pair in ((0.3, 0.01), (0.5, 0.1))]
    for source, number in {"I1": 3, "I2": 2, "Jian": 4}.items():
        config = study("dual_output/table2", source).config
        assert configuration(config) == six[number - 1]
        assert (config.split.method, config.split.folds, config.seeds) == ("kfold", 5, (42,))
        assert (config.model.backbone, config.model.aux_head) == ("efficientformerv2_s2", True)


def test_the_pneumonia_benchmark():
    request = study("dual_output/table3")
    assert (request.config.dataset.name, request.config.split.method) == ("pneumoniamnist", "official")
    assert configuration(request.variants["Best configuration"]) == (32, 0.5, 0.1)
    shared = {"optimizer.name": "adam", "optimizer.lr": 1e-3, "train.batch_size": 128, "train.epochs": 100}
    assert all(picked(request.variants[name], shared) == shared for name in BENCHMARKS)
    own, resnet = request.variants["MedMNIST configuration"], request.variants["ResNet-18"]
    assert (own.model.dropout, own.scheduler.patience, own.train.early_stopping.patience) == (0.2, 3, 5)
    assert (resnet.scheduler.name, resnet.scheduler.milestones) == ("step", (0.5, 0.75))
    assert resnet.scheduler.factor == 0.1
    assert not (resnet.model.pretrained or resnet.model.aux_head or resnet.train.early_stopping.patience)


def test_the_wavelet_study_leaks_only_on_request():
    request = study("wavelet/table2")
    first, second = stages_of(request.variants["two stages"])
    assert (first, second) == (request.variants["stage 1"], request.variants["plain"])
    assert (first.preprocess.wavelet, first.preprocess.wavelet_level, first.preprocess.size) == (
        "db2",
        1,
        384,
    )
    assert first.model.backbone.startswith("vit_base_patch16_384") and second.preprocess.wavelet is None
    assert (request.config.split.folds, request.config.split.allow_leaks) == (10, False)
    assert request.variants["two stages"].stage_start == "own_fold"
    leaky = study("wavelet/leak").variants["from the best fold"]
    assert (stages_of(leaky), leaky.stage_start) == ([first, second], "best_fold")


def test_the_squeezevit_studies_hold_a_fifth_out():
    for name in (name for name in TABLES if name.startswith("squeezevit/")):
        splits = [part.published.config.split for part in TABLES[name].parts.values()]
        assert {(split.method, split.test) for split in splits} == {("holdout", 0.2)}


def test_named_data_goes_wherever_a_study_uses_it(tmp_path):
    table, words = (
        TABLES["squeezevit/table8"],
        [f"dataset.root={tmp_path}/a=1, b", f"chexpert.root={tmp_path}"],
    )
    nih, chexpert = (table.request(part, words) for part in table.parts.values())
    assert nih.config.dataset.root == chexpert.config.dataset.external["nih"].root == str(tmp_path / "a=1, b")
    assert chexpert.config.dataset.root == nih.config.dataset.external["chexpert"].root == str(tmp_path)
    assert nih.caveats == chexpert.caveats == ()


def test_changed_settings_are_named_without_paths():
    table = TABLES["wavelet/table1"]
    words = ["train.epochs=3", "model.pretrained=/secret/vit.pt", "seeds=[1,2]", "launcher.jobs=1"]
    assert table.request(table.parts["study"], words).caveats == (
        "Settings differ from the paper's: seeds=[1,2] (for [0]); model.pretrained=a file (for true); "
        "train.epochs=3 (for 50).",
    )


@pytest.mark.parametrize("name", TABLES)
def test_quick_runs_need_no_download(name):
    for part in TABLES[name].parts.values():
        request = TABLES[name].request(part, quick=True)
        sources = [request.config.dataset, *request.config.dataset.external.values()]
        assert {source.source for source in sources} <= {"phantom", "chest_phantom"}
        assert not any(recipe.model.pretrained for recipe in request.variants.values())
        assert "--quick" in request.caveats[0]
        assert request.config.split.method != "official"  # The phantom has no split of its own.


def test_train_runs_a_tables_study():
    assert compose_request(["experiment=wavelet/table2"]) == study("wavelet/table2")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("{title: T, columns: {A: {}}, rows: {r: {published: 1 | 2}}}", "must give 1 published"),
        ("{title: T, columns: {A: {metrik: auc}}, rows: {}}", "metric"),
        ("{title: T, columns: {A: {source: other}}, rows: {}}", "not among the table's sources"),
    ],
)
def test_a_faulty_table_is_refused(table, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"table: {table}")
    with pytest.raises(UserError, match=message):
        find_table(str(tmp_path / "mine.yaml"))


def test_a_misspelt_table_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean wavelet/table2"):
        find_table("wavlet/table2")
