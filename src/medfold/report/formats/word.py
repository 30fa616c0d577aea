"""A Word document that holds one table, ruled as journals print them."""

import io
from functools import cache

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt
from docx.table import _Cell

from medfold.report.table import Table, one_line

_LETTER, _PADDING, _MARGIN = 0.066, 0.32, 0.7  # Inches.


def to_word(table: Table) -> bytes:
    document = docx.Document(io.BytesIO(_template()))
    page, widths = document.sections[0], _column_widths(table)
    sides = 8.27, 11.69  # A4
    if sum(widths) > sides[0] - 2 * _MARGIN:
        page.orientation, sides = WD_ORIENT.LANDSCAPE, (sides[1], sides[0])
    page.page_width, page.page_height = map(Inches, sides)
    page.left_margin = page.right_margin = Inches(_MARGIN)
    room = sides[0] - 2 * _MARGIN
    widths[0] = min(widths[0], max(room - sum(widths[1:]), 1.2))  # Names wrap before figures do.
    shrink = min(1, room / sum(widths))

    document.add_paragraph().add_run(one_line(table.title)).bold = True
    grid, numeric = document.add_table(0, len(table.header)), table.numeric
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Inches(width * shrink)
    for number, texts in enumerate([table.header, *table.rows]):
        row = grid.add_row()
        if number == 0:
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # Repeats on every page.
        for cell, text, flush_right in zip(row.cells, texts, numeric, strict=True):
            _fill(cell, text, flush_right, heading=number == 0, last=number == len(table.rows))
    document.add_paragraph().add_run(one_line(" ".join(table.notes))).font.size = Pt(8)
    return _saved(document)


def _fill(cell: _Cell, text: str, flush_right: bool, heading: bool, last: bool) -> None:
    paragraph = cell.paragraphs[0]
    run = paragraph.add_run(one_line(text))
    if flush_right:
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    if heading:
        run.bold = True
    if heading or last:
        rules = "".join(f'<w:{side} w:val="single" w:sz="8"/>' for side in ["top"] * heading + ["bottom"])
        cell._tc.get_or_add_tcPr().append(parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>"))


def _column_widths(table: Table) -> list[float]:
    columns = zip(table.header, *table.rows, strict=True)
    return [_PADDING + _LETTER * min(max(map(len, column)), 40) for column in columns]


@cache
def _template() -> bytes:
    """An empty document. python-docx's own holds 800 kB of styles, which take most of the time to write."""
    document = docx.Document()
    for style in list(document.styles):
        if style != document.styles.default(style.type) and style.type != WD_STYLE_TYPE.LIST:
            style.delete()
    for key, relation in list(document.part.rels.items()):
        if relation.reltype.endswith(("stylesWithEffects", "numbering")):
            del document.part.rels[key]
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size = "Times New Roman", Pt(9)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(2)
    normal.paragraph_format.line_spacing = 1
    document.core_properties.author = document.core_properties.comments = ""
    return _saved(document)


def _saved(document: docx.document.Document) -> bytes:
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()
