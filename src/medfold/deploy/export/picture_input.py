"""What an exported file takes: its resizing, the conversion that is left to the user, and test pictures."""

import numpy as np
import PIL.Image
from PIL.Image import Resampling

from medfold.config.schema.preprocess import Preprocess, WindowName
from medfold.imaging.image import AIR, PADDING_BELOW
from medfold.imaging.windows import WINDOWS
from medfold.learners.network.model import ModelCard

_PER_SIDE = """
    {side} = Shape<start={axis}, end={next}>(planes)
    {side}_times = Div({side}, twice_size)
    {side}_block = Max({side}_times, one)
    {side}_starts = Range(zero, {side}, {side}_block)
    {side}_blocks = Shape({side}_starts)
    {side}_left = Sub({side}, {side}_starts)
    {side}_counts = Min({side}_left, {side}_block)
    {side}_whole = Mul({side}_blocks, {side}_block)
    {side}_padding = Sub({side}_whole, {side})
    {side}_float = Cast<to=1>({side})
    {side}_block_float = Cast<to=1>({side}_block)
    {side}_reduced = Div({side}_float, {side}_block_float)
    {side}_scale = Div(size, {side}_reduced)"""
_ROUND = "{0}_up = Add({0}, half)  {0}_rounded = Floor({0}_up)"
_RESIZE = 'Resize<mode="linear", antialias=1, exclude_outside=1>'


def resizing(size: int) -> str:
    """ONNX's text for the nodes from `image` to `pixels`."""
    return f"""
        planes = Transpose<perm=[0, 3, 1, 2]>(image)
        sides = Shape<start=2>(planes)
        wanted = Constant<value_ints=[{size}, {size}]>()
        equal = Equal(sides, wanted)
        fits = ReduceMin<keepdims=0>(equal)
        levels = If(fits) <
            then_branch = as_it_is () => (float[batch, ?, ?, ?] kept) {{ kept = Cast<to=1>(planes) }},
            else_branch = resized () => (float[batch, ?, ?, ?] square_rounded) {{ {_as_pillow(size)} }}
        >
        white = Constant<value_float=255.0>()
        pixels = Div(levels, white)"""


def _as_pillow(size: int) -> str:
    """Pillow averages blocks of pixels while twice the size remains, then resizes the width and the height.

    Its rounding after each step is copied too, since one grey level can move a network's answer.
    """
    return f"""
        size = Constant<value_floats=[{size * (1 + 3e-7)}]>()  # An exact scale could lose the last pixel.
        twice_size = Constant<value_ints=[{2 * size}]>()
        zero = Constant<value_ints=[0]>()
        one = Constant<value_ints=[1]>()
        same = Constant<value_floats=[1.0]>()
        half = Constant<value_float=0.505>()  # Ties go up, despite float error.
        block_axes = Constant<value_ints=[3, 5]>()
        {_PER_SIDE.format(side="y", axis=2, next=3)}
        {_PER_SIDE.format(side="x", axis=3, next=4)}
        padding = Concat<axis=0>(zero, zero, zero, zero, zero, zero, y_padding, x_padding)
        padded = Pad(planes, padding)
        values = Cast<to=1>(padded)
        block_shape = Concat<axis=0>(zero, zero, y_blocks, y_block, x_blocks, x_block)
        blocks = Reshape(values, block_shape)
        sums = ReduceSum<keepdims=0>(blocks, block_axes)
        y_column = Unsqueeze(y_counts, one)
        counts = Mul(y_column, x_counts)
        divisors = Cast<to=1>(counts)
        reduced = Div(sums, divisors)
        {_ROUND.format("reduced")}
        x_scales = Concat<axis=0>(same, same, same, x_scale)
        narrow = {_RESIZE}(reduced_rounded, , x_scales)
        {_ROUND.format("narrow")}
        y_scales = Concat<axis=0>(same, same, y_scale, same)
        square = {_RESIZE}(narrow_rounded, , y_scales)
        {_ROUND.format("square")}"""


def describe_input(card: ModelCard) -> str:
    settings, colour = card.preprocess, "grey" if card.channels == 1 else "RGB"
    sentences = [f"image: uint8 (batch, height, width, {card.channels}), {colour} pictures of any size."]
    sentences += _conversion(settings)
    if settings.spacing:
        around = "region" if settings.crop else "image"
        sentences.append(f"Cut a square of {card.size * settings.spacing:g} mm around the {around}'s middle.")
    elif settings.crop:
        sentences.append(
            f"Cut a square around the region, {1 + 2 * settings.margin:g} times its longer side."
        )
    return " ".join(sentences)


def _conversion(settings: Preprocess) -> list[str]:
    """`imaging.windows.choose_curve` in words."""
    formula = "round(255 * clip((value - low) / (high - low), 0, 1))"
    values = (
        "A DICOM or NIfTI value is the stored number times its rescale slope, plus its intercept; "
        f"in CT, padding and values below {PADDING_BELOW} count as {AIR}."
    )
    inversion = "For MONOCHROME1, take 255 minus the result."
    if window := settings.window:
        return [f"First convert every image by {formula}, with {_ends(window)}.", values, inversion]
    ends = "0.5th and 99.5th percentile" if settings.scaling == "percentile" else "minimum and maximum"
    return [
        f"8-bit pictures with no window go in as they are. First convert any other by {formula}.",
        "With a DICOM window, low = center - width / 2 and high = low + width - 1, from its first window "
        "(a VOI LUT or a function other than LINEAR is applied as the standard says).",
        f"For other CT, as DICOM or as a volume file, {_ends('full')}.",
        f"Otherwise low and high are the {ends} of that picture, or of its whole volume.",
        values,
        inversion,
    ]


def _ends(window: WindowName | tuple[float, float]) -> str:
    level, width = WINDOWS[window] if isinstance(window, str) else window
    return f"low = {level - width / 2:g} and high = {level + width / 2:g}"


def generated_pictures(count: int, height: int, width: int, channels: int) -> np.ndarray:
    """Smooth, with a little grain. Pure noise would drive a network to probabilities of 0 and 1."""
    random = np.random.default_rng(0)
    coarse = random.integers(0, 240, (count * channels, 5, 5), np.uint8)
    smooth = [PIL.Image.fromarray(one).resize((width, height), Resampling.BILINEAR) for one in coarse]
    planes = np.array(smooth).reshape(count, channels, height, width).transpose(0, 2, 3, 1)
    return np.ascontiguousarray(planes + random.integers(0, 16, planes.shape, np.uint8))
