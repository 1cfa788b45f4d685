"""Workbooks (xlsx, xlsb, xls, ods): from bytes to a grid."""

import io
import math
import re
import zipfile
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from quasireport.errors import InputError, quoted, unknown
from quasireport.tables.grid import MAX_CELLS, RawTable, ReadRequest, check_bytes, check_size
from quasireport.tables.header import HEAD_ROWS, Head, find_header
from quasireport.tables.source import ARCHIVE_ERRORS, WORKBOOKS

_FEW_CELLS = 3_000_000


def read_workbook(data: bytes, options: ReadRequest) -> RawTable:
    try:
        kind = _check_archive(data) if data.startswith(b"PK") else "xls"
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        visible = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
        names = [about.name for about in sheets]
        fetch = partial(book.get_sheet_by_name, load_merged_cells=kind != "ods")
        if options.sheet is None:
            sheet = _first_with_table(map(fetch, visible or names))
        else:
            sheet = fetch(_named(options.sheet, names, visible))
        if sheet.end and kind in ("xls", "xlsb"):
            _check_span(sheet.end[0] + 1, sheet.end[1] + 1, 20 * len(data))
        rows = _rows(sheet)
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (CalamineError, *ARCHIVE_ERRORS) as error:
        raise InputError(
            f"It is damaged, has a password or is not a workbook ({error}). Open it and save it again as xlsx."
        ) from error
    # A cell that is merged down a column belongs to each of its rows.
    for (top, left), (bottom, right) in (kind != "ods" and sheet.merged_cell_ranges) or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    grid = find_header(rows[: HEAD_ROWS + (options.header_row or 0)], options)
    grid.facts |= {
        "format": kind,
        "sheet": sheet.name,
        "other_sheets": [name for name in visible if name != sheet.name],
    }
    cells = np.array(rows, dtype=object)[grid.start :]
    grid.columns = [pd.Series(column, dtype=object) for column in cells.T]
    return grid


def _check_archive(data: bytes) -> str:
    """The kind of workbook, after refusing one that would not fit in memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        kind = next((kind for member, kind in WORKBOOKS.items() if member in archive.namelist()), None)
        if kind is None:
            raise InputError("It is a ZIP archive inside another archive. Unpack it and give the table.")
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                _check_extent(archive, member)
        if kind == "ods":
            content = archive.read("content.xml")
            for sheet in content.split(b"<table:table "):
                _check_span(*_ods_extent(sheet), len(content))
    return kind


def _check_extent(archive: zipfile.ZipFile, member: str) -> None:
    """Calamine holds the whole rectangle in memory, so one far cell in a tiny file can take gigabytes."""
    size = archive.getinfo(member).file_size
    with archive.open(member) as stream:
        declared = re.findall(rb'dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
    # The declared extent may be wrong or count formatted empty cells. It is trusted only if it suits a long file.
    if size < _FEW_CELLS or not 0 < math.prod(_extent(declared)) < min(size, MAX_CELLS):
        _check_span(*_extent(re.findall(rb'c r="([A-Z]+)(\d+)"[^>/]*><[^/]', archive.read(member))), size)


def _check_span(rows: int, columns: int, size: int) -> None:
    """A cell takes several bytes, so a rectangle of more cells than its file has bytes is all but empty."""
    if rows * columns > max(_FEW_CELLS, size):
        raise InputError(
            f"A sheet reaches row {rows:,} and column {columns:,} but is nearly empty, and the limit for such a one is "
            f"{_FEW_CELLS:,} cells. Clear the cells far outside the table (Ctrl+End finds them)."
        )
    if rows * columns > MAX_CELLS:
        check_size(rows, columns)


def _extent(references: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    letters = max((letters for letters, _ in references), key=lambda text: (len(text), text), default=b"")
    columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
    return max((int(row) for _, row in references), default=0), columns


def _ods_extent(sheet: bytes) -> tuple[int, int]:
    """Cells have no address in ods. Runs of equal rows or cells are written once, with their length."""
    rows = columns = passed = 0
    for row in sheet.split(b"<table:table-row")[1:]:
        passed += sum(map(int, re.findall(rb'rows-repeated="(\d{1,9})"', row))) or 1
        if to_last_value := row[: row.partition(b"</table:table-row>")[0].rfind(b"value-type") + 1]:
            repeats = sum(int(run) - 1 for run in re.findall(rb'columns-repeated="(\d{1,9})"', to_last_value))
            rows, columns = passed, max(columns, to_last_value.count(b"<table:table-cell") + repeats)
    return rows, columns


def _named(wanted: str | int, names: list[str], visible: list[str]) -> str:
    if isinstance(wanted, str):
        for name in (wanted, *names):
            if name in names and name.strip().casefold() == wanted.strip().casefold():
                return name
        if not wanted.isdecimal():
            raise unknown("sheet", wanted, names)
    if not 1 <= int(wanted) <= len(visible):
        raise InputError(f"There is no sheet {wanted}. Count from 1, or choose from {quoted(names)}.")
    return visible[int(wanted) - 1]


def _first_with_table(sheets: Iterable[CalamineSheet]) -> CalamineSheet:
    """The first sheet with two columns of numbers, or else the one with most numbers: not a page of notes."""
    best, most = None, (-1, -1)
    for sheet in sheets:
        head = Head(_rows(sheet, HEAD_ROWS))
        if (head.numbers > 1).sum() > 2:
            return sheet
        if (score := (int(head.is_number.sum()), int(head.filled.sum()))) > most:
            best, most = sheet, score
    if best is None:
        raise InputError("The workbook has no sheet of cells. Give the one that holds the table.")
    return best


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[Any]]:
    """The cells from A1 on, with errors and truth values as the text that a CSV of the sheet would have."""
    if sheet.end is None:
        return []
    check_size(sheet.end[0] + 1, sheet.end[1] + 1)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)
    for row in rows:
        if not {bool, CellError}.isdisjoint(map(type, row)):
            row[:] = [c.value if type(c) is CellError else str(c) if type(c) is bool else c for c in row]
    return rows
