"""The plots of one predictor's effect: its curve, its levels, or its curves within an interaction."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, thinned
from quasireport.curves.pieces import LogKnot
from quasireport.curves.term import Term
from quasireport.curves.transforms import LN
from quasireport.evidence.effects.contrasts import level_ranges
from quasireport.language import Text, join, significant
from quasireport.models.margins import Grid
from quasireport.models.model import Model
from quasireport.models.partial_residuals import grouped_rows, on_curve, single_rows
from quasireport.report.plots.canvas import BLUE, GREEN, GREY, INK, ORANGE, PINK, SKY, YELLOW, Canvas
from quasireport.report.plots.plot import Plot
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.study import Section, StudyResults
from quasireport.sample import Factor

Size = tuple[float, float]
STYLES = [(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PINK, ":"), (SKY, "-"), (YELLOW, "--"), (INK, "-.")]


class RivalCurve(NamedTuple):
    label: Text
    model: Model
    color: str


def _is_logarithm(term: Term) -> bool:
    return not term.shift and (term.transform == LN or isinstance(term.transform, LogKnot))


class EffectPlots(Section):
    """They show average predictions, on axes in the columns' own units that are logarithmic where the model is."""

    def __init__(self, study: StudyResults, variable: str) -> None:
        super().__init__(study)
        self.variable, self.margin, response = variable, self.model.margins[variable], self.model.sample.response
        self.found = self.evidence.association(variable)
        self.shows_rows = self.model.estimator.additive_errors
        self._unit = study.prediction_unit
        terms = [c.term for c in self.model.design.coefficients if c.variables == (variable,)]
        self.log_x = bool(terms) and all(term and _is_logarithm(term) for term in terms)
        self.log_y = self.margin.scale.compounds and (self.shows_rows or self.model.sample.dependence.sets is not None)
        # A negative power or a shifted logarithm would send some partial residuals to infinity.
        self._own_units = self.log_y or response.transform.power in (0.5, 1)
        self._whole_x, self._effect = self.model.sample.is_whole(variable), self.model.effects.get(variable)
        up = self.names.axis(response.name) if self._own_units else study.response
        self._labels = (
            self.names.with_unit(variable, self.names(variable)),
            up if self.shows_rows else self.t("plot.axis.mean"),
        )

    @property
    def is_curve(self) -> bool:
        """Nothing lies between two values to draw."""
        return self._effect is not None and self.margin.two_values is None

    @property
    def is_pair(self) -> bool:
        return len(self.found.levels) == 1 or self.margin.two_values is not None

    @property
    def tied_numbers(self) -> list[str]:
        """A factor's levels that lie apart along these cannot all be drawn for the same rows."""
        return [other for other in self.found.tied if not isinstance(self.model.margins[other].column, Factor)]

    @property
    def drawn_within(self) -> str | None:
        """The partner that it gets a line for each value of, if it has no curve that holds for all the rows."""
        if self.found.levels:
            return None
        return next((other for other in self.partners if other in self.found.given or not self._effect), None)

    @property
    def has_chord(self) -> bool:
        """Only on plain axes is it straight."""
        bent = self._effect and self._effect.single and self._effect.nonlinearity
        return bool(bent and self.is_curve and self.model.is_linear and not self.log_x)

    @property
    def partners(self) -> list[str]:
        """Those with few enough values to get a line each."""
        return [other for other in self.margin.partners if len(self.margin.within(other)) <= len(STYLES)]

    def band(self, grid: Grid) -> Floats:
        return grid.band * self._unit if self._own_units else grid.equation.band

    def _across(self, low: float, high: float, count: int) -> Floats:
        if self.log_x:
            return np.geomspace(low, high, count)
        # Closer together at the low end, where roots and logarithms bend most.
        x = low + (high - low) * np.linspace(0, 1, count) ** 1.5
        return x.round() if self._whole_x and self._effect and self._effect.after_jump else x  # no row is just past it

    def curve(
        self, key: str, size: Size, most: int, rivals: Sequence[RivalCurve], rows: Sequence[int], keyed: bool
    ) -> Plot:
        """Over at most `most` rows, with the named `rows` marked."""
        study, values = self.study, self.margin.observed
        drawn, named = thinned(len(values), most), self.model.sample.rows.searchsorted(rows)
        # As far as the points that are drawn, or a few far rows that are not would squeeze all the others.
        reach = np.concatenate([values[drawn], values[named], self.model.sample.middle(self.variable)])
        grid = self.margin.at(x := self._across(reach.min(), reach.max(), 61 if self.margin.partners else 121))

        def draw(canvas: Canvas) -> None:
            fit, lower, upper = self.band(grid)
            canvas.logarithmic(x=self.log_x, y=self.log_y)
            canvas.axes.margins(0.04, 0.08)
            if self.shows_rows:
                marked, points = (single_rows(grid, each, own_units=self._own_units) for each in (named, drawn))
                canvas.scatter(values[drawn], points)
            else:
                marked, (centres, points) = on_curve(grid, values[named]) * self._unit, grouped_rows(grid)
                canvas.axes.plot(centres, points * self._unit, "o", color=GREY, ms=4, zorder=2)
            keys = [(canvas.axes.plot(x, fit, color=BLUE, zorder=3)[0], self.t("role.fitted"))]
            if self.has_chord and not rows:
                chord = self.model.profile(self.variable, x)["chord"]
                canvas.axes.plot(x, chord, color=INK, lw=0.8, ls=(0, (4, 3)), zorder=2)
            canvas.axes.update_datalim(np.column_stack([values[named], marked]))
            others = [self.band(rival.model.margins[self.variable].at(x))[0] for rival in rivals]
            # A few groups of rows span less than the band does, where single rows span more.
            canvas.hold_height(others if self.shows_rows else [*others, lower, upper])
            for (label, _, color), y in zip(rivals, others, strict=True):
                keys.append((canvas.axes.plot(x, y, color=color, ls=(0, (5, 1.2, 1, 1.2)), zorder=3)[0], label))
            canvas.axes.fill_between(x, lower, upper, color=BLUE, alpha=0.15, lw=0, zorder=2)
            canvas.name_rows(values[named], marked, study.row_names.labels(rows))
            for artist, label in keys if keyed else ():
                canvas.key(artist, label)
            canvas.finish(*self._labels, whole_x=self._whole_x)

        first, last = map(significant, self.band(grid)[0, [0, -1]])
        low, high = (study.at(self.variable, end) for end in x[[0, -1]])
        names = {"response": self._labels[1], "name": self.names(self.variable)}
        description = self.t("plot.curve_description", low=low, high=high, first=first, last=last, **names)
        return Plot(key, self.t, draw, size, description)

    def levels(self, key: str, size: Size, most: int) -> Plot:
        """Of a factor, or of a number with two values. They run down the side, in their own order."""
        column, values, words = self.margin.column, self.margin.observed, AssociationWords(self.study)
        grid = self.margin.at(self.margin.levels)
        names = column.levels if isinstance(column, Factor) else [words.value(column.name, x) for x in grid.values]

        def draw(canvas: Canvas) -> None:
            (fit, lower, upper), rows = self.band(grid), thinned(len(values), most)
            places = np.arange(len(fit))
            canvas.logarithmic(x=self.log_y)
            if self.shows_rows:
                down = grid.values.searchsorted(values[rows])
                jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(rows))
                canvas.scatter(single_rows(grid, rows, own_units=self._own_units), down + jitter)
            else:
                canvas.axes.hlines(places, lower, upper, color=BLUE, alpha=0.3, lw=4)
            canvas.axes.plot(fit, places, "o", color=BLUE, ms=5.5, mec="white", mew=0.6, zorder=3)
            canvas.finish(*self._labels[::-1], categories=names)

        description = self.t("plot.levels_description", response=self.study.response, name=self.names(self.variable))
        return Plot(key, self.t, draw, size, description)

    def interaction(self, key: str, size: Size, other: str) -> Plot:
        t, values, ends = self.t, self.margin.observed, self.margin.two_values

        def draw(canvas: Canvas) -> None:
            canvas.logarithmic(x=self.log_x, y=self.log_y)
            canvas.axes.margins(0.04, 0.08)
            usual = self.model.sample.quantiles(values, [0.01, 0.99])
            low, high = usual if np.ptp(usual) else (values.min(), values.max())
            partner = self.model.margins[other]
            ranges = level_ranges(partner, self.variable) if isinstance(partner.column, Factor) else {}
            for (at, margin), (color, dashes) in zip(self.margin.within(other).items(), cycle(STYLES)):
                first, last = ranges.get(margin.given[other], (low, high))  # a level's line stays among its rows
                x = self._across(first, last, 41) if ends is None else ends
                y = self.band(margin.at(x))[0]
                (line,) = canvas.axes.plot(x, y, color=color, ls=dashes, marker=None if ends is None else "o", ms=4)
                shown = at if isinstance(at, str) else t.show(significant(at, 3, trim=True))
                canvas.key(line, shown if isinstance(at, str) else join([self.names.brief(other), shown], " = "))
            canvas.finish(*self._labels, whole_x=self._whole_x, x_values=ends)

        description = t("plot.interaction_description", name=self.names(self.variable), other=self.names(other))
        return Plot(key, t, draw, size, description)
