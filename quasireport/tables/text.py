"""Text files: from bytes to a grid."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from quasireport.errors import InputError
from quasireport.tables.cells import Cells
from quasireport.tables.columns import CODE, decimal_mark, proven_marks
from quasireport.tables.grid import Grid, Options, check_size, columns_of, option
from quasireport.tables.header import HEAD_ROWS, Header, find_header
from quasireport.tables.numerals import matches, plain
from quasireport.tables.splitting import find_splitter

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp1252", "cp932")
_TEXT_TYPES = (pa.string(), pa.large_string())
_SAMPLE_BYTES = 65_536
_LONGEST_LINE = 1_000_000
_UNKNOWN_FORMAT = "It is not a table in a known format. Save it as CSV, xlsx, xls, ods, Parquet, Stata or SPSS."


def read_text(data: memoryview, options: Options) -> Grid:
    data, encoding = _as_utf8(data, options.encoding)
    count = HEAD_ROWS + (options.header_row or 0)
    first_lines = list(islice(_lines(data), count))
    if re.match(r'\s*(<[?!]|<(html|table)|(\[\s*)?\{\s*")', "".join(first_lines[:3]), re.IGNORECASE):
        raise InputError("It holds HTML, XML or JSON, not a table. Save it as CSV or xlsx.")
    splitter = find_splitter(first_lines, options)
    head = list(islice(splitter.records(_lines(data)), count))
    header = find_header([row for _, row in head], options)
    names, units = _aligned_names(header, [row for _, row in head[header.start :]], splitter.separator)
    facts = {"format": "text", "encoding": encoding, "separator": splitter.separator, **header.facts}
    grid = Grid(names, [], facts, units)
    if len(head) == count and splitter.separator != " " and header.start < count:
        skipped = sum(len(line.encode()) for line in islice(_lines(data), head[header.start][0] - 1))
        if _read_regular(grid, data, skipped, [row for _, row in head[header.start :]], options):
            return grid
    _read_any(grid, islice(splitter.records(_lines(data)), header.start, None))
    return grid


def _as_utf8(data: memoryview, encoding: str | None) -> tuple[memoryview, str]:
    encoding = encoding or chardet.detect(_telling(data), include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError(_UNKNOWN_FORMAT)
    name = encoding.lower().removesuffix("-sig")
    # The parsers check UTF-8 as they go, which spares two copies of a large file.
    data = data if name == "utf-8" else memoryview(_decoded(data, encoding).encode())
    return data[3:] if data[:3] == codecs.BOM_UTF8 else data, name


def _decoded(data: memoryview, encoding: str) -> str:
    try:
        return str(data, encoding)
    except LookupError:
        raise InputError(f"There is no encoding '{encoding}'. Try {option('encoding', 'cp1252')}.") from None
    except UnicodeError as error:
        if b"\0" in bytes(data) and not encoding.lower().startswith(("utf-16", "utf-32")):
            raise InputError(_UNKNOWN_FORMAT) from None
        line = bytes(data[: getattr(error, "start", 0)]).count(b"\n") + 1
        raise InputError(
            f"Line {line:,} is not {encoding} text. Save the file as UTF-8, "
            f"or name its encoding, such as {option('encoding', 'cp1252')}."
        ) from None


def _telling(data: memoryview) -> bytes:
    """The part of a file that tells its encoding. Columns of digits would drown the few accented words."""
    if 0 in data[:32]:  # UTF-16, or not text
        return bytes(data[:_SAMPLE_BYTES])
    codes = np.frombuffer(data, np.uint8)
    blocks = range(0, len(data), _SAMPLE_BYTES)
    block = next((start for start in blocks if codes[start : start + _SAMPLE_BYTES].max() > 127), None)
    if block is None:
        return b""
    start = max(0, block + int(np.argmax(codes[block : block + _SAMPLE_BYTES] > 127)) - 50)
    words = re.split(rb"[\t-?]+", bytes(data[start : start + _SAMPLE_BYTES]))
    whole = words if start + _SAMPLE_BYTES >= len(data) else words[:-1]
    return b" %b " % b" ".join(word for word in dict.fromkeys(whole) if not word.isascii())


def _lines(data: memoryview) -> Iterator[str]:
    stream = io.TextIOWrapper(pa.BufferReader(data), "utf-8", newline="")
    try:
        while line := stream.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise InputError(f"A line is over the limit of {_LONGEST_LINE:,} characters. Put each row on a line.")
            yield line
    except UnicodeDecodeError:
        _decoded(data, "utf-8")  # for the error that gives the line
        raise


def _aligned_names(header: Header, rows: list[list[str]], separator: str) -> tuple[list[str], list[str]]:
    """Names and units over the right columns, where the header is a comment or leaves out the row names."""
    names, units = list(header.names), header.units
    rows = [row for row in rows if row and not row[0].startswith("#")]
    if names[0].startswith("# "):
        names[0] = names[0][2:].strip()
    elif names[0] == "#" and separator == " " and rows and len(rows[0]) == len(names) - 1:
        del names[0]
    if rows and all(len(row) == len(names) + 1 for row in rows) and any(row[-1].strip() for row in rows):
        labels = [row[0] for row in rows]
        counted = all(map(str.isdecimal, labels)) and all(int(a) < int(b) for a, b in pairwise(labels))
        named = len(set(labels)) == len(labels) and Cells(pd.Series(labels)).is_word.all()
        # With commas, the extra field is as likely the second half of a decimal number.
        halved = separator == "," and counted and all(row[1].isdecimal() for row in rows)
        if (counted or named) and not halved:
            return ["", *names], units and ["", *units]
    return names, units


def _read_any(grid: Grid, records: Iterable[tuple[int, list[str]]]) -> None:
    """Fill the grid row by row, noting the lines whose length is wrong."""
    width = len(grid.names)
    needed = max((position for position, name in enumerate(grid.names, 1) if name), default=width)
    rows: list[Sequence[str]] = []
    for line, row in records:
        if len(row) != width and (len(row) < needed or "".join(row[width:]).strip()):
            grid.ragged[len(rows)] = line, len(row)
            # What is cut off must not leave the row looking empty.
            row = row if "".join(row[:width]).strip() else ["".join(row)]
        rows.append(tuple(row))
        if len(rows) % 10_000 == 0:
            check_size(len(rows), width)
    grid.columns = columns_of(rows, width)


def _read_regular(grid: Grid, data: memoryview, start: int, head: list[list[str]], options: Options) -> bool:
    """Fill the grid with Arrow's parser, which is ten times as fast but takes only regular rows."""
    width = len(head[0])
    if width < len(grid.names) or any(row[len(grid.names) :] not in ([], [""]) for row in head):
        return False
    samples = [Cells(column, options.na) for column in columns_of(head, width)]
    marks = {options.decimal} if options.decimal else proven_marks(samples)
    # With no mark proven, a character that no number has leaves every fraction as text.
    mark = next(iter(marks)) if len(marks) == 1 else "\x01"
    names = [*grid.names, ""][:width]
    numeric = {
        str(position): cells
        for position, (name, cells) in enumerate(zip(names, samples, strict=True))
        if not (options.as_written or name in options.text_columns)
        and cells.is_numeric
        and (options.decimal or decimal_mark(cells, marks) or not cells.two_ways.any())
        and (cells.markers | matches(cells.words, "|" + plain(mark))).all()
        and not matches(cells.words, CODE).any()
    }
    keys = [str(position) for position in range(width)]
    markers = [word for cells in numeric.values() for word in cells.words.filter(cells.markers).to_pylist()]
    # Arrow makes markers null like empty cells, so a row that is null throughout needs a second look.
    for nulls in (markers, []):
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data[start:]),
                pyarrow.csv.ReadOptions(column_names=keys),
                pyarrow.csv.ParseOptions(delimiter=grid.facts["separator"], ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types={key: pa.large_string() for key in keys if key not in numeric},
                    null_values=["", *nulls],
                    true_values=[],
                    false_values=[],
                    decimal_point=mark,
                ),
            )
        except pa.ArrowInvalid:
            return False
        if not nulls or not _has_empty_row(table):
            break
    check_size(len(table), width)
    if pa.binary() in table.schema.types:  # not UTF-8 after all
        return False
    if any(_has_awkward_quotes(column) for column in table.columns if column.type in _TEXT_TYPES):
        return False
    if width > len(grid.names) and not matches(table.columns[-1].unique(), "").all():
        return False
    grid.columns = [_as_series(column) for column in table.columns[: len(grid.names)]]
    grid.facts["missing_markers"] = nulls
    grid.decimal = mark if pa.float64() in table.schema.types and len(marks) == 1 else None
    return True


def _has_awkward_quotes(column: pa.ChunkedArray) -> bool:
    """Whether quotes span lines or follow a space, which only the careful parser reads rightly."""
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
    return any(b"\n" in text or b"\r" in text or (b'"' in text and b' "' in text) for text in texts)


def _as_series(column: pa.ChunkedArray) -> pd.Series:
    if column.type in _TEXT_TYPES or (column.type == pa.int64() and column.null_count):
        return pd.Series(pd.arrays.ArrowExtensionArray(column))
    return pd.Series(np.require(column.to_numpy(), requirements="W"), copy=False)


def _has_empty_row(table: pa.Table) -> bool:
    empty = pa.scalar(True)
    for column in table.columns:
        empty = pc.and_(empty, pc.equal(column, "") if column.type in _TEXT_TYPES else column.is_null())
        if not pc.any(empty).as_py():
            return False
    return True
