"""Which rows belong together, and in what order: the groups and times that the analyst declared."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from quasireport.arrays import Floats, Ints, sums_by
from quasireport.errors import InputError
from quasireport.sample.groupings import Grouping
from quasireport.sample.table import Table
from quasireport.tables import missing_cells
from quasireport.tables.dates import DATE_ORDER_KEY, months_or_numbers, read_dates

_FEWEST_BLOCKS = 8


@dataclass(frozen=True, eq=False)
class Dependence:
    """With neither groups nor times, the rows are independent. Both are ranks from 0."""

    groups: Ints | None = None
    times: Ints | None = None
    groups_name: str | None = None
    time_name: str | None = None
    """None beside `times` means the order of the rows."""
    random: tuple[Grouping, ...] = ()
    """The levels that have random effects. Each lies within `groups`."""
    sets: Ints | None = None
    sets_name: str | None = None
    """Matched sets, each with an intercept of its own that is never estimated. They lie within any groups."""

    def __bool__(self) -> bool:
        return self.times is not None or self.clusters is not None

    def take(self, positions: Ints) -> "Dependence":
        every = self.groups, self.times, self.sets
        groups, times, sets = (None if ranks is None else _ranks(ranks[positions]) for ranks in every)
        return replace(
            self, groups=groups, times=times, sets=sets, random=tuple(each.take(positions) for each in self.random)
        )

    @property
    def slopes(self) -> set[str]:
        """The predictors that have random slopes."""
        return {name for level in self.random for name in level.term.slopes}

    @cached_property
    def blocks(self) -> Ints | None:
        """Runs of consecutive times, whose length grows as the cube root of the series'."""
        if self.times is None:
            return None
        count = int(self.times.max()) + 1
        return self.times * min(count, max(int(count ** (2 / 3) / 2), _FEWEST_BLOCKS)) // count

    @property
    def clusters(self) -> Ints | None:
        """The sets of rows that can be taken as independent of each other: groups, matched sets, or blocks of time."""
        return next((each for each in (self.groups, self.sets) if each is not None), self.blocks)

    def design_effect(self, scores: Floats) -> float:
        """How many times the variance of the columns' sums exceeds that of independent rows, and at least 1."""
        if self.clusters is None:
            return 1.0
        centred = (scores - scores.mean(axis=0)).reshape(len(scores), -1)
        count = len(sums := sums_by(self.clusters, centred))
        return max(1.0, float((sums**2).sum() / ((centred**2).sum() or 1.0)) * count / max(count - 1, 1))

    @cached_property
    def order(self) -> Ints | None:
        """The rows' positions, group by group, in order of time."""
        if self.times is None:
            return None
        return np.lexsort((self.times,) if self.groups is None else (self.times, self.groups))

    @cached_property
    def previous(self) -> Ints | None:
        """The position of the row before each one in its group, or -1. None unless the times form series."""
        if self.times is None or self.order is None:
            return None
        follows = np.ones(len(self.order) - 1, bool) if self.groups is None else np.diff(self.groups[self.order]) == 0
        if (np.diff(self.times[self.order])[follows] == 0).any():
            return None
        previous = np.full(len(self.order), -1)
        previous[self.order[1:][follows]] = self.order[:-1][follows]
        return previous


def read_dependence(
    table: Table, rows: Ints, groups: str | None, time: str | None, *, in_order: bool = False
) -> Dependence:
    """For the rows with these numbers. `in_order` takes their order for that of time, if no column gives it."""
    found = Dependence(times=np.arange(len(rows)) if in_order else None)
    if groups is not None:
        name = table.find(groups)
        codes = table.levels(name).codes[rows - 1]
        _require_complete(rows, name, "group", codes < 0)
        if codes.min() == codes.max():
            raise InputError(f"The rows used all have one value of '{name}', so they form no groups. Drop --groups.")
        found = replace(found, groups=_ranks(codes), groups_name=name)
    if time is not None:
        name = table.find(time)
        times = _ranks(_times(table, rows, name))
        if not times.any():
            raise InputError(f"The rows used all have one value of '{name}', so they have no order. Drop --time.")
        found = replace(found, times=times, time_name=name)
    return found


def _ranks(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _require_complete(rows: Ints, name: str, what: str, missing: np.ndarray) -> None:
    if missing.any():
        raise InputError(
            f"The {what} column '{name}' is empty in row {rows[missing.argmax()]} "
            f'({missing.sum():,} rows in all). Fill it in, or pass --where "notna(`{name}`)".'
        )


def _times(table: Table, rows: Ints, name: str) -> Floats | Ints:
    cells = table.series(name).iloc[rows - 1]
    if cells.dtype.kind in "Mm" or isinstance(cells.dtype, pd.PeriodDtype) or getattr(cells.dtype, "ordered", False):
        codes = pd.factorize(cells, sort=True)[0]
        _require_complete(rows, name, "time", codes < 0)
        return codes
    numbers, strays = table.numbers(name)
    if strays is None or not strays[rows - 1].any():
        _require_complete(rows, name, "time", np.isnan(numbers[rows - 1]))
        return months_or_numbers(numbers[rows - 1])
    codes, texts = pd.factorize(cells.astype(object), use_na_sentinel=False)
    _require_complete(rows, name, "time", missing_cells(pd.Series(texts, dtype=object))[codes])
    try:
        dates = read_dates([*map(str, texts)], table.frame.attrs.get(DATE_ORDER_KEY), for_sorting=True)
    except ValueError as error:
        raise InputError(f"In the time column '{name}', {error}.") from error
    return dates.instants.asi8[codes]
