"""Text files: finding the encoding and the separator, and cutting the lines with Arrow's CSV parser."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise, takewhile
from typing import NamedTuple

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from quasireport.errors import InputError
from quasireport.tables.cells import ColumnCells
from quasireport.tables.dates import has_date_form
from quasireport.tables.grid import RawTable, ReadRequest, check_size, option
from quasireport.tables.header import HEAD_ROWS, Head, find_header

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp1252", "cp932")
_SAMPLE_BYTES = 65_536
_DECLARATION = re.compile(rb'"?sep=([\t -~])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_UNKNOWN_FORMAT = "It is not a table in a known format. Save it as CSV, xlsx, xls, ods, Parquet, Stata, SPSS, SAS or R."
LONGEST_LINE = 1_000_000
_LINE_TOO_LONG = f"A line is over the limit of {LONGEST_LINE:,} characters. Put each row on a line."
_QUOTED = r'[^"]*(?:""[^"]*)*"'
# In order of preference: a comma is the likeliest to turn up inside a field.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 100_000

Fields = tuple[pa.Table, dict[int, list[str]]]
"""Every row, cut or padded to one width; and in full, the rows of another width."""


def read_text(data: bytes, options: ReadRequest) -> RawTable:
    data, encoding = _as_utf8(data, options.encoding)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    data = data if data.endswith(b"\n") else data + b"\n"
    if declared := _DECLARATION.match(data):
        data = data[declared.end() :]
    lines = [line.decode() for line in islice(io.BytesIO(data), HEAD_ROWS + (options.header_row or 0))]
    if max(map(len, lines)) > LONGEST_LINE:
        raise InputError(_LINE_TOO_LONG)
    if re.match(r'\s*(<[?!]|<(html|table)|(\[\s*)?\{\s*")', "".join(lines[:3]), re.IGNORECASE):
        raise InputError("It holds HTML, XML or JSON, not a table. Save it as CSV or xlsx.")
    separator = options.separator or (declared[1].decode() if declared else None)
    splitter = find_splitter(lines[max(0, (options.header_row or 0) - 1) :], separator)
    head = splitter.rows("".join(lines))
    grid = find_header(head, options)
    _align_names(grid, head[grid.start :], splitter.separator)
    # Parsing is quickest at the width of most rows, which may all end in a separator.
    usual = [length for length, _ in Counter(map(len, head[grid.start :])).most_common(1)]
    grid.facts |= {"format": "text", "encoding": encoding, "separator": splitter.separator}
    # Empty last lines are common, and skipping them later would mean examining every column twice.
    if data.endswith(b"\n\n"):
        trimmed = data.rstrip(b"\n") + b"\n"
        grid.facts["empty_rows"], data = len(data) - len(trimmed), trimmed
    _fill(grid, *splitter.fields(data, max([len(grid.names), *usual])))
    return grid


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as Arrow takes it, and the encoding that it had."""
    sample = _encoding_sample(data)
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


def _encoding_sample(data: bytes) -> bytes:
    """The words with bytes outside ASCII. Among many digits, the detector would overlook a few accented words."""
    if 0 in data[:32]:  # UTF-16, or not text
        return data[:_SAMPLE_BYTES]
    if data.isascii():
        return b""
    start = max(0, int(np.argmax(np.frombuffer(data, np.uint8) > 127)) - 50)
    words = re.split(rb"[\t-?]+", data[start : start + _SAMPLE_BYTES])
    whole = words if start + _SAMPLE_BYTES >= len(data) else words[:-1]
    return b" %b " % b" ".join(word for word in dict.fromkeys(whole) if not word.isascii())


def _align_names(grid: RawTable, head: list[list[str]], separator: str) -> None:
    """Put the names over the right columns, where the header is a comment or leaves out the row names."""
    names, rows = grid.names, [row for row in head if row and not row[0].startswith("#")]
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
            grid.names, grid.units, grid.labels = (["", *row] for row in (names, grid.units, grid.labels))


def _fill(grid: RawTable, table: pa.Table, uneven: dict[int, list[str]]) -> None:
    """Put the rows of data into the grid, noting the lines whose length is wrong."""
    start, width = grid.start, len(grid.names)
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


@dataclass(frozen=True)
class Splitter:
    """One way of cutting UTF-8 text whose lines all end in a line feed."""

    separator: str
    wide_gaps: bool = False  # one space is part of a field, and only more separate two
    starts: tuple[int, ...] = ()  # where the fields begin, in text of fixed widths

    def rows(self, sample: str) -> list[list[str]]:
        """The rows of a short sample, which may end inside a quote."""
        data, delimiter = self._delimited(sample.encode())
        if (opened := _open_quote(data, delimiter)) is not None:
            data = data[:opened] + b"?\n"
        table, uneven = _parse(data, delimiter, 1)
        return [uneven.get(row, [cell] if cell else []) for row, cell in enumerate(table[0].to_pylist())]

    def fields(self, data: bytes, width: int) -> Fields:
        data, delimiter = self._delimited(data)
        try:
            fields = _parse(data, delimiter, width)
        except pa.ArrowInvalid:
            fields = None
        # A quote left open would swallow rows, so a row of several lines must be well formed.
        in_doubt = b'"' in data and (fields is None or len(fields[0]) != data.count(b"\n"))
        if in_doubt and (opened := _open_quote(data, delimiter)) is not None:
            line = data.count(b"\n", 0, opened) + 1
            raise InputError(f'Line {line:,} opens a quote (") that is not closed. Close or remove the quote.')
        if fields is None:
            raise InputError(_LINE_TOO_LONG)
        return fields

    def _delimited(self, data: bytes) -> tuple[bytes, str]:
        """The text with one character between fields and no space before a quote, and that character."""
        delimiter = "\t" if self.starts or self.wide_gaps else self.separator
        if self.separator == " ":
            lines, spans = data.decode().split("\n"), list(pairwise([*self.starts, None]))
            if self.starts:
                lines[:-1] = ["\t".join(line[start:end].strip() for start, end in spans) for line in lines[:-1]]
            elif self.wide_gaps:
                lines = [re.sub(r"\s{2,}", "\t", line.strip()) for line in lines]
            else:
                lines = [line.strip().replace("\t", " ") if '"' in line else " ".join(line.split()) for line in lines]
            data = "\n".join(lines).encode()
        ends = re.escape(delimiter) + r"\n"
        if b'"' in data and (delimiter == " " or (b' "' in data and re.search(f'[{ends}] +"'.encode(), data))):
            data = re.sub(rf'(?<![^{ends}])(?: *("{_QUOTED})| +)'.encode(), rb"\1", data)
        return data, delimiter


def _open_quote(data: bytes, delimiter: str) -> int | None:
    """Where a field opens a quote that closes neither on its line nor at the end of a field."""
    ends = re.escape(delimiter) + r"\n"
    quotes = rf'"(?<![^{ends}]")(?:[^"\n]*(?:""[^"\n]*)*"(?!")|{_QUOTED}(?= *[{ends}])|())'
    return next((quote.start() for quote in re.finditer(quotes.encode(), data) if quote[1] is not None), None)


def _parse(data: bytes, delimiter: str, width: int) -> Fields:
    """Arrow takes rows of one width only, so the others are set aside, padded to the longest, and parsed in turn."""
    aside: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        aside.append(row)
        return "skip"

    quoted = b'"' in data
    data += b"\n" * quoted  # an empty last row shows whether a quote swallowed it
    names = [str(position) for position in range(width)]

    def read(handler: Callable[..., str] | None) -> pa.Table:
        # Arrow numbers the rows that it hands over only when it reads them in order.
        reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=not handler, block_size=4 * LONGEST_LINE)
        parsing = pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=False, invalid_row_handler=handler
        )
        types = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False)
        return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, types)[: -1 if quoted else None]

    try:
        table = read(None)
    except pa.ArrowInvalid:
        table = read(set_aside)
    check_size(len(table) + len(aside), width)
    if not aside:
        return table, {}
    if _open_quote(f"{aside[-1].text}\n".encode(), delimiter) is not None:
        raise pa.ArrowInvalid("The text ends inside a quote.")
    longest = max(width, *(row.actual_columns for row in aside))
    check_size(len(aside), longest)
    padded = "".join(f"{row.text}{delimiter * (longest - row.actual_columns)}\n" for row in aside)
    others = _parse(padded.encode(), delimiter, longest)[0]
    positions = np.array([row.number - 1 for row in aside])
    order = np.insert(np.arange(len(table)), positions - np.arange(len(aside)), len(table) + np.arange(len(aside)))
    cells = zip(aside, *(column.to_pylist() for column in others.columns), strict=True)
    uneven = {row.number - 1: fields[: row.actual_columns] for row, *fields in cells}
    return pa.concat_tables([table, others.select(names)]).take(order), uneven


class _Score(NamedTuple):
    """How well a splitter cuts the first lines. Scores are compared field by field, in this order."""

    regular: bool = False  # most rows of numbers are of one length
    delimited: bool = False  # named, with numbers, and not by spaces, which also stand inside text
    named: bool = False  # a row of words is of that length
    even: bool = False  # no row of numbers is of another
    numbers: int = -1


def find_splitter(lines: list[str], separator: str | None) -> Splitter:
    """The way of cutting the first lines that gives the most regular table."""
    if separator and separator != " ":
        return Splitter(separator)
    sizes = accumulate(map(len, lines))
    lines = lines[: max(5, len(list(takewhile(lambda size: size < _SAMPLE_CHARACTERS, sizes))))]
    sample = "".join(lines)
    candidates = [Splitter(mark) for mark in _SEPARATORS if mark in sample and not separator]
    if separator or " " in sample:
        candidates += [Splitter(" "), Splitter(" ", wide_gaps=True)]
    scores = {splitter: _score(splitter, lines) for splitter in candidates}
    best = max(scores, key=lambda splitter: scores[splitter], default=Splitter(","))
    score = scores.get(best, _Score())
    if not separator and not score.named and _is_one_column(lines):
        return Splitter(next((mark for mark in ";|\t," if mark not in sample), ";"))
    if score.regular and (score.even or best.separator != " "):
        return best
    only_words = best.separator == " " and not (score.regular or separator)
    return _fixed_widths(lines) or (Splitter(",") if only_words else best)


def _head(splitter: Splitter, lines: list[str]) -> Head:
    with suppress(InputError):  # too many columns: if this way is chosen all the same, reading will say so
        return Head(splitter.rows("".join(lines)))
    return Head([])


def _score(splitter: Splitter, lines: list[str]) -> _Score:
    head = _head(splitter, lines)
    spaced, numbers = splitter.separator == " ", int(head.is_number.sum())
    if head.width < 2 or (spaced and not numbers):
        return _Score()
    wordy = 2 * head.words > (head.numbers if spaced else 0)
    tops = np.flatnonzero(head.wide & wordy) if numbers else head.occupied[:1]
    lengths = {len(head.rows[row]) - (spaced and head.rows[row][0] == "#") for row in tops}
    # R leaves out the name of the column of row names, and a header may lack or add a trailing separator.
    named = not lengths.isdisjoint(range(head.width - 1, head.width + 2 - spaced))
    even = head.regularity == 1 and (head.width in lengths or not lengths or not spaced)
    # Commas that stand between digits even in the would-be header are decimal marks.
    halved = all(re.search(r"\d,\d", splitter.separator.join(head.rows[row])) for row in tops)
    delimited = named and numbers > 0 and not spaced and not (halved and splitter.separator == ",")
    return _Score(bool(head.regularity >= 0.5), delimited, named, bool(even), numbers)


def _is_one_column(lines: list[str]) -> bool:
    """Whether every line under the first is a single number, as 1,5 and 1 234 are, or a date, as Jul 1961 is."""
    lines = [line for line in lines if line.strip()]
    dated = (bool(re.search(r"[^\W\d]", line)) and has_date_form(line) for line in lines)
    if lines[1:] and not next(dated) and all(dated):
        return True
    head = Head([[line] for line in lines])
    named = head.words[:1].any() and any(map(str.isalpha, head.rows[0][0]))
    return bool(named and head.numbers[1:].any() and not head.words[1:].any())


def _fixed_widths(lines: list[str]) -> Splitter | None:
    """Fields between the gutters that run through all lines, so that a cell may be empty or hold spaces."""
    lines = [line.rstrip() for line in lines if line.strip()]
    if len(lines) < 3 or any("\t" in line or '"' in line for line in lines):
        return None
    width = max(map(len, lines))
    ink = np.array([line.ljust(width) for line in lines]).view(np.uint32).reshape(len(lines), width) != ord(" ")
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
    starts = [0]
    for (_, previous), (start, end) in pairwise(edges):
        # A run of text with no name above it, or no data under it, belongs to the field on its left.
        open_name = not ink[1:, starts[-1] : previous].any()
        if ink[0, start:end].any() and not open_name and (ink[1:, start:end].any() or start - previous > 1):
            starts.append(int(previous) + 1)
    splitter = Splitter(" ", starts=tuple(starts))
    head = _head(splitter, [line + "\n" for line in lines])
    # Numbers that share a field show that the text is not aligned after all.
    crowded = any(re.fullmatch(r"[-+\d.,eE]+( +[-+\d.,eE]+)+", cell) for row in head.rows for cell in row)
    return splitter if len(starts) > 1 and head.numeric.any() and not crowded else None
