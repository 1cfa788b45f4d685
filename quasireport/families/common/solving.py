"""The parts of Newton's method that the likelihoods share. Each of its steps is one of weighted least squares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg.lapack import dposv

from quasireport.arrays import Floats, weighted_gram
from quasireport.families.common.fit import Solution
from quasireport.sample import Sample

# The largest move of any row's η in the last step. Newton's method then leaves about its square.
ROUGH, _FINE = 1e-2, 1e-7
# A ridge just above rounding gives a redundant column, such as a level that a fold lacks, no coefficient.
_RIDGE = 1e-13
_MOST_HALVINGS = 40


def fine(sample: Sample) -> float:
    """The tolerance of a fit that is shown. Among many rows, the one that moves most overstates the rest by far."""
    return min(max(_FINE, 5e-9 * len(sample)), ROUGH / 10)


def ridge_solve(information: Floats, right: Floats) -> Floats:
    """The ridge is added to `information` in place."""
    diagonal = information.diagonal()
    information.flat[:: len(information) + 1] += _RIDGE * (diagonal + 1e-3 * diagonal.max()) + 1e-300
    solution, failed = dposv(information, right)[1:]
    return np.linalg.lstsq(np.nan_to_num(information), np.nan_to_num(right), rcond=None)[0] if failed else solution


def leverages(basis: Floats, weights: Floats) -> Floats:
    inverse = ridge_solve(weighted_gram(basis, weights), np.eye(basis.shape[1]))
    return np.clip(weights * np.einsum("ij,ij->i", basis @ inverse, basis), 0, 1)


def projected(basis: Floats, weights: Floats, eta: Floats) -> Floats:
    """The coefficients that come nearest to giving this linear predictor."""
    return ridge_solve(weighted_gram(basis, weights), (weights * eta) @ basis)


def step_size(move: Floats, eta: Floats) -> float:
    """A row far out in a predictor has a huge η, which moves in proportion."""
    return float((np.abs(move) / (1 + np.abs(eta) / 10)).max())


def downhill(loss_after: Callable[[float], float]) -> float:
    """The share of a step to take, halved until the loss does not rise."""
    before = loss_after(0.0)
    return float(next((share for share in 0.5 ** np.arange(_MOST_HALVINGS) if loss_after(share) <= before), 0))


def working_rows(found: Solution, scores: Floats, information: Floats, largest: float) -> Sample:
    """The least-squares problem with these scores for η, whose RSS changes as the deviance does near the fit.

    A row whose Pearson residual is past `largest` gets more weight and a smaller residual, which keeps its score.
    """
    sample, information = found.sample, np.maximum(information, (scores / largest) ** 2)
    y, response = found.eta - sample.offset + scores / information, replace(sample.response, outcomes=None)
    return replace(sample, response=response, y=y, observed=y, weights=information * sample.row_weights, companions={})
