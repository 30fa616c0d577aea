"""A fusion model's inputs in a study. Variants that agree on their settings share them."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.radiomics import Radiomics
from medfold.data.cases import text_column
from medfold.errors import first_few
from medfold.imaging.read import files_of
from medfold.learners.fusion.gather import add_radiomics, add_second_reading, gather
from medfold.learners.fusion.inputs import FusionInputs
from medfold.learners.requirements import Requirements
from medfold.learners.study_data import StudyData
from medfold.store.files import digest, file_digest


class FeatureRequest(NamedTuple):
    needs: Requirements
    sources: Fusion
    radiomics: Radiomics | None
    second_reading: bool

    def unmeasured(self, data: StudyData) -> tuple[FusionInputs, str]:
        """The inputs without radiomics features, and a hash of what they add to the data's fingerprint."""
        return data.once((self, "unmeasured"), lambda: self._gather(data))

    def measured(self, data: StudyData) -> FusionInputs:
        return data.once(self, lambda: self._measure(data))

    def _gather(self, data: StudyData) -> tuple[FusionInputs, str]:
        table, places = data.scorable(self.needs)
        inputs = gather(table, self.sources, data.cache)
        content: dict[str, object] = {"images": inputs.images.to_numpy().tolist()}
        content |= {kind: (list(block), block.to_numpy().tobytes()) for kind, block in inputs.blocks.items()}
        if self.radiomics:  # Its values differ in their last digits between machines, so they are not hashed.
            from medfold.radiomics.table import VERSION

            content["radiomics"] = VERSION, self.radiomics
        if self.second_reading:
            masks = text_column(table, "second_mask")
            content["second masks"] = [
                mask and [file_digest(Path(file)) for file in files_of(mask)] for mask in masks
            ]
        return inputs.take(places), digest(content)

    def _measure(self, data: StudyData) -> FusionInputs:
        table, places = data.scorable(self.needs)
        inputs, progress = gather(table, self.sources, data.cache), data.observer.progress
        if self.radiomics:
            inputs = add_radiomics(inputs, table, self.radiomics, partial(progress, "Measuring regions"))
            if inputs.skipped:
                named = first_few(f"{id} ({reason})" for id, reason in inputs.skipped.items())
                data.observer.say(f"Frames left out of their case's radiomics features: {named}.")
            if self.second_reading:
                outlines = partial(progress, "Measuring second outlines")
                inputs = add_second_reading(inputs, table, self.radiomics, outlines)
        picture = self.needs.picture
        return replace(inputs.take(places), pixels=data.examples(picture).inputs if picture else None)
