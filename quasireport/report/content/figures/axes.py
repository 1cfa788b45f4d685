"""The axes of an effect's plot: in the columns' own units, and logarithmic where the model is."""

from functools import cached_property

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.language import Text
from quasireport.models.margins import Margin, partners_of
from quasireport.models.ratios import average_at
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import Canvas


class EffectAxes:
    def __init__(self, study: StudyResults, variable: str, *partners: str) -> None:
        self._study, self._variable, self._response = study, variable, study.sample.response
        found = next(entry for entry in study.evidence.associations if entry.variable == variable)
        self.log_x = found.increment.is_ratio and found.jump is None
        self.log_y = self._response.transform.power == 0 and not self._response.shift
        self._own_units = self.log_y or self._response.transform.power in (0.5, 1)
        self._fit, self._held = study.model.fit.solution, (variable, *partners)
        self._unit = 100 if self._response.outcomes else 1

    @cached_property
    def _rest(self) -> Floats:
        """What the other predictors add to each row, as some quantiles. A mean through a link is averaged over them."""
        model = self._study.model
        rest, sample = model.fitted.copy(), model.sample
        for name in self._held:
            if name in model.effects:
                rest -= model.effects[name].rise(sample.columns[name])
            elif any(factor.name == name for factor in model.design.factors):
                codes = sample.columns[name]
                rest -= (Margin(model, name).contrasts(np.arange(codes.max() + 1)) @ model.fit.params)[codes]
        rest += sample.offset - np.average(rest, weights=sample.weights)
        return np.quantile(rest, (np.arange(400) + 0.5) / 400)

    def shift(self, x: Floats) -> Floats | float:
        """What to add to a profile for `y` to give the average prediction, where the predictor interacts."""
        model, name = self._study.model, self._variable
        if self._fit is None or not partners_of(model, name):
            return 0.0
        values, shares = model.sample.columns[name], np.linspace(0, 1, 21)
        knots = np.unique([np.quantile(values, shares), values.min() + shares * np.ptp(values)])
        means = [average_at(model.design, self._fit, name, knot).mean for knot in knots]
        profile = model.profile_of(name).at(knots)
        grid = np.linspace(profile.min() - 10, profile.max() + 10, 500)
        return np.interp(x, knots, np.interp(means, self.y(grid) / self._unit, grid) - profile)

    def grouped(self, groups: Ints, fit: Floats) -> Floats:
        """What each group of rows shows: its mean `fit`, moved by its observed total against the expected one."""
        assert self._fit is not None
        y, mean, weights = self._fit.sample.y, self._fit.mean, self._fit.sample.row_weights

        def excess(observed: Floats, expected: Floats) -> Floats:
            return np.log(
                (np.bincount(groups, weights * observed) + 0.1) / (np.bincount(groups, weights * expected) + 0.1)
            )

        moved = excess(y, mean) - (excess(1 - y, 1 - mean) if self._response.outcomes else 0)
        return np.bincount(groups, self.y(fit + moved[groups])) / np.bincount(groups).clip(min=1)

    def y(self, values: Floats) -> Floats:
        """From the model's scale."""
        if self._fit:
            values = np.asarray(values)
            grid = np.unique(values) if values.size <= 500 else np.quantile(values, np.linspace(0, 1, 500))
            means = self._fit.distribution.mean(grid[:, None] + self._rest).mean(axis=1)
            return np.interp(values, grid, means * self._unit) if values.size else values
        with np.errstate(over="ignore"):
            return self._response.original(values) if self._own_units else values

    def grid(self, low: float, high: float) -> Floats:
        if self.log_x:
            return np.geomspace(low, high, 121)
        # Closer together at the low end, where roots and logarithms bend most.
        return low + (high - low) * np.linspace(0, 1, 121) ** 1.5

    def start(self, canvas: Canvas) -> None:
        canvas.logarithmic(x=self.log_x, y=self.log_y)
        canvas.axes.margins(0.04, 0.08)

    @property
    def labels(self) -> tuple[Text, Text]:
        names, response = self._study.names, self._response.name
        up = names.with_unit(response, names.brief(response)) if self._own_units else self._study.response
        up = self._study.t("plot.axis.mean") if self._fit else up
        return names.with_unit(self._variable, names.entry(self._variable)), up
