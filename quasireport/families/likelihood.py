"""Maximum likelihood by Newton's method in NumPy, for the many fits of searches, draws and folds."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv

from quasireport.arrays import Floats
from quasireport.families.distributions import Distribution, NegativeBinomial
from quasireport.sample import Sample

_MOST_STEPS, _MOST_FIRTH_STEPS, _MOST_HALVINGS = 60, 300, 40
# The largest move of any row's η in the last step. Newton's method then leaves about its square.
ROUGH, FINE = 1e-2, 1e-7
# A shorter step cannot overshoot, and needs no look at the deviance.
_SHORT = 0.3
_LEAST_FIRTH_THETA = 0.1
# A ridge just above rounding gives a redundant column, such as a level that a fold lacks, no coefficient.
_RIDGE = 1e-13


@dataclass(frozen=True, eq=False)
class Solution:
    """The likeliest coefficients of one basis or, where those are infinite, Firth's."""

    sample: Sample
    distribution: Distribution
    params: Floats
    eta: Floats
    """With the logarithm of any exposure."""
    runaway: Floats | None = None
    """Under separation, the direction in which the coefficients would grow without end."""

    @cached_property
    def mean(self) -> Floats:
        return self.distribution.mean(self.eta)

    @cached_property
    def deviance(self) -> float:
        return float(self.sample.row_weights @ self.distribution.deviances(self.sample.y, self.eta))

    @cached_property
    def loss(self) -> float:
        """−2 times the log-likelihood."""
        return self.deviance - 2 * self.distribution.saturated(self.sample.y, self.sample.row_weights)

    @cached_property
    def null_deviance(self) -> float:
        """Of one constant, with the same θ."""
        sample, ones = self.sample, np.ones((len(self.eta), 1))
        if sample.exposure is None:
            if not np.ptp(sample.y):
                return 0.0
            return replace(self, eta=self.distribution.link(ones[:, 0] * sample.y_mean)).deviance
        return _newton(sample, self.distribution, ones, None, ROUGH, hold=True).deviance

    @cached_property
    def pearson(self) -> Floats:
        """Each row's residual over its standard deviation."""
        return (self.sample.y - self.mean) / np.sqrt(np.maximum(self.distribution.variance(self.mean), 1e-300))

    @cached_property
    def dispersion(self) -> float:
        """How many times the Poisson's variance the counts have, and at least 1. The other families need none.

        Large counts decide a curve, so their excess counts in full even where the average row has less.
        """
        if not self.distribution.can_overdisperse:
            return 1.0
        weights, squares = self.sample.row_weights, self.pearson**2
        share = max(1 - len(self.params) / weights.sum(), 1e-3)
        return max(1.0, *(float(np.average(squares, weights=w)) / share for w in (weights, weights * self.mean)))

    @cached_property
    def law(self) -> Any:
        """The distribution of each row's response, with any overdispersion."""
        return self.distribution.law(self.mean, (self.dispersion - 1) * self.mean)

    def working(self, largest: float = math.inf) -> Sample:
        """The weighted least-squares problem whose RSS changes as the deviance does near this fit.

        A row with a Pearson residual above `largest` gets more weight and a smaller residual. Its pull stays the same.
        """
        sample, slopes = self.sample, self.distribution.derivatives(self.sample.y, self.mean)[0]
        information = np.maximum(self.distribution.information(self.mean), np.maximum((slopes / largest) ** 2, 1e-30))
        y = self.eta - sample.offset + slopes / information
        response, weights = replace(sample.response, outcomes=None), information * sample.row_weights
        return replace(sample, response=response, y=y, observed=y, weights=weights, exposure=None)


def maximise(
    sample: Sample, distribution: Distribution, basis: Floats, near: Solution | None = None, tolerance: float = ROUGH
) -> Solution:
    """`near` is a fit of the same rows to start from, on any basis."""
    with np.errstate(over="ignore", invalid="ignore"):
        found = _newton(sample, near.distribution if near else distribution, basis, near, tolerance)
        return found if found.runaway is None else _firth(found, basis, near, tolerance)


def _solve(basis: Floats, weights: Floats, right: Floats) -> Floats:
    gram = (basis.T * weights) @ basis
    diagonal = gram.diagonal()
    gram.flat[:: len(gram) + 1] += _RIDGE * (diagonal + 1e-3 * diagonal.max()) + 1e-300
    solution, failed = dposv(gram, right)[1:]
    return np.linalg.lstsq(np.nan_to_num(gram), np.nan_to_num(right), rcond=None)[0] if failed else solution


def _start(sample: Sample, distribution: Distribution, basis: Floats, near: Solution | None) -> Floats:
    """One step of weighted least squares from the nearby fit, or else from the responses drawn towards their mean."""
    y, weights = sample.y, sample.row_weights
    centre = 0.5 if distribution.yes_no else max(min(sample.y_mean, 1.0), 1e-3)
    mean = near.mean if near else (y + centre) / 2
    eta = near.eta if near else distribution.link(mean)
    slopes, bends = distribution.derivatives(y, mean)
    return _solve(basis, weights * bends, (weights * (bends * (eta - sample.offset) + slopes)) @ basis)


def _newton(
    sample: Sample, family: Distribution, basis: Floats, near: Solution | None, tolerance: float, *, hold: bool = False
) -> Solution:
    y, weights = sample.y, sample.row_weights
    params = step = _start(sample, family, basis, near)
    eta = basis @ params + sample.offset
    for _ in range(_MOST_STEPS):
        mean, before = family.mean(eta), family
        family = family if hold else family.refined(y, mean, weights)
        drift = abs(math.log(getattr(family, "theta", 1) / getattr(before, "theta", 1)))
        slopes, bends = family.derivatives(y, mean)
        score = (weights * slopes) @ basis
        step = _solve(basis, weights * bends, score)
        move = basis @ step
        size = _size(move, eta)
        if max(size, drift) < tolerance:
            return Solution(sample, family, params + step, eta + move)
        # Separation: the likelihood has stopped rising, and yet some rows' η still grows.
        if not size < 0.1 and not step @ score > 1e-11 * len(y):
            break
        share = _downhill(family, y, weights, eta, move) if size > _SHORT else 1.0
        params, eta = params + share * step, eta + share * move
    else:
        if size < 1e-3:  # rounding, on a basis that is all but redundant
            return Solution(sample, family, params, eta)
    # A start from another model can be so far off that the weights vanish.
    if near and near.runaway is None:
        return _newton(sample, family, basis, None, tolerance)
    return Solution(sample, family, params, eta, np.nan_to_num(step))


def leverages(basis: Floats, weights: Floats) -> Floats:
    return np.clip(weights * np.einsum("ij,ij->i", basis @ _solve(basis, weights, np.eye(basis.shape[1])), basis), 0, 1)


def left_out(found: Solution, basis: Floats) -> Floats:
    """Each row's η when it is left out, after one step of Newton's method."""
    slopes, bends = found.distribution.derivatives(found.sample.y, found.mean)
    leverage = leverages(basis, found.sample.row_weights * bends).clip(max=0.99)
    return found.eta - leverage / (1 - leverage) * slopes / np.maximum(bends, 1e-300)


def _firth(diverged: Solution, basis: Floats, near: Solution | None, tolerance: float) -> Solution:
    """Maximises the likelihood times Jeffreys' prior, which is always finite (Firth, 1993)."""
    sample, family, weights = diverged.sample, diverged.distribution, diverged.sample.row_weights
    if isinstance(family, NegativeBinomial):  # a θ near zero comes of the runaway fit, and would make the penalty flat
        family = replace(family, theta=max(family.theta, _LEAST_FIRTH_THETA))
    params = _start(sample, family, basis, near if near and near.runaway is not None else None)
    eta = basis @ params + sample.offset
    for _ in range(_MOST_FIRTH_STEPS):
        mean = family.mean(eta)
        y, trials = family.firth(sample.y, weights, leverages(basis, weights * family.information(mean)))
        slopes, bends = family.derivatives(y, mean)
        step = _solve(basis, trials * bends, (trials * slopes) @ basis)
        size = _size(move := basis @ step, eta)
        # The leverages hold only nearby.
        share = min(_downhill(family, y, trials, eta, move), 1 / size) if size > _SHORT else 1.0
        params, eta = params + share * step, eta + share * move
        if size < tolerance:
            break
    return replace(diverged, distribution=family, params=params, eta=eta)


def _size(move: Floats, eta: Floats) -> float:
    """A row far out in a predictor has a huge η, which moves in proportion."""
    return float((np.abs(move) / (1 + np.abs(eta) / 10)).max())


def _downhill(family: Distribution, y: Floats, weights: Floats, eta: Floats, move: Floats) -> float:
    """The share of a move to take, halved until the deviance does not rise."""
    before, shares = weights @ family.deviances(y, eta), 0.5 ** np.arange(_MOST_HALVINGS)
    return float(next((share for share in shares if weights @ family.deviances(y, eta + share * move) <= before), 0))
