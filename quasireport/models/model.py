"""A fitted model, as an analyst sees it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.least_squares import (
    Covariance,
    Estimate,
    Fit,
    fit_least_squares,
    least_squares_model,
    small_sample_penalty,
)
from quasireport.families.robust import RobustFit, RobustMethod, fit_robustly
from quasireport.models.choice import Choice
from quasireport.models.effects import Effect
from quasireport.models.prediction import Predictor
from quasireport.models.results import statsmodels_result
from quasireport.options import FitOptions
from quasireport.sample import Sample
from quasireport.terms.design import Design, NoCurve, Sweep
from quasireport.terms.specification import Specification

_FIGURES = ("r2", "adj_r2", "aic", "aicc", "bic", "nonlinearity", "arc_nonlinearity", "aic_search", "bic_search")
_NO_ESTIMATE = Estimate(*[math.nan] * 6)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """One design fitted to one sample. Slopes and residuals are on the model's scale of the response."""

    sample: Sample
    design: Design
    covariance: Covariance
    fit: Fit
    robust: RobustFit | None = None
    choice: Choice | None = None
    options: FitOptions = field(default_factory=FitOptions)
    """The keywords of `fit`, if that made the model."""

    @classmethod
    def fitted_to(cls, sample: Sample, design: Design, covariance: Covariance, basis: Floats | None = None) -> "Model":
        """The least-squares fit. Pass the design's basis if it is already at hand."""
        basis = design.basis(sample.columns, len(sample)) if basis is None else basis
        fit = fit_least_squares(sample, basis, covariance, intercept=design.has_intercept)
        return cls(sample, design, covariance, fit)

    def refitted_robustly(self, method: RobustMethod) -> "Model":
        sample = replace(self.sample, robustness=None)
        robust = fit_robustly(sample.y, self.basis(), sample.weights, method, centred=self.fit.centred)
        return replace(self, sample=sample, fit=robust.fit, robust=robust)

    @cached_property
    def least_squares(self) -> "Model":
        """The same design by plain least squares: this model itself, unless outliers were down-weighted."""
        if self.robust is None and self.sample.robustness is None:
            return self
        return Model.fitted_to(replace(self.sample, robustness=None), self.design, self.covariance)

    def __repr__(self) -> str:
        return f"<Model {self.formula}: R² {self.r2:.4f}, nonlinearity {self.nonlinearity:.4f}>"

    def _repr_html_(self) -> str:
        from quasireport.report.notebook import model_html

        return model_html(self)

    @property
    def formula(self) -> str:
        """Patsy text for `statsmodels.formula.api.ols` and the analyst's own data frame."""
        return self.design.formula

    @property
    def transforms(self) -> dict[str, str]:
        """The name of each numeric predictor's transform."""
        return {name: effect.transform for name, effect in self.effects.items()}

    @property
    def r2(self) -> float:
        return self.fit.r2

    @property
    def adj_r2(self) -> float:
        return self.fit.adj_r2

    @property
    def centred_r2(self) -> float:
        """R² measured from the mean. Without a constant, `r2` is measured from zero, as in statsmodels and R."""
        return self.r2 if self.fit.centred else 1 - self.fit.rss / self.sample.y_variation

    @property
    def centred_adj_r2(self) -> float:
        return 1 - (1 - self.centred_r2) * (len(self.sample) - 1) / self.fit.df_resid

    @property
    def aic(self) -> float:
        return self.fit.aic

    @property
    def aicc(self) -> float:
        return self.aic + small_sample_penalty(len(self.fit.params), len(self.sample))

    @property
    def bic(self) -> float:
        return self.fit.bic

    @property
    def aic_original(self) -> float:
        """AIC with the Jacobian of the response's transform: the only one to compare across such transforms."""
        return self.aic - 2 * self.sample.log_jacobian

    @property
    def _searched_terms(self) -> int:
        return sum(term.curved for term in self.design.terms) if isinstance(self.design, Specification) else 0

    @property
    def aic_search(self) -> float:
        """AIC with one more parameter for each curved term that the contest chose."""
        return self.aic + 2 * self._searched_terms

    @property
    def bic_search(self) -> float:
        return self.bic + math.log(len(self.sample)) * self._searched_terms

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
        return {column.name: self.design.sweep(column.name) for column in self.design.numeric}

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """The curve of each numeric predictor in which the model is additive."""
        return {
            column.name: Effect(column.name, column.low, column.high, sweep, self.fit)
            for column in self.design.numeric
            if isinstance(sweep := self._sweeps[column.name], Sweep)
        }

    @property
    def no_curve(self) -> dict[str, NoCurve]:
        """The other numeric predictors, each with the reason."""
        return {name: sweep for name, sweep in self._sweeps.items() if not isinstance(sweep, Sweep)}

    @cached_property
    def estimates(self) -> tuple[Estimate, ...]:
        """One for each of `design.coefficients`."""
        return tuple(self.fit.estimate(contrast) for contrast in self.design.to_terms)

    @property
    def coefficients(self) -> pd.DataFrame:
        """By term: estimate, std_error, t, p, and the 95% interval from lower to upper."""
        terms = pd.Index([coefficient.name for coefficient in self.design.coefficients], name="term")
        return pd.DataFrame(self.estimates, index=terms)

    @property
    def slopes(self) -> pd.DataFrame:
        """By numeric predictor: its transform and nonlinearity, the slope k, and the range of the local slope.

        A curve that turns has no slope here: see `pieces`. With a transformed response, `original_slope` is in
        the response's own units with the other predictors at their means, and for ln y `percent` is the change
        per unit in per cent.
        """
        effects = self.effects.values()
        table = pd.DataFrame(
            [
                (e.transform, e.nonlinearity, e.arc_nonlinearity, *(e.slope or _NO_ESTIMATE), *e.local_slopes)
                for e in effects
            ],
            index=pd.Index(list(self.effects), name="variable"),
            columns=["transform", "nonlinearity", "arc_nonlinearity", "slope", *Estimate._fields[1:],
                     "local_min", "local_max"],
        )  # fmt: skip
        table["low"], table["high"] = [e.low for e in effects], [e.high for e in effects]
        if self.sample.response.transformed:
            table["original_slope"] = [
                self.original_slope(e.variable, e.low, e.high) if e.slope else math.nan for e in effects
            ]
        if self.sample.response.transform.power == 0:
            with np.errstate(over="ignore"):
                for source, name in (
                    ("slope", "percent"),
                    ("lower", "percent_lower"),
                    ("upper", "percent_upper"),
                ):
                    table[name] = 100 * (self.sample.response.transform.inverse(table[source].to_numpy(float)) - 1)
        return table

    @property
    def pieces(self) -> pd.DataFrame:
        """Each curve split at its turning points, with the nonlinearity and slope of every piece."""
        return pd.DataFrame(
            [(name, *piece[:3], *piece.slope) for name, effect in self.effects.items() for piece in effect.pieces],
            columns=["variable", "low", "high", "nonlinearity", "slope", *Estimate._fields[1:]],
        )

    def basis(self) -> Floats:
        """The well-scaled design matrix that `fit.params` multiplies. It is rebuilt on each call."""
        return self.design.basis(self.sample.columns, len(self.sample))

    @cached_property
    def _row_summaries(self) -> tuple[Floats, Floats]:
        basis = self.basis()
        weights = self.sample.fit_weights
        return basis @ self.fit.params, basis.mean(axis=0) if weights is None else weights @ basis / weights.sum()

    @property
    def fitted(self) -> Floats:
        return self._row_summaries[0]

    @property
    def residuals(self) -> Floats:
        return self.sample.y - self.fitted

    @cached_property
    def loo_error(self) -> float:
        """The mean squared leave-one-out error of least squares. NaN if some row alone decides a coefficient."""
        weighted = least_squares_model(self.sample.y, self.basis(), self.sample.weights, False)
        influence = least_squares_model(weighted.wendog, weighted.wexog, None, False).fit().get_influence()
        if influence.hat_matrix_diag.max() > 1 - 1e-9:
            return math.nan
        return float(np.mean(influence.resid_press**2)) / self.predictor.mean_weight

    def _effect(self, variable: str) -> Effect:
        name = self.sample.table.find(variable)
        if name not in self.effects:
            raise InputError(f"This model has no curve for '{name}'. Choose from {list(self.effects)}.")
        return self.effects[name]

    def profile(self, variable: str, x: Floats | None = None) -> pd.DataFrame:
        """A predictor's curve with the rest of the model at its mean: x, fit, chord, and the 95% band."""
        effect = self._effect(variable)
        x = np.linspace(effect.low, effect.high, 121) if x is None else np.asarray(x, dtype=np.float64)
        anchor = self._anchor(effect)
        rows = anchor + effect.contrasts(x)
        fit = rows @ self.fit.params
        variance = np.maximum(np.einsum("ij,ij->i", rows @ self.fit.covariance, rows), 0)
        margin = self.fit.critical * np.sqrt(variance)
        share = (x - effect.low) / (effect.high - effect.low)
        chord = anchor @ self.fit.params + share * effect.rise(np.array([effect.high]))[0]
        return pd.DataFrame({"x": x, "fit": fit, "chord": chord, "lower": fit - margin, "upper": fit + margin})

    def partial_residuals(self, variable: str) -> Floats:
        """Each row's residual, added to the predictor's profile at that row."""
        effect = self._effect(variable)
        start = self._anchor(effect) @ self.fit.params
        return start + effect.rise(self.sample.columns[effect.variable]) + self.residuals

    def original_slope(self, variable: str, start: float, end: float) -> float:
        """The profile's average slope from `start` to `end`, in the response's own units."""
        with np.errstate(all="ignore"):
            ends = self.sample.response.original(self.profile(variable, np.array([start, end]))["fit"].to_numpy())
            return float((ends[1] - ends[0]) / (end - start))

    def _anchor(self, effect: Effect) -> Floats:
        """The basis of an average row, with this predictor moved to the bottom of its range."""
        anchor = self._row_summaries[1].copy()
        anchor[effect.sweep.columns] -= np.average(
            effect.moved(self.sample.columns[effect.variable]), axis=0, weights=self.sample.fit_weights
        )
        return anchor

    @cached_property
    def result(self) -> Any:
        """The statsmodels least-squares result, in the analyst's own units and names."""
        plain = self.least_squares
        return statsmodels_result(plain.sample, plain.predictor, plain.covariance, plain.fit)

    @cached_property
    def predictor(self) -> Predictor:
        weights = self.sample.weights
        return Predictor(
            design=self.design,
            response=self.sample.response,
            params=self.fit.params,
            covariance=self.fit.covariance,
            variance=self.fit.variance,
            df_resid=self.fit.df_resid,
            weights_name=self.sample.weights_name,
            mean_weight=1.0 if weights is None else float(weights.mean()),
            missing_codes=self.sample.missing_codes,
        )

    def predict(self, data: Any, *, level: float = 0.95) -> pd.DataFrame:
        """For each row of `data`: prediction, its interval from lower to upper, and a flag."""
        return self.predictor.predict(data, level=level)
