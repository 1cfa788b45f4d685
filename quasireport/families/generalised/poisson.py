"""Counts: Poisson regression, and the negative binomial that widens it. Each is checked against the other."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import chdtrc, digamma, gammaln, xlogy, zeta

from quasireport.arrays import Bools, Floats, Ints
from quasireport.families.common.checks import FEWEST_DF, LEVEL, Diagnostic, allowed_for, judged, skipped
from quasireport.families.common.fit import Solution
from quasireport.families.family import CheckedFit
from quasireport.families.generalised.family import softplus
from quasireport.families.generalised.from_zero import FromZero
from quasireport.families.generalised.newton import family_of
from quasireport.sample import Sample
from quasireport.sample.outcomes import not_counts
from quasireport.terms.specification import straight_basis

# Beyond these, a negative binomial cannot be told from a column of zeros with a spike, or from a Poisson.
_THETA_RANGE = (1e-4, 1e6)
# A θ near zero comes of the separated fit, and would make Firth's penalty flat.
_LEAST_FIRTH_THETA = 0.1
# The few largest counts are suspected of being gross outliers if they are this many times the next largest.
_SUSPECTS, _GAP = 5, 3
# The chance that a table of honest counts has one that is taken for a gross outlier.
_OUTLIER_LEVEL = 1e-4


@dataclass(frozen=True)
class Count(FromZero):
    """What the two share: whole numbers from zero, with η = ln μ."""

    variants = ("likelihood", "count")
    effect_scale = "rate_ratio"
    support = "a count, a whole number from 0"
    remedy = (
        "For a rate, give the count and its --exposure; for an amount with zeros, pass --family tweedie; "
        "for a measurement, pass --family gaussian."
    )

    def supports(self, outcomes: Floats) -> Bools:
        return ~not_counts(outcomes)

    def gross_outliers(self, sample: Sample) -> Ints:
        """Counts that dwarf the others, and that a negative binomial of the others cannot explain."""
        few = min(_SUSPECTS, len(sample) // 10)
        suspect = sample.y > _GAP * (np.partition(sample.y, -few - 1)[-few - 1] + 1)
        suspects, others = np.flatnonzero(suspect), np.flatnonzero(~suspect)
        if not len(suspects):
            return suspects
        lines = straight_basis(sample)
        found = NegativeBinomial().solve(sample.take(others), lines[others])
        # A fit that leaves out the largest counts understates them, so none is expected to be below the average.
        means = self.mean(lines @ found.params + sample.offset)[suspects].clip(sample.y[others].mean(), 1e12)
        chances = family_of(found).law(means.clip(min=1e-9), means**2).sf(sample.y[suspects] - 1)
        return suspects[chances < _OUTLIER_LEVEL / len(sample)]

    def starting_means(self, sample: Sample) -> Floats:
        return (sample.y + max(min(sample.y_mean, 1.0), 1e-3)) / 2

    def firth(self, y: Floats, weights: Floats, leverage: Floats) -> tuple[Floats, Floats]:
        return y + leverage / (2 * weights), weights

    def excess_variance(self, mean: Floats, dispersion: Floats | float) -> Floats:
        return (dispersion - 1) * mean

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> Any:
        """The negative binomial of that mean and variance."""
        from scipy.stats import nbinom

        ratio = np.maximum((self.variance(mean) + excess) / mean - 1, 1e-7)
        return nbinom(mean / ratio, 1 / (1 + ratio))

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        return [self._overdispersion_check(fit), *super().checks(fit)]

    def _overdispersion_check(self, fit: CheckedFit) -> Diagnostic:
        if len(fit.basis) - fit.basis.shape[1] < FEWEST_DF:
            return skipped("overdispersion", "too_few_rows")
        poisson = Poisson().solve(fit.solution.sample, fit.basis)
        _, statistic, p = overdispersion(poisson, fit.basis)
        entry = judged("overdispersion", statistic, (1,), p, poisson.dispersion, "use_negative_binomial")
        return fit.if_usual_errors(entry) if isinstance(self, Poisson) else allowed_for(entry, "none")

    def zero_chances(self, sample: Sample, eta: Floats, dispersion: float) -> Floats:
        return self.law(self.mean(eta)).pmf(0)


@dataclass(frozen=True)
class Poisson(Count):
    """A count whose variance is its mean."""

    name = "poisson"

    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (xlogy(y, y) - y * eta - y + self.mean(eta))

    def likelihood_loss(self, found: Solution) -> float:
        y = found.sample.y
        return found.deviance - 2 * float(found.sample.row_weights @ (xlogy(y, y) - y - gammaln(y + 1)))

    def for_statsmodels(self, families: Any) -> Any:
        return families.Poisson()

    def dispersion(self, found: Solution) -> float:
        """At least 1. Large counts decide a curve, so their excess counts in full even if the average row has less."""
        weights, squares = found.sample.row_weights, self.pearson(found) ** 2
        share = max(1 - len(found.params) / weights.sum(), 1e-3)
        return max(1.0, *(float(np.average(squares, weights=w)) / share for w in (weights, weights * found.mean)))

    def overdispersion(self, found: Solution) -> float:
        return max(self.pearson_dispersion(found), 1.0)

    def misstates_variance(self, found: Solution, basis: Floats) -> bool:
        return overdispersion(found, basis)[2] < LEVEL


@dataclass(frozen=True)
class NegativeBinomial(Count):
    """A count with variance μ + μ² / θ."""

    theta: float = 1.0

    name = "negative-binomial"
    parameters = 1

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + mean / self.theta)

    def information(self, mean: Floats) -> Floats:
        return mean / (1 + mean / self.theta)

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        spread = 1 + mean / self.theta
        return (y - mean) / spread, mean * (1 + y / self.theta) / spread**2

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        spread = np.log1p(y / self.theta) - softplus(eta - math.log(self.theta))
        return 2 * (xlogy(y, y) - y * eta - (y + self.theta) * spread)

    def likelihood_loss(self, found: Solution) -> float:
        theta, (y, weights) = self.theta, _tally(found.sample.y, found.sample.row_weights)
        ways = gammaln(y + theta) - gammaln(theta) - gammaln(y + 1)
        return found.deviance - 2 * float(weights @ (ways + xlogy(y, y / (y + theta)) - theta * np.log1p(y / theta)))

    def refined(self, y: Floats, mean: Floats, weights: Floats) -> Self:
        """One step of Newton's method towards the likeliest ln θ."""
        theta, (values, counts) = self.theta, _tally(y, weights)
        total = mean + theta
        slope = counts @ (digamma(values + theta) - digamma(theta))
        slope += weights @ ((mean - y) / total - np.log1p(mean / theta))
        curvature = counts @ (zeta(2, values + theta) - zeta(2, theta))
        curvature += weights @ (mean / (theta * total) - (mean - y) / total**2)
        curvature = slope + theta * curvature
        step = float(np.clip(-slope / curvature, -2, 2)) if curvature < 0 else math.copysign(2, slope)
        # Near the Poisson limit the slope is lost in rounding, and the sign of the excess variance decides.
        if theta > 1e3 * mean.max() or (step > 0.9 and theta > 30 * mean.max()):
            excess = float(weights @ ((y - mean) ** 2 - y))
            step = math.log(weights @ mean**2 / excess / theta) if excess > 0 else 50.0
        return replace(self, theta=float(np.clip(theta * math.exp(step), *_THETA_RANGE)))

    def before_firth(self) -> Self:
        return replace(self, theta=max(self.theta, _LEAST_FIRTH_THETA))

    def for_statsmodels(self, families: Any) -> Any:
        return families.NegativeBinomial(alpha=1 / self.theta)


def overdispersion(poisson: Solution, basis: Floats) -> tuple[Solution, float, float]:
    """The negative binomial's fit, and its likelihood-ratio test against the Poisson's: the statistic and p."""
    wider = NegativeBinomial().solve(poisson.sample, basis)
    statistic = max(poisson.loss - wider.loss, 0.0)
    # The Poisson is on the edge of the negative binomials, which halves the chance of a gain.
    return wider, statistic, float(chdtrc(1, statistic) / 2)


def _tally(y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct counts and their total weights, which spares most calls of the special functions."""
    if y.max() > 10 * len(y):
        return y, weights
    totals = np.bincount(y.astype(np.int64), weights)
    values = np.flatnonzero(totals)
    return values.astype(np.float64), totals[values].astype(np.float64)
