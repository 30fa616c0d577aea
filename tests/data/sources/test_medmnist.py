import shutil
from urllib.error import URLError

import medmnist
import numpy as np
import pytest

from medfold.config.schema.dataset import Dataset
from medfold.config.schema.frames import Frames
from medfold.config.schema.preprocess import Preprocess
from medfold.data.frames import expand_frames
from medfold.data.pixels import decode
from medfold.data.sources.medmnist import read_medmnist
from medfold.errors import UserError

DOWNLOAD = "torchvision.datasets.utils.download_url"


def write_set(path, shape=(8, 8), columns=1):
    rng, arrays = np.random.default_rng(0), {}
    for part in ("train", "val", "test"):
        arrays[f"{part}_images"] = rng.integers(0, 256, (4, *shape), np.uint8)
        arrays[f"{part}_labels"] = rng.integers(0, 2, (4, columns), np.uint8)
    np.savez_compressed(path, **arrays)
    return arrays


@pytest.mark.parametrize("name", medmnist.INFO)
def test_every_set_is_read(tmp_path, name):
    info, is_3d = medmnist.INFO[name], name.endswith("3d")
    shape = (8, 8, 8) if is_3d else (8, 8, 3) if info["n_channels"] == 3 else (8, 8)
    arrays = write_set(tmp_path / f"{name}_64.npz", shape, 14 if name == "chestmnist" else 1)
    cases = read_medmnist(Dataset(name=name, root=str(tmp_path)), tmp_path)
    assert cases.task.classes == tuple(info["label"].values())
    assert (cases.task.kind == "multilabel") == ("label_hernia" in cases.table) == (name == "chestmnist")

    table = expand_frames(cases, Frames(count=1), tmp_path).table
    pixels = decode(table, [Preprocess(size=8)], tmp_path).pixels[0]
    assert table.id[5] == ("val/1#4" if is_3d else "val/1") and table.partition[5] == "val"
    expected = arrays["val_images"][1]
    np.testing.assert_array_equal(pixels.read(slice(5, 6)).squeeze(), expected[4] if is_3d else expected)


def test_breastmnist_matches_the_medmnist_package(real_data, tmp_path):
    cases = read_medmnist(Dataset(name="breastmnist", root=str(real_data / "medmnist")), tmp_path)
    assert cases.task.positive == cases.task.classes[0] == "malignant"
    theirs = medmnist.BreastMNIST("test", root=real_data / "medmnist")
    decoded = decode(cases.table, [Preprocess(size=28)], tmp_path)
    test = np.flatnonzero(cases.table.partition == "test")
    np.testing.assert_array_equal(decoded.pixels[0].read(test)[..., 0], theirs.imgs)
    assert [cases.task.classes.index(label) for label in cases.table.label[test]] == list(theirs.labels[:, 0])
    digests = decoded.facts.digest.set_axis(cases.table.id)
    assert digests["train/115"] == digests["test/76"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "brestmnist"}, "Did you mean breastmnist"),
        ({"name": "breastmnist"}, "a size that is there: 64, 128"),
        ({"name": "octmnist"}, "no octmnist.npz"),
        ({"name": "nodulemnist3d", "size": 224}, "sizes 28 and 64"),
        ({"name": "breastmnist", "size": 64}, "breastmnist_64.npz"),
    ],
)
def test_mistakes_are_explained(tmp_path, settings, message):
    for size in (64, 128):
        (tmp_path / f"breastmnist_{size}.npz").touch()
    with pytest.raises(UserError, match=message):
        read_medmnist(Dataset(root=str(tmp_path), **settings), tmp_path)


def test_a_download_is_made_once_and_a_failed_one_leaves_nothing(tmp_path, monkeypatch):
    def offline(url, folder, name, md5):
        (folder / name).write_text("half")
        raise URLError("no route")

    def online(url, folder, name, md5):
        assert (url, md5) == tuple(medmnist.INFO["breastmnist"][key] for key in ("url_64", "MD5_64"))
        shutil.move(tmp_path / "remote.npz", folder / name)

    dataset = Dataset(name="breastmnist", size=64)
    monkeypatch.setattr(DOWNLOAD, offline)
    with pytest.raises(UserError, match=r"(?s)no route.*dataset\.root"):
        read_medmnist(dataset, tmp_path)
    assert not list(tmp_path.rglob("*.npz"))

    write_set(tmp_path / "remote.npz")
    monkeypatch.setattr(DOWNLOAD, online)
    assert [len(read_medmnist(dataset, tmp_path).table) for _ in range(2)] == [12, 12]
