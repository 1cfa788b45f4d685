"""The document as a workbook: its text on the first sheet, and each table on a sheet of its own."""

import datetime
import io
import math
import re
from typing import Any

import xlsxwriter

from quasireport.language import Interval, Number, Text
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.layout.tree import Document
from quasireport.report.wording.calculator import Calculator
from quasireport.report.writers import calculator_sheet
from quasireport.report.writers.macros import render

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "section": {"bold": True, "font_size": 13, "font_color": "#0B4F7C"},
    "heading": {"bold": True},
    "text": {"text_wrap": True, "valign": "top"},
    "header": {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"},
    **calculator_sheet.STYLES,
}
_HEADER_ROW = 2
_LONGEST_CELL = 32_767  # Excel's limit, in UTF-16 units


def write(document: Document) -> bytes:
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as workbook:
        created = datetime.datetime.combine(document.date, datetime.time())
        workbook.set_properties({"title": str(document.title), "created": created})
        render(document, "document.xlsx.j2", "macros/xlsx.j2", span=str, book=(book := Book(workbook, document)))
        book.finish()
    return out.getvalue()


class Book:
    """What the workbook's macros write to. Cells are written by type, so text is never taken for a formula."""

    def __init__(self, workbook: Any, document: Document) -> None:
        self._workbook, self._document, self._t = workbook, document, document.t
        self._formats: dict[tuple[str, str, bool], Any] = {}
        self._text = workbook.add_worksheet(str(self._t("workbook.text")))
        self._text.hide_gridlines(2)
        self._text.set_column(0, 0, 100)
        self._text.set_column(1, 1, 66)
        self._row = 0
        self._calculator: Calculator | None = None

    def line(self, text: Cell, style: str = "text", value: Cell = None) -> str:
        self._row += style in ("section", "heading")
        self._cell(self._text, self._row, 0, text, style)
        self._cell(self._text, self._row, 1, value, style)
        self._row += 1
        return ""

    def table(self, table: TableBlock, number: int) -> str:
        sheet = self._workbook.add_worksheet(_sheet_name(f"{number} {table.title}"))
        caption = self._t("common.table", number=number, title=table.title)
        self._text.write_url(self._row, 0, f"internal:'{sheet.name}'!A1", string=self._fitted(caption))
        self._row += 1
        self._cell(sheet, 0, 0, caption, "heading")
        columns = self._split_intervals(table)
        for column, (header, cells) in enumerate(columns):
            self._cell(sheet, _HEADER_ROW, column, header, "header")
            for row, cell in enumerate(cells):
                self._cell(sheet, _HEADER_ROW + 1 + row, column, cell, "text", marked=row == table.marked_row)
            longest = max((len(str(cell)) for cell in cells if isinstance(cell, Text | str)), default=0)
            sheet.set_column(column, column, min(max(longest + 2, 14), 70))
        sheet.freeze_panes(_HEADER_ROW + 1, 0)
        if table.note:
            sheet.write_string(_HEADER_ROW + len(table.rows) + 2, 0, self._fitted(table.note))
        return ""

    def calculator(self, calculator: Calculator) -> str:
        self._calculator, title = calculator, str(self._t("calculator.title"))
        self._text.write_url(self._row, 0, f"internal:'{title}'!A1", string=title)
        self._row += 1
        return ""

    def finish(self) -> None:
        """The calculator's sheets come after the numbered ones."""
        if self._calculator:
            calculator_sheet.write_calculator(self._workbook, self._calculator, self._t, self._cell)

    def _split_intervals(self, table: TableBlock) -> list[tuple[Cell, list[Cell]]]:
        columns: list[tuple[Cell, list[Cell]]] = []
        for header, cells in zip(table.header, table.columns, strict=True):
            if not any(isinstance(cell, Interval) for cell in cells):
                columns.append((header, [*cells]))
                continue
            ends = [cell if isinstance(cell, Interval) else (cell, None) for cell in cells]
            for key, values in zip(("workbook.low", "workbook.high"), zip(*ends, strict=True), strict=True):
                columns.append((self._t(key, header=header), [*values]))
        return columns

    def _cell(self, sheet: Any, row: int, column: int, cell: Cell, style: str, *, marked: bool = False) -> None:
        if cell is None or (isinstance(cell, Number) and math.isnan(cell.value)):
            return
        if isinstance(cell, Number) and math.isfinite(cell.value):
            sheet.write_number(row, column, cell.value, self._format(style, _number_format(cell), marked))
        elif isinstance(cell, int) and abs(cell) < 10**300:
            sheet.write_number(row, column, float(cell), self._format(style, "General", marked))
        elif text := self._fitted(cell):
            cell_format = self._format(style, "General", marked)
            if text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would pass such a string through as its own rich-text XML.
                sheet.write_rich_string(row, column, text[0], text[1], text[2:], cell_format)
            else:
                sheet.write_string(row, column, text, cell_format)

    def _fitted(self, cell: Cell) -> str:
        """The cell's text, cut with a mark where a workbook would cut it in silence."""
        text = str(Text(tuple(self._document.spans(cell))))
        if len(units := text.encode("utf-16-le")) <= 2 * _LONGEST_CELL:
            return text
        mark = str(self._t("workbook.cut", n=len(text)))
        return units[: 2 * (_LONGEST_CELL - len(mark))].decode("utf-16-le", "ignore") + mark

    def _format(self, style: str, number_format: str, marked: bool) -> Any:
        key = (style, number_format, marked)
        if key not in self._formats:
            highlight = {"bg_color": "#E8F2F9"} if marked else {}
            self._formats[key] = self._workbook.add_format({"num_format": number_format} | _STYLES[style] | highlight)
        return self._formats[key]


def _sheet_name(title: str) -> str:
    """Within Excel's limits: the title up to its first forbidden sign, cut at a word to 31 characters."""
    name = re.split(r"[\[\]:：*?/\\']", title)[0].strip()
    return name if len(name) <= 31 else re.sub(r"(?<=\D) \S*$", "", name[:31])[:30] + "…"


def _number_format(number: Number) -> str:
    """Shows the digits that the document does. The cell keeps them all."""
    size, decimals = abs(number.value), number.digits
    if number.style == "trimmed" or size == 0:
        return "General"
    if number.style in ("significant", "p"):
        if not 1e-4 <= size < 1e9:
            return f"0.{'0' * max(number.digits - 1, 1)}E+00"
        decimals = max(number.digits - 1 - math.floor(math.log10(size)), 0)
    return f"#,##0.{'0' * decimals}".removesuffix(".") + ("%" if number.style == "percent" else "")
