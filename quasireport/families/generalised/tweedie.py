"""Amounts with zeros: Tweedie regression with the log link. An amount is the sum of a Poisson number of Gamma parts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, gammainc, gammaincc, gammaincinv, gammaln, logsumexp

from quasireport.arrays import Bools, Floats
from quasireport.families.common.checks import FEWEST_DF, LEVEL, Diagnostic, judged, skipped
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.family import CheckedFit
from quasireport.families.generalised import newton
from quasireport.families.generalised.family import Generalised
from quasireport.families.generalised.from_zero import FromZero
from quasireport.families.generalised.poisson import Poisson
from quasireport.sample import Sample
from quasireport.sample.dependence import Dependence
from quasireport.terms.specification import straight_basis

# At 1 the amounts would lie on a lattice, and at 2 there could be no zeros.
_POWER_RANGE = (1.05, 1.95)
# Of Newton's method on the power: the step of its differences, and its iterations.
_STEP, _MOST_STEPS = 0.002, 20
# The density's series is summed for this range of ln(parts). Beyond it, its logarithm is a straight line.
_LOG_PARTS = np.linspace(-12, 12, 481)
_TERMS = 48


class _Amounts(NamedTuple):
    """The exact chance of a zero, and otherwise the Gamma distribution that gives the right mean and variance."""

    positive: Floats
    shape: Floats
    scale: Floats

    def cdf(self, y: Floats) -> Floats:
        return (y >= 0) * (1 - self.positive + self.positive * gammainc(self.shape, y.clip(min=0) / self.scale))

    def sf(self, y: Floats) -> Floats:
        return np.where(y < 0, 1, self.positive * gammaincc(self.shape, y.clip(min=0) / self.scale))

    def ppf(self, shares: Any) -> Floats:
        return self.scale * gammaincinv(self.shape, np.maximum(1 - (1 - shares) / self.positive, 0))

    def rvs(self, random_state: np.random.Generator) -> Floats:
        return (random_state.random(len(self.shape)) < self.positive) * random_state.gamma(self.shape, self.scale)


@dataclass(frozen=True)
class Tweedie(FromZero):
    """The variance is φ μᵖ, and η = ln μ. A search holds the power p, and each model that is shown has its own."""

    power: float = 1.5
    likeliest_share: float = 1.0
    """The likeliest φ, as a share of Pearson's. The first gives the chance of a zero, and the second the errors."""

    name = "tweedie"
    variants = ("likelihood", "amount")
    effect_scale = "percent"
    support = "an amount from zero"
    free_dispersion = True
    parameters = 2

    def supports(self, outcomes: Floats) -> Bools:
        return outcomes >= 0

    def variance(self, mean: Floats) -> Floats:
        return mean**self.power

    def information(self, mean: Floats) -> Floats:
        return mean ** (2 - self.power)

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        factor = mean ** (1 - self.power)
        return (y - mean) * factor, ((2 - self.power) * mean + (self.power - 1) * y) * factor

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        p, mean = self.power, self.mean(eta)
        halves = (mean / (2 - p) + y / (p - 1)) * mean ** (1 - p) - y ** (2 - p) / ((p - 1) * (2 - p))
        return 2 * np.maximum(halves, 0)

    def starting_means(self, sample: Sample) -> Floats:
        return (sample.y + (sample.y_mean or 1.0)) / 2

    def firth(self, y: Floats, weights: Floats, leverage: Floats) -> tuple[Floats, Floats]:
        """Where a count gains half its leverage, an amount gains that much of a small amount."""
        return y + leverage / 2 * np.quantile(y[y > 0] if y.any() else 1.0, 0.25), weights

    def for_statsmodels(self, families: Any) -> Any:
        return families.Tweedie(families.links.Log(), self.power)

    def configured(self, sample: Sample, options: Mapping[str, Any]) -> Self:
        return replace(self, **vars(self._likeliest(sample, straight_basis(sample)).family))

    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        near = self._likeliest(sample, basis, near)
        return Generalised.fit(newton.family_of(near), sample, basis, covariance, intercept=intercept, near=near)

    def _likeliest(self, sample: Sample, basis: Floats, near: Solution | None = None) -> Solution:
        """With the power that maximises the profile likelihood, by Newton's method."""
        found, (least, most) = near or self.solve(sample, basis), _POWER_RANGE
        for _ in range(_MOST_STEPS):
            # At the likeliest coefficients, holding them leaves the profile's slope as it is.
            power = vars(found.family)["power"]
            up, down = (replace(found, family=replace(self, power=power + step)).loss for step in (_STEP, -_STEP))
            move = -_STEP * (up - down) / (2 * max(up + down - 2 * found.loss, 1e-300))
            family = replace(self, power=round(float(np.clip(power + np.clip(move, -0.2, 0.2), least, most)), 4))
            found = family.solve(sample, basis, replace(found, family=family))
            if abs(family.power - power) < 2 * _STEP:
                break
        return replace(found, family=replace(family, likeliest_share=family._profile(found)[1] / found.dispersion))

    def likelihood_loss(self, found: Solution) -> float:
        return self._profile(found)[0]

    def _profile(self, found: Solution) -> tuple[float, float]:
        """−2 ln likelihood at the likeliest φ, and that φ, by Newton's method on its logarithm."""
        sample, p, deviance = found.sample, self.power, max(found.deviance, 1e-300)
        positive, series = sample.y > 0, _log_series(p)
        counts = np.ones(positive.sum()) if sample.multiplicity is None else sample.multiplicity[positive]
        log_y = np.log(sample.y[positive])
        log_parts = (2 - p) * log_y + np.log(sample.precisions[positive] / (2 - p))
        order = log_parts.argsort()  # a spline is several times quicker on sorted values
        counts, log_y, log_parts = counts[order], log_y[order], log_parts[order]
        log_phi = math.log(deviance / sample.effective_size)
        for _ in range(30):
            inside = (log_parts - log_phi).clip(_LOG_PARTS[0], _LOG_PARTS[-1])
            slopes, misfit = series(inside, 1), deviance / math.exp(log_phi)
            curvature = max(misfit - 2 * counts @ series(inside, 2), misfit)
            step = float(np.clip((misfit - 2 * counts @ slopes) / curvature, -1, 1))
            if abs(step) < 1e-3:
                break
            log_phi += step
        saturated = series(inside) + slopes * (log_parts - log_phi - inside) - log_y
        # The last step is short enough for its gain to be that of a parabola.
        return float(misfit - 2 * counts @ saturated - curvature * step**2 / 2), math.exp(log_phi + step)

    def excess_variance(self, mean: Floats, dispersion: Floats | float) -> Floats:
        return super().excess_variance(mean, self.likeliest_share * dispersion)

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> _Amounts:
        mean = np.maximum(mean, 1e-100)  # an exposure of zero gives a mean of zero
        relative_variance = np.maximum((self.variance(mean) + excess) / mean**2, 1e-15)
        positive = -np.expm1(-1 / ((2 - self.power) * relative_variance))
        spread = np.maximum((1 + relative_variance) * positive - 1, 1e-15)
        return _Amounts(positive, 1 / spread, spread * mean / positive)

    def misstates_variance(self, found: Solution, basis: Floats) -> bool:
        return self._power_test(found, Dependence()).p < LEVEL

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        power = fit.if_usual_errors(self._power_test(fit.solution, fit.dependence), "distrust_prediction_intervals")
        return [power, *super().checks(fit)]

    def _power_test(self, found: Solution, dependence: Dependence) -> Diagnostic:
        """Park's test: under the right power, squared Pearson residuals have no trend in ln μ."""
        sample, p, eta = found.sample, self.power, found.eta
        if found.separated:
            return skipped("variance_power", "separation")
        if len(sample) - len(found.params) < FEWEST_DF or not np.ptp(eta) > 1e-9:
            return skipped("variance_power", "too_few_rows" if np.ptp(eta) > 1e-9 else "no_predictor")
        dispersions = found.dispersion / sample.precisions
        squares = self.pearson(found) ** 2 / dispersions
        # A square is as uncertain as the amount's kurtosis says, and so says little where zeros are the rule.
        variances = 2 + p * (2 * p - 1) * dispersions / self.information(self.mean(eta))
        counts = sample.row_weights / sample.precisions
        weights = counts / variances
        eta, level = eta - np.average(eta, weights=weights), np.average(squares, weights=weights) or 1.0
        scores = weights * eta * (squares / level - 1)
        statistic = (
            scores.sum() ** 2 / max(weights @ eta**2, scores**2 @ (1 / counts)) / dependence.design_effect(scores)
        )
        rows = replace(sample, y=squares, weights=weights, companions={})
        trend = newton.iterate(rows, Poisson(), np.column_stack([np.ones(len(eta)), eta])).params[1]
        return judged("variance_power", statistic, (1,), chdtrc(1, statistic), trend, "use_hc3")

    def zero_chances(self, sample: Sample, eta: Floats, dispersion: float) -> Floats:
        mean = self.mean(eta)
        return 1 - self.law(mean, self.excess_variance(mean, dispersion / sample.precisions)).positive


@lru_cache(maxsize=64)
def _log_series(power: float) -> Any:
    """ln(y f(y)) where the mean is y, as a spline in ln(parts), with parts = y²⁻ᵖ / (φ (2 − p)).

    Dunn and Smyth's series has a term for each number of parts. Where many count, evenly spaced ones stand for all.
    """
    from scipy.interpolate import CubicSpline

    shape, log_parts = (2 - power) / (power - 1), _LOG_PARTS[:, None]
    parts = np.exp(log_parts)
    spacing = np.floor(np.sqrt(parts / (1 + shape)) / 1.5).clip(min=1)
    j = (parts.round() - spacing * _TERMS // 2).clip(min=1) + spacing * np.arange(_TERMS)
    terms = j * ((1 + shape) * log_parts + shape * math.log(shape)) - gammaln(j + 1) - gammaln(j * shape)
    return CubicSpline(_LOG_PARTS, logsumexp(terms - (1 + shape) * parts, axis=1, b=spacing))
