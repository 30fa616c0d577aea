"""Keeps a variant from going by the name of a model that it is not."""

from collections.abc import Sequence

from medfold.config.groups import Layer
from medfold.config.schema.root import Recipe
from medfold.errors import UserError


def check_clinical(variant: Recipe, layers: Sequence[Layer], own: Layer, recorded: Layer) -> None:
    """Clinical columns replace the images only where the settings say so in as many words.

    `own` holds the settings that the variant is named after, and `recorded` those of a study's `config.yaml`.
    """
    settings = {key: value for layer in layers if layer != recorded for key, value in layer.items()}
    fusion, chosen = variant.fusion, settings.get("model") == "clinical"
    if chosen and not fusion.clinical:
        raise UserError("model=clinical needs its columns, as in fusion.clinical=[age,sex].")
    asked = chosen or "fusion.blocks" in settings or (recorded and not variant.model.backbone)
    other_name = own.get("model", "clinical") != "clinical" or own.get("model.backbone")
    if fusion.clinical and not fusion.blocks and (not asked or (other_name and "fusion.blocks" not in own)):
        raise UserError(
            "A network cannot take fusion.clinical by itself. To join its features with those columns, add "
            "fusion.blocks=[embeddings], or use model=embeddings, model=radiomics or model=fusion.\n"
            "For the columns alone, use model=clinical. In a comparison, set them in those variants only."
        )


def check_own_model(name: str, own: Layer, later: Layer) -> None:
    if "model" in own and later.get("model", own["model"]) != own["model"]:
        raise UserError(
            f"model={later['model']} would replace the model of the variant {name}, yet keep its name. "
            "Change the variants in the experiment file."
        )
