import numpy as np

from medfold.config.schema.training import Train
from medfold.learners.fusion import embeddings
from medfold.store.folder import TrialFolder


def test_each_image_is_embedded_once_for_the_same_weights(examples_of, tmp_path, monkeypatch):
    def top_rows(network, pixels, hardware):
        counts.append(len(pixels))
        return pixels.read_grey(slice(None))[:, 0].astype(np.float32)

    counts, pixels, network = [], examples_of(16).inputs, TrialFolder(tmp_path)
    monkeypatch.setattr(embeddings, "_compute", top_rows)
    (tmp_path / "model.json").touch()
    for weights, rows in [("old", range(47)), ("old", range(47, -1, -1)), ("old", [5, 5]), ("newer", [3, 1])]:
        (tmp_path / "weights.safetensors").write_text(weights)
        found = embeddings.embed(network, pixels.take(np.array(rows)), tmp_path, Train())
        np.testing.assert_array_equal(found, pixels.read_grey(np.array(rows))[:, 0])
    assert counts == [47, 1, 2]
