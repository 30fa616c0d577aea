"""Rules of the source that import-linter does not check."""

import re
from collections import Counter
from pathlib import Path

import medfold

SOURCE = Path(medfold.__file__).parent
FILES = {
    file.relative_to(SOURCE).as_posix(): file.read_text(encoding="utf-8") for file in SOURCE.rglob("*.py")
}


def test_no_class_name_is_defined_twice():
    names = Counter(
        name for text in FILES.values() for name in re.findall(r"^class (\w+)", text, re.MULTILINE)
    )
    assert [name for name, times in names.items() if times > 1] == []


def test_only_tasks_ask_which_kind_of_task_it_is():
    asking = re.compile(r"task\.kind (==|!=|in|not)|isinstance\([\w.]*task\b|\.multilabel|targets\.ndim")
    assert [
        name for name, text in FILES.items() if asking.search(text) and not name.startswith("tasks/")
    ] == []


def test_only_learners_ask_which_kind_of_learner_it_is():
    asking = re.compile(
        r"fusion\.enabled|(recipe|config|variant)\.(network|fusion)\b|learner_of|\.learner (==|!=|in)"
        r"|(isinstance|issubclass)\(.*(Learner|Model)\b|(is|==|!=|not) \w+Learner\b"
    )
    allowed = (
        "learners/",
        "config/usage.py",
        "config/schema/",
        "config/naming.py",
    )  # These define the settings.
    assert [
        name for name, text in FILES.items() if asking.search(text) and not name.startswith(allowed)
    ] == []
