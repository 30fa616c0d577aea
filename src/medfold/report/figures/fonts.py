"""Fonts for the letters that Matplotlib's own lacks, such as Chinese ones."""

import logging
import re
from collections.abc import Set
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_USUAL = "DejaVu Sans"
_DECORATED = re.compile("bold|black|light|thin|italic|serif", re.IGNORECASE)


def add_fallback_fonts(figure: Figure) -> bool:
    """Give the figure's texts the installed fonts that they need, and tell whether they needed any."""
    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    missing = frozenset(letters - _drawn_by(font_manager.findfont(_USUAL), letters))
    if missing:
        for text in texts:
            text.set_fontfamily([_USUAL, *_families_with(missing)])
    return bool(missing)


@cache
def _families_with(letters: frozenset[str]) -> list[str]:
    # Matplotlib's own list of fonts lacks those that were installed after its first run.
    found = {file: _drawn_by(file, letters) for file in sorted(font_manager.findSystemFonts())}
    families, missing = [], set(letters)
    for file in sorted(found, key=lambda file: (-len(found[file]), bool(_DECORATED.search(file)))):
        if missing & found[file]:
            font_manager.fontManager.addfont(file)
            families.append(FT2Font(file).family_name)
            missing -= found[file]
    if missing:
        logging.getLogger(__name__).warning(
            "No installed font has the letters %s, so figures show boxes for them. Install one that does, "
            "such as Noto Sans CJK for Chinese, Japanese and Korean. `medfold report` then draws them again.",
            "".join(sorted(missing)[:10]),
        )
    return families


def _drawn_by(file: str, letters: Set[str]) -> set[str]:
    with suppress(RuntimeError, OSError):  # FreeType cannot open every file.
        font = FT2Font(file)
        # macOS has a font of placeholders for all letters.
        if font.scalable and "LastResort" not in font.postscript_name:
            return {letter for letter in letters if font.get_char_index(ord(letter))}
    return set()
