"""Spurious regression: series that trend fit each other whether or not they are related, under any standard errors."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from quasireport.arrays import Floats, Ints
from quasireport.evidence.thresholds import RANDOM_WALK, SHORTEST_SERIES, STEADY_TREND
from quasireport.families.common.checks import LEVEL
from quasireport.families.common.projection import Orthonormal, Projection
from quasireport.models.model import Model
from quasireport.sample.dependence import Dependence


class SharedTrend(NamedTuple):
    """Predictors that trend along with the response, so that the fit may be spurious."""

    variables: tuple[str, ...]
    changes: float
    """The correlation of the fitted changes from row to row with the actual ones."""
    unsupported: bool
    """Whether the rows are known to be a series, and its changes bear out no relation."""


def find_shared_trend(model: Model, dependence: Dependence) -> SharedTrend | None:
    """Without a time column the order of the rows stands in, unless they are sorted by a column of the model."""
    if not model.estimator.additive_errors or model.fit.perfect or model.fit.df_resid < 3:
        return None
    sample, declared = model.sample, bool(dependence)
    columns = {column.name: sample.columns[column.name] for column in model.design.numeric}
    dependence = dependence or Dependence(times=np.arange(len(sample)))
    if dependence.previous is None or dependence.times is None or dependence.order is None:
        return None
    series = _Series(dependence.order, dependence.previous, dependence.times, dependence.groups)
    if not declared and any(_is_sorted(x) and not series.is_clock(x) for x in (sample.y, *columns.values())):
        return None
    if series.length < SHORTEST_SERIES or not series.trends(sample.y):
        return None
    # A predictor that is the time itself says openly that it is a trend.
    names = tuple(name for name, x in columns.items() if series.trends(x) and not series.is_clock(x))
    if not names:
        return None
    terms = sum(not set(c.variables).isdisjoint(names) for c in model.design.coefficients)
    # Many independent series do not wander together, and clustered errors know it.
    wander = model.covariance.kind not in ("cluster", "survey") and series.wanders(model.residuals, terms)
    if not (wander or _time_does_as_well(model, names, series.time)):
        return None
    changes = _correlation(series.changes(sample.y), series.changes(model.fitted))
    return SharedTrend(names, changes, declared and changes * math.sqrt(len(sample)) < 2)


class _Series:
    def __init__(self, order: Ints, previous: Ints, times: Ints, groups: Ints | None) -> None:
        self._order = order
        self._previous, self._groups = previous, np.zeros_like(times) if groups is None else groups
        self.length = len(times) / (previous < 0).sum()
        self.time = self._within(times.astype(np.float64))

    def _within(self, x: Floats) -> Floats:
        return x - (np.bincount(self._groups, x) / np.bincount(self._groups))[self._groups]

    def changes(self, x: Floats) -> Floats:
        return (x - x[self._previous])[self._previous >= 0]

    @cached_property
    def _strides(self) -> tuple[int, Ints]:
        """Over about a hundredth of a long series, where noise about a walk no longer hides it."""
        stride, earlier = max(1, round(self.length / 100)), np.full(len(self._previous), -1)
        order = self._order
        within = self._groups[order[stride:]] == self._groups[order[:-stride]]
        earlier[order[stride:][within]] = order[:-stride][within]
        return stride, earlier

    def wanders(self, x: Floats, terms: int = 0) -> bool:
        """Sargan and Bhargava's test does not tell it from a random walk."""
        x, (stride, earlier) = x / (np.abs(x).max() or 1.0), self._strides
        roughness, variation = ((x - x[earlier])[earlier >= 0] ** 2).sum(), (self._within(x) ** 2).sum()
        return bool(0 < roughness < variation * min(1, (RANDOM_WALK + 10 * terms) * stride / self.length))

    def trends(self, x: Floats) -> bool:
        steps = np.count_nonzero(self.changes(x))
        steady = abs(_correlation(self._within(x), self.time)) > STEADY_TREND
        # A column that seldom changes marks periods or groups.
        return bool(2 * steps > len(x)) and (steady or self.wanders(x))

    def is_clock(self, x: Floats) -> bool:
        return abs(_correlation(self._within(x), self.time)) > 0.99995


def _time_does_as_well(model: Model, names: tuple[str, ...], time: Floats) -> bool:
    """Beside a straight trend these predictors add nothing, while the trend adds to them."""
    sample = model.sample
    terms = model.design.term_values(sample.columns, len(sample))
    others = terms[:, [set(c.variables).isdisjoint(names) for c in model.design.coefficients]]

    def rss(*blocks: Floats) -> float:
        basis = np.column_stack(blocks)
        basis /= np.abs(basis).max(axis=0).clip(min=1e-300)
        return Projection(Orthonormal.of(basis, basis, intercept=True), sample.y - sample.y_mean).rss

    ones, df = np.ones(len(sample)), len(sample) - terms.shape[1] - 1
    whole = rss(ones, model.basis(), time)

    def p(without: float, count: int) -> float:
        return float(fdtrc(count, df, max(without / whole - 1, 0) * df / count))

    trend_adds = whole > 0 and p(rss(ones, model.basis()), 1) < LEVEL
    return bool(trend_adds and p(rss(ones, others, time), terms.shape[1] - others.shape[1]) > LEVEL)


def _is_sorted(x: Floats) -> bool:
    return bool((np.diff(x) >= 0).all() or (np.diff(x) <= 0).all())


def _correlation(x: Floats, y: Floats) -> float:
    x, y = x - x.mean(), y - y.mean()
    if not (x.any() and y.any()):
        return 0.0
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    return float(x @ y / math.sqrt((x @ x) * (y @ y)))
