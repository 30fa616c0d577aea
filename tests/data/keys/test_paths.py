"""Each layout gives the paths of one source, such as a patient, whose images must form one group."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

NAMES = [f"{start}{end}" for start in ("ad", "bel", "cor", "dun", "el", "far") for end in "aeiouy"]
CHANGES = ["flip", "rot90", "rot180", "zoom", "elastic"]


def code(number, length=24):
    return hashlib.sha1(str(number).encode()).hexdigest()[:length]


def sparse(number):
    return 10000 + number * 7919 % 80000


def pneumonia(i, c, n):
    if c == "a":
        return [f"a/person{i}_{('virus', 'bacteria')[k % 2]}_{5 * i + k}.jpeg" for k in range(n)]
    return [f"b/{'NORMAL2-' * (i % 4 == 1)}IM-{i:04}-0001{f'-{k:04}' * (k > 0)}.jpeg" for k in range(n)]


def breakhis(i, c, n):
    kind, slide = f"{c}{'xyzw'[i // 2 % 4]}", f"{14 + i % 2}-{sparse(i)}{'AB' * (i % 3 == 0)}"
    return [
        f"{c}/SOB/{kind}/SOB_{kind}_{slide}/{zoom}X/SOB_{kind}-{slide}-{zoom}-{k + 1:03}.png"
        for zoom in (40, 100, 200, 400)
        for k in range(n)
    ]


# From a source's number i, its class c and its count of images n.
IDS = {
    "pneumonia": pneumonia,
    "breakhis": breakhis,
    "breakhis, flat": lambda i, c, n: [f"{c}/{path.split('/')[-1]}" for path in breakhis(i, c, n)],
    "oct": lambda i, c, n: [
        f"{'ab'[k % 2]}/{('CNV', 'DME')[k % 2]}-{sparse(i)}-{k + 1}.jpg" for k in range(n)
    ],
    "tiles": lambda i, c, n: [f"{8863 + i}/{k % 2}/{8863 + i}_idx5_x{50 * k}_y{k}.png" for k in range(4 * n)],
    "tiles, flat": lambda i, c, n: [f"{'ab'[k % 2]}/{i}_{50 * k}_{k}.png" for k in range(10 * n)],
    "site first": lambda i, c, n: [f"{c}/ADNI_{i % 12:03}_S_{i:04}_MR_I{i}{k}_{k}.png" for k in range(n)],
    "visits": lambda i, c, n: [f"{c}/OAS1_{i:04}_MR{k % 2 + 1}_mpr-1_{100 + k}.jpg" for k in range(8 * n)],
    "more slices than patients": lambda i, c, n: [f"{c}/{i}_{k}.png" for k in range(50)],
    "slice first": lambda i, c, n: [f"{c}/slice{k}_case{i}.png" for k in range(5 * n)],
    "copy number first": lambda i, c, n: [f"{c}/{k}_ISIC_{sparse(i):07}.png" for k in range(12)],
    "counter first": lambda i, c, n: [f"{c}/{10 * i + k}_P{i}.png" for k in range(n)],
    "eyes": lambda i, c, n: [
        f"{'ab'[(i + k * i // 3) % 2]}/{i}_{('left', 'right')[k]}.jpg" for k in range(2)
    ],
    "glued": lambda i, c, n: [f"{c}/C{i}P{i + 40}ThinF_IMG_20150918_cell_{k}.png" for k in range(n)],
    "side glued": lambda i, c, n: [f"{c}/{i:03}{side}.png" for side in "LR"],
    "prefixed copies": lambda i, c, n: [f"{c}/{p}img{i}.png" for p in ["", *(f"{p}_" for p in CHANGES[:n])]],
    "prefixed numbers": lambda i, c, n: [f"{c}/{p}{i}.png" for p in ["", *(f"aug_{k}_" for k in range(12))]],
    "one prefixed copy": lambda i, c, n: [f"{c}/{p}scan_{i}.png" for p in ["", "warped_"]],
    "suffixed copies": lambda i, c, n: [f"{c}/{c} ({i}){p}.png" for p in ["", *CHANGES[:n]]],
    "renamed together": lambda i, c, n: [f"{'ab'[k % 2]}/{100 + i} ({k + 1}).png" for k in range(n)],
    "hashed copies": lambda i, c, n: [f"{c}/img{i}_jpg.rf.{code((i, k), 32)}.jpg" for k in range(n)],
    "copies by number": lambda i, c, n: [f"{c}/aug_{i}_{sparse(9 * i + k)}.jpg" for k in range(n)],
    "view folders": lambda i, c, n: [f"{c}/{view}/{i}.png" for view in ("CC", "MLO")],
    "view in the folder": lambda i, c, n: [f"{c}/Mass_P_{i:05}_LEFT_{v}/1-1.png" for v in ("CC", "MLO")],
    "hashed folders": lambda i, c, n: [f"{c}/{code(i)}/{k % 2 + i % 9}/{k}.png" for k in range(2 * n)],
    "short hashes": lambda i, c, n: [f"{c}/{code(i, 7)}_{k}.png" for k in range(n)],
    "uids": lambda i, c, n: [f"{c}/1.2.840.113.5.{sparse(i)}/1.2.840.113.6.{i}.{k}" for k in range(n)],
    "names": lambda i, c, n: [f"{c}/{NAMES[i - 1]}_{k // 2}_{k}.png" for k in range(5 * n)],
    "named folders": lambda i, c, n: [f"{c}/{NAMES[i - 1]} smith/{k}.png" for k in range(n)],
    "below scanners": lambda i, c, n: [f"{c}/scanner{i % 11}/{sparse(i)}_{k}.png" for k in range(n)],
    "across days": lambda i, c, n: [f"2020-03-{(i + k) % 12 + 10}/{c}/{sparse(i)}_a.png" for k in range(n)],
    "knees in two classes": lambda i, c, n: [f"a/{i}L.png", f"b/{i}R.png"],
    "long id in two classes": lambda i, c, n: [f"a/{sparse(i)}_1.png", f"b/{sparse(i)}_2.png"],
    "hash second": lambda i, c, n: [f"{c}/{20586900 + 40 * i + k}_{code(i, 16)}_MG.png" for k in range(n)],
    "like dates": lambda i, c, n: [f"{c}/{20190090 + 3 * i}_{k}.png" for k in range(n)],
    "like coordinates": lambda i, c, n: [f"{c}/X{sparse(i)}_{k}.png" for k in range(n)],
    "sharded": lambda i, c, n: [f"{c}/p1{i % 10}/p1{i % 10}0{sparse(i)}/s{k}/1.jpg" for k in range(n)],
    "sequence first": lambda i, c, n: [f"{c}/{kind}_{i:03}.png" for kind in ("T1", "T2", "FLAIR")],
    "clips": lambda i, c, n: [f"{c}/Cov_{NAMES[i - 1]}_day{i % 4}.mp4_frame{k}.jpg" for k in range(n)],
    "name and counter glued": lambda i, c, n: [f"{c}/{NAMES[i - 1]}{k}.png" for k in range(n)],
    "one large source": lambda i, c, n: [f"{c}/{i}_{k}.png" for k in range(60 if i == 3 else n)],
    "a few copied": lambda i, c, n: [
        f"{c}/{p}img_{i}.png" for p in ["", "aug0_", "aug1_"][: 1 + 2 * (i < 7)]
    ],
    "across trays": lambda i, c, n: [f"tray{(i + k) % 12}/{c}/AB{sparse(i)}_{k}.png" for k in range(n)],
}
COUNTERS = {
    "in each class": lambda i, c: f"{c}/{i // 2}.png",
    "called cases": lambda i, c: f"{c}/{c} case ({i // 2 + 1}).jpg",
    "after the class": lambda i, c: f"{c}_{i // 2:04}.png",
    "in each subtype": lambda i, c: f"{c}/{c}{'xyz'[i // 2 % 3]}{i // 6 + 1}.jpeg",
    "in each batch": lambda i, c: f"{c}/batch{i // 2 % 10}/{i // 20}.png",
    "in each hospital": lambda i, c: f"{c}/{('north', 'south', 'east')[i // 2 % 3]}/img_{i // 6}.png",
    "dates": lambda i, c: f"{c}/IMG_202003{i % 20 + 10}_{120000 + 37 * i}.jpg",
    "messages": lambda i, c: f"{c}/IMG-202003{i // 24 + 10}-WA{i // 2 % 12:04}.jpg",
    "ages": lambda i, c: f"{c}/{i:04}_{20 + i * 7 % 53}_{'MF'[i % 3 % 2]}.png",
    "follow-ups": lambda i, c: f"{c}/{sparse(i):08}_{i * i % 13:03}.png",
    "hashes": lambda i, c: f"{c}/{code(i, 12)}.png",
    "random letters": lambda i, c: f"{c}/cju{code(i, 22).replace('a', 'q').replace('c', 'z')}.jpg",
    "subtypes": lambda i, c: f"{c}/{NAMES[i % 8]}/{i}.png",
}


def rows_of(layout, count=36, part=None):
    rows = pd.DataFrame(
        [(path, i) for i in range(1, count + 1) for path in layout(i, "ab"[i % 2], 2 + i % 3)],
        columns=["image", "source"],
    )
    rows["label"] = rows["image"].str.extract(r"(?:^|/)([ab01])/")[0]
    if part:
        rows["split"] = rows["source"].map(part)
        rows["image"] = rows["split"] + "/" + rows["image"]
    return rows.drop(columns="source"), rows["source"].to_numpy()


def same_groups(found, wanted):
    return np.array_equal(pd.factorize(found)[0], pd.factorize(wanted)[0])


@pytest.mark.parametrize("layout", IDS)
def test_the_part_of_a_path_that_repeats_as_an_id_does_groups_its_images(grouped, layout):
    for part in (None, lambda i: "test" if i % 5 == 0 else "train"):
        rows, sources = rows_of(IDS[layout], part=part)
        cases, groups = grouped(rows)
        assert same_groups(groups, sources)
        assert ("patient" in cases.table) == (layout == "site first") == (not cases.grouped_by)


@pytest.mark.parametrize("layout", COUNTERS)
def test_a_counter_date_or_class_is_no_id(grouped, layout):
    labels = ["a", "b"] * 120
    cases, groups = grouped(
        {"image": [COUNTERS[layout](i, c) for i, c in enumerate(labels)], "label": labels}
    )
    assert len(set(groups)) == 240
    assert [finding.kind for finding in cases.findings] == ["no_ids"]


def test_many_classes_are_not_groups(grouped):
    labels = [f"class_{i % 30}" if i % 2 else f"c{i % 30}" for i in range(300)]
    assert not grouped({"image": [f"{c}/{i}.png" for i, c in enumerate(labels)], "label": labels})[
        0
    ].grouped_by


@pytest.mark.parametrize("name", ["{c}/{i}.png", "{c}/{c}{i}.png", "{c}/{i}/{k}.png", "{c}/{i}_{k}.png"])
@pytest.mark.parametrize("first", [1, 108])
def test_numbers_that_start_anew_in_the_test_folder_are_no_leak(grouped, name, first):
    rows = pd.DataFrame(
        (f"{part}/" + name.format(c=c, i=i, k=k), c, part)
        for part, count in (("train", 30), ("test", 10))
        for c in "ab"
        for i in range(first, first + count)
        for k in range(3)
    ).drop_duplicates()
    rows.columns = ["image", "label", "split"]
    groups = grouped(rows)[1]
    assert rows.groupby(groups)["split"].nunique().max() == 1
    assert np.bincount(groups).min() >= (3 if "{k}" in name else 1)


@pytest.mark.parametrize("layout", ["pneumonia", "oct", "breakhis", "prefixed copies", "hashed folders"])
def test_a_supplied_split_of_single_images_does_not_hide_the_ids(grouped, layout):
    rows, sources = rows_of(IDS[layout])
    rows["split"] = np.random.default_rng(0).choice(["train", "test"], len(rows), p=[0.8, 0.2])
    assert same_groups(grouped(rows.assign(image=rows["split"] + "/" + rows["image"]))[1], sources)


@pytest.mark.parametrize("seed", range(3))
def test_slice_numbers_that_clashed_in_merged_folders_do_not_join_classes_or_parts(grouped, seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        (f"{part}/{c}/{random.integers(*numbers):06}{f' ({k})' * (k > 1)}.png", c, part)
        for part, count, numbers in (
            ("train", 150, (0, 130)),
            ("val", 20, (108, 120)),
            ("test", 80, (108, 180)),
        )
        for c in "abc"
        for k in random.integers(1, 10, count).tolist()
    ).drop_duplicates()
    rows.columns = ["image", "label", "split"]
    assert rows.groupby(grouped(rows)[1])[["label", "split"]].nunique().max().max() == 1


@pytest.mark.parametrize(
    ("layout", "part"),
    [
        ("visits", "the 2nd number in the file names"),
        ("slice first", "the 2nd number in the file names"),
        ("prefixed numbers", "the 1st number from the end in the file names"),
        ("names", "the first word of the file names"),
        ("hashed folders", "the 1st number in the folder names at level 2"),
    ],
)
def test_the_part_of_the_name_that_groups_is_stated(grouped, layout, part):
    assert grouped(rows_of(IDS[layout])[0])[0].grouped_by == (part,)


def test_only_a_name_that_says_so_makes_patients(grouped):
    cases, _ = grouped(rows_of(lambda i, c, n: [f"{c}/sub-{i:02}/t1_{k}.png" for k in range(n)])[0])
    assert (cases.table["patient"].nunique(), cases.table["patient"][0]) == (36, "sub-02")
    rows, sources = rows_of(lambda i, c, n: [f"{c}/patient{(i + 1) // 2}_{k}.png" for k in range(n)])
    cases, groups = grouped(rows)
    assert "patient" not in cases.table
    assert same_groups(groups, (sources + 1) // 2)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(2, 4), min_size=16, max_size=40),
    st.sampled_from(["", "id", "case_", "XR-", "2021_", "site3_", "Données "]),
    st.sampled_from(["/", "_", "-", " ", "_s", "/view"]),
    st.randoms(),
)
def test_an_id_before_a_counter_is_found_whatever_the_labels(grouped, sizes, start, between, random):
    ids = random.sample(range(1, 99999), len(sizes))
    rows = pd.DataFrame(
        [(f"{start}{i}{between}{k}.png", i) for i, size in zip(ids, sizes, strict=True) for k in range(size)],
        columns=["image", "source"],
    ).sample(frac=1, random_state=0)
    labels = ["a", "b", *random.choices("ab", k=len(rows) - 2)]
    assert same_groups(grouped({"image": rows["image"], "label": labels})[1], rows["source"])
