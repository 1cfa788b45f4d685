"""A fitted model, as an analyst sees it."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from quasireport import display
from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.common.fit import Estimate
from quasireport.families.mixed.effects import effects_table, variance_components
from quasireport.kinds import DataKind, formula_kinds
from quasireport.models.effects import Effect
from quasireport.models.fitted import FittedDesign
from quasireport.models.margins import Grid, Margin
from quasireport.models.prediction import Predictor
from quasireport.models.results import FormulaColumns, in_own_units, with_figures_of
from quasireport.models.scales import EffectScale
from quasireport.models.training import TrainingSummary
from quasireport.sample import Factor, Numeric
from quasireport.terms.design import NoCurve, Sweep
from quasireport.terms.specification import Specification

_FIGURES = ("r2", "adj_r2", "aic", "aicc", "bic", "nonlinearity", "arc_nonlinearity", "aic_search", "bic_search")
_SLOPE = ["slope", *Estimate._fields[1:]]


@dataclass(frozen=True, eq=False, repr=False)
class Model(FittedDesign):
    """A fit with its curves and its predictions. Slopes are on the model's scale of the response."""

    def __repr__(self) -> str:
        return f"<Model {self.formula}: R² {self.r2:.4f}, nonlinearity {self.nonlinearity:.4f}>"

    def _repr_html_(self) -> str | None:
        return display.html(self)

    @cached_property
    def kinds(self) -> tuple[DataKind, ...]:
        """What kinds of data the table holds, and whether the model allows for each."""
        return formula_kinds(self.sample, self.options) if self.sample.kinds is None else self.sample.kinds

    @property
    def transforms(self) -> dict[str, str]:
        """The name of each numeric predictor's transform."""
        return {name: effect.transform for name, effect in self.effects.items()}

    @property
    def nonlinearity(self) -> float:
        """L, the largest area nonlinearity among the curves. NaN if a numeric variable has no curve."""
        return self._largest("nonlinearity")

    @property
    def arc_nonlinearity(self) -> float:
        return self._largest("arc_nonlinearity")

    @property
    def figures(self) -> dict[str, float]:
        """What models are compared by."""
        return {name: getattr(self, name) for name in _FIGURES}

    def _largest(self, measure: str) -> float:
        if isinstance(self.design, Specification) and self.design.one_term_each:
            return max((getattr(term, measure) for term in self.design.terms), default=0.0)
        if self.no_curve:
            return math.nan
        return max((getattr(effect, measure) for effect in self.effects.values()), default=0.0)

    @cached_property
    def margins(self) -> dict[str, Margin]:
        """By predictor. Every effect that is shown is read from these."""
        columns: list[Numeric | Factor] = [*self.design.numeric, *self.design.factors]
        return {column.name: Margin(self, column) for column in columns}

    @cached_property
    def effect_scale(self) -> EffectScale:
        return EffectScale.of(self)

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """The curve of each numeric predictor in which the model is additive, or averaged over its interactions."""
        return {name: Effect.of(margin) for name, margin in self.margins.items() if isinstance(margin.sweep, Sweep)}

    @cached_property
    def no_curve(self) -> dict[str, NoCurve]:
        """The other numeric predictors, each with the reason."""
        sweeps = {column.name: self.margins[column.name].sweep for column in self.design.numeric}
        return {name: sweep for name, sweep in sweeps.items() if not isinstance(sweep, Sweep)}

    @property
    def slopes(self) -> pd.DataFrame:
        """By numeric predictor: its transform and nonlinearity, the slope k, and the range of the local slope.

        A curve that turns has no slope here: see `pieces`. With a transformed response, `original_slope` is in
        the response's own units with the other predictors at their means, and for ln y `percent` is the change
        per unit in per cent.
        """
        response, effects, unknown = self.sample.response, self.effects.values(), [math.nan] * len(_SLOPE)
        rows = [
            (e.transform, e.nonlinearity, e.arc_nonlinearity, *(e.slope or unknown), *e.local_slopes, e.low, e.high)
            for e in effects
        ]
        columns = ["transform", "nonlinearity", "arc_nonlinearity", *_SLOPE, "local_min", "local_max", "low", "high"]
        table = pd.DataFrame(rows, pd.Index(list(self.effects), name="variable"), columns)
        if response.transformed:
            table["original_slope"] = [effect.original_slope for effect in effects]
        if response.transform.power == 0:
            with np.errstate(over="ignore"):
                ratios = response.transform.inverse(table[["slope", "lower", "upper"]].to_numpy(float))
            table[["percent", "percent_lower", "percent_upper"]] = 100 * (ratios - 1)
        return table

    @property
    def pieces(self) -> pd.DataFrame:
        """Each curve split at its turning points, with the nonlinearity and slope of every piece."""
        rows = [(name, *piece[:3], *piece.slope) for name, effect in self.effects.items() for piece in effect.pieces]
        return pd.DataFrame(rows, columns=["variable", "low", "high", "nonlinearity", *_SLOPE])

    @property
    def conditional_slopes(self) -> pd.DataFrame:
        """The slopes of each predictor that interacts, `at` each level or typical value of the `other`."""
        pairs = [names for pair in self.interactions for names in (pair, pair[::-1]) if names[0] in self.effects]
        rows = [
            (name, other, at, piece.low, piece.high, *piece.slope)
            for name, other in pairs
            for at, margin in self.margins[name].within(other).items()
            for piece in Effect.of(margin).pieces
        ]
        return pd.DataFrame(rows, columns=["variable", "other", "at", "low", "high", *_SLOPE])

    @property
    def ratios(self) -> pd.DataFrame:
        """Odds or rate ratios, per `step` across a predictor's middle half or from a factor's reference level.

        A curve that turns there has one for each side. The average prediction at each end follows, and the interval
        of their difference.
        """
        rows: list[list[Any]] = []
        for name, margin in self.margins.items() if self.design.rowwise and not self.estimator.additive_errors else ():
            if isinstance(column := margin.column, Factor):
                grid, (first, *others) = margin.at(range(len(column.levels))), column.levels
                rows += [[name, first, level, math.nan, *_ratio(grid, code)] for code, level in enumerate(others, 1)]
                continue
            (low, high), effect = self.sample.middle(name), self.effects.get(name)
            turns = [turn for turn in effect.turning_points if low < turn < high] if effect else []
            for ends in pairwise([low, *turns, high]):
                step = (grid := margin.at(ends)).step
                rows.append([name, *ends, step.length, *_ratio(grid, 1, step.between(*ends))])
        means = ["mean_at_start", "mean_at_end", "change_lower", "change_upper"]
        return pd.DataFrame(rows, columns=["variable", "start", "end", "step", "ratio", "lower", "upper", *means])

    @cached_property
    def variance_components(self) -> pd.DataFrame:
        """The `sd` of each random effect and of the residual, and each level's `share` of the unexplained variance."""
        return variance_components(self.sample, self.estimator.levels, self.fit.variance)

    @property
    def conditional_r2(self) -> float:
        """With the groups' effects counted as explained. `r2` is the marginal one, of the equation alone."""
        return float(1 - (1 - self.r2) * self.variance_components["share"].iloc[-1])

    @property
    def group_effects(self) -> pd.DataFrame:
        """Each group's own `effect` on the intercept and on any slope, with its conditional `sd`."""
        return effects_table(self.estimator.levels)

    def _effect(self, variable: str) -> Effect:
        if (name := self.sample.table.find(variable)) not in self.effects:
            raise InputError(f"This model has no curve for '{name}'. Choose from {list(self.effects)}.")
        return self.effects[name]

    def profile(self, variable: str, x: Floats | None = None) -> pd.DataFrame:
        """A predictor's curve with the rest of the model at its mean: x, fit, chord, and the 95% band."""
        effect = self._effect(variable)
        grid = effect.margin.at(np.linspace(effect.low, effect.high, 121) if x is None else x)
        (fit, lower, upper), (start, end) = grid.equation.band, effect.ends.equation.values
        chord = start + (grid.values - effect.low) / (effect.high - effect.low) * (end - start)
        return pd.DataFrame({"x": grid.values, "fit": fit, "chord": chord, "lower": lower, "upper": upper})

    def partial_residuals(self, variable: str) -> Floats:
        """Each row's residual, added to the predictor's profile at that row."""
        effect = self._effect(variable)
        return effect.ends.equation.values[0] + effect.rise(effect.margin.observed) + self.residuals

    @cached_property
    def training(self) -> TrainingSummary:
        """What validation on new rows needs to know of these."""
        return TrainingSummary.of(self.predictor, self.sample, self.fitted_means)

    @cached_property
    def result(self) -> Any:
        """The statsmodels result, in the analyst's own units and names."""
        sample, design, fit = self.sample, self.design, self.fit
        result = self.estimator.statsmodels_result(sample, self.basis(), fit, self.covariance)
        columns = FormulaColumns.of(sample, design, self.predictor.term_values)
        return in_own_units(with_figures_of(fit, self.covariance.kind, result), columns)

    @cached_property
    def predictor(self) -> Predictor:
        spent = sum(step.spent for step in self.choice.trace) if self.choice else 0.0
        return Predictor.of(self.sample, self.design, self.estimator, self.fit, self.mean, spent)

    def predict(self, data: Any, *, level: float = 0.95, date_order: str | None = None) -> pd.DataFrame:
        """For each row of `data`: the predicted mean, an interval for a new row from lower to upper, and a flag."""
        return self.predictor.predict(data, level=level, date_order=date_order)


def _ratio(grid: Grid, end: int, steps: float = 1.0) -> list[float]:
    found, change = grid.equation.difference(0, end, steps), grid.means.difference(0, end)
    with np.errstate(over="ignore"):
        ratios = np.exp([found.estimate, found.lower, found.upper])
    return [*ratios, *grid.means.values[[0, end]], change.lower, change.upper]
