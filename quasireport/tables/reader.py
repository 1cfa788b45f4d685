"""From a file of any format to a data frame."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from quasireport.errors import InputError, prefixed
from quasireport.tables.cells import ColumnCells
from quasireport.tables.columns import Converter, decimal_mark, refuse_two_ways, unique_names
from quasireport.tables.dates import with_date_order
from quasireport.tables.grid import RawTable, ReadRequest
from quasireport.tables.header import as_name
from quasireport.tables.reading import Reading
from quasireport.tables.rows import find_other_rows
from quasireport.tables.source import Source, load, unpacked
from quasireport.tables.typed import STATISTICAL, read_parquet, read_r, read_statistical

_NO_ROWS = "It has column names but no rows of data. Check that it was saved in full."
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_table(
    source: Source,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    na: Sequence[str | float] = (),
    below_limit: float | None = None,
    date_order: str | None = None,
    text_columns: Sequence[str] = (),
    keep_summaries: bool = False,
    as_written: bool = False,
) -> pd.DataFrame:
    """Read a table as it was saved: text, a workbook, Parquet, Stata, SPSS, SAS or R, also compressed.

    "-" is standard input. Whatever is not given is found from the file, and `reading_of` tells what was found.
    A numeric column with a stray word comes back as objects: floats, and the word as written.

    Args:
        sheet: A sheet's name, or its number from 1. By default, the first that holds a table.
        encoding: Any that Python knows. UTF-8, UTF-16, cp1251, cp1252 and cp932 are recognised.
        separator: One character, or "tab". A space stands for any run of spaces.
        decimal: "." or ",". It settles cells such as 1,234.
        header_row: The row of column names, from 1 at the top of the file; 0 if there is none.
        na: More words or numbers that stand for a missing value.
        below_limit: The share of a detection limit that stands in for a cell such as <2.17: often 0.5.
        date_order: "dmy", "mdy" or "ymd". A model that is given this table reads 01/02/2021 in that order.
        text_columns: Columns to keep as written, such as version numbers, or regions of which one is NA.
        keep_summaries: Read a row of totals or averages as data.
        as_written: The same rows and columns, with no cell converted, trimmed or taken as missing.
    """
    options = ReadRequest(
        sheet=int(sheet) if isinstance(sheet, Integral) else sheet,
        encoding=encoding,
        separator=separator and _SEPARATOR_NAMES.get(separator.lower(), separator),
        decimal=decimal,
        header_row=int(header_row) if isinstance(header_row, Integral) else header_row,
        na=_texts(na),
        text_columns=_texts(text_columns),
        keep_summaries=keep_summaries,
        as_written=as_written,
        below_limit=below_limit,
        date_order=date_order,
    )
    data, name, path = load(source)
    with prefixed(f"Cannot read {name}."):
        grid = _read_grid(unpacked(data), options)
        frame = _interpret(grid, options)
    given = {
        keyword: value for keyword, value in asdict(options).items() if value not in (None, []) and value is not False
    }
    size = {"rows": len(frame), "columns": frame.shape[1]}
    Reading(path, name, hashlib.sha256(data).hexdigest(), options=given, **size, **grid.facts).attach(frame)
    return with_date_order(frame, date_order)


def _texts(values: Any) -> list[str]:
    return [as_name(value) for value in ([values] if np.isscalar(values) else () if values is None else values)]


def _read_grid(data: bytes, options: ReadRequest) -> RawTable:
    """The format is told by the first bytes, since an extension may be wrong and a stream has none."""
    start = data[:16]
    if not start:
        raise InputError("It is empty. Check that it was saved in full.")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from quasireport.tables.workbooks import read_workbook

        return read_workbook(data, options)
    if start.startswith((b"\x1f\x8b", b"BZh91", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")):
        raise InputError("It is compressed twice, or not by gzip, bzip2, xz or ZIP. Unpack it and give the table.")
    if re.match(rb"(RD[XAB][23]\r?\n)?(X\n\0{3}|B\n[\2\3]\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6})", data):
        return read_r(data, options)
    if options.sheet is not None:
        raise InputError("It is not a workbook, so it has no sheets. Leave out --sheet (sheet= in Python).")
    if start.startswith(b"PAR1\x15") or (start.startswith(b"PAR1") and data[-4:] == b"PAR1"):
        return read_parquet(data, options)
    for kind, (signature, _) in STATISTICAL.items():
        if re.match(signature, data):
            return read_statistical(data, kind, options)
    from quasireport.tables.text import read_text

    return read_text(data, options)


def _interpret(grid: RawTable, options: ReadRequest) -> pd.DataFrame:
    """The steps that all formats share. What they find is added to the grid's facts."""
    facts, converter = grid.facts, Converter(options)
    names = unique_names(grid.names, "unnamed" if facts.get("has_header", True) else "column")
    if not grid.columns or grid.columns[0].empty:
        raise InputError(_NO_ROWS)
    if grid.typed:
        columns = {
            name: column if options.as_written else _from_typed(name, column, converter, options)
            for name, column in zip(names, grid.columns, strict=True)
        }
    else:
        columns = _from_cells(grid, names, converter, options)
    facts |= converter.facts | {"missing_markers": sorted(converter.markers)}
    for key, row in (("units", grid.units), ("labels", grid.labels)):
        given = {name: text for name, text in zip(names, row, strict=False) if text and text != name}
        facts[key] = facts.get(key, {}) | given
    return pd.DataFrame(columns, copy=False)


def _from_typed(name: str, column: pd.Series, converter: Converter, options: ReadRequest) -> pd.Series:
    if column.dtype == "category":
        return converter.categories(column)
    if column.dtype.kind in "Mmb":
        return column
    cells = ColumnCells(column, options.na)
    if cells.has_text or name in options.text_columns:
        return converter.stored_text(cells)
    return converter.convert(name, cells, ".")


def _from_cells(grid: RawTable, names: list[str], converter: Converter, options: ReadRequest) -> dict[str, pd.Series]:
    def marks_of(columns: list[ColumnCells]) -> tuple[list[str | None], set[str]]:
        """Each column's decimal mark, and the marks that the file's numeric columns are seen to use."""
        in_file = {
            mark for cells in columns if cells.decimal_marks and cells.is_numeric for mark in cells.decimal_marks
        }
        return [options.decimal or decimal_mark(cells, in_file) for cells in columns], in_file

    def examine(name: str, column: pd.Series) -> ColumnCells:
        return ColumnCells(column, options.na, skim=name not in options.text_columns, marks=options.decimal or ".,")

    def examined(columns: Iterable[pd.Series]) -> list[ColumnCells]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # the work is Arrow's, which lets other threads run
            return list(pool.map(examine, names, columns))

    columns = examined(grid.columns)
    skipped = find_other_rows(grid, columns, [mark or "." for mark in marks_of(columns)[0]], options.keep_summaries)
    grid.facts.update({kind: grid.facts.get(kind, 0) + int(rows.sum()) for kind, rows in skipped.items()})
    other = np.logical_or.reduce(list(skipped.values()))
    if other.all():
        raise InputError(_NO_ROWS)
    if other.any():
        columns = examined(column[~other].reset_index(drop=True) for column in grid.columns)
    marks, in_file = marks_of(columns)
    converted = {}
    for name, given, cells, mark in zip(names, grid.names, columns, marks, strict=True):
        if not given and cells.blank.all():
            continue
        if options.as_written or name in options.text_columns:
            converted[name] = cells.column if options.as_written else converter.declared_text(cells)
            continue
        if mark is None:
            refuse_two_ways(name, cells, "," in in_file or grid.facts.get("separator") == ";")
        converted[name] = converter.convert(name, cells, mark or ".")
    grid.facts["empty_columns"] = len(names) - len(converted)
    grid.facts["decimal"] = options.decimal or ("," if "," in in_file else "." if in_file else None)
    return converted
