"""Giving each column its name and its type."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError
from quasireport.tables.cells import ColumnCells, matches, parse_numbers
from quasireport.tables.grid import ReadRequest, option
from quasireport.tables.header import as_name

_TRUE, _FALSE = "(?i:true|истина|wahr|vrai)", "(?i:false|ложь|falsch|faux)"
LIMIT = "[<>≤≥]=?"
"""What starts a value beyond a detection limit."""
_LARGEST_EXACT = 2.0**53


def unique_names(names: list[str], stem: str) -> list[str]:
    """The names with gaps filled by position. A repeated name is an error, since -y could mean either."""
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            first, second, *_ = (position for position, other in enumerate(names, 1) if other == name)
            raise InputError(f"Columns {first} and {second} are both called '{name}'. Rename or remove one.")
    filled = list(names)
    for position, name in enumerate(names):
        while not name and filled[position] in ("", *names):
            filled[position] = filled[position] + "_" if filled[position] else f"{stem} {position + 1}"
    return filled


def decimal_mark(cells: ColumnCells, in_file: set[str]) -> str | None:
    """A column's decimal mark, by its own cells or else by the rest of the file."""
    marks = cells.decimal_marks or in_file
    mark = next(iter(marks)) if len(marks) == 1 else None
    return None if mark and not cells.decimal_marks and _may_have_thousands(cells, mark) else mark


def _may_have_thousands(cells: ColumnCells, mark: str) -> bool:
    """Whether a column has cells like 1.200 beside 980, which three fixed decimals would write as 980.000."""
    patterns = rf"-?[1-9]\d?\d?[{mark}]\d\d0", r"-?[1-9]\d\d"
    numeric = cells.has_text and not cells.is_labels and cells.is_numeric
    return numeric and all(matches(cells.words, pattern).any() for pattern in patterns)


def refuse_two_ways(name: str, cells: ColumnCells, points_in_doubt: bool) -> None:
    """Stop at a cell like 1,234 in a column whose decimal mark is unknown. 1.234 passes unless there is a doubt."""
    if not (cells.has_text and cells.is_numeric and cells.two_ways.any()):
        return
    if (
        points_in_doubt
        or _may_have_thousands(cells, ".")
        or matches(cells.words.filter(cells.two_ways), ".*[,，].*").any()
    ):
        row = int(cells.by_row(cells.two_ways).argmax())
        point, comma = (values[cells.codes[row]] for values in cells.numerals[:2])
        raise InputError(
            f"Column '{name}', row {row + 1}: '{cells.word(row)}' could be {point:g} or {comma:g}, and the rest "
            f"of the file does not say which. Pass {option('decimal', '.')} for the first, "
            "or --decimal ',' for the second."
        )


def is_code(values: Floats, codes: Sequence[float]) -> Bools:
    """Which values are among the codes, also if the file held them in single precision."""
    with np.errstate(over="ignore"):
        rounded = [float(np.float32(code)) for code in codes if code % 1 or abs(code) > 1e15]
    return np.isin(values, [*codes, *rounded])


class Converter:
    """Turns cells into typed columns, and records the units, flags and missing-value markers that it finds."""

    def __init__(self, options: ReadRequest) -> None:
        values = (parse_numbers(pd.Series([marker]))[0][0] for marker in options.na)
        self.codes = {marker: value for marker, value in zip(options.na, values, strict=True) if value == value}
        self.na, self.below_limit = options.na, options.below_limit
        self.facts: dict[str, Any] = {"units": {}, "percentages": [], "flags": {}, "limits": {}, "na_levels": {}}
        """Fields of the Reading."""
        self.markers: set[str] = set()

    def convert(self, name: str, cells: ColumnCells, mark: str) -> pd.Series:
        if cells.is_numeric and not cells.holds_codes:
            return self._numbers(name, cells, mark)
        self._note_markers(cells, cells.markers)
        if cells.missing.all():
            return pd.Series(np.full(len(cells.column), np.nan))
        if cells.column.dtype == object:
            present = cells.column.where(~cells.missing, None)
            if pd.api.types.infer_dtype(present) in ("date", "datetime"):
                return pd.Series(present.to_numpy().astype("datetime64[us]"))
        if len(cells.words) < 100 and (cells.markers | matches(cells.words, f"|{_TRUE}|{_FALSE}")).all():
            truth = pd.Series(cells.matching(_TRUE))
            return truth.astype("boolean").mask(cells.missing) if cells.missing.any() else truth
        if count := np.count_nonzero(cells.by_row(self._maybe_level(cells))):
            self.facts["na_levels"][name] = int(count)
        return self.text(cells, cells.markers)

    def _maybe_level(self, cells: ColumnCells) -> Bools:
        """Which word is an NA that may as well be North America or Namibia."""
        return pc.equal(cells.words, "NA").to_numpy(False) & ("NA" not in self.na and not cells.is_numeric)

    def declared_text(self, cells: ColumnCells) -> pd.Series:
        return self.text(cells, cells.markers & ~(self._maybe_level(cells) & (not cells.missing.all())))

    def stored_text(self, cells: ColumnCells) -> pd.Series:
        """Text from a format with real nulls, where only the analyst's own markers stand for a missing value."""
        return self.text(cells, pc.is_in(cells.words, pa.array(self.na, cells.words.type)).to_numpy(False))

    def text(self, cells: ColumnCells, markers: Bools) -> pd.Series:
        self._note_markers(cells, markers)
        missing = cells.blank | cells.by_row(markers)
        if cells.stored is not None and not np.isnan(cells.stored).all():
            cells = ColumnCells(cells.column.map(as_name, na_action="ignore").astype(object), cells.na)
        if self.codes:
            missing = missing | self._coded(cells.numbers("."))
        if missing.all():
            return pd.Series(np.full(len(missing), np.nan), dtype=object)
        words = cells.words
        # An accent typed as a separate character must not make a second level. All words are checked at one go.
        if not unicodedata.is_normalized("NFC", str(words.buffers()[-1], errors="ignore")):
            words = pa.array([unicodedata.normalize("NFC", word) for word in words.to_pylist()], words.type)
        in_place = cells.is_labels and not missing.any()
        return (words if in_place else words.take(pa.array(cells.codes, mask=missing))).to_pandas()

    def categories(self, column: pd.Series) -> pd.Series:
        """A categorical column without the levels that the analyst declared missing."""
        levels = self.stored_text(ColumnCells(pd.Series(column.cat.categories, dtype=object), self.na))
        return column.cat.set_categories(column.cat.categories[levels.notna().to_numpy()])

    def _numbers(self, name: str, cells: ColumnCells, mark: str) -> pd.Series:
        values = cells.numbers(mark)
        strays = cells.strays(values)
        if self.below_limit is not None and (beyond := strays & cells.matching(f"{LIMIT}.*")).any():
            written = pd.Series(cells.words.take(cells.codes[beyond]).to_pylist())
            limits = ColumnCells(written.str.replace(f"^{LIMIT}", "", regex=True)).numbers(mark)
            values[beyond] = limits * np.where(written.str.match("[<≤]"), self.below_limit, 1)
            strays &= np.isnan(values)
            self.facts["limits"][name] = int(np.isfinite(limits).sum())
        if cells.flags:
            self.facts["flags"][name] = dict(cells.flags)
        if self.codes:
            values = np.where(self._coded(values), np.nan, values)
        if cells.has_text:
            self._note_markers(cells, cells.markers_among_numbers)
            self._note_spelling(name, cells, mark)
        if strays.any():
            mixed = values.astype(object)
            mixed[strays] = cells.words.take(cells.codes[strays]).to_pylist()
            return pd.Series(mixed, dtype=object)
        fractional = (
            cells.column.dtype.kind == "f" or cells.decimal_marks or matches(cells.words, rf".*[{mark}eE].*").any()
        )
        whole = not fractional and (np.abs(values) < _LARGEST_EXACT).all() and (np.rint(values) == values).all()
        return pd.Series(values.astype(np.int64) if whole else np.require(values, requirements="W"), copy=False)

    def _coded(self, values: Floats) -> np.ndarray:
        """Which values are the analyst's codes for a missing one."""
        coded = np.zeros(len(values), bool)
        for marker, code in self.codes.items():
            if (found := is_code(values, [code])).any():
                coded |= found
                self.markers.add(marker)
        return coded

    def _note_markers(self, cells: ColumnCells, markers: np.ndarray) -> None:
        self.markers.update(filter(None, cells.words.filter(markers).unique().to_pylist()))

    def _note_spelling(self, name: str, cells: ColumnCells, mark: str) -> None:
        point, comma, signs = cells.numerals
        if list(signs) == ["%"]:
            self.facts["percentages"].append(name)
        elif len(signs) == 1:
            self.facts["units"][name] = next(iter(signs))
        if "thousands" not in self.facts:
            large = cells.words.filter(np.abs(point if mark == "." else comma) >= 1000)
            for word in large.filter(matches(large, rf".*\d[^\d{mark}eE]\d{{3}}.*"))[:1].to_pylist():
                self.facts["thousands"] = re.sub(r"\s", " ", re.findall(r"\d(\D)\d{3}", word)[0])
