import io

import numpy as np
import PIL.Image
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure

from medfold.report.figures.style import Plot, save_plot, style


def font_of_black_squares(file, letter):
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    for corner in ((0, 1000), (1000, 1000), (1000, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "square"])
    builder.setupCharacterMap({ord(letter): "square"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "square": (1000, 0)})
    builder.setupHorizontalHeader(ascent=1000, descent=0)
    builder.setupNameTable({"familyName": "Squares", "styleName": "Regular", "psName": "Squares"})
    builder.setupOS2(usWeightClass=400)
    builder.setupPost()
    builder.save(file)
    return str(file)


def black_pixels(text, folder):
    with style():
        figure = Figure((0.5, 0.5))
        figure.text(0, 0, text, size=72)
        png = save_plot(Plot("name", "", figure), folder).png
    return (np.asarray(PIL.Image.open(io.BytesIO(png)).convert("L")) < 128).sum()


def test_an_installed_font_draws_chinese_whole(tmp_path, monkeypatch, caplog):
    file = font_of_black_squares(tmp_path / "squares.ttf", "良")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [file])
    assert black_pixels("良", tmp_path) == pytest.approx(200**2, rel=0.15)  # An inch, at 200 dpi.
    assert not caplog.text


def test_a_missing_font_is_named(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    black_pixels("恶性 é", tmp_path)
    assert "letters 性恶," in caplog.text
    assert "Noto Sans CJK" in caplog.text
