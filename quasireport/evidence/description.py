"""The rows used, column by column, as the first table of a paper describes them."""

import math
from typing import Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.sample import Sample
from quasireport.sample.table import level_name

# A subject with more values gets no columns of its own.
_MOST_GROUPS = 5


class Moments(NamedTuple):
    mean: float
    sd: float


class LevelCount(NamedTuple):
    """The share is weighted by any sampling weights, as means are, and the rows are not."""

    rows: int
    share: float


class Described(NamedTuple):
    """A number has `moments` and a column of categories has `counts`: for all the rows, and then for each group."""

    column: str
    missing: int
    """Rows that were removed because they lack a value in it."""
    moments: tuple[Moments, ...] = ()
    quantiles: tuple[float, ...] = ()
    """The least value, the median and the greatest."""
    counts: dict[str, tuple[LevelCount, ...]] | None = None


class Description(NamedTuple):
    groups: dict[str, int]
    """The rows at each level of the subject."""
    columns: tuple[Described, ...]


def describe_rows(sample: Sample, subject: str | None) -> Description:
    response = sample.response
    columns: dict[str, Any] = {response.name: sample.observed, **dict(sample.companions.values())}
    columns |= {name: sample.columns[name] for name in sample.predictors}
    levels = {factor.name: dict(enumerate(factor.levels)) for factor in sample.factors}
    for name in (name for name in columns if name not in levels):
        if len(values := np.unique(columns[name])) <= (_MOST_GROUPS if name == subject else 2):
            levels[name] = {value: level_name(value) for value in values.tolist()}
    if response.outcomes and np.isin(sample.observed, (0, 1)).all():
        levels[response.name] = dict(enumerate(response.outcomes))
    # A fit codes some values alike: aliased levels and the reference, or all the ways of being censored.
    coded = [each.name for each in sample.companions.values() if each.name in levels and sample.table.has(each.name)]
    for name in coded + [factor.name for factor in sample.factors if factor.aliased]:
        found = sample.table.levels(name)
        columns[name] = found.codes[sample.rows - 1]
        levels[name] = {code: found.names[code] for code in np.unique(columns[name]).tolist()}
    by = levels[subject] if subject in levels and len(levels[subject]) <= _MOST_GROUPS else {}
    groups = [np.ones(len(sample), bool), *(columns[subject] == value for value in by if subject)]
    rows = [group * (1.0 if sample.frequencies is None else sample.frequencies) for group in groups]
    weights = [group * (1.0 if sample.multiplicity is None else sample.multiplicity) for group in groups]

    def described(name: str, x: Floats) -> Described:
        missing = sum(entry.count for entry in sample.removed if (entry.column, entry.reason) == (name, "missing"))
        if name not in levels:
            moments = tuple(_moments(x, w, n.sum()) for w, n in zip(weights, rows, strict=True))
            median = np.median(x) if sample.multiplicity is None else sample.quantiles(x, [0.5])[0]
            return Described(name, missing, moments, (float(x.min()), float(median), float(x.max())))
        counts: dict[str, tuple[LevelCount, ...]] = {}
        for value, level in levels[name].items():
            pairs, own = zip(weights, rows, strict=True), x == value
            counts[level] = tuple(LevelCount(round(n[own].sum()), float(w[own].sum() / w.sum())) for w, n in pairs)
        return Described(name, missing, counts=counts)

    sizes = {level: round(n.sum()) for level, n in zip(by.values(), rows[1:], strict=True)}
    return Description(sizes, tuple(described(*column) for column in columns.items() if not by or column[0] != subject))


def _moments(x: Floats, weights: Floats, rows: float) -> Moments:
    mean, size = float(np.average(x, weights=weights)), float(np.ptp(x)) or 1.0
    variance = np.average(((x - mean) / size) ** 2, weights=weights)
    return Moments(mean, size * math.sqrt(variance * rows / (rows - 1)) if rows > 1 else math.nan)
