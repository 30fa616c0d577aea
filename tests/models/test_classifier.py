import pytest
import safetensors.torch
import timm
import torch

from medfold.config.schema.training import Model
from medfold.data.spec import InputSpec
from medfold.errors import UserError
from medfold.models.classifier import Classifier
from medfold.models.cost import measure_cost
from medfold.models.inputs import PIXELS


def build(backbone, size=32, **settings):
    return Classifier(Model(backbone, **settings), {PIXELS: InputSpec((size, size), 1)}, 3)


@pytest.mark.parametrize(
    ("backbone", "size"),
    [
        ("compact", 28),
        ("compact", 200),
        ("mobilenetv4_conv_small", 32),  # Its output is wider than its num_features.
        ("vit_tiny_patch16_224", 48),
        ("torchvision/squeezenet1_0", 64),
        ("shufflenet_v2_x0_5", 32),
    ],
)
def test_any_backbone_gives_a_logit_per_class_and_head(backbone, size):
    network = build(backbone, size, aux_head=True)
    heads = network.all_heads(network.features(network.blank(2)))
    assert [logits.shape for logits in heads] == [(2, 3), (2, 3)]


@pytest.mark.parametrize(
    ("backbone", "settings", "message"),
    [
        ("resnet81", {}, "Did you mean resnet18"),
        ("resnet18.a1_in1", {}, "Did you mean resnet18.a1_in1k"),
        ("torchvision/vit_b_32", {}, "does not take preprocess.size=32"),
        ("compact", {"pretrained": True}, "no published weights"),
    ],
)
def test_a_bad_backbone_is_explained(backbone, settings, message):
    with pytest.raises(UserError, match=message):
        build(backbone, **settings)


@pytest.fixture
def offline(monkeypatch):
    def fail(*arguments, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", fail)


def test_no_network_is_an_error_and_never_random_weights(offline):
    with pytest.raises(UserError, match=r"model\.pretrained=PATH"):
        build("resnet10t", pretrained=True)


def test_a_local_weights_file_is_loaded_and_a_wrong_one_refused(tmp_path, offline):
    source, file = timm.create_model("resnet10t"), str(tmp_path / "weights.safetensors")
    safetensors.torch.save_file(source.state_dict(), file)
    loaded = build("resnet10t", pretrained=file).encoders[PIXELS].backbone
    assert torch.equal(loaded.layer4[0].conv1.weight, source.layer4[0].conv1.weight)
    with pytest.raises(UserError, match="lacks layers"):
        build("compact", pretrained=file)


def test_cost_equals_torchvision_s_published_figures():
    cost = measure_cost(Classifier(Model("torchvision/resnet18"), {PIXELS: InputSpec((224, 224), 3)}, 1000))
    assert (cost.parameters, round(cost.multiply_adds / 1e9, 3)) == (11_689_512, 1.814)
