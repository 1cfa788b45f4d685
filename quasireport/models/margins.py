"""The engine of every effect, in the manner of R's marginaleffects.

A `Margin` sets one predictor to the same value in every row, and leaves the other predictors as they are. Its `Grid`
holds the average predictions at some such values, with their gradients in the coefficients. An effect is a contrast of
two of them, on an `EffectScale`:

    grid = model.margins["age"].at([30, 50])
    grid.change()  # such as an odds ratio, with its interval
    grid.means.difference()  # the difference in average risk, with its delta-method interval
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints, thinned
from quasireport.families.common.fit import Estimate, Fit
from quasireport.models.fitted import FittedDesign
from quasireport.models.scales import Change, EffectScale, Increment
from quasireport.sample import Factor, Numeric, Sample
from quasireport.terms.design import Basis, NoCurve, Sweep

# An additive predictor's averages take in all rows, pooled into so many groups. Their gradients sample so many rows.
_MOST_ROWS = 10_000
# Within an interaction each value needs the basis of every row, so a grid samples the rows that fill so many cells.
# It counts as at least a few values, so that the short grids of page one and the tables share their rows.
_MOST_CELLS, _FEW_VALUES = 24_000_000, 8
# While a predictor's middle half is narrower than this, one unit is the step that people think in.
_FEW_UNITS = 40
# A step is cut until it no more than about doubles the response.
_LARGEST_LOG_CHANGE = 0.7


class Averages(NamedTuple):
    """One figure for each value of a grid, and its gradient in the coefficients."""

    values: Floats
    gradients: Floats
    fit: Fit

    def difference(self, start: int = 0, end: int = -1, per: float = 1.0, among: int = 2) -> Estimate:
        with np.errstate(invalid="ignore"):
            gradient, value = ((each[end] - each[start]) / per for each in (self.gradients, self.values))
            return self.fit.estimate(gradient, float(value), among)

    @property
    def margins_of_error(self) -> Floats:
        return self.fit.margins_of_error(self.gradients)

    @property
    def band(self) -> Floats:
        """Three rows: the figures, and the lower and upper ends of their 95% intervals."""
        return self.values + np.outer([0, -1, 1], self.margins_of_error)


@dataclass(frozen=True, eq=False)
class Margin:
    """One predictor of a model. The values of a factor are its level codes."""

    model: FittedDesign = field(repr=False)
    column: Numeric | Factor
    given: Mapping[str, Any] = field(default_factory=dict)
    """Other predictors that are set to one value in every row."""

    def at(self, values: Any) -> "Grid":
        return Grid(self, np.asarray(values, np.int64 if isinstance(self.column, Factor) else np.float64))

    @property
    def observed(self) -> Any:
        return self.model.sample.columns[self.column.name]

    @cached_property
    def two_values(self) -> Floats | None:
        """Those of a numeric predictor that has no others, such as 0 and 1."""
        ends = np.array([self.observed.min(), self.observed.max()])
        return ends if isinstance(self.column, Numeric) and np.isin(self.observed, ends).all() else None

    @property
    def levels(self) -> list[Any]:
        """A factor's codes, or a number's `two_values`. Any other number has none."""
        if isinstance(self.column, Factor):
            return [*range(len(self.column.levels))]
        return [] if self.two_values is None else self.two_values.tolist()

    def shown(self, value: float) -> float | str:
        """A level's name in place of its code."""
        return self.column.levels[int(value)] if isinstance(self.column, Factor) else float(value)

    @cached_property
    def partners(self) -> list[str]:
        """The predictors that share a term with this one, and are not `given`."""
        name = self.column.name
        shared = (other for c in self.model.design.coefficients if name in c.variables for other in c.variables)
        return [other for other in dict.fromkeys(shared) if other != name and other not in self.given]

    def within(self, other: str) -> "dict[str | float, Margin]":
        """At each level of another predictor, or at the two ends of its middle half."""
        levels = next((factor.levels for factor in self.model.design.factors if factor.name == other), None)
        values = enumerate(levels) if levels else ((end, end) for end in self.model.sample.middle(other))
        return {shown: replace(self, given={**self.given, other: value}) for value, shown in values}

    @cached_property
    def sweep(self) -> Sweep | NoCurve:
        """The predictor's curve, which is far quicker to evaluate than the whole basis."""
        if isinstance(self.column, Factor):
            return "categorical"
        sample, given = self.model.sample, {name: np.array([value]) for name, value in self.given.items()}
        return self.model.design.sweep(self.column.name, {**sample.columns, **given}, sample.multiplicity)

    @cached_property
    def scale(self) -> EffectScale:
        return EffectScale.of(self.model)

    def rows_at(self, values: Any) -> Floats:
        """The average row of the basis at each value, but for a constant. Their differences are the contrasts."""
        if isinstance(self.sweep, Sweep):
            rows = np.zeros((len(values), len(self.model.fit.params)))
            rows[:, self.sweep.columns] = self.sweep.basis(values)
            return rows
        if self.partners:
            return average_rows(self.model.design, self.rows(len(values)), self.column.name, values)
        # Without a partner, one row tells as much as all.
        return _basis_at(self.model.design, self._taken(np.zeros(len(values), np.int64)), self.column.name, values)

    def rows(self, values: int) -> Sample:
        """Those to average over, for a grid of so many values."""
        values = max(values, _FEW_VALUES, len(self.column.levels) if isinstance(self.column, Factor) else 0)
        most = max(_MOST_CELLS // (values * len(self.model.fit.params)), _MOST_ROWS // 5)
        most = most if self.partners or self.given else min(most, _MOST_ROWS)
        return self._taken(thinned(len(self.model.sample), most))

    def _taken(self, positions: Ints) -> Sample:
        some = self.model.sample.take(positions)
        return replace(some, columns={**some.columns, **{k: np.full(len(some), v) for k, v in self.given.items()}})

    @cached_property
    def rest(self) -> tuple[Floats, tuple[Floats, Floats] | None]:
        """The constant that `rows_at` lacks and, if the predictor is additive, what the others add to all the rows.

        The second is a distribution: values of the linear predictor, and the share of the rows at each.
        """
        model, sample, first = self.model, self.model.sample, self.observed[:1]
        if self.partners or self.given:
            return (average_rows(model.design, self.rows(1), self.column.name, first) - self.rows_at(first))[0], None
        values, shares, places = distribution(self.observed, sample.multiplicity)
        own = self.rows_at(values)
        others = model.fitted + sample.offset - (own @ model.fit.params)[places]
        return model.mean_row - shares @ own, distribution(others, sample.multiplicity)[:2]


@dataclass(frozen=True, eq=False)
class Grid:
    """A margin at some values. `start` and `end` are places among them."""

    margin: Margin
    values: Any

    @cached_property
    def rows(self) -> Floats:
        return self.margin.rows_at(self.values)

    @cached_property
    def heights(self) -> Floats:
        """The values of `equation`, but for a constant."""
        return self.rows @ self.margin.model.fit.params

    @cached_property
    def equation(self) -> Averages:
        """The average of the linear predictor, which is its value for an average row."""
        rows, fit = self.margin.rest[0] + self.rows, self.margin.model.fit
        return Averages(rows @ fit.params, rows, fit)

    @cached_property
    def average_row(self) -> Averages:
        """The prediction for that average row, in the response's own units."""
        (eta, rows, fit), mean = self.equation, self.margin.model.mean
        with np.errstate(all="ignore"):
            return Averages(mean(eta), rows * mean.slope(eta)[:, None], fit)

    @cached_property
    def means(self) -> Averages:
        """The average of what `predict` gives for the rows. That of relative odds, in matched sets, is geometric."""
        margin, model = self.margin, self.margin.model
        if model.is_linear or model.sample.dependence.sets is not None:
            return self.average_row
        some, count = margin.rows(len(self.values)), len(self.values)
        means, gradients = np.empty(count), np.empty_like(self.rows)
        shares = np.ones(len(some)) if some.multiplicity is None else some.multiplicity
        shares = shares / shares.sum()
        # Without a partner every row moves alike, so that the basis at one value serves for all.
        for batch in np.array_split(np.arange(count), count if margin.partners else 1):
            basis = _basis_at(model.design, some, margin.column.name, self.values[batch[0]])
            moved = self.rows[batch] - self.rows[batch[0]]
            eta = (moved @ model.fit.params)[:, None] + (basis @ model.fit.params + some.offset)
            slopes = np.where(model.mean.floored(eta) == eta, model.mean.slope(eta), 0) * shares
            means[batch], gradients[batch] = model.mean(eta) @ shares, slopes @ basis + slopes.sum(1)[:, None] * moved
        if len(some) < len(model.sample) and (others := margin.rest[1]):
            means = model.mean(self.heights[:, None] + others[0]) @ others[1]
        return Averages(means, gradients, model.fit)

    @property
    def level_shares(self) -> dict[str, Floats]:
        """For a response with ordered levels, the average probability of each."""
        model, name = self.margin.model, self.margin.column.name
        if not model.estimator.level_shares(self.heights):
            return {}
        some = self.margin.rows(len(self.values))
        eta = np.array([_basis_at(model.design, some, name, value) @ model.fit.params for value in self.values])
        return {level: np.average(p, 1, some.multiplicity) for level, p in model.estimator.level_shares(eta).items()}

    @property
    def band(self) -> Floats:
        """That of `means`, found on the equation's scale so that it holds only values that a mean can have."""
        mean, (values, gradients, fit) = self.margin.model.mean, self.means
        eta = mean.linear_predictor(values)
        with np.errstate(all="ignore"):
            ends = mean(Averages(eta, np.nan_to_num(gradients / mean.slope(eta)[:, None]), fit).band[1:])
        return np.array([values, *np.sort(ends, axis=0)])

    def slope(self, *, own_units: bool = False) -> Estimate:
        """The change per unit from the first value to the last: in the linear predictor, or for the `average_row`."""
        model, span = self.margin.model, self.values[-1] - self.values[0]
        if own_units and not model.mean.is_linear:
            return self.average_row.difference(per=span)
        return model.fit.estimate((self.rows[-1] - self.rows[0]) / span)

    def scale(self, start: int = 0, end: int = -1) -> EffectScale:
        """Under a floor or a power of the response, a difference is that of the two predictions themselves."""
        model, scale, rise = self.margin.model, self.margin.scale, self.heights[end] - self.heights[start]
        if scale.compounds or model.is_linear or abs(rise) < 1e-8 * abs(self.equation.values[end]):
            return scale
        with np.errstate(all="ignore"):
            values = self.average_row.values if model.sample.response.transformed else scale.factor * self.means.values
            factor = float((values[end] - values[start]) / rise)
        return scale._replace(factor=factor) if math.isfinite(factor) and factor else scale

    def difference(self, start: int = 0, end: int = -1, among: int = 2) -> Estimate:
        """Before the `EffectScale` is applied. `among` counts the levels whose pairs it must allow for."""
        if self.margin.scale.name == "points":
            return self.means.difference(start, end, among=among)
        return self.margin.model.fit.estimate(self.rows[end] - self.rows[start], among=among)

    def change(self, start: int = 0, end: int = -1, per: Increment | None = None, among: int = 2) -> Change:
        """The whole change from one value to the other, or that for each increment on the way."""
        fit, sample = self.margin.model.fit, self.margin.model.sample
        found = self.difference(start, end, among)
        scale = self.margin.scale if self.margin.scale.name == "points" else self.scale(start, end)
        value = 0.0 if found.estimate**2 * len(sample) <= sample.rounding_rss else found.estimate
        figures = np.array([value, math.nan, math.nan] if fit.perfect else [value, found.lower, found.upper])
        count = per.between(self.values[start], self.values[end]) if per else 1.0
        return scale.change(*figures / count, elasticity=bool(per and per.is_elasticity))

    @property
    def step(self) -> Increment:
        """A power of ten that fits into the middle half of the predictor's values."""
        margin, sample, name = self.margin, self.margin.model.sample, self.margin.column.name
        unit = Increment("points" if sample.is_percentage(name) else "units")
        room = unit.between(*sample.middle(name))
        room = min(room, 1) if room < _FEW_UNITS else room
        steepest = np.abs(margin.scale.factor * np.diff(self.heights) / np.diff(self.values)).max() * unit.length
        room = min(room, _LARGEST_LOG_CHANGE / steepest) if margin.scale.compounds and steepest else room
        # Whole numbers move by at least one.
        room = max(room, 1) if (margin.observed / unit.length % 1 == 0).all() else room
        return unit._replace(size=10.0 ** math.floor(math.log10(room) + 1e-9))

    def p_alike(self, places: Ints | slice = slice(None)) -> float:
        """Of Wald's F test that the equation is the same at all these places, with the model's own covariance."""
        return self.margin.model.fit.joint_test(self.rows[places][1:] - self.rows[places][0]).p


def average_rows(design: Basis, sample: Sample, variable: str, values: Iterable[float]) -> Floats:
    """For each value, the mean row of the basis if every row had that value."""
    return np.array([np.average(_basis_at(design, sample, variable, x), 0, sample.multiplicity) for x in values])


def _basis_at(design: Basis, sample: Sample, variable: str, value: Any) -> Floats:
    return design.basis({**sample.columns, variable: np.full(len(sample), value)}, len(sample))


def distribution(x: Any, weights: Floats | None) -> tuple[Any, Floats, Ints]:
    """The distinct values, their shares, and each row's place among them. Too many are pooled with their neighbours."""
    values, places = np.unique(x, return_inverse=True)
    if len(values) > _MOST_ROWS:
        places = places * _MOST_ROWS // len(values)
        values = np.bincount(places, x if weights is None else x * weights) / np.bincount(places, weights)
    totals = np.bincount(places, weights)
    return values, totals / totals.sum(), places
