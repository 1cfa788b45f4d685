"""A fitted model, as an analyst sees it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from quasireport import display
from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.models import frames
from quasireport.models.effects import ConditionalEffect, Effect, condition_on, find_effects
from quasireport.models.fitted import FittedDesign
from quasireport.models.prediction import Predictor
from quasireport.models.profiles import Profile
from quasireport.models.ratios import Ratio, find_ratios
from quasireport.models.results import FormulaColumns, in_own_units, with_figures_of
from quasireport.models.training import TrainingSummary
from quasireport.terms.design import NoCurve, Sweep
from quasireport.terms.specification import Specification

_FIGURES = ("r2", "adj_r2", "aic", "aicc", "bic", "nonlinearity", "arc_nonlinearity", "aic_search", "bic_search")


@dataclass(frozen=True, eq=False, repr=False)
class Model(FittedDesign):
    """A fit with its curves and its predictions. Slopes are on the model's scale of the response."""

    def __repr__(self) -> str:
        return f"<Model {self.formula}: R² {self.r2:.4f}, nonlinearity {self.nonlinearity:.4f}>"

    def _repr_html_(self) -> str | None:
        return display.html(self)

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
    def _sweeps(self) -> dict[str, Sweep | NoCurve]:
        return {column.name: self.design.sweep(column.name, self.sample.columns) for column in self.design.numeric}

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """The curve of each numeric predictor in which the model is additive, or averaged over its interactions."""
        return find_effects(self.design, self.sample, self.fit, self._sweeps)

    @cached_property
    def conditional_effects(self) -> tuple[ConditionalEffect, ...]:
        """Each curve that interacts, at every level of the other variable or at the ends of its middle half."""
        pairs = [names for pair in self.interactions for names in (pair, pair[::-1]) if names[0] in self.effects]
        return tuple(
            found
            for variable, other in pairs
            for found in condition_on(other, self.effects[variable], self.design, self.sample)
        )

    @property
    def no_curve(self) -> dict[str, NoCurve]:
        """The other numeric predictors, each with the reason."""
        return {name: sweep for name, sweep in self._sweeps.items() if not isinstance(sweep, Sweep)}

    @property
    def slopes(self) -> pd.DataFrame:
        """By numeric predictor: its transform and nonlinearity, the slope k, and the range of the local slope.

        A curve that turns has no slope here: see `pieces`. With a transformed response, `original_slope` is in
        the response's own units with the other predictors at their means, and for ln y `percent` is the change
        per unit in per cent.
        """
        response = self.sample.response
        original = [
            self.original_slope(name, e.low, e.high) if e.slope and response.transformed else math.nan
            for name, e in self.effects.items()
        ]
        return frames.slopes_frame(self.effects, response, original)

    @property
    def pieces(self) -> pd.DataFrame:
        """Each curve split at its turning points, with the nonlinearity and slope of every piece."""
        return frames.pieces_frame(self.effects)

    @property
    def conditional_slopes(self) -> pd.DataFrame:
        """The slopes of each predictor that interacts, `at` each level or typical value of the `other`."""
        return frames.conditional_frame(self.conditional_effects)

    @property
    def ratios(self) -> pd.DataFrame:
        """Odds or rate ratios with their intervals, and the mean prediction at each end of the predictor's middle."""
        return pd.DataFrame(find_ratios(self.design, self.fit, self.effects), columns=list(Ratio._fields))

    @cached_property
    def training(self) -> TrainingSummary:
        """What validation on new rows needs to know of these."""
        return TrainingSummary.of(self.predictor, self.sample, self.fitted_means, robust=bool(self.robust))

    def profile_of(self, variable: str) -> Profile:
        name = self.sample.table.find(variable)
        if name not in self.effects:
            raise InputError(f"This model has no curve for '{name}'. Choose from {list(self.effects)}.")
        return Profile.of(self.effects[name], self.sample, self._row_summaries[1])

    def profile(self, variable: str, x: Floats | None = None) -> pd.DataFrame:
        """A predictor's curve with the rest of the model at its mean: x, fit, chord, and the 95% band."""
        return self.profile_of(variable).table(x)

    def partial_residuals(self, variable: str) -> Floats:
        """Each row's residual, added to the predictor's profile at that row."""
        profile = self.profile_of(variable)
        return profile.at(self.sample.columns[profile.effect.variable]) + self.residuals

    def original_slope(self, variable: str, start: float, end: float) -> float:
        """The profile's slope from `start` to `end`, as a mean in the response's own units."""
        with np.errstate(all="ignore"):
            ends = self.retransformation.mean(self.profile_of(variable).at(np.array([start, end])))
            return float((ends[1] - ends[0]) / (end - start))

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

    def predict(self, data: Any, *, level: float = 0.95) -> pd.DataFrame:
        """For each row of `data`: the predicted mean, an interval for a new row from lower to upper, and a flag."""
        return self.predictor.predict(data, level=level)
