"""A design fitted to a sample: its figures, its coefficients and its rows."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from quasireport.arrays import Floats
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Estimate, Fit, Robustness, Solution, small_sample_penalty
from quasireport.families.common.means import MeanFunction
from quasireport.families.common.projection import Projection
from quasireport.families.family import Family
from quasireport.models.choice import Choice
from quasireport.models.separation import Separator, find_separators
from quasireport.options import FitOptions
from quasireport.sample import Sample
from quasireport.terms.design import Design
from quasireport.terms.specification import Specification

_MANY_ROWS = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class FittedDesign:
    """Fitted values and residuals are on the model's scale of the response."""

    sample: Sample
    design: Design
    covariance: Covariance
    fit: Fit
    given_family: Family
    floored: bool = False
    """Whether a response that was never negative is never predicted below zero."""
    choice: Choice | None = None
    options: FitOptions = field(default_factory=FitOptions)
    """The keywords of `fit`, if that made the model."""

    @classmethod
    def fitted_to(
        cls, sample: Sample, design: Design, covariance: Covariance, family: Family, near: Solution | None = None
    ) -> Self:
        basis = design.basis(sample.columns, len(sample))
        fit = family.fit(sample, basis, covariance, intercept=design.has_intercept, near=near)
        return cls(sample, design, covariance, fit, family)

    @property
    def estimator(self) -> Family:
        """The family, with its own parameters as they were fitted."""
        return self.fit.solution.family if self.fit.solution else self.given_family

    @property
    def family(self) -> str:
        return self.estimator.name

    @property
    def link(self) -> str | None:
        """'logit' or 'ln', if the equation gives that function of the mean."""
        return self.estimator.link and self.estimator.link.name

    @property
    def event(self) -> str | None:
        """The outcome of a yes/no response whose probability is modelled."""
        return self.sample.response.outcomes.event if self.sample.response.outcomes else None

    @property
    def robust(self) -> Robustness | None:
        return self.fit.robustness

    @cached_property
    def least_squares(self) -> Self:
        """The same design by plain least squares: this model itself, unless outliers were down-weighted."""
        plain = self.estimator.plain
        return self if plain is self.estimator else self.fitted_to(self.sample, self.design, self.covariance, plain)

    @property
    def formula(self) -> str:
        """Patsy text for `statsmodels.formula.api.ols` and the analyst's own data frame."""
        return self.design.formula

    @property
    def response_transform(self) -> str | None:
        return self.sample.response.transform.name if self.sample.response.transformed else None

    @property
    def interactions(self) -> list[tuple[str, ...]]:
        """The variables of each product in the model."""
        return list(dict.fromkeys(c.variables for c in self.design.coefficients if c.product))

    @property
    def r2(self) -> float:
        return self.fit.r2

    @property
    def adj_r2(self) -> float:
        return self.fit.adj_r2

    @property
    def centred_r2(self) -> float:
        """R² measured from the mean. Without a constant, `r2` is measured from zero, as in statsmodels and R."""
        return self.r2 if self.fit.centred else 1 - self.fit.rss / self.fit.tss

    @property
    def centred_adj_r2(self) -> float:
        return 1 - (1 - self.centred_r2) * (self.sample.size - 1) / self.fit.df_resid

    @property
    def aic(self) -> float:
        return self.fit.aic

    @property
    def aicc(self) -> float:
        """It counts any variance or θ as a parameter, so that differences equal R's."""
        count = len(self.fit.params) + self.estimator.parameters
        return self.aic + small_sample_penalty(count, self.estimator.observations(self.sample))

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
        return self.bic + math.log(self.estimator.observations(self.sample)) * self._searched_terms

    @cached_property
    def estimates(self) -> tuple[Estimate, ...]:
        """One for each of `design.coefficients`."""
        return tuple(self.fit.estimate(contrast) for contrast in self.design.to_terms)

    @property
    def coefficients(self) -> pd.DataFrame:
        """By term: estimate, std_error, t, p, and the 95% interval from lower to upper."""
        terms = pd.Index([coefficient.name for coefficient in self.design.coefficients], name="term")
        return pd.DataFrame(self.estimates, index=terms)

    @cached_property
    def separation(self) -> tuple[Separator, ...]:
        """What predicts the outcome without error, if anything does. The estimates are then Firth's."""
        return find_separators(self.design, self.solution)

    def basis(self) -> Floats:
        """The well-scaled design matrix that `fit.params` multiplies. It is rebuilt on each call."""
        return self.design.basis(self.sample.columns, len(self.sample))

    @cached_property
    def _row_summaries(self) -> tuple[Floats, Floats]:
        basis, weights = self.basis(), self.sample.multiplicity
        return basis @ self.fit.params, basis.mean(axis=0) if weights is None else weights @ basis / weights.sum()

    @property
    def mean_row(self) -> Floats:
        """The average row of the basis."""
        return self._row_summaries[1]

    @property
    def fitted(self) -> Floats:
        return self._row_summaries[0]

    @cached_property
    def solution(self) -> Solution:
        return self.fit.solution or Solution(
            self.sample, self.estimator, self.fit.params, self.fitted, None, self.fit.robustness_weights
        )

    @cached_property
    def mean(self) -> MeanFunction:
        """From the linear predictor to the prediction."""
        return self.estimator.mean_function(self.solution, floored=self.floored)

    @property
    def fitted_means(self) -> Floats:
        """In the response's own units."""
        with np.errstate(all="ignore"):
            return self.mean(self.fitted + self.sample.offset)

    @cached_property
    def held_at_zero(self) -> float:
        """The share of the rows in which a floor bends a prediction that is otherwise linear, or 0 if they are few."""
        floored = self.mean.is_linear and self.mean.floor is not None
        share = self.sample.average((self.fitted <= 0).astype(float)) if floored else 0.0
        return share if share >= _MANY_ROWS else 0.0

    @property
    def is_linear(self) -> bool:
        """Whether a change in the linear predictor is the change in the prediction."""
        return self.mean.is_linear and not self.held_at_zero

    @property
    def residuals(self) -> Floats:
        return self.working.y - self.fitted

    @cached_property
    def working(self) -> Sample:
        """The least-squares problem that the fit solves: the sample itself, or a likelihood's working rows."""
        return self.solution.working()

    @cached_property
    def loo_error(self) -> float:
        """The mean squared leave-one-out error of least squares. NaN if some row alone decides a coefficient."""
        return float(np.mean(Projection.of(self.working, self.design).loo_residuals ** 2)) / self.sample.mean_weight
