"""One predictor's effect with the others held at their average, beside what the rows show of it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.models.margins import Margin, partners_of
from quasireport.models.model import Model
from quasireport.models.profiles import average_rows
from quasireport.models.ratios import average_at
from quasireport.sample import Factor


class LevelEffects(NamedTuple):
    fit: Floats
    interval: tuple[Floats, Floats] | None
    """Through a link, the ends of each level's 95% interval."""
    partial_residuals: Floats | None
    """Without a link, those of the rows that were asked for."""


class PartialEffect:
    """Results are in the response's own units if `own_units`, and through a link they are average predictions.

    `partners` are other predictors that are held at chosen values, and so are not averaged over.
    """

    def __init__(self, model: Model, variable: str, *partners: str) -> None:
        self._model, self._variable, self._held = model, variable, (variable, *partners)
        self._link, self._response = model.fit.solution, model.sample.response
        self._values = model.sample.columns[variable]
        self.logarithmic = self._response.transform.power == 0 and not self._response.shift
        # A negative power or a shifted logarithm would send some partial residuals to infinity.
        self.own_units = self.logarithmic or self._response.transform.power in (0.5, 1)
        self._unit = 100 if self._response.outcomes else 1

    def curve(self, x: Floats) -> dict[str, Floats]:
        """The fit, its chord, and the lower and upper ends of its 95% band."""
        shift, table = self._shift(x), self._model.profile(self._variable, x)
        return {name: self._converted(table[name].to_numpy() + shift) for name in ("fit", "chord", "lower", "upper")}

    def curve_of(self, model: Model, x: Floats) -> Floats:
        """The fit of this model or of a rival, in the same units."""
        return self._converted(model.profile_of(self._variable).at(x))

    def curve_given(self, held: Mapping[str, Any], x: Floats) -> Floats:
        return self._converted(Margin(self._model, self._variable, held).fit(x))

    @property
    def usual_range(self) -> tuple[float, float]:
        """Of the predictor, without its farthest 1% on each side."""
        low, high = np.quantile(self._values, [0.01, 0.99])
        return (low, high) if low < high else (self._values.min(), self._values.max())

    def partial_residuals(self, rows: Ints) -> Floats:
        """Through a link one row's residual has no place on this scale, so each row lies on the curve."""
        if not len(rows):  # a spline cannot be evaluated on no values
            return np.empty(0)
        residuals = 0 if self._link else self._model.residuals[rows]
        return self._converted(self._model.profile_of(self._variable).at(self._values[rows]) + residuals)

    def grouped(self) -> tuple[Floats, Floats]:
        """Through a link, for groups of neighbouring rows: the predictor's mean, and the mean fit moved by the
        group's observed total against the expected one."""
        assert self._link is not None
        values, groups = self._values, _neighbours(self._values)
        y, mean, weights = self._link.sample.y, self._link.mean, self._link.sample.row_weights

        def excess(observed: Floats, expected: Floats) -> Floats:
            return np.log(
                (np.bincount(groups, weights * observed) + 0.1) / (np.bincount(groups, weights * expected) + 0.1)
            )

        fit = self._model.profile_of(self._variable).at(values) + self._shift(values)
        moved = excess(y, mean) - (excess(1 - y, 1 - mean) if self._response.outcomes else 0)
        counts = np.bincount(groups)
        return np.bincount(groups, values) / counts, np.bincount(groups, self._converted(fit + moved[groups])) / counts

    def at_levels(self, levels: Floats | Ints, rows: Ints) -> LevelEffects:
        """`levels` are a factor's codes, or the two values of a number, in rising order."""
        model, places = self._model, np.asarray(np.searchsorted(levels, self._values))
        fit = Margin(model, self._variable).fit(levels)
        fit += model.fitted.mean() - fit[places].mean()
        if not self._link:
            return LevelEffects(self._converted(fit), None, self._converted(fit[places[rows]] + model.residuals[rows]))
        averages = average_rows(model.design, model.sample.take(rows), self._variable, levels)
        margins = model.fit.critical * np.array([model.fit.estimate(row).std_error for row in averages])
        interval = self._converted(fit - margins), self._converted(fit + margins)
        return LevelEffects(self._converted(fit), interval, None)

    def _converted(self, values: Floats) -> Floats:
        """From the model's scale."""
        if self._link:
            grid = np.unique(values) if values.size <= 500 else np.quantile(values, np.linspace(0, 1, 500))
            means = self._link.distribution.mean(grid[:, None] + self._rest).mean(axis=1)
            return np.interp(values, grid, means * self._unit)
        with np.errstate(over="ignore"):
            return self._response.original(values) if self.own_units else values

    @cached_property
    def _rest(self) -> Floats:
        """What the other predictors add to each row, as some quantiles. A mean through a link is averaged over them."""
        model = self._model
        rest, sample = model.fitted.copy(), model.sample
        for name in self._held:
            if name in model.effects:
                rest -= model.effects[name].rise(sample.columns[name])
            elif factor_named(model, name):
                codes = sample.columns[name]
                rest -= (Margin(model, name).contrasts(np.arange(codes.max() + 1)) @ model.fit.params)[codes]
        rest += sample.offset - np.average(rest, weights=sample.weights)
        return np.quantile(rest, (np.arange(400) + 0.5) / 400)

    def _shift(self, x: Floats) -> Floats | float:
        """What to add to a profile for it to convert to the average prediction, where the predictor interacts."""
        model, name, values = self._model, self._variable, self._values
        if self._link is None or not partners_of(model, name):
            return 0.0
        shares = np.linspace(0, 1, 21)
        knots = np.unique([np.quantile(values, shares), values.min() + shares * np.ptp(values)])
        means = [average_at(model.design, self._link, name, knot).mean for knot in knots]
        profile = model.profile_of(name).at(knots)
        grid = np.linspace(profile.min() - 10, profile.max() + 10, 500)
        return np.interp(x, knots, np.interp(means, self._converted(grid) / self._unit, grid) - profile)


def factor_named(model: Model, variable: str) -> Factor | None:
    return next((factor for factor in model.design.factors if factor.name == variable), None)


def two_values(model: Model, variable: str) -> Floats | None:
    """Those of a numeric predictor that has no others, such as 0 and 1. Nothing lies between them to draw."""
    x = model.sample.columns[variable]
    ends = np.array([x.min(), x.max()])
    return ends if not factor_named(model, variable) and np.isin(x, ends).all() else None


def _neighbours(values: Floats) -> Ints:
    """Runs of neighbouring values, of about equal size but for the tails, which are cut finer."""
    count = min(max(len(values) // 20, 3), 14)
    shares = (1 - np.cos(np.pi * np.arange(1, count) / count)) / 2 if count == 14 else np.arange(1, count) / count
    return np.unique(np.searchsorted(np.quantile(values, shares), values), return_inverse=True)[1]
