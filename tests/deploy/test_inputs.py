import pandas as pd
import yaml

import medfold


def test_a_placeholder_is_no_patient(corners, pictures, tmp_path):
    people = ["unknown", "unknown", "#N/A", "Anonymous", "p1", "p1"]
    rows = pd.DataFrame({"image": [pictures / f"scan{i}.png" for i in range(6)], "person": people})
    rows.to_csv(tmp_path / "new.csv", index=False)
    scores = medfold.predict(corners.path, tmp_path / "new.csv", fold=0)
    assert len(scores.images) == 6
    assert not {"unknown", "#N/A", "Anonymous", ""} & set(scores.pooled["patient"]["patient"])
    assert "p1" in set(scores.pooled["patient"]["patient"])


def test_each_of_the_studys_image_columns_is_scored(moved, pictures, tmp_path):
    config = yaml.safe_load((moved / "config.yaml").read_text())
    config["dataset"]["columns"]["image"] = ["left", "right"]
    (moved / "config.yaml").write_text(yaml.safe_dump(config))
    (tmp_path / "new.csv").write_text("left,right,person\nscan0.png,scan1.png,p1\nscan2.png,,p2\n")
    images = medfold.predict(moved, tmp_path / "new.csv", root=pictures, fold=0).images
    assert images[["id", "patient"]].to_numpy().tolist() == [
        ["scan0.png", "p1"],
        ["scan1.png", "p1"],
        ["scan2.png", "p2"],
    ]
