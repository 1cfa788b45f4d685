"""Rows that are a dated series, or several series over the same dates."""

from collections.abc import Sequence

import numpy as np

from quasireport.kinds.columns import ColumnView
from quasireport.kinds.kind import DataKind
from quasireport.kinds.words import CALENDAR, Vocabulary
from quasireport.sample.calendar import days_of
from quasireport.tables.dates import has_date_form

_FEWEST_DATES, _GLANCE = 12, 5
# This share of the steps from row to row go one way. The others may lead back to the start of another series.
_IN_ORDER = 0.9
# These dates are properties of a row, even in a table that they sort.
_ATTRIBUTE = Vocabulary(r".*birth.* born dob bday expir.* рожд.* .*(生年月日|誕生).*")


def find_series(others: Sequence[ColumnView]) -> DataKind | None:
    """The first column of dates that orders the rows, or that would if they had not been shuffled."""
    for column in others:
        if _ATTRIBUTE.within(column.name) or not (
            CALENDAR.within(column.name) if column.numeric else _is_dated(column)
        ):
            continue
        if (days := days_of(column.table, column.name)) is not None and _is_series(days[column.rows], column):
            return DataKind("series", column.name, True, {"time": column.name})
    return None


def _is_dated(column: ColumnView) -> bool:
    """The first cells rule most text out, which saves reading the others."""
    return any(has_date_form(str(cell)) for cell in column.table.series(column.name).head(_GLANCE))


def _is_series(days: np.ndarray, column: ColumnView) -> bool:
    dates, sizes = np.unique(present := days[~np.isnan(days)], return_counts=True)
    if len(dates) < _FEWEST_DATES or len(present) < _IN_ORDER * len(days):
        return False
    steps, moves = np.diff(dates), np.sign(np.diff(present))
    even = np.mean(np.abs(steps / np.median(steps) - 1) < 0.15) > 0.6
    if column.numeric and not (even or column.whole):  # any measurement may lie between 1500 and 2200
        return False
    ordered = max(np.mean(moves[moves != 0] == way) for way in (-1, 1)) >= _IN_ORDER
    # Dates that come by chance, as birthdays do, either leave gaps or are unevenly shared.
    return bool(ordered or (even and np.mean(sizes == np.median(sizes)) > 0.8))
