from contextlib import chdir

import numpy as np
import PIL.Image
import pytest
import safetensors.torch
import scipy.stats
import timm
import torch
from sklearn.metrics import recall_score, roc_auc_score

import medfold
from medfold.observer import Observer
from medfold.papers.tables import find_table
from medfold.study.run import plan_study

ALONE = ["launcher.jobs=1", "launcher.threads=1"]
OWN_TABLE = """
seeds: [0, 1, 2]
split: holdout
train.score_training: true
variants: {slow: {optimizer.lr: 0.0001}, fast: {optimizer.lr: 0.01}}
paper:
  data: {ct: {title: the CT, get: Ask for it., private: true}}
  uses: [ct]
table:
  title: Mine
  select: {variant: fast, against: [slow]}
  sources: {study: {plots: [val_f1, auc_by_fold, auc_by_size]}}
  columns: {X: {}}
  rows:
    auc: {metric: auc, spread: t, published: "0.9"}
    misses: {metric: miss_rate, class: Benign, part: train}
    gain: {metric: auc, class: malignant, show: difference}
    example: {metric: truth, example: 2}
"""


@pytest.fixture(scope="module")
def wavelet(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("wavelet")):
        yield medfold.reproduce("wavelet/table2", *ALONE, quick=True)


def test_a_quick_table_says_what_it_is_and_writes_its_files(wavelet):
    text = (wavelet.path / "tables" / "wavelet_table2.md").read_text()
    assert all(words in text for words in ("--quick", "synthetic", "train.epochs=1 (for 50)", "0.962"))
    assert "--quick" in (wavelet.path / "report.html").read_text()
    assert (wavelet.path / "wavelet_table2.html").exists()
    tested = wavelet.studies[0].predictions.query("variant == 'two stages' and part == 'test'")
    recalls = [recall_score(f["label"], f["predicted"], average="macro") for _, f in tested.groupby("fold")]
    cell = wavelet.figures.query("row == 'Average' and column == 'Recall'").iloc[0]
    assert [cell["ours"], cell["difference"]] == pytest.approx([np.mean(recalls), np.mean(recalls) - 0.971])


def test_a_second_table_of_the_study_trains_nothing(wavelet):
    def weights():
        return {file: file.stat().st_mtime_ns for file in wavelet.path.glob("trials/*/weights.safetensors")}

    before = weights()
    assert len(before) == 6  # Two folds of plain, stage 1, and stage 2 on that same stage 1.
    assert medfold.reproduce("wavelet/table5", *ALONE, quick=True).path == wavelet.path
    assert weights() == before


def test_the_stages_see_their_own_input_no_test_image_and_change_only_the_named_parameters(wavelet):
    table = find_table("wavelet/table2")
    second = plan_study(table.request(table.parts["study"], ALONE, quick=True), Observer()).jobs[-1]
    (first,) = second.parents
    assert not {*first.fold.rows["train"], *first.fold.rows["val"]} & set(second.fold.rows["test"])
    tiles, plain = (trial.examples.inputs.read(slice(8)).astype(float) for trial in (first, second))
    assert tiles[:, :16, :16].mean() == pytest.approx(plain.mean(), abs=0.5)
    assert np.median(tiles[:, 16:, 16:]) == 128

    before, after = (
        safetensors.torch.load_file(t.folder.path / "weights.safetensors") for t in (first, second)
    )
    layers = [
        f"backbone.blocks.{block}.attn.qkv" for block in range(len(timm.create_model("test_vit").blocks))
    ]
    layers += ["backbone.patch_embed.proj", "head"]
    named = {f"{layer}.{kind}" for layer in layers for kind in ("weight", "bias")}
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == named | {"backbone.pos_embed", "backbone.cls_token"}


def test_a_users_table_agrees_with_scikit_learn_and_scipy(tmp_path):
    (tmp_path / "mine.yaml").write_text(OWN_TABLE)
    result = medfold.reproduce(str(tmp_path / "mine.yaml"), *ALONE, f"output={tmp_path / 'out'}", quick=True)
    runs = result.studies[0].predictions.groupby(["variant", "part", "seed"])

    def aucs(variant, name):
        tested = (runs.get_group((variant, "test", seed)) for seed in range(3))
        return np.array([roc_auc_score(run["label"] == name, run[f"logit_{name}"]) for run in tested])

    macro = np.mean([aucs("fast", name) for name in ("normal", "benign", "malignant")], axis=0)
    low, high = scipy.stats.ttest_1samp(macro, 0).confidence_interval()
    assert result.table.rows[0][2] == f"{macro.mean():.3f} ± {macro.std(ddof=1):.3f} [{low:.3f}, {high:.3f}]"
    assert any("Student's t" in note for note in result.table.notes)
    ours = result.figures.set_index("row")["ours"]
    benign = result.studies[0].predictions.query(
        "variant == 'fast' and part == 'train' and label == 'benign'"
    )
    assert ours["misses"] == pytest.approx((benign["predicted"] != "benign").mean())
    assert ours["gain"] == pytest.approx((aucs("fast", "malignant") - aucs("slow", "malignant")).mean())
    assert result.table.rows[-1][2] in ("normal", "benign", "malignant")
    assert len(list((result.path / "figures").glob("mine_*.png"))) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["squeezevit/table7"], r"nihcc\.app\.box\.com[\s\S]*chexpert\.root=FOLDER"),
        (["dual_output/table1"], "private"),
        (["wavelet/table1", "dataset.root=nowhere"], "no folder .*nowhere.*kaggle.com"),
    ],
)
def test_missing_data_stops_with_how_to_get_it(words, message):
    with pytest.raises(medfold.UserError, match=message):
        medfold.reproduce(*words)


def test_kaggles_two_spellings_of_each_class_are_one(tmp_path):
    staged = ["adenocarcinoma_left.lower.lobe_T2_N0_M0_Ib", "large.cell.carcinoma_left.hilum_T2_N2_M0_IIIa"]
    staged += ["squamous.cell.carcinoma_left.hilum_T1_N2_M0_IIIa", "normal"]
    rng = np.random.default_rng(0)
    for part in ("train", "valid", "test"):
        for name in staged:
            folder = tmp_path / "Data" / part / (name.partition("_")[0] if part == "test" else name)
            folder.mkdir(parents=True)
            for number in range(4):
                PIL.Image.fromarray(rng.integers(0, 255, (32, 32), np.uint8)).save(folder / f"{number}.png")
    words = ["experiment=wavelet/paper", f"dataset.root={tmp_path / 'Data'}", f"output={tmp_path / 'out'}"]
    labels = medfold.audit(*words).cases["label"]
    assert labels.value_counts().to_dict() == dict.fromkeys(["LUAD", "LULC", "LUSC", "normal"], 12)


def test_the_detection_table_scores_generated_scans_with_and_without_nodules(tmp_path):
    result = medfold.reproduce("nodules/table3", "dataset.patients=4", f"output={tmp_path}", quick=True)
    ours = result.figures.query("column == 'Nodule detection (%)'").set_index("row")["ours"]
    assert ours["Recall"] == 100 and 50 < ours["CPM"] < 100
    assert "not built" in result.table.rows[0] and any("synthetic" in note for note in result.table.notes)
    assert (tmp_path / "figures" / "nodules_table3_froc.png").exists()
