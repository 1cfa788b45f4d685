"""Rows that are a dated series, or several series over the same dates."""

from collections.abc import Sequence

import numpy as np

from quasireport.kinds.columns import ColumnView
from quasireport.kinds.kind import DataKind, in_expression
from quasireport.kinds.words import CALENDAR, Vocabulary
from quasireport.sample.calendar import days_of
from quasireport.tables.dates import has_date_form

_FEWEST_DATES, _GLANCE = 12, 5
# In usual steps.
_WIDEST_GAP = 25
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
        days, accept = days_of(column.table, column.name), {"time": column.name}
        if days is None and (order := _gapless_order(column)):
            days, accept = days_of(column.table, column.name, order), accept | {"date_order": order}
        if days is not None and _is_series(days[column.rows], column):
            return DataKind("series", column.name, True, accept)
    return _split_dates([c for c in others if CALENDAR.within(c.name) and not _ATTRIBUTE.within(c.name) and c.counts])


def _split_dates(columns: Sequence[ColumnView]) -> DataKind | None:
    """Whole years that give each row its own date, alone or with a quarter or a month. The analyst must join them."""
    for year in (column for column in columns if 1500 < column.levels[0] < column.levels[-1] < 2200):
        months = {"1": np.ones(len(year.values))}
        for part in (column for column in columns if column.levels[0] == 1):
            if part.levels[-1] == 4:
                months[f"3*{in_expression(part.name)}-2"] = 3 * part.values - 2
            elif part.levels[-1] == 12:
                months[in_expression(part.name)] = part.values
        for text, month in months.items():
            times = 12 * year.values + month
            steps = np.diff(np.sort(times))
            if len(times) >= _FEWEST_DATES and steps.min() > 0 and np.mean(steps == steps.min()) >= _IN_ORDER:
                name = "joined_date" if year.table.has("date") else "date"
                accept = {"derive": f"{name}=100*{in_expression(year.name)}+{text}", "time": name}
                return DataKind("series", year.name, False, accept)
    return None


def _gapless_order(column: ColumnView) -> str | None:
    """01/02/1949 and its like are a series of months in one order, and in the other a few days of each January."""
    orders = []
    for order in ("dmy", "mdy"):
        if (days := days_of(column.table, column.name, order)) is not None:
            steps = np.diff(np.unique(days[~np.isnan(days)]))
            orders += [order] if steps.size and steps.max() < _WIDEST_GAP * np.median(steps) else []
    return orders[0] if len(orders) == 1 else None


def _is_dated(column: ColumnView) -> bool:
    """The first cells rule most text out, which saves reading the others."""
    return any(has_date_form(str(cell)) for cell in column.table.series(column.name).array[:_GLANCE])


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
