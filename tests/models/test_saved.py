"""A network that is saved and loaded, whatever weights it started from. Downloads are stood in for."""

import json

import pytest
import safetensors.torch
import timm
import torch
import torchvision

from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.training import Model
from medfold.errors import UserError
from medfold.learners.network.model import ModelCard, NetworkModel
from medfold.models.backbones import create_backbone
from medfold.models.inputs import PIXELS
from medfold.store.folder import TrialFolder
from medfold.tasks import Binary

pytestmark = pytest.mark.filterwarnings("ignore:The default weight initialization")
IMAGES = torch.rand(2, 3, 80, 80, generator=torch.Generator().manual_seed(0))


def build(backbone, pretrained):
    card = ModelCard(Model(backbone, pretrained), Binary(("a", "b")).record, Preprocess(80), 3)
    return NetworkModel(card.build().eval(), card)


def reloaded(model, path):
    model.save(TrialFolder(path))
    return NetworkModel.load(TrialFolder(path)).network.eval()


def settled(module):
    """With batch statistics that keep an untrained network's outputs from fading to nothing."""
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        module.train()(torch.rand(4, 3, 80, 80, generator=torch.Generator().manual_seed(1)))
    return module.eval()


def imagenet(images):
    return torchvision.transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))(images)


def same(first, second):
    assert (first - second).abs().max() < 1e-4 * second.abs().max()


@pytest.mark.parametrize("name", ["googlenet", "inception_v3"])
def test_torchvision_s_pretrained_inceptions_stay_the_same_function(name, tmp_path, monkeypatch):
    weights = torchvision.models.get_model(name, init_weights=False).state_dict()
    weights |= settled(torchvision.models.get_model(name, init_weights=False, aux_logits=False)).state_dict()
    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", lambda *_, **__: weights)
    monkeypatch.setattr(torch.nn.init, "trunc_normal_", lambda *_, **__: None)  # It takes seconds.
    published = torchvision.models.get_model(name, weights="DEFAULT").eval()
    published.fc = torch.nn.Identity()
    expected = published(imagenet(IMAGES))
    same(reloaded(build(f"torchvision/{name}", True), tmp_path).features({PIXELS: IMAGES}), expected)
    safetensors.torch.save_file(weights, tmp_path / "published.safetensors")
    same(
        build(f"torchvision/{name}", str(tmp_path / "published.safetensors")).network.features(
            {PIXELS: IMAGES}
        ),
        expected,
    )


def test_pretrained_fbnetc_stays_the_same_function(tmp_path, monkeypatch):
    weights = settled(timm.create_model("fbnetc_100")).state_dict()
    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", lambda *_, **__: dict(weights))
    expected = timm.create_model("fbnetc_100", pretrained=True, num_classes=0).eval()(imagenet(IMAGES))
    same(reloaded(build("fbnetc_100", True), tmp_path).features({PIXELS: IMAGES}), expected)


def test_a_name_on_the_hub_is_trained_from_and_loaded_with_no_connection(tmp_path, monkeypatch):
    arguments = {"depth": 1, "embed_dim": 12, "img_size": 80}
    source = timm.create_model("vit_tiny_patch16_224", **arguments).eval()
    settings = {"mean": [0.1] * 3, "std": [0.3] * 3, "input_size": [3, 80, 80], "classifier": "head"}
    config = {"architecture": "vit_tiny_patch16_224", "model_args": arguments, "pretrained_cfg": settings}
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setattr("timm.models._hub.download_from_hf", lambda *_, **__: tmp_path / "config.json")
    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", lambda *_, **__: source.state_dict())
    model = build("hf-hub:lab/small-vit", True)
    (tmp_path / "config.json").unlink()
    expected = source.forward_head(source.forward_features((IMAGES - 0.1) / 0.3), pre_logits=True)
    same(reloaded(model, tmp_path).features({PIXELS: IMAGES}), expected)
    with pytest.raises(UserError, match="Hugging Face Hub"):
        build("hf-hub:lab/small-vit", True)


@pytest.mark.parametrize("backbone", ["compact", "fbnetc_100"])
def test_a_trial_s_weights_bring_their_normalisation(backbone, tmp_path):
    first = build(backbone, False)
    first.network.encoders[PIXELS].normalise_by([0.1, 0.2, 0.3], [0.05, 0.06, 0.07])
    settled(first.network.encoders[PIXELS])
    first.save(TrialFolder(tmp_path))
    second = build(backbone, str(tmp_path / "weights.safetensors"))
    same(second.network.features({PIXELS: IMAGES}), first.network.features({PIXELS: IMAGES}))


def test_efficientnet_v2_l_is_normalised_as_its_weights_expect():
    with torch.device("meta"):
        backbone = create_backbone(Model("torchvision/efficientnet_v2_l"), 3, 64)
    assert backbone.mean == backbone.std == (0.5, 0.5, 0.5)


def test_a_network_that_a_library_now_builds_differently_is_refused(tmp_path, monkeypatch):
    model = build("resnet10t", False)
    settled(model.network.encoders[PIXELS])
    model.save(TrialFolder(tmp_path))
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda *a, **k: create(*a, act_layer="leaky_relu", **k))
    with pytest.raises(UserError, match="not the one that was trained"):
        NetworkModel.load(TrialFolder(tmp_path))
