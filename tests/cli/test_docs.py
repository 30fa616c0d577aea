"""Runs the manual's commands, page by page, on a small stand-in for a user's files.

Training stops at its plan, and commands on data below /data stop at their settings.
"""

import re
import runpy
import shlex
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
import SimpleITK as sitk

from medfold import find_nodules, train
from medfold.nodules.phantom import make_chest
from medfold.papers.tables import find_table

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
STEP = re.compile(r"^```(?:python|yaml)\n(?s:.*?)^```|^ *medfold (?:[a-z]+(?: .*)?)$", re.MULTILINE)
RUNNABLE_PYTHON = ("prediction.md", "radiomics.md")


@pytest.fixture(scope="module")
def workplace(clinic, tmp_path_factory):
    with chdir(shutil.copytree(clinic, tmp_path_factory.mktemp("docs") / "clinic")):
        budget = ["split=holdout", "preprocess.size=16", "train.epochs=1", "evaluation.resamples=100"]
        train("dataset=table", "dataset.table=labels.csv", *budget, "launcher.threads=1", "output=study")
        chest = make_chest(diameters=[12], spacing=(3.0, 2.0, 2.0))
        image = sitk.GetImageFromArray(chest.scan.values)
        image.SetSpacing(chest.scan.spacing[::-1])
        Path("ct").mkdir()
        sitk.WriteImage(image, "ct/a.nii")
        chest.nodules.assign(seriesuid="a").to_csv("annotations.csv", index=False)
        find_nodules("ct", output="marks.csv", pictures=False)
        person = {
            "patient": "a",
            "age": 60,
            "sex": "f",
            "diameter_mm": 9,
            "texture": "solid",
            "nodule_count": 1,
        }
        flags = dict.fromkeys(["family_history", "emphysema", "upper_lobe", "spiculation"], "no")
        pd.DataFrame([person | flags]).to_excel("people.xlsx", index=False)
        return Path.cwd()


def run_block(page, text):
    _, *lines, _ = text.splitlines()
    if name := re.fullmatch(r"# (\w+\.\w+)", lines[0]):
        Path(name[1]).write_text("\n".join(lines))
    elif text.startswith("```python") and page in RUNNABLE_PYTHON:
        exec("\n".join(lines), {})


def run_command(medfold, text):
    _, verb, *words = shlex.split(text, comments=True)
    elsewhere = "/data/" in text or "launcher=slurm" in text
    if verb == "reproduce" and words:
        table, settings = find_table(words[0]), [word for word in words[1:] if word != "--quick"]
        assert all(table.request(part, settings, "--quick" in words) for part in table.parts.values())
        return
    if verb == "train":
        words += ["--cfg", "job"] if elsewhere else ["--dry-run"]
    elif elsewhere:
        words.append("--help")  # An unknown option is still refused.
    status, output = medfold(verb, *words)
    assert status == 0, f"{text}\n{output}"


def steps_of(page):
    text = PAGES[page].read_text().replace("\\\n", " ")
    return STEP.findall("\n".join(re.findall(r"^```(?s:.*?)^```|^    medfold .*", text, re.MULTILINE)))


@pytest.mark.parametrize("page", [page for page in PAGES if steps_of(page)])
def test_a_pages_commands_work(page, medfold, workplace, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(workplace, tmp_path / "clinic"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    for step in steps_of(page):
        if step.startswith("```"):
            run_block(page, step)
        else:
            run_command(medfold, step)


def test_the_config_reference_is_current(capsys):
    runpy.run_path(str(ROOT / "scripts/config_reference.py"), run_name="__main__")
    assert capsys.readouterr().out == PAGES["config.md"].read_text()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
