"""Errors that a user can fix, and the helpers that word them."""

import difflib
import errno
import importlib
from collections.abc import Iterable
from types import ModuleType


class UserError(Exception):
    """Bad config or input. The message names the cause and the fix."""


def suggest(word: str, choices: Iterable[str], prefix: str = "") -> str:
    """A sentence that offers the closest choices to a misspelt word, or lists them."""
    by_lower_case = {choice.lower(): prefix + choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=3)
    if close:
        return f"Did you mean {' or '.join(by_lower_case[match] for match in close)}?"
    return f"Choose from: {first_few(by_lower_case.values(), 20)}."


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """The items joined by commas, cut short with a count of the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - limit:,} more" if len(words) > limit else ""
    return ", ".join(words[:limit]) + rest


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs {module}, which is not installed. "
            f"In medfold's source folder, run: pip install '.[{extra}]'"
        ) from error


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
