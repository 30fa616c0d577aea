import pytest

from medfold.config.groups import GROUPS, Groups
from medfold.config.overrides import Interval
from medfold.config.request import compose_request
from medfold.config.schema.training import Augment
from medfold.errors import UserError


def config(*words, **options):
    return compose_request(words, **options).config


@pytest.mark.parametrize("group", GROUPS)
def test_every_packaged_file_composes(group):
    groups = Groups()
    assert len({repr(groups.compose([{group: option}])) for option in groups.options(group)}) > 1


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("train.epoch=3", "Did you mean train.epochs"),
        ("epochs=3", "Did you mean train.epochs"),
        ("optimiser.lr=1", "Did you mean optimizer"),
        ("optimizer=rmsprob", "Did you mean rmsprop"),
        ("dataset=pnemoniamnist", "Did you mean pneumoniamnist"),
        ("model=resnet34", "model.backbone=resnet34"),
        ("train.balance=weight", "Did you mean weights"),
        ("train.epochs=many", "train.epochs: Expected `int"),
        ("train.epochs=0", "train.epochs: Expected `int` >= 1"),
        ("train.epochs=1,2", "Add -m"),
        ("train.epochs.x=1", "train.epochs: Expected"),
        ("seeds=[1,1]", "different numbers"),
        ("seeds=[1,", "Cannot read"),
        ("experiment=nothing.yaml", "no file"),
        ("phantom", "key=value"),
    ],
)
def test_a_mistake_is_named_with_its_fix(word, message):
    with pytest.raises(UserError, match=message):
        config(word)


@pytest.mark.parametrize(
    "name", ["my data", "a=b", "#1", "a,b", "[x] (y)", "Données/胸部", r"C:\My Data", "007"]
)
@pytest.mark.parametrize("multirun", [False, True])
def test_paths_work_as_typed(name, multirun, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert config(f"dataset.root={name}", multirun=multirun).dataset.root == str(tmp_path / name)


def test_hydra_habits():
    settings = config(
        "+train.epochs=3", "++optimizer.lr=1e-3", "~augment", "seeds=4", "split.seed=${train.epochs}"
    )
    assert (settings.train.epochs, settings.optimizer.lr, settings.seeds) == (3, 0.001, (4,))
    assert (settings.augment, settings.split.seed) == (Augment(), 3)
    assert config("~augment.rotate").augment.rotate == 0


def test_a_sweep_is_the_product_of_its_axes():
    words = [
        "optimizer=glob(adam*)",
        "train.epochs=range(1,3)",
        "model.backbone=choice(a,b)",
        "optimizer.lr=0.5",
    ]
    variants = compose_request(words, multirun=True).variants
    recipe = variants["optimizer=adam, epochs=2, b"]
    assert len(variants) == 8
    assert (recipe.optimizer.name, recipe.optimizer.lr, recipe.train.epochs) == ("adam", 0.5, 2)


def test_intervals_follow_the_type_of_their_key():
    words = ["optimizer.lr=tag(log,interval(1e-4,1e-2))", "train.epochs=interval(2,9)"]
    assert compose_request(words, multirun=True).intervals == {
        "optimizer.lr": Interval(1e-4, 1e-2, log=True, whole=False),
        "train.epochs": Interval(2, 9, log=False, whole=True),
    }


@pytest.mark.parametrize(
    "word", ["split.seed=1,2", "dataset=phantom,folder", "seeds=1,2", "model.dropout=interval(0,2)"]
)
def test_impossible_sweeps_are_refused(word):
    with pytest.raises(UserError, match=r"cannot be swept|not a sweep|model.dropout"):
        compose_request([word], multirun=True)


def test_own_files_work_from_any_folder(tmp_path):
    (tmp_path / "optimizer").mkdir()
    (tmp_path / "optimizer" / "slow.yaml").write_text("name: sgd\nlr: 1e-5")
    (tmp_path / "base.yaml").write_text("train: {epochs: 7}")
    (tmp_path / "mine.yaml").write_text(
        "defaults: [base, {override /optimizer: slow}, _self_]\n"
        "split: holdout\n"
        "sweep: {model.dropout: [0.1, 0.2]}\n"
        "variants: {plain: , strong: {augment: strong}}\n"
    )
    by_name = compose_request([], config_dir=tmp_path, config_name="mine")
    assert by_name == compose_request([f"experiment={tmp_path / 'mine.yaml'}"], config_dir=tmp_path)
    recipe = by_name.variants["strong, dropout=0.2"]
    assert (recipe.train.epochs, recipe.optimizer.lr, recipe.augment.erase) == (7, 1e-5, 0.3)
    assert by_name.config.split.method == "holdout"
    assert list(compose_request(["model.dropout=0"], config_dir=tmp_path, config_name="mine").variants) == [
        "plain",
        "strong",
    ]


def test_a_written_request_asks_for_the_same_study_and_yields_to_the_command_line(tmp_path):
    words = ["optimizer=sgd,adam", "model.dropout=interval(0.1,0.5)", "dataset.labels.rename={1:a}"]
    request = compose_request(words, multirun=True)
    (tmp_path / "config.yaml").write_text(request.to_yaml())
    again = compose_request([], config_dir=tmp_path, config_name="config")
    assert (again.config, again.variants, again.intervals) == (
        request.config,
        request.variants,
        request.intervals,
    )
    assert config("augment=none", config_dir=tmp_path, config_name="config").augment == Augment()
