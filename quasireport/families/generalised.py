"""Generalised linear models by statsmodels: yes/no responses and counts."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from statsmodels.regression.linear_model import WLS

from quasireport.arrays import Floats
from quasireport.families.counts import overdispersion
from quasireport.families.covariance import Covariance
from quasireport.families.distributions import Distribution
from quasireport.families.family import QuickFit, SolvedRows
from quasireport.families.fit import Fit
from quasireport.families.likelihood import FINE, Solution, leverages, maximise
from quasireport.families.variance import LEVEL
from quasireport.sample import Sample
from quasireport.terms.design import Basis

_FARTHEST = 100.0


@dataclass(frozen=True)
class Generalised:
    """Maximum likelihood or, under separation, Firth's penalised likelihood."""

    likelihood: Distribution

    loss = "deviance"

    @property
    def name(self) -> str:
        return self.likelihood.name

    def fit(self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool) -> Fit:
        found = maximise(sample, self.likelihood, basis, tolerance=FINE)
        result = statsmodels_fit(found, basis)
        params = np.asarray(result.params)
        found = replace(found, params=params, eta=basis @ params + sample.offset)
        matrix, lone_row = result.normalized_cov_params, None
        if covariance.kind != "nonrobust" or found.runaway is not None:
            # At the fit, the working least squares has the same information and scores, and every kind of sandwich.
            working = found.working()
            with np.errstate(divide="ignore", invalid="ignore"):
                linearised = WLS(working.y, basis, weights=working.weights).fit()
                matrix = usual = linearised.normalized_cov_params
                if covariance.kind != "nonrobust":
                    matrix, lone_row = covariance.of_weighted_fit(sample, linearised)
            # A sandwich sees no error in rows whose outcome is certain, so under separation it may only add.
            if matrix is not usual and found.runaway is not None and not lone_row:
                matrix = _at_least(matrix, usual)
        count, spare = len(params) + found.distribution.parameters, sample.size - len(params)
        r2 = 1 - found.deviance / found.null_deviance if found.null_deviance > 0 else math.nan
        return Fit(
            params=params,
            covariance=matrix,
            df_resid=float(spare),
            df_inference=covariance.degrees_of_freedom(sample, len(params), math.inf),
            variance=found.dispersion,
            rss=found.deviance,
            tss=found.null_deviance,
            r2=max(r2, 0.0) if intercept else r2,
            adj_r2=1 - (1 - r2) * (sample.size - 1) / max(spare, 1),
            aic=found.loss + 2 * count,
            bic=found.loss + math.log(sample.effective_size) * count,
            lone_row=lone_row,
            solution=found,
        )

    def errors(self, rows: SolvedRows, design: Basis) -> tuple[Covariance, float]:
        return likelihood_errors(rows.solution(self.likelihood, design), rows.basis(design)), math.nan

    def estimate(self, rows: SolvedRows, design: Basis) -> QuickFit:
        found = rows.solution(self.likelihood, design)
        return QuickFit(found.params, solution=found)

    def baseline(self, sample: Sample) -> float:
        return float(maximise(sample, self.likelihood, np.ones((len(sample), 1))).params[0])

    def losses(self, errors: Floats, baseline_errors: Floats) -> Floats:
        """Given deviance residuals."""
        return errors**2


def likelihood_errors(found: Solution, basis: Floats) -> Covariance:
    """A sandwich where the likelihood misstates the variance: a Poisson's overdispersion, or any weights."""
    if found.sample.sampling_weights is not None:
        return Covariance("survey")
    weighted = not np.allclose(found.sample.precisions, 1)
    if not (weighted or (found.distribution.can_overdisperse and overdispersion(found, basis)[2] < LEVEL)):
        return Covariance()
    return Covariance("HC1" if leverages(basis, np.ones(len(basis))).max() > 1 - 1e-6 else "HC3")


def statsmodels_fit(found: Solution, basis: Floats) -> Any:
    """One step from the solution, with its θ. Firth's estimate is the plain one of slightly changed rows."""
    from statsmodels.genmod.generalized_linear_model import GLM

    sample, family = found.sample, found.distribution
    y, weights = sample.y, sample.row_weights
    if found.runaway is not None:
        y, weights = family.firth(y, weights, leverages(basis, weights * family.information(found.mean)))
    # Further out, a row's pull and weight no longer change, and statsmodels would overflow.
    offset = sample.offset + found.eta.clip(-_FARTHEST, _FARTHEST) - found.eta
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # it takes any close fit for separation, which has been dealt with
        model = GLM(y, basis, family.for_statsmodels(), offset=offset, var_weights=weights, hasconst=True)
        return model.fit(found.params, maxiter=1)


def _at_least(matrix: Floats, floor: Floats) -> Floats:
    """The larger of two covariances in every direction."""
    root = np.linalg.cholesky(floor + 1e-14 * np.diag(floor.diagonal()))
    sizes, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, np.nan_to_num(matrix)).T))
    return (root @ axes * np.maximum(sizes, 1)) @ (root @ axes).T
