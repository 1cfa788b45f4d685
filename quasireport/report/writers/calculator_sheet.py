"""The calculator as two sheets: one for the reader, and one with a live formula for each step of the arithmetic."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from xlsxwriter.utility import quote_sheetname, xl_range_abs

from quasireport.language import Language
from quasireport.report.wording.calculator import Calculator, written
from quasireport.symbols import Symbol

_FIRST_ROW = 3
# A spreadsheet's number for 1 January 1970.
_SERIAL_1970 = 25_569
_ENDS = {"lower": "low", "upper": "high"}
_ENTRY = {"bg_color": "#FFF8DC", "border": 1, "align": "right"}
STYLES: dict[str, dict[str, Any]] = {
    "entry": _ENTRY,
    "choice": _ENTRY | {"num_format": "@"},
    "figure": {"align": "right"},
}


def write_calculator(workbook: Any, calculator: Calculator, t: Language, put: Callable[..., None]) -> None:
    """`put` writes a cell as text, whatever it holds."""
    sheet, workings = (workbook.add_worksheet(str(t(f"calculator.{key}"))) for key in ("title", "workings"))
    front, back = quote_sheetname(sheet.name), quote_sheetname(workings.name)
    rows = {id(step): row for row, step in enumerate(calculator.steps)}

    def operand(x: Any, row: int = 0) -> str:
        if isinstance(x, Symbol):
            return f"B{rows[id(x)] + 1}"
        if isinstance(x, tuple):  # a table of constants stands to the right of its step
            workings.write_row(row, 2, [value if math.isfinite(value) else "=NA()" for value in x])
            return xl_range_abs(row, 2, row, len(x) + 1)
        return "NA()" if math.isnan(x) else f"({min(max(x, -1e300), 1e300):.17G})"

    def step(row: int, label: Any, formula: str, value: Any) -> None:
        put(workings, row, 0, label, "text")
        workings.write_formula(row, 1, formula, None, "#N/A" if value != value else _kept(value))

    put(sheet, 0, 0, t("calculator.title"), "title")
    sheet.merge_range(1, 0, 1, 3, "")
    put(sheet, 1, 0, calculator.introduction, "text")
    for column, key in enumerate(("predictor", "case", "start", "range")):
        put(sheet, _FIRST_ROW - 1, column, t(f"calculator.column.{key}"), "header")
    for place, (label, entry, hint) in enumerate(calculator.fields):
        row, symbol, levels, origin = _FIRST_ROW + place, entry.symbol, entry.levels, _SERIAL_1970 * entry.dated
        form = {"num_format": "yyyy-mm-dd" + " hh:mm" * (entry.step < 1)} if entry.dated else {}
        cell = f"{front}!B{row + 1}"
        put(sheet, row, 0, label, "text")
        put(sheet, row, 3, hint, "text")
        for column, style in ((1, "choice" if levels else "entry"), (2, "figure")):
            if levels:
                put(sheet, row, column, levels[symbol.value], style)
            else:
                sheet.write_number(row, column, symbol.value + origin, workbook.add_format(STYLES[style] | form))
        for column, level in enumerate(levels, 2):
            put(workings, place, column, level, "text")
        listed = xl_range_abs(place, 2, place, len(levels) + 1)
        if levels:
            sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={back}!{listed}"})
        position = f"SUMPRODUCT(EXACT({listed},{cell})*(COLUMN({listed})-2))-1"
        number = f"{cell}-{origin}" if origin else cell
        step(place, label, position if levels else f"IF(ISNUMBER({cell}),{number},NA())", symbol.value)
    for row, symbol in [*enumerate(calculator.steps)][len(calculator.fields) :]:
        step(row, symbol.operation, written(symbol, "spreadsheet", partial(operand, row=row)), symbol.value)
    raised, flags = '""', ""
    for row, (condition, _, text) in enumerate(calculator.flags, len(calculator.steps)):
        flags += f"{text} " * bool(condition.value)
        step(row, text, f'{raised}&IF({operand(condition)}=1,A{row + 1}&" ","")', flags)
        raised = f"B{row + 1}"

    row = _FIRST_ROW + len(calculator.fields) + 1
    for column, key in enumerate(("result", "case", "start", "difference")):
        put(sheet, row, column, t(f"calculator.column.{key}"), "header")
    for row, (name, result) in enumerate(calculator.results.items(), row + 1):  # noqa: B020
        label, source = calculator.labels[name], f"{back}!{operand(result)}"
        number_format = "0.0%" if name in calculator.shares else _number_format(calculator)
        figure = workbook.add_format({"num_format": number_format, "bold": True, "align": "right"})
        start = "—" if math.isnan(result.value) else "∞" if math.isinf(result.value) else result.value
        put(sheet, row, 0, t(f"workbook.{_ENDS[name]}", header=calculator.interval) if name in _ENDS else label, "text")
        sheet.write_formula(row, 1, f'IFERROR(IF({source}>1E+299,"∞",{source}),"—")', figure, start)
        sheet.write(row, 2, start, figure)
        if name not in _ENDS:
            sheet.write_formula(row, 3, f'IFERROR(B{row + 1}-C{row + 1},"—")', figure, 0)
    warning = workbook.add_format({"font_color": "#B3380A", "text_wrap": True, "valign": "top"})
    sheet.merge_range(row + 2, 0, row + 5, 3, "", warning)
    sheet.write_formula(row + 2, 0, f"TRIM({back}!{raised})", warning, flags.strip())
    sheet.hide_gridlines(2)
    sheet.set_row(1, 48)
    sheet.set_column(1, 3, 20)
    for each in (sheet, workings):
        each.set_column(0, 0, 48)


def _kept(value: Any) -> Any:
    """A formula's result as the file keeps it, for programs that do not recalculate."""
    return value if isinstance(value, str) else min(max(float(value), -1e300), 1e300)


def _number_format(calculator: Calculator) -> str:
    """Four digits of the starting prediction, or more if its interval is narrow."""
    prediction, lower, upper = (calculator.results[name].value for name in ("prediction", "lower", "upper"))
    sizes = [size for size in (abs(prediction), 10 * (upper - lower)) if 0 < size < math.inf]
    decimals = max(3 - math.floor(math.log10(min(sizes, default=1))), 0)
    return "General" if decimals > 9 else f"#,##0.{'0' * decimals}".removesuffix(".")
