"""The document as a Word file. Its look is all in named styles, so that a reference document can change it."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu, Inches, Pt
from markupsafe import Markup

from quasireport.arrays import Floats
from quasireport.language import Span, Text, join, printable
from quasireport.report.layout.blocks import Block, Cell, Fact, FigureBlock, TableBlock
from quasireport.report.layout.tree import Document, DocumentSection
from quasireport.report.plots.canvas import BLUE, text_width
from quasireport.report.writers.docx.omml import equation_lines
from quasireport.report.writers.docx.package import add_field, element, empty_file, to_bytes

StyledRows = Sequence[Sequence[tuple[Cell, str]]]
"""Each cell's text and paragraph style."""

_CHARACTER_STYLES = {"name": "Variable", "code": "VerbatimChar"}
_MARKED = "EEF5FA"
_UNBROKEN_ROWS = 12
_EQUATION_CHARACTERS_AN_INCH = 11
_LONGEST_WORD = 1.6  # inches; a longer one is broken
_NUMBER = "\ue000"  # holds the place of a caption's number


def write(document: Document) -> bytes:
    body = WordBody(document)
    body.paragraph(document.title, "Title")
    body.paragraph(document.byline, "Subtitle")
    if document.purpose:
        body.paragraph(document.purpose)
    before = None
    for section in document.sections:
        layouts = (before.layout, section.layout) if before else ()
        # Word cannot shrink page one to fit, so a break after it could leave its last lines alone on a page.
        body.section(section, new_page="one_page" in layouts[1:] or layouts.count("appendix") == 1)
        before = section
    return to_bytes(body.file)


class WordBody:
    def __init__(self, document: Document) -> None:
        self.file, self._styles = empty_file(document)
        self._document, self._t = document, document.t
        page = self.file.sections[-1]
        self._width = Emu(page.page_width - page.left_margin - page.right_margin).inches
        self._counts: Counter[str] = Counter()
        anchors = dict.fromkeys(target.anchor for target in document.targets.values())
        self._bookmarks = {anchor: number for number, anchor in enumerate(anchors, 1)}

    def section(self, section: DocumentSection, *, new_page: bool) -> None:
        numbers_itself = self.file.styles.element.get_by_id(self._styles["Heading1"]).xpath(".//w:numId[@w:val!='0']")
        number = "" if numbers_itself else self._document.numbers[section.key]
        heading = self.paragraph(join([number, section.title], "\u2002"), "Heading1")
        heading.paragraph_format.page_break_before = new_page or None
        self._bookmark(heading, section.key)
        for block in section.blocks:
            self._block(block)

    def paragraph(self, text: Cell, style: str = "Normal") -> Any:
        return self._fill(self.file.add_paragraph(), text, style)

    def _block(self, block: Block) -> None:
        call: tuple[Any, ...] = block.macro, *block.arguments
        match call:
            case "heading", text:
                self.paragraph(text, "Heading2")
            case "paragraph", text:
                self.paragraph(text)
            case "small_print", text:
                self.paragraph(text, "SmallPrint")
            case "bullets", items:
                for item in items:
                    self.paragraph(item, "ListBullet")
            case "code", text:
                self.paragraph("", "SourceCode").add_run("\n".join(map(printable, text.rstrip().split("\n"))))
            case "facts", items:
                self._layout([[(term, "TableHeading"), (value, "TableText")] for term, value in items], [1, 2.6])
            case "headline", items:
                values, terms = [(v, "HeadlineValue") for _, v in items], [(t, "HeadlineTerm") for t, _ in items]
                self._layout([values, terms], [1] * len(items))
            case "callouts", items:
                for tone, title, body in items:
                    paragraph = self.paragraph("", f"Callout{tone.title()}")
                    self._write(paragraph, join([self._t(f"tone.{tone}"), title], "\u2002·\u2002"), bold=True)
                    self._write(paragraph, join([" ", body]))
            case "banner", (tone, title, body):
                paragraph = self.paragraph("", f"Banner{tone.title()}")
                self._write(paragraph, title, bold=True)
                self._write(paragraph, Text((Span("", "break"), *self._t.show(body).spans) if body else ()))
            case "equation", equation, legend:
                for line in equation_lines(equation, int(self._width * _EQUATION_CHARACTERS_AN_INCH)):
                    self.paragraph("", "Equation")._p.append(line)
                if legend:
                    self.paragraph(legend, "SmallPrint")
            case "signatures", people, blanks, statement:
                self._signatures(people, blanks, statement)
            case "table", table, captioned:
                self._table(table, captioned)
            case "figure", figure:
                self._figure(figure)
            case "markup", parts:
                words = [Markup(re.sub("<[^>]*>", "", p)).unescape() if isinstance(p, str) else p for p in parts]
                if str(text := join(words)).strip():
                    self.paragraph(text)

    def _fill(self, paragraph: Any, text: Cell, style: str) -> Any:
        paragraph._p.style = self._styles[style]
        self._write(paragraph, text)
        return paragraph

    def _write(self, paragraph: Any, text: Cell, *, bold: bool = False, field: tuple[str, str] | None = None) -> None:
        for words, style, anchor in self._document.spans(text):
            if field and words == _NUMBER:
                add_field(paragraph, *field)
                continue
            run = paragraph.add_run("\n" if style == "break" else words)
            if bold or style == "strong":
                run.bold = True
            if style == "bar":
                run._r.get_or_add_rPr().append(element("shd", val="clear", color="auto", fill=BLUE[1:]))
            if style == "raised":
                run.font.superscript = True
            if anchor:
                run._r.style = self._styles["Hyperlink"]
                paragraph._p.append(element("hyperlink", anchor=f"_Ref{self._bookmarks[anchor]}"))
                paragraph._p[-1].append(run._r)
            elif style in _CHARACTER_STYLES and (style, self._t.lang) != ("name", "ja"):  # Japanese has no italics
                run._r.style = self._styles[_CHARACTER_STYLES[style]]

    def _bookmark(self, paragraph: Any, anchor: str) -> None:
        if number := self._bookmarks.get(anchor):
            paragraph._p.pPr.addnext(element("bookmarkStart", id=number, name=f"_Ref{number}"))
            paragraph._p.append(element("bookmarkEnd", id=number))

    def _caption(self, kind: str, **words: Text) -> Any:
        """Numbered by a field, so that Word can list the captions and renumber them."""
        self._counts[kind] += 1
        number, paragraph = self._counts[kind], self.paragraph("", f"{kind.title()}Caption")
        field = (f"SEQ {kind.title()} \\* ARABIC", str(number))
        self._write(paragraph, self._t(f"common.{kind}", number=_NUMBER, **words), field=field)
        self._bookmark(paragraph, f"{kind}-{number}")

    def _figure(self, figure: FigureBlock) -> None:
        for start in range(0, len(figure.plots), figure.across):
            paragraph = self.paragraph("", "Figure")
            paragraph.paragraph_format.keep_with_next = start + figure.across >= len(figure.plots)
            for plot in figure.plots[start : start + figure.across]:
                width = Inches(min(plot.size[0] * 1.05, self._width * 0.99 / figure.across))
                picture = paragraph.add_run().add_picture(io.BytesIO(plot.png()), width=width)
                picture._inline.docPr.set("descr", str(plot.description))
                picture._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        self._caption("figure", caption=figure.caption)

    def _table(self, table: TableBlock, captioned: bool) -> None:
        if captioned:
            self._caption("table", title=table.title)
        cells: list[list[tuple[Cell, str]]] = [[(cell, "TableHeading") for cell in table.header]]
        cells += [[(cell, "TableText") for cell in row] for row in table.rows]
        rows = self._grid(cells, self._column_widths(table), "Table", keep=len(table.rows) <= _UNBROKEN_ROWS)
        rows[0][0]._tc.getparent().get_or_add_trPr().append(element("tblHeader"))
        numeric = table.numeric
        for position, row in enumerate(rows, -1):
            for column, cell in enumerate(row):
                if column and numeric[column]:
                    cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
                elif column and numeric[column - 1]:
                    cell.paragraphs[0].paragraph_format.left_indent = Pt(5)
                if position == table.marked_row:
                    cell._tc.get_or_add_tcPr().append(element("shd", val="clear", color="auto", fill=_MARKED))
        for cell in rows[-1] if table.note else ():
            cell.paragraphs[0].paragraph_format.keep_with_next = True
        self.paragraph(table.note or "", "SmallPrint" if table.note else "AfterTable")

    def _column_widths(self, table: TableBlock) -> Floats:
        """As a browser does: each column gets its longest word, and the rest goes to those that would wrap most."""
        least, most = [], []
        for header, column, numeric in zip(table.header, table.columns, table.numeric, strict=True):
            texts = [str(self._t.show(cell)) for cell in (header, *column)]
            # Japanese may break between any two characters, but needs room for a few.
            words = [word for text in texts for word in re.split("[ \u3000-\u9fff]", text)]
            least.append(min(_room([*words, "" if numeric else "語" * 3]), _LONGEST_WORD))
            most.append(max(_room(texts), least[-1]))
        wanted, spare = np.subtract(most, least), self._width - sum(least)
        if spare <= 0 or wanted.sum() <= spare:
            return np.array(least if spare <= 0 else most)
        return least + spare * np.sqrt(wanted) / np.sqrt(wanted).sum()

    def _signatures(self, people: Sequence[Fact], blanks: Sequence[Text], statement: Cell) -> None:
        if statement:
            self.paragraph(statement).paragraph_format.keep_with_next = True
        cells: list[list[tuple[Cell, str]]] = []
        for role, person in people:
            lines = [(person if position == 0 else "", "SignatureLine") for position in range(len(blanks))]
            cells += [[(role, "SignatureLine"), *lines], [("", "SmallPrint"), *((b, "SmallPrint") for b in blanks)]]
        self._layout(cells, [1, *[2] * len(blanks)])

    def _layout(self, cells: StyledRows, shares: Sequence[float]) -> None:
        self._grid(cells, np.array(shares), "LayoutTable", keep=True)
        self.paragraph("", "AfterTable")  # or Word would join it to a table that follows

    def _grid(self, cells: StyledRows, shares: Floats, style: str, *, keep: bool) -> list[Any]:
        """A table across the page. Returns its cells, row by row."""
        grid = self.file.add_table(0, len(shares))
        grid._tbl.tblStyle_val, grid.autofit = self._styles[style], False
        for column, share in zip(grid.columns, shares / shares.sum(), strict=True):
            column.width = Pt(round(72 * self._width * share, 1))
        rows = []
        for position, texts in enumerate(cells, 1):
            row = grid.add_row()
            row._tr.get_or_add_trPr().append(element("cantSplit"))
            rows.append(row.cells)
            for cell, (text, text_style) in zip(rows[-1], texts, strict=True):
                paragraph = self._fill(cell.paragraphs[0], text, text_style)
                if position < len(cells) and (keep or position == 1):
                    paragraph.paragraph_format.keep_with_next = True
        return rows


def _room(texts: Sequence[str]) -> float:
    """The inches that a cell needs for the longest of the texts, with its margins."""
    return 1.1 * max(map(text_width, texts)) + 0.14
