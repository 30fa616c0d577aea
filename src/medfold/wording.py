"""Counts, lists and names as they stand in a sentence."""

import re
from collections.abc import Iterable

# From a drive, a root, a home or a dot, or ending like a weights file. `torchvision/NAME` is none of these.
_PATH = re.compile(
    r"(?:^|(?<=[=\s]))(?:[A-Za-z]:|~|\.{0,2})[/\\][^\s,][^,]*|[^,=]*\.(?:pth?|bin|ckpt|safetensors)\b"
)


def without_paths(text: str) -> str:
    return _PATH.sub("(a file)", text)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last
