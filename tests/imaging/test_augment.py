import pytest
import torch
from torch.nn.functional import grid_sample

from medfold.config.schema.training import Augment
from medfold.imaging.augment import augment


@pytest.fixture
def copies():
    torch.manual_seed(0)
    return (0.3 + 0.4 * torch.rand(1, 3, 16, 16)).repeat(64, 1, 1, 1)


@pytest.mark.parametrize(
    "name", ["rotate", "shift", "zoom", "brightness", "contrast", "saturation", "hue", "noise"]
)
def test_each_image_gets_its_own_random_values(copies, name):
    changed = augment(copies.clone(), Augment(**{name: 0.3}))
    assert len(changed.unique(dim=0)) == len(copies)
    assert changed.min() >= 0 and changed.max() <= 1


def test_a_flip_mirrors_about_half_of_the_images_exactly(copies):
    changed = augment(copies, Augment(flip=True))
    mirrored, kept = (
        (changed - other).abs().amax(dim=(1, 2, 3)) < 1e-5 for other in (copies.flip(-1), copies)
    )
    assert (mirrored ^ kept).all()
    assert 20 < mirrored.sum() < 44


def test_rotation_reaches_its_limit_and_stays_within_it():
    torch.manual_seed(0)
    images = torch.zeros(200, 1, 65, 65)
    images[:, :, 32, 60] = 1
    position = augment(images, Augment(rotate=15)).flatten(1).argmax(dim=1)
    degrees = torch.atan2(position // 65 - 32, position % 65 - 32).rad2deg().abs()
    assert 13 < degrees.max() < 16.5


def test_colour_changes_leave_grey_grey(copies):
    grey = copies[:, :1].repeat(1, 3, 1, 1)
    assert torch.allclose(augment(grey, Augment(saturation=0.5, hue=0.5)), grey, atol=1e-5)


def test_erasing_blanks_no_more_than_its_limit(copies):
    blank = (augment(copies, Augment(erase=0.5)) == 0).float().mean(dim=(1, 2, 3))
    assert 0 < blank.max() <= 0.25


@pytest.mark.parametrize("side", [8, 225])
def test_corners_repeat_the_border_without_the_padding_mode_that_apple_lacks(monkeypatch, side):
    torch.manual_seed(0)
    images, grids = torch.rand(8, 1, side, side), []

    def affine_grid(*arguments, **options):
        grids.append(torch.affine_grid_generator(*arguments, **options))
        return grids[0].clone()

    def zeros_only(images, grid, align_corners):
        return grid_sample(images, grid, align_corners=align_corners)

    monkeypatch.setattr(torch.nn.functional, "affine_grid", affine_grid)
    monkeypatch.setattr(torch.nn.functional, "grid_sample", zeros_only)
    moved = augment(images, Augment(rotate=45, shift=0.2, zoom=0.3))
    expected = grid_sample(images, grids[0], padding_mode="border", align_corners=False)
    assert (moved - expected).abs().max() < 1e-4
