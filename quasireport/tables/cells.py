"""What the cells of a column hold: numbers as people write them, under either decimal mark; nothing; or text."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quasireport.arrays import Bools, Floats

# A number as programs write it, under each decimal mark.
_PLAIN = {mark: rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?" for mark in ".,"}
# Valid under both conventions, with values a thousandfold apart.
_TWO_WAYS = r"[-+]?[1-9]\d{0,2}\.\d{3}"
_MINUS = r"\-−–‐‑－"
_SIGN = f"[(+{_MINUS}]"
_DECORATED = (
    rf"{_SIGN}?\pZ*\p{{Sc}}?\pZ*{_SIGN}?"
    rf"[.,]?\p{{Nd}}[\p{{Nd}}\pZ.,．，'’]*([eE][-+−]?\d+)?\pZ*[\p{{Sc}}%％]?[)-]?"
)
# Brackets that do not pair, two signs, and what is likelier a footnote mark or a grade than a negative number.
_NOT_A_NUMBER = rf"[^(]*\)|.*\([^)]*|\(\d\)|\d-|\D*{_SIGN}(\D*{_SIGN}.*|.*-)"
_ERRORS = (
    "N/A DIV/0! VALUE! REF! NAME? NUM! NULL! SPILL! CALC! NV WERT! ZAHL! BEZUG! Н/Д ДЕЛ/0! ЗНАЧ! ССЫЛКА! ИМЯ? ЧИСЛО!"
)
# Letter case matters, because Na is an element and Nan a name. Among numbers, any case means "missing".
MARKERS = ["NA", "<NA>", "NaN", "nan", "NULL", "?", ".", "N/A", "n/a", "N/a", "н/д", "Н/Д", "#n/a"]
MARKERS += ["#" + error for error in _ERRORS.split()]
_MARKERS_AMONG_NUMBERS = r"(?i:na|n\.a\.|[-+]?nan|null)"
# A mark after a number, such as p for provisional. The letters are those that statistical offices use.
_FLAG = r"\pZ*([*†‡]+|[(\[][a-zA-Z][)\]])|\pZ+(b?[bcdefnprsuz]{1,2}|[EPR])"
_FLAGGED = rf"(.*\d[%)]?|[-:.]+)({_FLAG})|(.*\d[.,]\d+)[eprEPR]"
_LONG_COLUMN = 20_000
_CODE = r"\d{16,}|0\d+"  # more digits than a float keeps, or leading zeros
PADDING = " \t\r\n\0\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"


class Numerals(NamedTuple):
    """For each word: its value if the decimal mark is a point, and if it is a comma; NaN if it has none."""

    point: Floats
    comma: Floats
    signs: dict[str, Bools]  # which words carry each currency or percent sign


def matches(words: pa.Array, pattern: str) -> Bools:
    """Which words match an RE2 pattern in full."""
    return pc.match_substring_regex(words, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def _plain_numbers(text: pa.ChunkedArray, marks: set[str], markers: list[str]) -> Floats | None:
    """A column of nothing but markers and numbers as programs write them, with one decimal mark or none. Else None.

    It works on Arrow's bytes, since a pattern or a look-up for each cell costs more than parsing it.
    """
    if len(marks) > 1 or text.null_count:
        return None
    values, done = np.full(len(text), np.nan), 0
    numeric_markers = [marker for marker in markers if marker[-1:].isdecimal()]
    for part in filter(len, text.cast(pa.large_string()).chunks):
        _, offsets, data = part.buffers()
        if marks == {","}:
            data = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
        edges = np.frombuffer(offsets, np.int64)[part.offset : part.offset + len(part) + 1]
        characters, lengths = np.frombuffer(data or b" ", np.uint8), np.diff(edges)
        last = characters[edges[1:] - 1]
        numeric = (lengths > 0) & (last >= ord("0")) & (last <= ord("9"))
        if numeric_markers:
            numeric &= ~pc.is_in(part, pa.array(numeric_markers, part.type)).to_numpy(zero_copy_only=False)
        if not marks and ((characters.take(edges[:-1], mode="clip") == ord("0")) & (lengths > 1)).any():
            return None  # a code
        numbers = pa.Array.from_buffers(part.type, len(part), [None, offsets, data], offset=part.offset)
        if not numeric.all():
            if not set(part.filter(~numeric).unique().to_pylist()) <= set(markers):
                return None
            numbers = numbers.filter(numeric)
        try:
            parsed = numbers.cast(pa.float64() if marks else pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        values[done : (done := done + len(part))][numeric if len(parsed) < len(part) else slice(None)] = parsed
    return values if marks or np.fmax.reduce(values) < 1e15 else None


def _read_digits(words: pa.Array) -> Numerals:
    """Only the words that are all digits, which takes no pattern."""
    values, digits = np.full(len(words), np.nan), pc.ascii_is_decimal(words).to_numpy(zero_copy_only=False)
    values[digits] = _floats(words.filter(digits))
    return Numerals(values, values, {})


def _read_numerals(words: pa.Array) -> Numerals:
    point, comma = np.full((2, len(words)), np.nan)
    signs: dict[str, Bools] = {}
    simple = matches(words, _PLAIN["."] + "|[-+]?(?i:inf(inity)?)")
    if simple.any():
        simple &= ~matches(words, _TWO_WAYS)
        point[simple] = _floats(words.filter(simple))
        comma = np.where(pc.match_substring(words, ".").to_numpy(zero_copy_only=False), np.nan, point)
    rest = np.flatnonzero(~simple)
    rest = rest[matches(words.take(rest), _DECORATED)]
    if len(rest):
        rest = rest[~matches(words.take(rest), _NOT_A_NUMBER)]
        written = pc.replace_substring_regex(pc.utf8_normalize(words.take(rest), "NFKC"), f"[{_MINUS}]", "-")
        digits = pc.replace_substring_regex(written, r"^[^\d.,]+|[ \p{Sc}%)-]+$", "")
        carried = pc.replace_substring_regex(written, r"[^\p{Sc}%]+", "")
        percent, negative = matches(carried, ".*%"), matches(written, r"\D*[-(].*|.*-")
        for values, mark, group in ((point, ".", ","), (comma, ",", ".")):
            sizes = _magnitudes(digits, mark, group, percent)
            values[rest] = np.where(negative, -sizes, sizes)
        for sign in filter(None, carried.unique().to_pylist()):
            signs[sign] = np.zeros(len(words), dtype=bool)
            signs[sign][rest] = pc.equal(carried, sign).to_numpy(zero_copy_only=False)
        # With no other number beside them, 25- and 30- are open-ended bands.
        if not simple.any() and matches(written, r"\d+-").all():
            point[:] = comma[:] = np.nan
    return Numerals(point, comma, signs)


def _magnitudes(digits: pa.Array, mark: str, group: str, percent: Bools) -> Floats:
    """The absolute values under this decimal mark and thousands separator, NaN where the digits do not fit them."""
    grouped = rf"[1-9]\d{{0,2}}([{group} '’]\d{{3}})+"
    if group == ",":
        grouped += r"|[1-9]\d?(,\d\d)+,\d{3}"  # lakhs and crores
    valid = matches(digits, rf"({grouped})([{mark}]\d+)?|{_PLAIN[mark]}") & ~matches(digits, ".*,")
    valid &= ~(percent & matches(digits, ".*[eE].*"))
    bare = pc.replace_substring(pc.replace_substring_regex(digits.filter(valid), f"[{group} '’]", ""), ",", ".")
    # Moving the point in the text gives the very float that a workbook stores for a percentage.
    scaled = pc.binary_join_element_wise(bare.cast(pa.string()), pc.if_else(percent[valid], "e-2", ""), "")
    sizes = np.full(len(digits), np.nan)
    sizes[valid] = _floats(scaled)
    return sizes


def _floats(words: pa.Array) -> Floats:
    return words.cast(pa.float64()).to_numpy(zero_copy_only=False)


class ColumnCells:
    """A column split into stored numbers and text. Each distinct word is examined once."""

    def __init__(self, column: pd.Series, na: Sequence[str] = (), *, skim: bool = False, marks: str = ".,") -> None:
        """With `skim`, a sample decides whether a long column of mostly distinct words holds numbers or labels.

        That spares examining each word. It is read as numbers only if their decimal mark is among `marks`.
        """
        self.column, self.na = column, na
        self.stored, text = _split(column)
        gaps = None  # in a skimmed column of numbers, the rows that hold a marker or nothing
        self.is_labels = False  # names, times or codes, with a word for each row
        if skim and self.stored is None and len(column) > _LONG_COLUMN:
            step = len(column) // 1000
            sample = ColumnCells(pd.Series([word for part in text.chunks for word in part[::step].to_pylist()]), na)
            distinct = len(sample.words) / max(100, int(np.count_nonzero(~sample.missing)))
            self.is_labels = distinct > 0.9 and (sample.holds_codes or sample.is_number.sum() < 0.1 * len(sample.words))
            if distinct > 0.5 and not self.is_labels and sample.decimal_marks <= set(marks):
                self.stored = _plain_numbers(text, sample.decimal_marks, ["", *MARKERS, *na])
            if self.stored is not None:
                self.decimal_marks, gaps = sample.decimal_marks, np.flatnonzero(np.isnan(self.stored))
                text = text.filter(np.isnan(self.stored)) if len(gaps) else None
        self.has_text = text is not None
        if text is None:
            words, self.codes = pa.array([], pa.string()), np.arange(0)
        elif self.is_labels:
            words, self.codes = (text.fill_null("") if text.null_count else text).combine_chunks(), np.arange(len(text))
        else:
            encoded = text.dictionary_encode().combine_chunks()
            words, self.codes = encoded.dictionary, encoded.indices.fill_null(-1).to_numpy().astype(np.intp)
            if gaps is not None:
                self.codes, in_gaps = np.full(len(column), -1), self.codes
                self.codes[gaps] = in_gaps
        self.words: pa.Array = pc.utf8_trim(words.cast(pa.large_string()), PADDING)

    def by_row(self, by_word: np.ndarray, otherwise: Any = False) -> np.ndarray:
        """Spread a fact about each word over the rows, with `otherwise` where a cell is not text."""
        if not self.has_text or (by_word.dtype == bool and not by_word.any() and not otherwise):
            return np.full(len(self.column), otherwise)
        return by_word.copy() if self.is_labels else np.append(by_word, otherwise).take(self.codes)

    def matching(self, pattern: str) -> Bools:
        return self.by_row(matches(self.words, pattern))

    def word(self, row: int) -> str:
        code = self.codes[row] if self.has_text else -1
        return self.words[code].as_py() if code >= 0 else ""

    @cached_property
    def blank(self) -> Bools:
        blank = ~self.by_row(pc.binary_length(self.words).to_numpy() > 0)
        return blank if self.stored is None else blank & np.isnan(self.stored)

    @cached_property
    def markers(self) -> Bools:
        """Which words stand for a missing value."""
        return pc.is_in(self._unflagged, pa.array([*MARKERS, *self.na], self.words.type)).to_numpy(zero_copy_only=False)

    @cached_property
    def _unflagged(self) -> pa.Array:
        """The words without their flags. If every number has a letter, as in 30 s, the letter is a unit and stays."""
        # The quickest patterns come first, and settle most columns.
        needed = (r".*[^\d]", r"[-+]?[\d.,]*\d|.*\d ?[ep]", _FLAGGED)
        if self.is_labels or not all(matches(self.words, pattern).any() for pattern in needed):
            return self.words
        return pc.utf8_trim(pc.replace_substring_regex(self.words, f"^(?:{_FLAGGED})$", r"\1\5"), PADDING)

    @cached_property
    def flags(self) -> Counter[str]:
        """How many numbers carry each flag."""
        if self._unflagged is self.words:
            return Counter()
        codes = self.codes[self.by_row(pc.not_equal(self.words, self._unflagged).to_numpy(False)) & self.is_number]
        pairs = zip(self.words.take(codes).to_pylist(), self._unflagged.take(codes).to_pylist(), strict=True)
        return Counter(word.removeprefix(number).strip(PADDING) for word, number in pairs)

    @cached_property
    def missing(self) -> Bools:
        return self.blank | self.by_row(self.markers) if self.has_text else self.blank

    @cached_property
    def numerals(self) -> Numerals:
        numerals = _read_digits(self.words) if self.is_labels else _read_numerals(self._unflagged)
        numerals.point[self.markers] = numerals.comma[self.markers] = np.nan
        return numerals

    @cached_property
    def is_number(self) -> Bools:
        if not self.has_text:
            return ~self.blank
        written = self.by_row(~(np.isnan(self.numerals.point) & np.isnan(self.numerals.comma)))
        return written if self.stored is None else written | ~np.isnan(self.stored)

    @cached_property
    def markers_among_numbers(self) -> Bools:
        among_numbers = not self.is_labels and self.is_number.any()
        return self.markers | (among_numbers and matches(self.words, _MARKERS_AMONG_NUMBERS))

    @cached_property
    def is_word(self) -> Bools:
        """Which cells hold text that is neither a number nor a mark for a missing value."""
        return ~(self.is_number | self.blank | (self.has_text and self.by_row(self.markers_among_numbers)))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether numbers outnumber words, in cells or (where '<LOD' fills many cells) in distinct values."""
        numbers = np.count_nonzero(self.is_number)
        if numbers == 0 or numbers >= np.count_nonzero(self.is_word):
            return bool(numbers)
        if self.is_labels:
            return False
        distinct_words = len(np.unique(self.codes[self.is_word]))
        return len(np.unique(self.numbers(".")[self.is_number])) > max(2, distinct_words)

    @cached_property
    def holds_codes(self) -> bool:
        """Whether the column is of identifiers, which would not survive as numbers."""
        return self.has_text and (self.is_labels or bool(matches(self.words, _CODE).any())) and not self.decimal_marks

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks under which alone some cell is a number."""
        if not self.has_text or self.is_labels:
            return set()
        no_point, no_comma = np.isnan(self.numerals.point), np.isnan(self.numerals.comma)
        return {mark for mark, proof in ((".", no_comma > no_point), (",", no_point > no_comma)) if proof.any()}

    @cached_property
    def two_ways(self) -> Bools:
        """Which words are like 1,234: another number under each decimal mark."""
        return (self.numerals.point < self.numerals.comma) | (self.numerals.point > self.numerals.comma)

    def numbers(self, mark: str) -> Floats:
        """The cells' values, NaN where there is none. `mark` settles the words that read two ways."""
        if not self.has_text:
            return np.asarray(self.stored, dtype=np.float64)
        point, comma, signs = self.numerals
        first, second = (point, comma) if mark == "." else (comma, point)
        if self.stored is not None and np.isnan(point).all() and np.isnan(comma).all():
            return self.stored.copy()
        values = self.by_row(np.where(np.isnan(first), second, first), np.nan)
        if self.stored is not None:
            values = np.where(self.codes < 0, self.stored, values)
        # Dollars beside euros, or 12% beside a bare 12, are not on one scale.
        if len(signs) > 1 or ("%" in signs and (np.abs(values[~self.by_row(signs["%"])]) > 0).any()):
            values[self.by_row(np.any(list(signs.values()), axis=0))] = np.nan
        return values

    def strays(self, values: Floats) -> Bools:
        return self.is_word | (self.is_number & np.isnan(values))


def _split(column: pd.Series) -> tuple[np.ndarray | None, pa.ChunkedArray]:
    """The cells stored as numbers (NaN elsewhere) and the others as text (null elsewhere)."""
    if column.dtype.kind in "fiub":
        native = isinstance(column.dtype, np.dtype)
        return column.to_numpy() if native else column.to_numpy(np.float64, na_value=np.nan), None
    if pd.api.types.infer_dtype(column) == "string":
        return None, pa.table([pa.array(column, from_pandas=True)], [""])[0]
    cells = column.to_numpy(dtype=object)
    numeric_types = {kind: issubclass(kind, Real | Decimal | np.bool_) for kind in set(map(type, cells))}
    numeric = np.fromiter(map(numeric_types.get, map(type, cells)), bool, len(cells))
    stored = np.full(len(cells), np.nan)
    stored[numeric] = cells[numeric].astype(np.float64)
    other = np.flatnonzero(~(numeric | pd.isna(cells)))
    if len(other) == 0:
        return stored, None
    words = np.full(len(cells), None)
    words[other] = np.fromiter(map(str, cells[other]), object, len(other))
    return stored, pa.chunked_array([pa.array(words, pa.string())])


def missing_cells(column: pd.Series) -> Bools:
    """Which cells are NaN, None, blank, or a standard mark for a missing value such as NA, ? or #DIV/0!."""
    return ColumnCells(column).missing if column.dtype.kind in "OU" else column.isna().to_numpy()


def mostly_numbers(column: pd.Series) -> bool:
    """Whether any words in the column are strays among numbers, and not the other way round."""
    return ColumnCells(column).is_numeric


def parse_numbers(column: pd.Series) -> tuple[Floats, Bools]:
    """A column of any type as floats, NaN where there is no number; and which cells are stray text.

    A cell like 1,234 is stray unless another cell of the column shows which mark is the decimal one.
    """
    cells = ColumnCells(column)
    if cells.stored is None and not matches(cells.words, r"(?is:.*(\p{Nd}|inf).*)").any():
        return np.full(len(column), np.nan), ~cells.missing
    values = cells.numbers("," if cells.decimal_marks == {","} else ".")
    if cells.has_text and len(cells.decimal_marks) != 1:
        values[cells.by_row(cells.two_ways) & cells.matching(".*[,，].*")] = np.nan
    if cells.flags:  # only read_table may drop a flag, since it reports doing so
        values[cells.matching(_FLAGGED)] = np.nan
    return values, cells.strays(values)
