import numpy as np
import pandas as pd
import pytest
import scipy.stats
import torch
from torch import nn

import medfold
from medfold.models.cost import count_macs, peak_bytes
from medfold.models.timing import mean_with_interval


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr("medfold.models.timing.SECONDS_PER_TURN", 1e-9)


def test_a_profile_has_the_published_counts_and_its_files(tmp_path):
    words = ["model.backbone=vit_tiny_patch16_224", "model.aux_head=false,true", "train.batch_size=2"]
    medfold.profile(*words, "dataset.patients=3", f"output={tmp_path}", multirun=True)
    profile = pd.read_csv(tmp_path / "profile.csv")
    assert profile["parameters"].tolist() == [5_524_995, 5_525_574]
    assert profile["size_mb"][0] == pytest.approx(22.09998)
    tokens, width = 197, 192
    block = 12 * tokens * width**2 + 2 * tokens**2 * width
    assert profile["macs"][0] == 196 * 768 * width + 12 * block + 3 * width
    assert profile.eval("0 < latency_ms_low < latency_ms < latency_ms_high").all()
    assert {"efficiency.png", "efficiency.pdf", "profile.tex"} < {file.name for file in tmp_path.iterdir()}


def test_classes_and_channels_can_be_given(tmp_path):
    words = ["model=compact", "preprocess.size=16", "dataset.patients=3", f"output={tmp_path}"]
    usual, given = medfold.profile(*words), medfold.profile(*words, classes=5, channels=3)
    assert given["parameters"][0] - usual["parameters"][0] == 2 * 257 + 2 * 16 * 9


def test_attention_in_pytorchs_own_layer_is_counted():
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    with torch.no_grad():
        assert count_macs(layer, torch.zeros(1, 5, 8)) == 5 * (4 * 8 * 8 + 2 * 8 * 16) + 2 * 5 * 5 * 8


def test_peak_memory_counts_only_what_is_held_at_once():
    chain = nn.Sequential(nn.Tanh(), nn.Tanh(), nn.Flatten(0), nn.ReLU(inplace=True), nn.Tanh(), nn.Tanh())
    assert peak_bytes(chain, torch.zeros(10, 100)) == 3 * 4000


def test_the_interval_is_students_t_on_logarithms():
    rounds = np.array([3.0, 4.0, 9.0, 5.0, 4.5])
    expected = np.exp(scipy.stats.ttest_1samp(np.log(rounds), 0).confidence_interval())
    assert mean_with_interval(rounds) == pytest.approx((scipy.stats.gmean(rounds), *expected))


def test_a_model_without_a_network_is_refused():
    with pytest.raises(medfold.UserError, match="measures networks"):
        medfold.profile("model=radiomics")
