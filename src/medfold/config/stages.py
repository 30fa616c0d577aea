"""A recipe's stages of training."""

from typing import TypeVar

from msgspec.structs import replace

from medfold.config.keys import flatten, with_values
from medfold.config.schema.root import Recipe
from medfold.errors import UserError

RecipeT = TypeVar("RecipeT", bound=Recipe)

# The weights pass from stage to stage, so the network stays the same.
_FIXED = (
    "model.backbone",
    "model._target_",
    "model.arguments",
    "model.pretrained",
    "model.aux_head",
    "preprocess.size",
    "stages",
    "stage_start",
    "fusion",
    "radiomics",
)


def stages_of(recipe: RecipeT) -> list[RecipeT]:
    """Each stage as a recipe of its own, the last one included."""
    last = replace(recipe, stages=(), stage_start="own_fold")
    changes = [flatten(stage) for stage in recipe.stages]
    if fixed := [key for change in changes for key in change if {key, key.split(".")[0]} & {*_FIXED}]:
        raise UserError(f"All stages share {fixed[0]}. Set it outside `stages`.")
    return [*(with_values(last, change) for change in changes), last]
