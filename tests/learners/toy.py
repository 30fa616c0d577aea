"""A whole learner in one file: it predicts the class whose mean brightness is nearest."""

import msgspec
import numpy as np

from medfold.learners.base import Learner
from medfold.store.files import write_json
from medfold.store.manifest import TaskRecord, TrialRecord
from medfold.tasks import task_of


def brightness(pixels):
    return pixels.read_grey(slice(None)).mean(axis=(1, 2))


class Centres(msgspec.Struct, tag_field="learner", tag="brightness"):
    task: TaskRecord
    means: list[float]

    def predict(self, inputs):
        return task_of(self.task).log_odds(-np.abs(brightness(inputs)[:, None] - self.means))


class BrightnessLearner(Learner):
    @classmethod
    def accepts(cls, recipe):
        return recipe.model.backbone == "brightness"

    def fit(self, train, val, context):
        members = (self.task.truth(train.targets) == 1).T
        model = Centres(self.task.record, [brightness(train.inputs)[own].mean().item() for own in members])
        write_json(context.folder.path / "model.json", model)
        return model, TrialRecord()

    @classmethod
    def load(cls, folder):
        return msgspec.json.decode((folder.path / "model.json").read_bytes(), type=Centres)

    def methods(self):
        return {"model": ["The class with the nearest mean brightness was predicted."]}
