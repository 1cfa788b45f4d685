"""Which rows stay together when they are drawn or held out: none, those of a group, or those of a block of time."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from quasireport.arrays import Floats, Ints
from quasireport.errors import InputError
from quasireport.evidence.options import Resampling
from quasireport.evidence.results.resampled import Unit
from quasireport.models.model import Model
from quasireport.sample import Sample
from quasireport.tables import missing_cells

_FEWEST_BLOCKS = 8


@dataclass(frozen=True, eq=False)
class Units:
    kind: Unit
    column: str | None
    of_row: Ints
    """Each row's unit, from 0. Blocks are numbered in order of time."""
    times: Ints | None = None
    """For blocks, the rank of each row's time among the distinct times."""

    @property
    def count(self) -> int:
        return int(self.of_row.max()) + 1

    @property
    def order(self) -> Ints | None:
        """The rows' positions in order of time."""
        return None if self.times is None else np.argsort(self.times, kind="stable")

    @property
    def out_of_order(self) -> bool:
        """Whether neighbours in the table are not neighbours in time. Latest first is as good as earliest first."""
        steps = np.diff([] if self.times is None else self.times)
        return bool((steps > 0).any() and (steps < 0).any())


def find_units(model: Model, options: Resampling) -> Units:
    sample = model.sample
    if options.groups is not None:
        name = sample.table.find(options.groups)
        codes = sample.table.levels(name).codes[sample.rows - 1]
        _require_complete(sample, name, "group", codes < 0)
        return Units("groups", name, _ranks(codes))
    if options.time is not None:
        name = sample.table.find(options.time)
        units = _blocks(name, _ranks(_times(sample, name)), model.covariance.lags)
        if model.covariance.kind == "HAC" and units.out_of_order:
            raise InputError(
                f"HAC standard errors follow the order of the rows, and the rows are not in order of '{name}'. "
                f"Sort the table by '{name}' first."
            )
        return units
    if model.covariance.kind == "HAC":
        return _blocks(None, np.arange(len(sample)), model.covariance.lags)
    return Units("rows", None, np.arange(len(sample)))


def _blocks(column: str | None, times: Ints, lags: int | None) -> Units:
    """Blocks outlast the dependence that HAC errors allow for, and grow as the cube root of the series."""
    count = int(times.max()) + 1
    length = max(2 * count ** (1 / 3), (lags or 0) + 1)
    blocks = min(count, max(int(count / length), _FEWEST_BLOCKS))
    return Units("blocks", column, times * blocks // count, times)


def _ranks(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _require_complete(sample: Sample, name: str, what: str, missing: np.ndarray) -> None:
    if missing.any():
        raise InputError(
            f"The {what} column '{name}' is empty in row {sample.rows[missing.argmax()]} "
            f"({missing.sum():,} rows in all). Fill it in, or remove those rows."
        )


def _times(sample: Sample, name: str) -> Floats | Ints:
    cells = sample.table.series(name).iloc[sample.rows - 1]
    if cells.dtype.kind in "Mm" or isinstance(cells.dtype, pd.PeriodDtype) or getattr(cells.dtype, "ordered", False):
        codes = pd.factorize(cells, sort=True)[0]
        _require_complete(sample, name, "time", codes < 0)
        return codes
    numbers, strays = sample.table.numbers(name)
    if strays is None or not strays[sample.rows - 1].any():
        _require_complete(sample, name, "time", np.isnan(numbers[sample.rows - 1]))
        return _months_or_numbers(numbers[sample.rows - 1])
    codes, texts = pd.factorize(cells.astype(object), use_na_sentinel=False)
    _require_complete(sample, name, "time", missing_cells(pd.Series(texts, dtype=object))[codes])
    return _date_ranks(name, pd.Series(texts).astype(str).str.strip())[codes]


def _months_or_numbers(values: Floats) -> Floats:
    """Dates written 04.1959 are read as decimals, which would put every January before any February."""
    month = np.floor(values)
    year = (values - month) * 10_000
    dated = (month >= 1) & (month <= 12) & (year > 1799.5) & (year < 2199.5) & (np.abs(year - year.round()) < 1e-6)
    return 12 * year.round() + month if dated.all() else values


def _date_ranks(name: str, texts: pd.Series) -> Ints:
    """The order of distinct dates in text. Day and month are told apart by the values, never by a guess."""
    # pandas infers no format from a Japanese date or a two-digit year. Years from 69 are in the 1900s, as in POSIX.
    plain = texts.str.replace("[年月]", "-", regex=True).str.replace("日", "")
    for century, years in (("19", r"69|[7-9]\d"), ("20", r"\d\d")):
        plain = plain.str.replace(rf"^(\d\d?[-/.]\d\d?[-/.])({years})\b", rf"\g<1>{century}\2", regex=True)
    attempts: list[dict[str, object]] = [{"format": "ISO8601"}, {"dayfirst": True}, {"dayfirst": False}]
    readings = []
    for attempt in attempts:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pandas remarks on every format that it has to infer
            dates = pd.to_datetime(plain, errors="coerce", utc=True, **attempt)
        if dates.notna().all():
            readings.append(pd.factorize(dates, sort=True)[0])
            if "format" in attempt:
                break
    if not readings:
        raise InputError(
            f"The time column '{name}' holds '{texts[dates.isna()].iloc[0]}', which is not a number or a date in the "
            "form of the others. Write its dates as 2024-01-31."
        )
    if not np.array_equal(readings[0], readings[-1]):
        raise InputError(
            f"The dates in '{name}', such as '{texts.iloc[0]}', have another order if the day comes first than if "
            "the month does. Write them as 2024-01-31."
        )
    return readings[0]


@dataclass(frozen=True, eq=False)
class Cells:
    """The smallest sets of rows that any draw or fold takes whole: rows, groups, times, or bundles of units."""

    of_row: Ints
    unit: Ints
    """What a draw picks for each cell. Only the times of one block share a value."""
    bundled: bool = False

    @property
    def count(self) -> int:
        return len(self.unit)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.of_row)


def find_cells(units: Units, most: int | None, rng: np.random.Generator) -> Cells:
    """With more than `most`, units are bundled: at random or, if they are blocks of time, with their neighbours."""
    finest = units.of_row if units.times is None else units.times
    if most is None or finest.max() < most:
        unit = np.empty(finest.max() + 1, dtype=np.int64)
        unit[finest] = units.of_row
        return Cells(finest, unit)
    count = min(most, units.count)
    ranks = units.of_row if units.kind == "blocks" else rng.permutation(units.count)[units.of_row]
    return Cells(ranks * count // units.count, np.arange(count), bundled=count < units.count)
