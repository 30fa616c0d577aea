"""What is predicted. Each kind of task is one module, and no other package asks which kind it has."""

from collections.abc import Iterable

from medfold.errors import UserError
from medfold.store.manifest import TaskRecord
from medfold.tasks.base import Task
from medfold.tasks.binary import Binary
from medfold.tasks.multiclass import Multiclass
from medfold.tasks.multilabel import Multilabel

__all__ = ["Binary", "Multiclass", "Multilabel", "Task", "one_of", "posed_as", "task_of"]

TASKS = {task.kind: task for task in (Binary, Multiclass, Multilabel)}


def task_of(record: TaskRecord) -> Task:
    return TASKS[record.kind](record.classes, record.positive)


def posed_as(kind: str, read: Task) -> Task:
    """The task that `dataset.task` asks for, on labels that were read as this one."""
    task = TASKS[kind](()).with_classes(read.classes, read.positive)
    if not isinstance(task, TASKS[kind]) or task.label_columns != read.label_columns:
        raise UserError(f"dataset.task={kind} does not fit these labels, which are {read.kind}. Remove it.")
    return task


def one_of(classes: Iterable[str], positive: str | None = None) -> Task:
    """The task of choosing one of these classes."""
    return Multiclass(()).with_classes(tuple(classes), positive)
