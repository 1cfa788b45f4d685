"""Least squares by statsmodels, on a design's well-scaled basis."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from statsmodels.regression.linear_model import OLS, WLS, OLSResults

from quasireport.arrays import Floats, r_factor
from quasireport.families.covariance import Covariance
from quasireport.families.family import QuickFit, SolvedRows
from quasireport.families.fit import Fit
from quasireport.families.variance import LEVEL, breusch_pagan
from quasireport.sample import Sample
from quasireport.terms.design import Basis


@dataclass(frozen=True)
class LeastSquares:
    """Independent errors about the model, with variances in inverse proportion to the weights."""

    name = "gaussian"
    loss = "squared"
    likelihood = None

    def fit(self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool) -> Fit:
        # Taking out the mean keeps the digits of a response that sits far from zero.
        origin = sample.y_mean if intercept else 0.0
        model = least_squares_model(sample.y - origin, basis, sample.weights, intercept or None)
        with np.errstate(divide="ignore", invalid="ignore"):
            fit = _kept(sample, model.fit(use_t=True, **covariance.arguments(sample)), origin)
        lone_row = row_with_full_leverage(sample, model) if covariance.kind == "HC3" else None
        return replace(fit, covariance=fit.covariance * math.nan, lone_row=lone_row) if lone_row else fit

    def errors(self, rows: SolvedRows, design: Basis) -> tuple[Covariance, float]:
        """HC3 where the variance is not constant, and the usual ones elsewhere."""
        plain = (rows.thinned if len(rows.sample) > 200_000 else rows).projection(design)
        if (test := breusch_pagan(plain.columns.basis, plain.residuals)) is None:
            return Covariance(), math.nan
        unequal = test.p < LEVEL and plain.rss > 1e-12 * rows.sample.y_variation
        # HC3 does not exist where a row decides a coefficient alone.
        return Covariance("nonrobust" if not unequal else "HC1" if plain.columns.sole.any() else "HC3"), test.p

    def estimate(self, rows: SolvedRows, design: Basis) -> QuickFit:
        return QuickFit(rows.projection(design).params)

    def baseline(self, sample: Sample) -> float:
        return sample.y_mean

    def losses(self, errors: Floats, baseline_errors: Floats) -> Floats:
        return errors**2


def least_squares_model(y: Floats, basis: Any, weights: Floats | None, has_constant: bool | None) -> Any:
    if weights is None:
        return OLS(y, basis, hasconst=has_constant)
    return WLS(y, basis, weights=weights, hasconst=has_constant)


def fit_rotated(sample: Sample, rotated: Floats) -> Fit:
    """The same fit, with the usual standard errors, at a cost that does not depend on the number of rows.

    `rotated` is Qᵀ times the weighted basis and centred response, without the rows that this makes zero. Rotating
    the rows changes no coefficient and no sum of squares, so statsmodels needs only to be told how many there were.
    """
    # Rotated once more the design is triangular, and needs no singular values. With many levels those take seconds.
    factor, width = r_factor(rotated), rotated.shape[1] - 1
    inverse = dtrtri(factor[:width, :width])[0]
    model = OLS(factor[:, -1], factor[:, :-1], hasconst=True)
    model.nobs, model.df_model, model.df_resid = float(len(sample)), width - 1.0, float(len(sample) - width)
    model.normalized_cov_params = inverse @ inverse.T
    with np.errstate(divide="ignore", invalid="ignore"):
        return _kept(sample, _RotatedResults(model, inverse @ factor[:width, -1], sample), sample.y_mean)


class _RotatedResults(OLSResults):
    """The three figures that statsmodels would take from the rows themselves."""

    def __init__(self, model: OLS, params: Floats, sample: Sample) -> None:
        self._sample = sample
        super().__init__(model, params, model.normalized_cov_params)

    @property
    def nobs(self) -> float:
        return self.model.nobs

    @property
    def centered_tss(self) -> float:
        return self._sample.y_variation

    @cached_property
    def llf(self) -> float:
        return self.model.loglike(self.params) + self._sample.log_weights / 2


def _kept(sample: Sample, result: Any, origin: float) -> Fit:
    perfect = bool(result.ssr <= sample.rounding_rss)
    likelihood = not perfect  # on a perfect fit it is rounding noise
    params = result.params.copy()
    params[0] += origin
    return Fit(
        params=params,
        covariance=result.cov_params(),
        df_resid=float(result.df_resid),
        df_inference=float(getattr(result, "df_resid_inference", result.df_resid)),
        variance=float(result.scale),
        rss=float(result.ssr),
        tss=sample.y_variation,
        r2=max(float(result.rsquared), 0.0),
        adj_r2=float(result.rsquared_adj),
        aic=float(result.aic) if likelihood else math.nan,
        bic=float(result.bic) if likelihood else math.nan,
        centred=bool(result.model.k_constant),
        perfect=perfect,
    )


def row_with_full_leverage(sample: Sample, model: Any) -> int | None:
    leverage = np.einsum("ij,ji->i", model.wexog, model.pinv_wexog)
    return int(sample.rows[leverage.argmax()]) if leverage.max() > 1 - 1e-13 else None
