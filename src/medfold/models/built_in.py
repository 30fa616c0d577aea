"""medfold's own networks. A study plans with this list before PyTorch is imported."""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    builder: str
    """The function, as `module:name` in this package, that takes channels, size and `arguments`."""
    for_small_images: bool = False
    """By default it takes images at their own size, not at 224 pixels."""
    arguments: tuple[str, ...] = ()


BUILT_IN = {
    "compact": BuiltIn("compact:compact", for_small_images=True),
    "grid_vit": BuiltIn("grid_vit:grid_vit"),
    "small_resnet18": BuiltIn("small_resnet:small_resnet", for_small_images=True, arguments=("resnet18",)),
    "small_resnet50": BuiltIn("small_resnet:small_resnet", for_small_images=True, arguments=("resnet50",)),
    "squeezevit": BuiltIn("squeezevit:squeezevit"),
    "squeezevit_no_stage1": BuiltIn("squeezevit:squeezevit", arguments=("stage1",)),
    "squeezevit_no_translution": BuiltIn("squeezevit:squeezevit", arguments=("translution",)),
    "squeezevit_no_stage3": BuiltIn("squeezevit:squeezevit", arguments=("stage3",)),
}
