"""A data frame of any kind, with its columns found by name and read as numbers or as levels."""

import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError, quoted, unknown
from quasireport.sample.account import Preparation
from quasireport.sample.scales import scale_order
from quasireport.tables import parse_numbers

# Frequencies up to this total become real rows. A larger table is expanded to about the second figure.
_MOST_EXPANDED, _MINIATURE = 100_000, 20_000


class Levels(NamedTuple):
    """A column as categories: a code for each row (−1 if missing), and each level's text and own value."""

    codes: Ints
    names: list[str]
    values: list[Any]
    ordered: bool = False
    """Whether the order of the levels means something."""


def level_name(value: object) -> str:
    """A level as text, the same whether a file gave 2, 2.0 or ' 2'."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def loosely(name: str) -> str:
    """A name without what people vary in typing it: letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def repetitions(frequencies: Floats) -> tuple[Ints, Floats | None]:
    """The positions of the lines, each repeated by its frequency; and the frequency that each copy keeps, if any.

    If the total is huge, each line gets fewer copies, in proportion, and its frequency is divided among them. A fit
    weighted by those frequencies is exact, and unweighted quantiles and the like are nearly so.
    """
    whole = (total := frequencies.sum()) <= _MOST_EXPANDED
    copies = np.ceil(frequencies * (1 if whole else _MINIATURE / total)).astype(np.int64)
    positions = np.repeat(np.arange(len(frequencies)), copies)
    return positions, None if whole else frequencies[positions] / copies[positions]


class Table:
    """Read-only access to the analyst's data. Names are the column labels without surrounding spaces."""

    def __init__(self, data: Any) -> None:
        self.frame = _as_pandas(data)
        self.labels = self.frame.columns.tolist()
        self.names = [str(label).strip() for label in self.labels]
        self._positions = {name: position for position, name in enumerate(self.names)}
        self._repeated = {name for name, count in Counter(self.names).items() if count > 1}
        self._series: dict[str, pd.Series] = {}
        self.preparation = Preparation()
        self.frequencies: Floats | None = None
        """How many rows each line stands for. None means one."""

    def __len__(self) -> int:
        return len(self.frame)

    def count(self, lines: Bools | None = None) -> int:
        """The number of rows that these lines, or all, stand for."""
        lines = np.ones(len(self), dtype=bool) if lines is None else lines
        return int(lines.sum()) if self.frequencies is None else round(self.frequencies[lines].sum())

    @cached_property
    def row_numbers(self) -> Ints:
        """Each row's number in the analyst's data, from 1."""
        return np.arange(1, len(self) + 1)

    @property
    def source(self) -> pd.DataFrame:
        """The analyst's own data frame, without the derived columns."""
        return self.frame.iloc[:, : len(self.names) - len(self.preparation.derived)]

    def with_column(self, name: str, values: Any) -> "Table":
        frame = self.frame.copy(deep=False)
        frame[self.label(name) if name in self._positions else name] = values
        return Table(frame)

    def filtered(self) -> "Table":
        """The rows that pass the analyst's filters, under their own numbers."""
        return self if (kept := self.preparation.kept) is None else self._take(kept)

    def expanded(self) -> "Table":
        """Each line repeated by its frequency, under its own number."""
        if self.frequencies is None:
            return self
        positions, shares = repetitions(self.frequencies)
        table = self._take(positions)
        table.frequencies = shares
        return table

    def _take(self, positions: Ints) -> "Table":
        table = Table(self.frame.iloc[positions])
        table.row_numbers, table.preparation = self.row_numbers[positions], replace(self.preparation, kept=None)
        table.frequencies = None if self.frequencies is None else self.frequencies[positions]
        return table

    @cached_property
    def _by_loose_name(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self._positions:
            groups.setdefault(loosely(name), []).append(name)
        return groups

    def has(self, name: object, *, exactly: bool = False) -> bool:
        text = str(name).strip()
        return text in self._positions or (not exactly and loosely(text) in self._by_loose_name)

    def find(self, name: object) -> str:
        """The column that the analyst means, whatever the letter case and spacing."""
        text = str(name).strip()
        matches = [text] if text in self._positions else self._by_loose_name.get(loosely(text), [])
        if not matches:
            raise unknown("column", text, self.names)
        if len(matches) > 1:
            raise InputError(f"'{text}' could be any of the columns {quoted(matches)}. Spell it exactly.")
        if matches[0] in self._repeated:
            raise InputError(f"More than one column is called '{matches[0]}'. Rename or remove one.")
        return matches[0]

    def label(self, name: str) -> Any:
        """The column's key in the analyst's own data frame."""
        return self.labels[self._positions[name]]

    def series(self, name: str) -> pd.Series:
        if name not in self._series:
            self._series[name] = self.frame[self.label(self.find(name))]
        return self._series[name]

    def dtype(self, name: str) -> Any:
        return self.series(name).dtype

    def numbers(self, name: str) -> tuple[Floats, Bools | None]:
        """The column as floats, NaN where there is no number; and which cells hold something else, if any."""
        column = self.series(name)
        if column.dtype.kind in "fiub":
            return column.to_numpy(np.float64), None
        if column.dtype.kind in "Mmc":
            return np.full(len(column), np.nan), column.notna().to_numpy()
        values, strays = parse_numbers(column.astype(object) if column.dtype == "category" else column)
        return values, strays if strays.any() else None

    def levels(self, name: str) -> Levels:
        """The column as categories, in the order of a categorical dtype or of a worded scale, or else sorted."""
        column = self.series(name)
        if column.dtype == "category":
            codes, uniques = column.cat.codes.to_numpy(), column.cat.categories
        else:
            try:
                codes, uniques = pd.factorize(column)
            except TypeError:  # lists and other unhashable cells
                codes, uniques = pd.factorize(column.map(str, na_action="ignore"))
        values = [value.item() if isinstance(value, np.generic) else value for value in uniques.tolist()]
        # A data frame has real nulls, so NA is a level like any other.
        present = [index for index, value in enumerate(values) if level_name(value)]
        if column.dtype != "category":
            numeric = all(isinstance(values[index], int | float) for index in present)
            present.sort(key=lambda index: values[index] if numeric else level_name(values[index]))
        ordered = bool(getattr(column.dtype, "ordered", False))
        texts = [level_name(values[index]) for index in present]
        if not ordered and (scale := scale_order([*dict.fromkeys(texts)])):
            step = {text: at for at, text in enumerate(scale)}
            ordered, present = True, sorted(present, key=lambda index: step[level_name(values[index])])
        # Cells that differ only in surrounding spaces are one level. The last slot serves code −1.
        recoded = np.full(len(values) + 1, -1)
        first: dict[str, tuple[int, Any]] = {}
        for index in present:
            recoded[index] = first.setdefault(level_name(values[index]), (len(first), values[index]))[0]
        return Levels(recoded[codes], list(first), [value for _, value in first.values()], ordered)


def _as_pandas(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=False)
    if hasattr(data, "collect"):  # a Polars LazyFrame
        data = data.collect()
    if hasattr(data, "to_pandas"):  # Polars and Arrow
        return data.to_pandas()
    if isinstance(data, dict):
        try:
            return pd.DataFrame(data)
        except ValueError as error:
            raise InputError(f"The columns do not form a table: {error}. Give lists of one length.") from error
    raise InputError(
        f"The data must be a pandas or Polars DataFrame, not {type(data).__name__}. "
        "To read a file, use quasireport.read_table."
    )
