"""The cumulative logit's likelihood: P(level ≤ k) = expit(thresholds[k] − η). Levels are codes from 0.

A row at level k lies between the thresholds k − 1 and k. With u and l the probabilities below those two, its own is
u (1 − l) (1 − exp(−gap)), so the likelihood is two logistic ones and a term in the gap between the thresholds.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from quasireport.arrays import Floats, Ints
from quasireport.families.common.solving import downhill, leverages, ridge_solve
from quasireport.families.generalised.family import softplus

_MOST_STEPS = 40
# Stands for the infinite thresholds beyond the lowest and the highest level.
_FAR = 1e4
# Two exponentials of this size can still be multiplied.
_FARTHEST = 300.0


def bounds(thresholds: Floats, codes: Ints) -> tuple[Floats, Floats]:
    """The thresholds below and above each level."""
    edges = np.concatenate([[-_FAR], thresholds, [_FAR]])
    return edges[codes], edges[codes + 1]


def log_chances(thresholds: Floats, codes: Ints, eta: Floats) -> Floats:
    (lower, upper), gaps = bounds(thresholds, codes), np.diff(thresholds, prepend=-_FAR, append=_FAR)
    return np.log(-np.expm1(-gaps))[codes] - softplus(eta - upper) - softplus(lower - eta)


def below(thresholds: Floats, eta: Floats) -> Floats:
    """The probabilities below each threshold, between a line of zeros and one of ones. A column for each row."""
    odds = np.exp(eta.clip(-_FARTHEST, _FARTHEST)) * np.exp(-thresholds.clip(-_FARTHEST, _FARTHEST))[:, None]
    return np.vstack([np.zeros(len(eta)), 1 / (1 + odds), np.ones(len(eta))])


def chances(thresholds: Floats, eta: Floats) -> Floats:
    """A line for each level, and a column for each row."""
    return np.diff(below(thresholds, eta), axis=0)


def null_thresholds(codes: Ints, weights: Floats) -> Floats:
    return logit(np.bincount(codes, weights).cumsum()[:-1] / weights.sum())


class RatedRows(NamedTuple):
    """Its parameters are the coefficients and then all the thresholds. One threshold is held at 0 for the intercept."""

    codes: Ints
    weights: Floats
    basis: Floats

    def loss(self, params: Floats) -> float:
        """NaN if the thresholds are out of order."""
        coefficients, thresholds = np.split(params, [self.basis.shape[1]])
        return -2 * float(self.weights @ log_chances(thresholds, self.codes, self.basis @ coefficients))

    def derivatives(self, params: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's weighted scores for η and for the thresholds, and the observed information of the parameters."""
        (codes, weights, basis), (coefficients, thresholds) = self, np.split(params, [self.basis.shape[1]])
        eta, rows = basis @ coefficients, np.arange(len(codes))
        lower, upper = (expit(edge - eta) for edge in bounds(thresholds, codes))
        of_gaps = np.concatenate([[0], 1 / np.expm1(np.diff(thresholds)), [0]])
        scores, densities = np.zeros((2, len(thresholds) + 2, len(codes)))
        scores[codes, rows], scores[codes + 1, rows] = -lower - of_gaps[codes], 1 - upper + of_gaps[codes]
        densities[codes, rows], densities[codes + 1, rows] = lower * (1 - lower), upper * (1 - upper)
        densities = densities[1:-1] * weights
        steps, mixed = np.diff(np.eye(len(thresholds)), axis=0), -densities @ basis
        gaps = (np.bincount(codes, weights) * of_gaps * (1 + of_gaps))[1:-1]
        among_thresholds = np.diag(densities.sum(axis=1)) + (steps.T * gaps) @ steps
        information = np.block([[(basis.T * densities.sum(axis=0)) @ basis, mixed.T], [mixed, among_thresholds]])
        return weights * (lower + upper - 1), scores[1:-1] * weights, information

    def maximise(self, params: Floats, free: Ints, tolerance: float) -> tuple[Floats, Floats | None]:
        """By Newton's method. Where there is no maximum, also the direction in which the parameters grow."""
        step, width = np.zeros(len(params)), self.basis.shape[1]
        for _ in range(_MOST_STEPS):
            of_eta, of_thresholds, information = self.derivatives(params)
            gradient = np.append(of_eta @ self.basis, of_thresholds.sum(axis=1))
            step[free] = ridge_solve(information[np.ix_(free, free)], gradient[free])
            size = max(np.abs(self.basis @ step[:width]).max(), *np.abs(step[width:]))
            gaps = np.diff(params[width:])
            near = (np.abs(np.diff(step[width:])) < min(size, 0.3) ** 0.5 * gaps + 1e-300).all()
            if size < tolerance and near:
                return params + step, None
            if size > 0.1 and not step @ gradient > 1e-11 * len(self.codes):
                break  # the likelihood has stopped rising, and yet some rows' η still grows
            params = params + step * (1 if size < 0.3 and near else self._downhill(params, step))
        return params, None if size < 1e-3 else step

    def _downhill(self, params: Floats, step: Floats) -> float:
        return downhill(lambda share: self.loss(params + share * step))

    def penalised(self) -> "RatedRows":
        """Each row gains half its leverage at both ends of the scale (Kosmidis, 2014), so estimates are finite."""
        gained, ends = leverages(self.basis, self.weights) / 2, np.repeat([0, self.codes.max()], len(self.codes))
        return RatedRows(
            np.append(self.codes, ends), np.concatenate([self.weights, gained, gained]), np.tile(self.basis, (3, 1))
        )

    def test_of_parallel_lines(self, thresholds: Floats, eta: Floats) -> tuple[float, int, Floats]:
        """The score test against coefficients of their own at each threshold: χ², its degrees of freedom, and the
        rows' scores, less what all thresholds share."""
        codes, weights, basis = self
        shares, under = chances(thresholds, eta).clip(min=1e-12), below(thresholds, eta)[1:-1]
        densities, cuts = under * (1 - under), range(len(thresholds))
        seen = (codes == np.arange(len(shares))[:, None]) / shares
        scores = -weights * densities * np.diff(seen, axis=0)
        information = np.zeros((len(cuts), basis.shape[1]) * 2)
        for k in cuts:
            information[k, :, k] = (
                basis.T * (weights * densities[k] ** 2 * (1 / shares[k] + 1 / shares[k + 1]))
            ) @ basis
        for k in cuts[1:]:
            shared = -(basis.T * (weights * densities[k - 1] * densities[k] / shares[k])) @ basis
            information[k - 1, :, k] = information[k, :, k - 1] = shared
        total = (scores @ basis).ravel()
        step, _, rank, _ = np.linalg.lstsq(information.reshape(len(total), -1), total, rcond=1e-11)
        contrast = (scores[-1] - scores[0])[:, None] * (basis - basis.mean(axis=0))
        return float(total @ step), int(rank) - basis.shape[1] - len(cuts) + 1, contrast
