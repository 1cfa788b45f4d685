"""The terms that a series gets from its dates: a trend, and the seasons that its spacing and length allow."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quasireport.expressions import values
from quasireport.expressions.expression import read_column
from quasireport.expressions.functions import DAY_NAMES, MONTH_NAMES, YEAR
from quasireport.sample.deriving import with_derived
from quasireport.sample.table import Table
from quasireport.tables.dates import DATE_ORDER_KEY


def _cycled(count: Any, length: int) -> Any:
    return count - length * np.floor(count / length)


def _month(days: Any) -> Any:
    """From 0 for January. Years are counted from 1 March 0000, so that a leap day comes last."""
    day = _cycled(np.floor(days) + 719_468, 146_097)  # of the calendar's 400 years
    year = np.floor((day - np.floor(day / 1460) + np.floor(day / 36_524) - np.floor(day / 146_096)) / 365)
    day = day - 365 * year - np.floor(year / 4) + np.floor(year / 100)
    return _cycled(np.floor((5 * day + 2) / 153) + 2, 12)


class Season(NamedTuple):
    names: tuple[str, ...]
    """The first that the table does not use already is taken."""
    function: str
    cycle: float
    steps: tuple[float, float]
    """The spacings of dates that it suits. Like the cycle, they are in days."""
    levels: tuple[str, ...]
    position: Callable[[Any], Any]
    """Among the levels, from the days since 1970. It is plain arithmetic, which a calculator can repeat."""


SEASONS = (
    Season(("quarter", "season"), "quarter", YEAR, (45, 200), tuple("1234"), lambda days: np.floor(_month(days) / 3)),
    Season(("month", "season"), "month_name", YEAR, (0, 45), MONTH_NAMES, _month),
    Season(("weekday", "day"), "day_name", 7, (0, 4), DAY_NAMES, lambda days: _cycled(np.floor(days) + 3, 7)),
    Season(
        ("hour", "hour_of_day"), "hour", 1, (0, 0.6), tuple(map(str, range(24))),
        lambda days: _cycled(np.floor(24 * days + 1e-6), 24),
    ),
)  # fmt: skip
# With fewer cycles a season could not be told from the trend. The first and last dates lie a little less far apart.
_FEWEST_CYCLES = 1.7


class Calendar(NamedTuple):
    """The columns that were derived from a column of dates."""

    dates: str
    trend: str
    origin: float | None
    """The day, counted from 1970, at which a trend in days is zero. None for a trend in years."""
    seasons: dict[str, Season]
    repeated: tuple[str, ...]
    """The table's own columns that only repeat the date's year, month and so on."""

    @property
    def names(self) -> list[str]:
        return [self.trend, *self.seasons]

    def trend_at(self, days: Any) -> Any:
        return 1970 + days / YEAR if self.origin is None else days - self.origin


def days_of(table: Table, name: str, order: str | None = None) -> np.ndarray | None:
    """Each row's date and hour as written, in days since 1970. None if the column holds no dates."""
    numbers, strays = table.numbers(name)
    present = numbers[np.isfinite(numbers)]
    # Whole years have no seasons, and make a trend as they are.
    if strays is None and ((present % 1 == 0) & (present < 10_000)).all():
        return None
    with suppress(ValueError):
        found = values.dates(read_column(table, name), table.frame.attrs.get(DATE_ORDER_KEY, order))
        return values.days(found, by_clock=True) if found.dated else None
    return None


def _quoted(name: str) -> str:
    return name if name.isidentifier() and name.isascii() else f"Q({name!r})"


def with_calendar(table: Table, name: str, response: str) -> Table:
    """With a trend and seasons from these dates, unless the analyst has derived some from them."""
    preparation = table.preparation
    if {name} in preparation.sources.values() or (days := days_of(table, name)) is None:
        return table
    rows = np.arange(len(table)) if preparation.kept is None else preparation.kept
    distinct = np.unique(days[rows := rows[~np.isnan(days[rows])]])
    if len(distinct) < 3:
        return table
    span, step, dates = float(np.ptp(distinct)), float(np.median(np.diff(distinct))), _quoted(name)
    origin = None if span > _FEWEST_CYCLES * YEAR else float(np.floor(distinct[0]))
    first = np.datetime64(int(origin or 0), "D")
    trend = _unused(table, name, ("trend",))
    texts = {trend: f"years({dates})" if origin is None else f"days({dates}) - days('{first}')"}
    seasons = {
        _unused(table, name, season.names): season
        for season in SEASONS
        if season.steps[0] < step <= season.steps[1] and span >= _FEWEST_CYCLES * season.cycle
        # A year with decimals names no day.
        if season.cycle == YEAR or table.numbers(name)[1] is not None or distinct[0] % 1 == step % 1 == 0
        if np.ptp(season.position(distinct)) > 0
    }
    wider = with_derived(table, texts | {own: f"{season.function}({dates})" for own, season in seasons.items()})
    others = [other for other in table.names if other not in (name, response) and table.names.count(other) == 1]
    parts = [pd.factorize(wider.series(own).iloc[rows])[0] for own in seasons]
    repeated = tuple(_repeats(table, others, rows, days[rows], parts))
    wider.preparation = replace(wider.preparation, calendar=Calendar(name, trend, origin, seasons, repeated))
    return wider


def _unused(table: Table, dates: str, names: tuple[str, ...]) -> str:
    name = next((name for name in names if not table.has(name)), f"{names[0]}_of_{dates}")
    return _unused(table, dates, (name,)) if table.has(name) else name


def _repeats(
    table: Table, names: Collection[str], rows: np.ndarray, days: np.ndarray, seasons: list[np.ndarray]
) -> Iterator[str]:
    """Columns that count the time, its years or its months, or have a value for each level of a season."""
    years = np.floor(days).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970
    parts = years, _month(days) + 1
    for name in names:
        numbers = table.numbers(name)[0][rows] if table.dtype(name).kind in "fiu" else np.zeros(len(rows))
        with np.errstate(all="ignore"):
            counts = any((numbers == part).all() for part in parts) or abs(np.corrcoef(numbers, days)[0, 1]) > 0.99999
        codes = table.levels(name).codes[rows] if table.series(name).iloc[rows[:200]].nunique() <= 24 else years * 0
        if counts or any(len({*pd.unique(24 * codes + own)}) == own.max() + 1 == len({*codes}) for own in seasons):
            yield name
