"""Dates and times that are written as text. Day and month are told apart by the cells, never by a guess."""

import datetime
import re
import unicodedata
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quasireport.errors import InputError

DATE_ORDERS = ("dmy", "mdy", "ymd")
DATE_ORDER_KEY = "quasireport.date_order"
"""Where a data frame's attrs hold the order that the analyst gave."""

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: month for month, name in enumerate(_NAMES.split(), 1) for size in (3, 4, None)}
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at|m|г|[年月日火水木金土曜]+")
_TIME = (
    r"(?:^|[ t,:_日])(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)


class Dates(NamedTuple):
    clock: pd.DatetimeIndex
    """As written. The parts of a date, such as its hour, are taken from this."""
    instants: pd.DatetimeIndex
    """In UTC if the dates name a time zone. Their order and their differences are taken from this."""
    zoned: bool = False
    order: str | None = None
    """Of day, month and year, where it was given or the cells prove it."""
    dated: bool = True
    """False for times of day alone."""

    @property
    def ndim(self) -> int:
        return 1

    @classmethod
    def stored(cls, times: pd.DatetimeIndex) -> "Dates":
        zoned = times.tz is not None
        return cls(times.tz_localize(None), times.tz_convert(None) if zoned else times, zoned)

    def take(self, positions: Any) -> "Dates":
        """Position −1 gives a missing date."""
        clock, instants = (times.take(positions, fill_value=pd.NaT) for times in self[:2])
        return self._replace(clock=clock, instants=instants)


def read_dates(texts: list[str], order: str | None = None, *, for_sorting: bool = False) -> Dates:
    """`for_sorting` accepts dates that read two ways, if both put them in one order. Others raise a ValueError."""
    cells = pc.utf8_lower(pa.array(texts, pa.string()))
    cells = pc.replace_substring_regex(cells, r"(\d)t(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
    seconds, offsets = _times_of_day(cells)
    # A long series of time stamps has few distinct days, and each is read once.
    codes, written = pd.factorize(pc.replace_substring_regex(cells, _TIME, " ").to_numpy(zero_copy_only=False))
    if (zoned := ~np.isnan(offsets)).any() and not zoned.all():
        raise ValueError(f"'{texts[zoned.argmax()]}' has a time zone and '{texts[zoned.argmin()]}' has none")
    dated = not texts or any(day.strip() for day in written) or bool(np.isnan(seconds).any())
    days = _standard_days(written) if dated else np.zeros(len(written), "datetime64[us]")
    if days is None:
        examples = [texts[row] for row in np.unique(codes, return_index=True)[1]]
        days, order = _calendar_days([*map(_fields, written)], examples, order, for_sorting)
    clock = pd.DatetimeIndex(days[codes] + np.nan_to_num(seconds * 1e6).round().astype("timedelta64[us]"))
    return Dates(clock, clock - np.nan_to_num(offsets).astype("timedelta64[m]"), bool(zoned.any()), order, dated)


def _standard_days(written: Any) -> Any:
    """Most dates are written as 2024-01-31, which NumPy reads quickly. None for any other form."""
    with suppress(ValueError):
        if all(re.fullmatch(r"\d{4}-\d\d-\d\d ?", day) for day in written):
            return np.array([day.strip() for day in written], "datetime64[us]")
    return None


def _calendar_days(days: list[list[str]], texts: list[str], order: str | None, for_sorting: bool) -> tuple[Any, Any]:
    """The days under the one order that suits all of them, and that order if no other does."""
    readings = {way: _days(days, way) for way in ([order] if order else DATE_ORDERS)}
    valid = {way: np.array(found, "datetime64[us]") for way, found in readings.items() if None not in found}
    if not valid:
        stray = texts[min(readings.values(), key=lambda found: found.count(None)).index(None)]
        wanted = f"the order {order}. Pass another --date-order, or write" if order else "the form of the others. Write"
        raise ValueError(f"'{stray}' is not a number or a date in {wanted} dates as 2024-01-31")
    # 13/02/24 could be in 2013, but that is likely only if it brings the dates much closer together.
    if len(valid) > 1 and "ymd" in valid:
        numeric = all(map(str.isdecimal, days[0]))
        if not (numeric and 2 * np.ptp(valid["ymd"]) < np.ptp(next(iter(valid.values())))):
            del valid["ymd"]
    first, *others = valid.values()
    if not order and _lack_years(days, first):
        raise ValueError(f"'{texts[0]}' could be a month, or a day with no year. For months, pass --date-order mdy")
    for other in others:
        if (differs := first != other).any() and not (for_sorting and (first.argsort() == other.argsort()).all()):
            raise ValueError(
                f"in '{texts[differs.argmax()]}', day and month are unclear. Pass --date-order dmy if the day comes "
                "first, mdy if the month does, or ymd (date_order= in Python)"
            )
    return first, None if others else next(iter(valid))


def months_or_numbers(values: Any) -> Any:
    """Dates written 04.1959 are read as decimals, which would sort every January before any February."""
    month = np.floor(values)
    year = (values - month) * 10_000
    dated = (month >= 1) & (month <= 12) & (year > 1799.5) & (year < 2199.5) & (np.abs(year - year.round()) < 1e-6)
    return 12 * year.round() + month if (dated | np.isnan(values)).all() else values


def dates_of_numbers(values: Any) -> pd.DatetimeIndex | None:
    """For 20240131, 202401, 01.2024, or a year with decimals, as R writes February 1949 as 1949.083."""
    present = (values := np.where(np.isfinite(values), values, np.nan))[~np.isnan(values)]
    if (months := months_or_numbers(values)) is not values:
        values = present = (months - 1) / 12
    if not ((present < 1500) | (present > 2200)).any():
        months = np.floor(12 * values + 0.06)  # the decimals may have been rounded down
        start, end = ((months + ahead - 12 * 1970).astype("datetime64[M]").astype("datetime64[s]") for ahead in (0, 1))
        share = np.where(12 * values - months < 0.06, 0, 12 * values - months)
        return pd.DatetimeIndex(start + (end - start) * share)
    for form, unit in (("%Y%m", 100), ("%Y%m%d", 10_000)):
        if ((present % 1 == 0) & (present > 1500 * unit) & (present < 2200 * unit)).all():
            with suppress(ValueError):
                return pd.DatetimeIndex(pd.to_datetime(pd.array(values, "Int64").astype("string"), format=form))
    return None


def has_date_form(text: str) -> bool:
    if not any(map(str.isnumeric, text)):
        return False
    fields = _fields(re.sub(_TIME, " ", re.sub(r"(\d)t\d{6}", r"\1 00:00", text.lower())))
    return any(_parts(fields, order) for order in DATE_ORDERS)


def with_date_order(frame: pd.DataFrame, order: str | None) -> pd.DataFrame:
    """The same rows, with the analyst's order for their dates."""
    if order is None:
        return frame
    if order not in DATE_ORDERS:
        raise InputError(f"The date order is dmy, mdy or ymd, not '{order}'.")
    frame = frame.copy(deep=False)
    frame.attrs = {**frame.attrs, DATE_ORDER_KEY: order}
    return frame


def _times_of_day(cells: pa.Array) -> tuple[Any, Any]:
    """The seconds since midnight and the minutes ahead of UTC, each NaN where it is not written."""
    found = pc.extract_regex(cells, _TIME)
    hour, minute, second, half, zone, sign, hours, minutes = (part.fill_null("") for part in found.flatten())
    hour, minute, second, hours, minutes = (
        pc.utf8_lpad(pc.replace_substring(part, ",", "."), 1, "0").cast(pa.float64()).to_numpy()
        for part in (hour, minute, second, hours, minutes)
    )
    half, zone, sign = (part.to_numpy(zero_copy_only=False) for part in (half, zone, sign))
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    seconds = np.where(found.is_valid(), 3600 * hour + 60 * minute + second, np.nan)
    return seconds, np.where((zone != "") | (sign != ""), (60 * hours + minutes) * np.where(sign == "-", -1, 1), np.nan)


def _fields(day: str) -> list[str]:
    """The numbers and the month's name in a date. A quarter or a year stands for its first month."""
    day = re.sub(r"^\s*(\d{4})(\d\d)(\d\d)\s*$", r"\1-\2-\3", unicodedata.normalize("NFKC", day))
    day = re.sub(r"q([1-4])\b", lambda quarter: f" {3 * int(quarter[1]) - 2} ", day)
    fields = [field for field in re.findall(r"\d+|[^\W\d]+", day) if not _FILLER.fullmatch(field)]
    return [*fields, "1"] if [*map(len, fields)] == [4] else fields


def _days(days: list[list[str]], order: str) -> list[Any]:
    """Each date if the column is in this order, or None. All two-digit years fall within one run of a hundred."""
    parts = [_parts(fields, order) for fields in days]
    short = sorted({int(year) for year, *_ in filter(None, parts) if len(year) == 2}) or [0]
    # The hundred years end at the widest gap between the years, so that 68 and 69 are neighbours, as are 99 and 00.
    last = short[np.diff([*short, short[0] + 100]).argmax()]
    last += 2000 if last < 50 else 1900
    found: list[Any] = [None] * len(days)
    for index, (year, month, day) in ((index, part) for index, part in enumerate(parts) if part):
        with suppress(ValueError):
            found[index] = datetime.date(int(year) if len(year) == 4 else last - (last - int(year)) % 100, month, day)
    return found


def _parts(fields: list[str], order: str) -> tuple[str, int, int] | None:
    """Year, month and day. Only three numbers that do not start with a full year are bound to the given order."""
    bound = len(fields) == 3 and all(map(str.isdecimal, fields)) and len(fields[0]) < 4
    for way in [order] if bound else [order, *DATE_ORDERS]:
        named = dict(zip(way if len(fields) == 3 else way.replace("d", ""), fields, strict=False))
        year, month, day = named.get("y", ""), named.get("m", ""), named.get("d", "1")
        month = str(_MONTHS.get(month, month))
        if len(fields) < 4 and re.fullmatch(r"(\d\d){1,2} (0?[1-9]|1[0-2]) \d\d?", f"{year} {month} {day}"):
            return year, int(month), int(day)
    return None


def _lack_years(days: list[list[str]], as_months: Any) -> bool:
    """Whether cells such as Jan-19 leave fewer gaps as the days of one year than as months."""
    if not all(len(fields) == 2 and not re.search(r"\d{4}", " ".join(fields)) for fields in days):
        return False
    years, months = np.divmod(as_months.astype("datetime64[M]").astype(int) + 1970 * 12, 12)
    day = years % 100
    return bool(((day >= 1) & (day <= 31)).all() and np.ptp(30 * months + day) < np.ptp(12 * years + months))
