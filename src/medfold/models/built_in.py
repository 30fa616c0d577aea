"""medfold's own networks. A study plans with this list before PyTorch is imported."""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    builder: str
    """The function, as `module:name` in this package, that takes the images' channels and size."""
    for_small_images: bool = False
    """By default it takes images at their own size, not at 224 pixels."""


BUILT_IN = {
    "compact": BuiltIn("compact:compact", for_small_images=True),
    "grid_vit": BuiltIn("grid_vit:grid_vit"),
    "small_resnet18": BuiltIn("small_resnet:small_resnet18", for_small_images=True),
    "small_resnet50": BuiltIn("small_resnet:small_resnet50", for_small_images=True),
    "squeezevit": BuiltIn("squeezevit:squeezevit"),
    "squeezevit_no_stage1": BuiltIn("squeezevit:without_stage1"),
    "squeezevit_no_translution": BuiltIn("squeezevit:without_translution"),
    "squeezevit_no_stage3": BuiltIn("squeezevit:without_stage3"),
}
