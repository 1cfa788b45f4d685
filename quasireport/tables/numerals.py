"""Numbers as people write them, read under both decimal conventions at once."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quasireport.arrays import Bools, Floats

_EXPONENT = r"([eE][-+]?\d+)?"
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


class Numerals(NamedTuple):
    """For each word: its value if the decimal mark is a point, and if it is a comma; NaN if it has none."""

    point: Floats
    comma: Floats
    signs: dict[str, Bools]  # which words carry each currency or percent sign


def matches(words: pa.Array, pattern: str) -> Bools:
    """Which words match an RE2 pattern in full."""
    return pc.match_substring_regex(words, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def plain(mark: str) -> str:
    """The pattern of a number as programs write it."""
    return rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+){_EXPONENT}"


def plain_numbers(text: pa.ChunkedArray, marks: set[str], markers: list[str]) -> Floats | None:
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


def read_digits(words: pa.Array) -> Numerals:
    """Only the words that are all digits, which takes no pattern."""
    values, digits = np.full(len(words), np.nan), pc.ascii_is_decimal(words).to_numpy(zero_copy_only=False)
    values[digits] = _floats(words.filter(digits))
    return Numerals(values, values, {})


def read_numerals(words: pa.Array) -> Numerals:
    point, comma = np.full((2, len(words)), np.nan)
    signs: dict[str, Bools] = {}
    simple = matches(words, plain(".") + "|[-+]?(?i:inf(inity)?)")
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
            sizes = _sizes(digits, mark, group, percent)
            values[rest] = np.where(negative, -sizes, sizes)
        for sign in filter(None, carried.unique().to_pylist()):
            signs[sign] = np.zeros(len(words), dtype=bool)
            signs[sign][rest] = pc.equal(carried, sign).to_numpy(zero_copy_only=False)
        # With no other number beside them, 25- and 30- are open-ended bands.
        if not simple.any() and matches(written, r"\d+-").all():
            point[:] = comma[:] = np.nan
    return Numerals(point, comma, signs)


def _sizes(digits: pa.Array, mark: str, group: str, percent: Bools) -> Floats:
    grouped = rf"[1-9]\d{{0,2}}([{group} '’]\d{{3}})+"
    if group == ",":
        grouped += r"|[1-9]\d?(,\d\d)+,\d{3}"  # lakhs and crores
    valid = matches(digits, rf"({grouped})([{mark}]\d+)?|{plain(mark)}") & ~matches(digits, ".*,")
    valid &= ~(percent & matches(digits, ".*[eE].*"))
    bare = pc.replace_substring(pc.replace_substring_regex(digits.filter(valid), f"[{group} '’]", ""), ",", ".")
    # Moving the point in the text gives the very float that a workbook stores for a percentage.
    scaled = pc.binary_join_element_wise(bare.cast(pa.string()), pc.if_else(percent[valid], "e-2", ""), "")
    sizes = np.full(len(digits), np.nan)
    sizes[valid] = _floats(scaled)
    return sizes


def _floats(words: pa.Array) -> Floats:
    return words.cast(pa.float64()).to_numpy(zero_copy_only=False)
