"""A fit, whatever its family: the quick `Solution` that searches use, and the `Fit` whose figures are shown."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from quasireport.arrays import Bools, Floats, Ints, variances_of
from quasireport.errors import InputError
from quasireport.families.common.tukey import tukey_critical, tukey_p
from quasireport.sample import Sample

if TYPE_CHECKING:
    from quasireport.families.family import Family


LEAST_WEIGHT = 1e-12
"""An ignored row keeps this robustness weight, so that a level whose rows are all outliers can still be estimated."""


@dataclass(frozen=True, eq=False)
class Solution:
    """The coefficients of one design on some rows, with no standard errors. It asks its family for a figure once."""

    sample: Sample
    family: "Family"
    """With its own parameters as they were fitted."""
    params: Floats
    eta: Floats
    """The linear predictor, with the logarithm of any exposure."""
    separation: Floats | None = None
    """If the likeliest coefficients are infinite, the direction in which they grow. `params` is then Firth's."""
    robustness_weights: Floats | None = None

    @property
    def separated(self) -> bool:
        return self.separation is not None

    @property
    def weighted(self) -> Sample:
        """The rows under any robustness weights, which the family's `plain` fits in the same way."""
        weights = self.robustness_weights
        return self.sample.weighted_by(None if weights is None else weights.clip(min=LEAST_WEIGHT))

    @property
    def down_weighted(self) -> Ints:
        """The positions of the rows that count for less than half, the least first."""
        weights = np.ones(0) if self.robustness_weights is None else self.robustness_weights
        return np.argsort(weights, kind="stable")[: np.count_nonzero(weights < 0.5)]

    @cached_property
    def mean(self) -> Floats:
        """In the response's own units."""
        with np.errstate(all="ignore"):
            return self.family.mean_function(self)(self.eta)

    @cached_property
    def deviance(self) -> float:
        return float(self.family.row_losses(self.sample, self.eta).sum())

    @cached_property
    def null_deviance(self) -> float:
        return self.family.null_deviance(self.sample)

    @cached_property
    def loss(self) -> float:
        """−2 times the log-likelihood."""
        return self.family.likelihood_loss(self)

    @cached_property
    def dispersion(self) -> float:
        return self.family.dispersion(self)

    def working(self, largest: float = math.inf) -> Sample:
        return self.family.working(self, largest)


class Estimate(NamedTuple):
    """A linear function of the coefficients, with its 95% interval."""

    estimate: float
    std_error: float
    t: float
    p: float
    lower: float
    upper: float


class JointTest(NamedTuple):
    """Wald's F test. Where the denominator's degrees of freedom are infinite, F times `df` is χ²."""

    f: float
    df: int
    df_denominator: float
    p: float


@dataclass(frozen=True, eq=False)
class Robustness:
    """How much each row counts in a fit that resists outliers."""

    method: str
    weights: Floats
    """From 0 (ignored) to 1 (counted in full)."""

    @property
    def down_weighted(self) -> Bools:
        return self.weights < 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """What is kept of a statsmodels fit. A figure with no meaning is NaN."""

    params: Floats
    """On the design's basis, as is the covariance."""
    covariance: Floats
    df_resid: float
    df_inference: float
    """Of its t and F tests: fewer than `df_resid` when the errors are clustered."""
    sensitivities: Floats | None = None
    """How the covariance changes with each variance parameter, if each contrast has degrees of freedom of its own."""
    variance: float
    """Of the error of a row with weight 1."""
    rss: float
    tss: float
    """About the mean, with the same weights as `rss`."""
    r2: float
    adj_r2: float
    aic: float = math.nan
    bic: float = math.nan
    centred: bool = True
    """False when the model has no constant, so that R² is measured from zero."""
    perfect: bool = False
    lone_row: int | None = None
    """A row that alone decides a coefficient, if that leaves the HC3 covariance undefined."""
    robustness: Robustness | None = None
    solution: Solution | None = None
    """Of a likelihood. `rss` and `tss` are then deviances, and `variance` is the dispersion."""

    @property
    def robustness_weights(self) -> Floats | None:
        return self.robustness.weights if self.robustness else None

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
        return float(stdtrit(self.df_inference, 0.975))

    def degrees_of_freedom(self, contrasts: Floats) -> Any:
        """Of each row's t test. Satterthwaite's are those of the level at which the contrast varies."""
        if self.sensitivities is None:
            return self.df_inference
        variances = variances_of(contrasts, self.covariance).clip(min=1e-300)
        changes = ((contrasts @ self.sensitivities) * contrasts).sum(axis=-1) / variances
        return np.maximum(1 / (1 / self.df_resid + (changes**2).sum(axis=0)), 1)

    def joint_degrees_of_freedom(self, contrasts: Floats) -> float:
        """Of the denominator of their F test, by Fai and Cornelius's rule, as in lmerTest."""
        if self.sensitivities is None:
            return self.df_inference
        sizes, axes = np.linalg.eigh(contrasts @ self.covariance @ contrasts.T)
        each = self.degrees_of_freedom(axes.T[sizes > 1e-12 * sizes.max()] @ contrasts)
        return float(2 + 1 / np.mean(1 / (each - 2)) if each.min() > 2 else each.min())

    def joint_test(self, contrasts: Floats) -> JointTest:
        """That all these contrasts are zero, with the fit's own covariance."""
        values, covariance = contrasts @ self.params, contrasts @ self.covariance @ contrasts.T
        testable = len(values) and not self.perfect and np.isfinite(covariance).all()
        if not (rank := int(testable and np.linalg.matrix_rank(covariance, hermitian=True))):
            return JointTest(math.nan, 0, math.nan, math.nan)
        statistic = float(values @ np.linalg.pinv(covariance, hermitian=True) @ values / rank)
        df = self.joint_degrees_of_freedom(contrasts)
        return JointTest(statistic, rank, df, float(fdtrc(rank, min(df, 1e9), statistic)))

    def margins_of_error(self, contrasts: Floats) -> Floats:
        """From each row's estimate to either end of its 95% interval."""
        return stdtrit(self.degrees_of_freedom(contrasts), 0.975) * np.sqrt(variances_of(contrasts, self.covariance))

    def estimate(self, contrast: Floats, value: float | None = None, among: int = 2) -> Estimate:
        """For the delta method, give a nonlinear function's `value`, and its gradient as the contrast.

        A difference of two `among` more means gets Tukey's interval and p, which allow for all their pairs.
        """
        # Rescaled, because the square of a contrast in extreme units could overflow.
        size = float(np.abs(contrast).max()) or 1.0
        value = float(contrast @ self.params) if value is None else value
        scaled, covariance = contrast / size, self.covariance
        if len(contrast) > 300 and len(used := np.flatnonzero(contrast)) < 50:  # such as one level among hundreds
            scaled, covariance = scaled[used], covariance[np.ix_(used, used)]
        error = size * math.sqrt(max(float(scaled @ covariance @ scaled), 0.0))
        t = value / error if error > 0 and not self.perfect else math.nan
        df = np.asarray(self.degrees_of_freedom(contrast[None] / size)).item()
        critical = stdtrit(df, 0.975) if among == 2 else tukey_critical(among, df)
        p = 2 * stdtr(df, -abs(t)) if among == 2 else tukey_p(t, among, df)
        margin = float(critical) * error
        return Estimate(value, error, t, float(p), value - margin, value + margin)


def small_sample_penalty(k: int, rows: int) -> float:
    """AICc − AIC, for k parameters."""
    return 2 * k * (k + 1) / (rows - k - 1) if rows > k + 1 else math.nan
