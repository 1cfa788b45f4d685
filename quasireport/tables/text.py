"""Text files: from bytes to a grid."""

import codecs
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice, pairwise

import chardet
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from quasireport.errors import InputError
from quasireport.tables.cells import ColumnCells
from quasireport.tables.fields import LONGEST_LINE, Fields, find_splitter, line_too_long
from quasireport.tables.grid import RawTable, ReadRequest, option
from quasireport.tables.header import HEAD_ROWS, Header, find_header

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp1252", "cp932")
_SAMPLE_BYTES = 65_536
_DECLARATION = re.compile(rb'"?sep=([\t -~])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_UNKNOWN_FORMAT = "It is not a table in a known format. Save it as CSV, xlsx, xls, ods, Parquet, Stata, SPSS, SAS or R."


def read_text(data: bytes, options: ReadRequest) -> RawTable:
    data, encoding = _as_utf8(data, options.encoding)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    data = data if data.endswith(b"\n") else data + b"\n"
    if declared := _DECLARATION.match(data):
        data = data[declared.end() :]
    lines = [line.decode() for line in islice(io.BytesIO(data), HEAD_ROWS + (options.header_row or 0))]
    if max(map(len, lines)) > LONGEST_LINE:
        raise line_too_long()
    if re.match(r'\s*(<[?!]|<(html|table)|(\[\s*)?\{\s*")', "".join(lines[:3]), re.IGNORECASE):
        raise InputError("It holds HTML, XML or JSON, not a table. Save it as CSV or xlsx.")
    separator = options.separator or (declared[1].decode() if declared else None)
    splitter = find_splitter(lines[max(0, (options.header_row or 0) - 1) :], separator)
    head = splitter.rows("".join(lines))
    header = _aligned(find_header(head, options), head, splitter.separator)
    # Parsing is quickest at the width of most rows, which may all end in a separator.
    usual = [length for length, _ in Counter(map(len, head[header.start :])).most_common(1)]
    facts = {"format": "text", "encoding": encoding, "separator": splitter.separator, **header.facts}
    # Skipping a row means examining the columns again, which the usual empty last line need not cost.
    if data.endswith(b"\n\n"):
        trimmed = data.rstrip(b"\n") + b"\n"
        facts["empty_rows"], data = len(data) - len(trimmed), trimmed
    grid = RawTable(header.names, [], facts, header.units, header.labels)
    _fill(grid, splitter.fields(data, max([len(header.names), *usual])), header.start)
    return grid


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as Arrow takes it, and the encoding that it had."""
    sample = _telling(data)
    # A Cyrillic word is a run of bytes outside ASCII. A lone one is a sign or an accent, as in £5 or m³.
    candidates = [name for name in _ENCODINGS if name != "cp1251" or re.search(rb"[\x80-\xff]{2}", sample)]
    encoding = encoding or chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError(_UNKNOWN_FORMAT)
    try:
        if codecs.lookup(encoding).name != "utf-8":
            data = str(data, encoding).encode()
        elif sample:  # ASCII needs no check
            data.decode()
        return data.removeprefix(codecs.BOM_UTF8), encoding.lower().removesuffix("-sig")
    except LookupError:
        raise InputError(f"There is no encoding '{encoding}'. Try {option('encoding', 'cp1252')}.") from None
    except UnicodeError as error:
        if b"\0" in data and not encoding.lower().startswith(("utf-16", "utf-32")):
            raise InputError(_UNKNOWN_FORMAT) from None
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line:,} is not {encoding} text. Save the file as UTF-8, "
            f"or name its encoding, such as {option('encoding', 'cp1252')}."
        ) from None


def _telling(data: bytes) -> bytes:
    """The part of a file that tells its encoding. Columns of digits would drown the few accented words."""
    if 0 in data[:32]:  # UTF-16, or not text
        return data[:_SAMPLE_BYTES]
    if data.isascii():
        return b""
    start = max(0, int(np.argmax(np.frombuffer(data, np.uint8) > 127)) - 50)
    words = re.split(rb"[\t-?]+", data[start : start + _SAMPLE_BYTES])
    whole = words if start + _SAMPLE_BYTES >= len(data) else words[:-1]
    return b" %b " % b" ".join(word for word in dict.fromkeys(whole) if not word.isascii())


def _aligned(header: Header, head: list[list[str]], separator: str) -> Header:
    """The header over the right columns, where the header is a comment or leaves out the row names."""
    names = list(header.names)
    rows = [row for row in head[header.start :] if row and not row[0].startswith("#")]
    if names[0].startswith("# "):
        names[0] = names[0][2:].strip()
    elif names[0] == "#" and separator == " " and rows and len(rows[0]) == len(names) - 1:
        del names[0]
    if rows and all(len(row) == len(names) + 1 for row in rows) and any(row[-1].strip() for row in rows):
        labels = [row[0] for row in rows]
        counted = all(map(str.isdecimal, labels)) and all(int(a) < int(b) for a, b in pairwise(labels))
        named = len(set(labels)) == len(labels) and ColumnCells(pd.Series(labels)).is_word.all()
        # With commas, the extra field is as likely the second half of a decimal number.
        halved = separator == "," and counted and all(row[1].isdecimal() for row in rows)
        if (counted or named) and not halved:
            return replace(header, names=["", *names], units=["", *header.units], labels=["", *header.labels])
    return replace(header, names=names)


def _fill(grid: RawTable, fields: Fields, start: int) -> None:
    """Put the rows from `start` on into the grid, noting the lines whose length is wrong."""
    (table, uneven), width = fields, len(grid.names)
    needed = max((position for position, name in enumerate(grid.names, 1) if name), default=width)
    lengths = {
        row: len(cells) for row, cells in uneven.items() if len(cells) < needed or "".join(cells[width:]).strip()
    }
    for surplus in table.columns[width:]:
        filled = np.flatnonzero(pc.match_substring_regex(surplus, r"\S"))
        lengths = dict.fromkeys(filled.tolist(), table.num_columns) | lengths
    if lengths:
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        lines = np.cumsum(breaks + 1) - breaks
        grid.ragged = {row - start: (int(lines[row]), lengths[row]) for row in sorted(lengths) if row >= start}
    grid.columns = [pd.Series(pd.arrays.ArrowExtensionArray(column[start:])) for column in table.columns[:width]]
