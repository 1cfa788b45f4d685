"""The distributions of yes/no and count responses. Each works from η, the mean on its link's scale."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.special import digamma, expit, gammaln, logit, xlogy, zeta

from quasireport.arrays import Floats
from quasireport.families.links import LOG, LOGIT, Link

# Beyond these, a negative binomial cannot be told from a Poisson, or from a column of zeros with a spike.
_THETA_RANGE = (1e-4, 1e6)
_HIGHEST_LOG = 300.0


@dataclass(frozen=True)
class Binomial:
    """One trial a row, with the logit link: η = ln(p / (1 − p))."""

    name: ClassVar[str] = "binomial"
    link_name: ClassVar[str] = "logit"
    through: ClassVar[Link] = LOGIT
    ratio: ClassVar[Literal["odds_ratio", "rate_ratio"]] = "odds_ratio"
    """What a coefficient is the logarithm of."""
    yes_no: ClassVar[bool] = True
    can_overdisperse: ClassVar[bool] = False
    """Whether responses can vary more than any of its parameters allows."""
    parameters: ClassVar[int] = 0
    """Those of the likelihood that are not coefficients."""

    def link(self, mean: Floats) -> Floats:
        return logit(mean)

    def mean(self, eta: Floats) -> Floats:
        return expit(eta)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def information(self, mean: Floats) -> Floats:
        """A row's expected information on η, which is its weight in the working least squares."""
        return mean * (1 - mean)

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """The slope of each row's log-likelihood in η, and its curvature without the sign."""
        return y - mean, mean * (1 - mean)

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (_softplus(eta) - y * eta)

    def saturated(self, y: Floats, weights: Floats) -> float:
        """The log-likelihood of a model that fits every row."""
        return 0.0

    def refined(self, y: Floats, mean: Floats, weights: Floats) -> Self:
        return self

    def firth(self, y: Floats, weights: Floats, leverage: Floats) -> tuple[Floats, Floats]:
        """The response and weights whose plain fit is Firth's: a row gains half its leverage of each outcome."""
        return (weights * y + leverage / 2) / (weights + leverage), weights + leverage

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> Any:
        from scipy.stats import bernoulli

        return bernoulli(mean)

    def for_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return families.Binomial()


@dataclass(frozen=True)
class Poisson:
    """A count whose variance is its mean, with the log link."""

    name: ClassVar[str] = "poisson"
    link_name: ClassVar[str] = "ln"
    through: ClassVar[Link] = LOG
    ratio: ClassVar[Literal["odds_ratio", "rate_ratio"]] = "rate_ratio"
    yes_no: ClassVar[bool] = False
    can_overdisperse: ClassVar[bool] = True
    parameters: ClassVar[int] = 0

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -_HIGHEST_LOG, _HIGHEST_LOG))

    def variance(self, mean: Floats) -> Floats:
        return mean

    def information(self, mean: Floats) -> Floats:
        return mean

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        return y - mean, mean

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (xlogy(y, y) - y * eta - y + self.mean(eta))

    def saturated(self, y: Floats, weights: Floats) -> float:
        return float(weights @ (xlogy(y, y) - y - gammaln(y + 1)))

    def refined(self, y: Floats, mean: Floats, weights: Floats) -> Self:
        return self

    def firth(self, y: Floats, weights: Floats, leverage: Floats) -> tuple[Floats, Floats]:
        return y + leverage / (2 * weights), weights

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> Any:
        """As SciPy has it. With `excess` added to the variance, it is the negative binomial of those two moments."""
        from scipy.stats import nbinom

        ratio = np.maximum((self.variance(mean) + excess) / mean - 1, 1e-7)
        return nbinom(mean / ratio, 1 / (1 + ratio))

    def for_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return families.Poisson()


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """A count with variance μ + μ² / θ."""

    theta: float = 1.0

    name: ClassVar[str] = "negative-binomial"
    can_overdisperse: ClassVar[bool] = False
    parameters: ClassVar[int] = 1

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + mean / self.theta)

    def information(self, mean: Floats) -> Floats:
        return mean / (1 + mean / self.theta)

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        spread = 1 + mean / self.theta
        return (y - mean) / spread, mean * (1 + y / self.theta) / spread**2

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        spread = np.log1p(y / self.theta) - _softplus(eta - math.log(self.theta))
        return 2 * (xlogy(y, y) - y * eta - (y + self.theta) * spread)

    def saturated(self, y: Floats, weights: Floats) -> float:
        theta, (y, weights) = self.theta, _tally(y, weights)
        ways = gammaln(y + theta) - gammaln(theta) - gammaln(y + 1)
        return float(weights @ (ways + xlogy(y, y / (y + theta)) - theta * np.log1p(y / theta)))

    def refined(self, y: Floats, mean: Floats, weights: Floats) -> Self:
        """One step of Newton's method towards the likeliest ln θ."""
        theta, (values, counts) = self.theta, _tally(y, weights)
        total = mean + theta
        slope = counts @ (digamma(values + theta) - digamma(theta))
        slope += weights @ ((mean - y) / total - np.log1p(mean / theta))
        bend = counts @ (zeta(2, values + theta) - zeta(2, theta))
        bend += weights @ (mean / (theta * total) - (mean - y) / total**2)
        bend = slope + theta * bend
        step = float(np.clip(-slope / bend, -2, 2)) if bend < 0 else math.copysign(2, slope)
        # Near the Poisson limit the slope is lost in rounding, and the sign of the excess variance decides.
        if theta > 1e3 * mean.max() or (step > 0.9 and theta > 30 * mean.max()):
            excess = float(weights @ ((y - mean) ** 2 - y))
            step = math.log(weights @ mean**2 / excess / theta) if excess > 0 else 50.0
        return replace(self, theta=float(np.clip(theta * math.exp(step), *_THETA_RANGE)))

    def for_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return families.NegativeBinomial(alpha=1 / self.theta)


Distribution = Binomial | Poisson

DISTRIBUTIONS: dict[str, Distribution] = {each.name: each for each in (Binomial(), Poisson(), NegativeBinomial())}


def _softplus(x: Floats) -> Floats:
    """ln(1 + eˣ), several times quicker than `np.logaddexp`."""
    return np.log1p(np.exp(-np.abs(x))) + np.maximum(x, 0)


def _tally(y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct counts and their total weights, which spares most calls of the special functions."""
    if y.max() > 10 * len(y):
        return y, weights
    totals = np.bincount(y.astype(np.int64), weights)
    values = np.flatnonzero(totals)
    return values.astype(np.float64), totals[values].astype(np.float64)
