"""Tells masks that are saved among the images from the images."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict

from medfold.data.sources.files import without_extension


def _in_paths(words: str) -> str:
    """A word as a whole name, at the start of a file's name, or at its end (`_mask`, `_mask_2`)."""
    return rf"(?i)(?:^|(?<=/))(?:{words})(?:/|$|[ _-](?=[^/]*$))|[ ._-](?:{words})[ _-]?\d*$"


_MASKS = "masks?|segmentations?|gt|ground[ _-]?truths?"
_IMAGE = re.compile(_in_paths("images?|imgs?"))
_MASK = re.compile(_in_paths(_MASKS) + r"|(?<=/)labels?(?:/|$)|(?:(?<=/)|[ ._-])segs?$")
# These words can also name a class or an image, so they mark a mask only where it has an image.
_MAYBE_MASK = re.compile(_in_paths("segs?|labels?|annotations?|roi|tumou?r|lesion|other"))
_MAYBE_FOLDER = re.compile(rf"(?i)(.*?)[ _-]?(?:masks?|(?<![a-z])(?:{_MASKS}|segs?|labels?))(?:tr|ts)?/")
_SEG_FOLDER = re.compile(r"(?i)(?:^|/)segs?/")  # also the class of segmented neutrophils
_CHANNEL = re.compile(r"_\d{4}$")  # nnU-Net numbers a case's sequences so
_MOST_SEQUENCES = 12


def pair_masks(files: list[str]) -> dict[str, str]:
    """Each image of `files` with its mask, or with empty text. Of several masks, the first is used."""
    stems = {file: without_extension(file) for file in files}
    sure = {file for file, stem in stems.items() if _MASK.search(stem) and not _SEG_FOLDER.search(stem)}
    images = {file: _IMAGE.sub("", stem) for file, stem in stems.items() if file not in sure}
    places, names = _index(images), _index({file: _name(place) for file, place in images.items()})
    served: dict[str, list[str]] = {}
    for file, stem in stems.items():
        if file in sure or _MAYBE_MASK.search(stem):
            place = _IMAGE.sub("", (_MASK if file in sure else _MAYBE_MASK).sub("", stem))
            found = [image for image in places.get(place, []) if image != file]
            served[file] = found or _namesake(file, names.get(_name(place), []), file in sure)
            if not served[file] and file not in sure:
                del served[file]
    served |= _mask_folders([file for file in images if file not in served], images)
    masks: dict[str, list[str]] = {image: [] for image in images if image not in served}
    neighbours = _index({image: posixpath.dirname(image) for image in sorted(masks)})
    for mask, its_images in served.items():
        for image in its_images:
            masks.get(image, []).append(mask)
    for mask in sorted((mask for mask in served if not served[mask]), key=_numbered_last):
        for image in _sequences(mask, neighbours.get(posixpath.dirname(mask), [])):
            masks[image] = masks[image] or [mask]
    return {image: min(found, key=_numbered_last, default="") for image, found in masks.items()}


def _namesake(mask: str, images: list[str], sure: bool) -> list[str]:
    """The one image of that name in another folder. A doubtful mask must lie in a folder of that name."""
    if len(images) != 1 or images == [mask] or not _name(_MASK.sub("", without_extension(mask))):
        return []
    shared = posixpath.commonpath([mask, images[0]])
    return images if sure or _name(without_extension(images[0])) == _name(shared) else []


def _mask_folders(files: list[str], places: dict[str, str]) -> dict[str, list[str]]:
    """A folder such as `benign_mask` or `seg` holds masks if nearly all its names are those of images."""
    doubtful = {file: match[0] for file in files if (match := _MAYBE_FOLDER.match(file))}
    names = _index({file: _CHANNEL.sub("", _name(places[file])) for file in files if file not in doubtful})
    served: dict[str, list[str]] = {}
    for folder, inside in _index(doubtful).items():
        # `SEG/1.png` beside `LYM/1.png` is a class, and `benign_mask/1.png` belongs to `benign/1.png`.
        own = _MAYBE_FOLDER.sub(r"\1", folder)
        found = {file: names.get(_name(places[file]), []) for file in inside}
        if own and not own.endswith("/"):
            found = {file: [i for i in images if i.startswith(own)] for file, images in found.items()}
        else:
            homes = [set(map(posixpath.dirname, images)) for images in found.values()]
            is_class = _SEG_FOLDER.search(folder) and len(set().union(*homes)) < 2
            if is_class or max(map(len, homes)) > 1:
                continue
        if sum(map(bool, found.values())) > 0.9 * len(inside):
            served |= found
    return served


def _sequences(mask: str, beside: list[str]) -> list[str]:
    """`p1_seg` serves `p1_t1` and `p1_t2`, and a file named just `mask` serves its folder's few images."""
    start = _name(_MASK.sub("", without_extension(mask)))
    if start:  # The names are sorted, so those that start alike lie together.
        first = bisect_left(beside, start, key=_name)
        near = beside[first : first + 4 * _MOST_SEQUENCES]
        beside = [image for image in near if re.match(rf"{re.escape(start)}[ ._-]", _name(image))]
    return beside if len(beside) <= _MOST_SEQUENCES else []


def _index(keys: dict[str, str]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for file, key in keys.items():
        index[key].append(file)
    return index


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _numbered_last(file: str) -> tuple[bool, str]:
    return without_extension(file)[-1].isdigit(), file
