"""The columns as the detectors see them. Each property is computed once, and only if some detector asks."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from quasireport.arrays import Floats, Ints
from quasireport.sample import Table
from quasireport.sample.table import level_name

# The first rows of a column rule most kinds out, which saves reading the others.
_GLANCE = 64


@dataclass(frozen=True, eq=False)
class ColumnView:
    """One column, in the rows that have a response."""

    table: Table
    name: str
    rows: Ints | slice

    @cached_property
    def numeric(self) -> bool:
        dtype = self.table.dtype(self.name)
        if dtype.kind in "fiubMmc" or dtype == "category":
            return dtype.kind in "fiub"
        # Most text shows at a glance that it is no column of numbers.
        cells = np.asarray(self.table.series(self.name).array[:_GLANCE], dtype=object)
        first = [*map(level_name, cells[pd.notna(cells)])]
        digits = sum(text.lstrip("-+.")[:1].isdecimal() for text in first)
        return 2 * digits > len(first) and self.table.numbers(self.name)[1] is None

    @cached_property
    def values(self) -> Floats:
        """The numbers, or else the codes of the text. NaN where a cell is empty."""
        if not self.numeric:
            return np.where(self.codes < 0, np.nan, self.codes)
        values = self.table.numbers(self.name)[0][self.rows]
        return np.where(np.isinf(values), np.nan, values)

    @cached_property
    def present(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def whole(self) -> bool:
        if not self.numeric or not len(self.present):
            return False
        return self.present[0].is_integer() and bool((self.present == np.floor(self.present)).all())

    @cached_property
    def counts(self) -> bool:
        """Whether it holds whole numbers from zero up."""
        return self.whole and self.present.min() >= 0

    @cached_property
    def _factorized(self) -> tuple[Ints, np.ndarray]:
        if self.numeric:
            return pd.factorize(self.values, sort=True)
        cells = self.table.series(self.name).array[self.rows]
        try:
            codes, levels = cells.factorize()
        except TypeError:  # lists and other unhashable cells
            codes, levels = pd.factorize(np.array([str(cell) for cell in cells], dtype=object))
        return codes, np.asarray(levels, dtype=object)

    @property
    def codes(self) -> Ints:
        """From 0, in the order of the numbers or of the text's first appearance. An empty cell has −1."""
        return self._factorized[0]

    @property
    def levels(self) -> np.ndarray:
        return self._factorized[1]

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows at each level."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))

    @cached_property
    def ranks(self) -> Floats:
        """From 0 to 1. Ties share their mean rank, and an empty cell has a half."""
        return np.append((np.cumsum(self.sizes) - self.sizes / 2) / max(self.sizes.sum(), 1), 0.5)[self.codes]

    @cached_property
    def first_rows(self) -> Ints:
        """For each row, the position of the first one that has its level."""
        first = np.zeros(len(self.levels) + 1, dtype=np.int64)
        first[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return first[self.codes]

    def is_constant_within(self, groups: "ColumnView") -> bool:
        """Whether the rows of each group share one value of this column."""
        for rows in (groups.repeats[:_GLANCE], groups.repeats):
            if (np.abs(self.values[rows] - self.values[groups.first_rows[rows]]) > 0).any():
                return False
        return True

    @cached_property
    def repeats(self) -> Ints:
        """The positions of the rows whose level has occurred before."""
        return np.flatnonzero((self.first_rows != np.arange(len(self.codes))) & (self.codes >= 0))


def read_columns(table: Table, response: str, ignored: Collection[str] = ()) -> tuple[ColumnView, list[ColumnView]]:
    """The response, and the other columns."""
    present = ~np.isnan(ColumnView(table, response, slice(None)).values)
    rows = slice(None) if present.all() else np.flatnonzero(present)
    names = [
        name for name, times in Counter(table.names).items() if times == 1 and name != response and name not in ignored
    ]
    return ColumnView(table, response, rows), [ColumnView(table, name, rows) for name in names]
