"""Least squares by statsmodels, on a design's well-scaled basis."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit
from statsmodels.regression.linear_model import OLS, WLS, OLSResults

from quasireport.arrays import Floats
from quasireport.errors import InputError, unknown
from quasireport.sample import Sample

_COVARIANCES = {"nonrobust": "nonrobust", "hc3": "HC3", "hac": "HAC"}


@dataclass(frozen=True)
class Covariance:
    """How standard errors are computed: 'nonrobust', 'HC3', or 'HAC' with a number of lags."""

    kind: str = "nonrobust"
    lags: int | None = None

    @classmethod
    def parse(cls, kind: str, lags: int | None, rows: int) -> "Covariance":
        if str(kind).lower() not in _COVARIANCES:
            raise unknown("kind of standard error", kind, _COVARIANCES.values())
        kind = _COVARIANCES[kind.lower()]
        if lags is not None and kind != "HAC":
            raise InputError("Lags apply only to HAC standard errors. Pass --covariance HAC too.")
        if lags is not None and not (isinstance(lags, int) and 0 <= lags < rows):
            raise InputError(f"The number of lags must be a whole number from 0 to {rows - 1}, not {lags}.")
        if kind == "HAC" and lags is None:
            lags = min(math.floor(4 * (rows / 100) ** (2 / 9)), rows - 1)  # Newey and West's rule
        return cls(kind, lags)

    @property
    def arguments(self) -> dict[str, Any]:
        keywords = {"maxlags": self.lags} if self.kind == "HAC" else None
        return {"cov_type": self.kind, "cov_kwds": keywords, "use_t": True}


class Estimate(NamedTuple):
    """A linear function of the coefficients, with its 95% interval."""

    estimate: float
    std_error: float
    t: float
    p: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """What is kept of a fit. Its size does not depend on the rows. A figure with no meaning is NaN."""

    params: Floats
    """On the design's basis, as is the covariance."""
    covariance: Floats
    df_resid: float
    variance: float
    """Of the error of a row with weight 1."""
    rss: float
    r2: float
    adj_r2: float
    aic: float = math.nan
    bic: float = math.nan
    centred: bool = True
    """False when the model has no constant, so that R² is measured from zero."""
    perfect: bool = False
    lone_row: int | None = None
    """A row that alone decides a coefficient, if that leaves the HC3 covariance undefined."""

    def require_standard_errors(self) -> None:
        if self.lone_row:
            raise InputError(
                f"HC3 standard errors do not exist for this model, because row {self.lone_row} alone decides a "
                "coefficient (a level with one row, or an extreme value). Merge or remove that row, or use the "
                "usual standard errors."
            )

    @cached_property
    def critical(self) -> float:
        """Standard errors from an estimate to either end of its 95% interval."""
        return float(stdtrit(self.df_resid, 0.975))

    def estimate(self, contrast: Floats) -> Estimate:
        # Rescaled, because the square of a contrast in extreme units could overflow.
        size = float(np.abs(contrast).max()) or 1.0
        value = float(contrast @ self.params)
        error = size * math.sqrt(max(float((contrast / size) @ self.covariance @ (contrast / size)), 0.0))
        t = value / error if error > 0 and not self.perfect else math.nan
        margin = self.critical * error
        return Estimate(value, error, t, float(2 * stdtr(self.df_resid, -abs(t))), value - margin, value + margin)


def least_squares_model(y: Floats, basis: Any, weights: Floats | None, has_constant: bool | None) -> Any:
    if weights is None:
        return OLS(y, basis, hasconst=has_constant)
    return WLS(y, basis, weights=weights, hasconst=has_constant)


def fit_least_squares(sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool) -> Fit:
    # Taking out the mean keeps the digits of a response that sits far from zero.
    origin = sample.y_mean if intercept else 0.0
    model = least_squares_model(sample.y - origin, basis, sample.fit_weights, intercept or None)
    with np.errstate(divide="ignore", invalid="ignore"):
        fit = _kept(sample, model.fit(**covariance.arguments), origin)
    lone_row = _row_with_full_leverage(sample, model) if covariance.kind == "HC3" else None
    return replace(fit, covariance=fit.covariance * math.nan, lone_row=lone_row) if lone_row else fit


def fit_rotated(sample: Sample, rotated: Floats) -> Fit:
    """The same fit, with the usual standard errors, at a cost that does not depend on the number of rows.

    `rotated` is Qᵀ times the weighted basis and centred response, without the rows that this makes zero. Rotating
    the rows changes no coefficient and no sum of squares, so statsmodels needs only to be told how many there were.
    """
    model = OLS(rotated[:, -1], rotated[:, :-1], hasconst=True)
    model.nobs, model.df_resid = float(len(sample)), float(len(sample) - model.exog.shape[1])
    params = model.fit().params
    with np.errstate(divide="ignore", invalid="ignore"):
        return _kept(sample, _RotatedResults(model, params, sample), sample.y_mean)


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
    # On a perfect fit the likelihood is rounding noise, and under robustness weights there is none.
    likelihood = not perfect and sample.robustness is None
    params = result.params.copy()
    params[0] += origin
    return Fit(
        params=params,
        covariance=result.cov_params(),
        df_resid=float(result.df_resid),
        variance=float(result.scale),
        rss=float(result.ssr),
        r2=max(float(result.rsquared), 0.0),
        adj_r2=float(result.rsquared_adj),
        aic=float(result.aic) if likelihood else math.nan,
        bic=float(result.bic) if likelihood else math.nan,
        centred=bool(result.model.k_constant),
        perfect=perfect,
    )


def _row_with_full_leverage(sample: Sample, model: Any) -> int | None:
    leverage = np.einsum("ij,ji->i", model.wexog, model.pinv_wexog)
    return int(sample.rows[leverage.argmax()]) if leverage.max() > 1 - 1e-13 else None


def small_sample_penalty(coefficients: int, rows: int) -> float:
    """AICc − AIC. The error variance counts as a parameter, so that differences and weights equal R's."""
    k = coefficients + 1
    return 2 * k * (k + 1) / (rows - k - 1) if rows > k + 1 else math.nan
