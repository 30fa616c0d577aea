import pytest
import torch
from torch import nn

from medfold.config.schema.training import Model
from medfold.data.spec import InputSpec
from medfold.deploy.explain.gradcam import grad_cam
from medfold.models.classifier import Classifier
from medfold.models.inputs import PIXELS
from medfold.tasks import Multilabel, one_of


def cornered(count, size):
    """Every second picture has a bright corner at its top right."""
    images = 0.3 * torch.rand(count, 1, size, size)
    images[1::2, :, : size // 4, -size // 4 :] += 0.7
    return images


@torch.no_grad()
def probe(backbone, size):
    """A frozen network with a head that tells the two kinds of pictures apart."""
    torch.manual_seed(0)
    network = Classifier(Model(backbone), {PIXELS: InputSpec((size, size), 1)}, 2).requires_grad_(False)
    images = {PIXELS: cornered(8, size)}
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    network.train()(images)
    features = network.eval().features(images)
    direction = features[1::2].mean(0) - features[::2].mean(0)
    network.head.weight[:] = torch.stack([-direction, direction])
    return network


@pytest.mark.parametrize(
    ("backbone", "size"),
    [
        ("compact", 64),
        ("resnet18", 128),
        ("torchvision/squeezenet1_1", 128),
        ("vit_tiny_patch16_224", 64),
        ("deit_tiny_distilled_patch16_224", 64),
        ("swin_tiny_patch4_window7_224", 128),
        ("efficientformerv2_s0", 128),
        ("squeezevit", 224),
    ],
)
def test_the_corner_lights_up(backbone, size):
    heat = grad_cam(
        probe(backbone, size), {PIXELS: cornered(4, size)[1::2]}, torch.tensor([1, 1]), one_of("ab")
    )
    rows, columns = torch.unravel_index(heat.flatten(1).argmax(dim=1), (size, size))
    assert heat.amax(dim=(1, 2)).tolist() == [1, 1]
    assert rows.max() < size / 2 <= columns.min()


def test_behind_average_pooling_it_is_the_class_activation_map():
    network, image = probe("convnext_atto", 128), cornered(2, 128)[1:]
    encoder = network.encoders[PIXELS]
    encoder.backbone.head.norm = nn.Identity()
    maps = encoder.backbone.forward_features((image - encoder.mean) / encoder.std)
    weighted = torch.einsum("c,nchw->nhw", network.head.weight[1] - network.head.weight[0], maps)
    expected = nn.functional.interpolate(weighted.relu()[None], 128, mode="bilinear")[0]
    heat = grad_cam(network, {PIXELS: image}, torch.tensor([1]), one_of("ab"))
    torch.testing.assert_close(heat, expected / expected.max(), atol=1e-4, rtol=0)


def test_padded_strides_do_not_shift_the_peak():
    network = Classifier(Model("compact"), {PIXELS: InputSpec((64, 64), 1)}, 2)
    encoder = network.encoders[PIXELS]
    blurs = [nn.Conv2d(1, 1, 3, stride=2, padding=1, bias=False) for _ in range(3)]
    encoder.backbone = nn.Sequential(*blurs, nn.AdaptiveAvgPool2d(1), nn.Flatten())
    network.head = nn.Linear(1, 1)
    for parameter in network.parameters():
        nn.init.ones_(parameter)
    image = encoder.mean.expand(1, 1, 64, 64).clone()
    image[..., 22:27, 38:43] = 1
    heat = grad_cam(network, {PIXELS: image}, torch.tensor([0]), Multilabel(("a", "b")))
    assert heat[0, 24, 40] == pytest.approx(1)


def test_freezing_does_not_change_the_map():
    network, images, classes = probe("compact", 64), {PIXELS: cornered(4, 64)[1::2]}, torch.tensor([1, 1])
    frozen = grad_cam(network, images, classes, one_of("ab"))
    torch.testing.assert_close(grad_cam(network.requires_grad_(), images, classes, one_of("ab")), frozen)
