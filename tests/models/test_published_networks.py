import pytest
import torch

from medfold.config.request import compose_request
from medfold.config.schema.training import Model
from medfold.data.spec import InputSpec
from medfold.models.backbones import create_backbone
from medfold.models.built_in import BUILT_IN
from medfold.models.classifier import Classifier
from medfold.models.cost import count_macs
from medfold.models.inputs import PIXELS
from medfold.models.squeezevit import WIDTH, Translution


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def shapes_only(model, classes, aux_head=False):
    backbone = compose_request([f"model={model}"]).config.model.backbone
    with torch.device("meta"):
        return Classifier(Model(backbone, False, aux_head), {PIXELS: InputSpec((224, 224), 3)}, classes)


@pytest.mark.parametrize(
    ("model", "one_head", "two_heads"),
    [
        ("dual_output", 12_132_979, 12_133_846),
        ("convnextv2_tiny", 27_868_803, 27_871_110),
        ("vit_tiny", 5_524_995, 5_525_574),
        ("efficientnet_b3", 10_700_843, 10_705_454),
        ("swinv2_tiny", 27_566_775, 27_569_082),
    ],
)
def test_the_dual_output_papers_parameter_counts(model, one_head, two_heads):
    network = shapes_only(model, 3, aux_head=True)
    assert (count(network) - count(network.aux_head), count(network)) == (one_head, two_heads)


@pytest.mark.parametrize(
    ("model", "classes", "millions"),
    [
        ("resnet18", 1000, 11.69),
        ("densenet121", 1000, 7.98),
        ("squeezenet", 1000, 1.25),
        ("mobilenetv2", 1000, 3.5),
        ("shufflenetv2", 1000, 7.39),
        ("mobilevit_xxs", 2, 0.95),
    ],
)
def test_the_squeezevit_papers_baselines(model, classes, millions):
    assert round(count(shapes_only(model, classes)) / 1e6, 2) == millions


def test_squeezevit_has_its_published_size():
    network = Classifier(Model("squeezevit"), {PIXELS: InputSpec((224, 224), 1)}, 14)
    assert count(network) == 543_244
    assert round(count_macs(network, network.blank()) / 1e9, 2) == 0.49


@pytest.mark.parametrize("part", ["stage1", "translution", "stage3"])
def test_an_ablation_empties_its_stage_alone(part):
    network = create_backbone(Model(f"squeezevit_no_{part}"), 1, 224).module
    assert [name for name, stage in network.named_children() if not count(stage)] == [part]


def test_a_pixel_attends_to_the_same_place_in_every_patch():
    torch.manual_seed(0)
    block, local = Translution(128), torch.rand(2, WIDTH, 8, 10)
    nudged = local.clone()
    nudged[0, 0, 1, 6] += 1
    expected = torch.zeros(2, 8, 10, dtype=torch.bool)
    expected[0, 1::4, 2::4] = True
    assert torch.equal((block._attend(nudged) != block._attend(local)).any(dim=1), expected)


@pytest.mark.parametrize("name", BUILT_IN)
def test_own_networks_take_small_images(name):
    network = Classifier(Model(name), {PIXELS: InputSpec((32, 32), 3)}, 2)
    assert network(network.blank(2)).shape == (2, 2)


def test_the_small_resnet_keeps_28_pixels_through_its_stem():
    network = create_backbone(Model("small_resnet18"), 3, 28).module
    assert network.maxpool(network.conv1(torch.zeros(1, 3, 28, 28))).shape[2:] == (28, 28)
    assert count(network) == 11_173_962 - (512 * 10 + 10)  # The usual CIFAR-10 ResNet-18, less its head.
