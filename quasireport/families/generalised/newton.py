"""A generalised linear model by Newton's method in NumPy, for the many fits of searches, replicates and folds."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from quasireport.arrays import Floats, weighted_gram
from quasireport.families.common.fit import Solution
from quasireport.families.common.solving import ROUGH, downhill, leverages, ridge_solve, step_size
from quasireport.sample import Sample

if TYPE_CHECKING:
    from quasireport.families.generalised.family import Generalised

_MOST_STEPS, _MOST_FIRTH_STEPS = 60, 300
# A shorter step cannot overshoot, and needs no look at the deviance.
_SHORT = 0.3


def maximise(
    sample: Sample, family: "Generalised", basis: Floats, near: Solution | None = None, tolerance: float = ROUGH
) -> Solution:
    """The likeliest coefficients or, where those are infinite, Firth's. `near` may be on any basis."""
    with np.errstate(over="ignore", invalid="ignore"):
        found = iterate(sample, family_of(near) if near else family, basis, near, tolerance)
        return _firth(found, basis, near, tolerance) if found.separated else found


def family_of(found: Solution) -> "Generalised":
    return cast("Generalised", found.family)


def iterate(
    sample: Sample,
    family: "Generalised",
    basis: Floats,
    near: Solution | None = None,
    tolerance: float = ROUGH,
    *,
    hold: bool = False,
) -> Solution:
    """The family's own parameters move along with the coefficients, unless they are to `hold`."""
    y, weights = sample.y, sample.row_weights
    params = step = _start(sample, family, basis, near)
    eta = basis @ params + sample.offset
    for _ in range(_MOST_STEPS):
        mean, before = family.mean(eta), vars(family)
        family = family if hold else family.refined(y, mean, weights)
        drift = max((abs(math.log(value / before[name])) for name, value in vars(family).items()), default=0.0)
        scores, information = family.derivatives(y, mean)
        gradient = (weights * scores) @ basis
        step = ridge_solve(weighted_gram(basis, weights * information), gradient)
        move = basis @ step
        size = step_size(move, eta)
        if max(size, drift) < tolerance:
            return Solution(sample, family, params + step, eta + move)
        # Separation: the likelihood has stopped rising, and yet some rows' η still grows.
        if not size < 0.1 and not step @ gradient > 1e-11 * len(y):
            break
        share = _downhill(family, y, weights, eta, move) if size > _SHORT else 1.0
        params, eta = params + share * step, eta + share * move
    else:
        if size < 1e-3:  # rounding, on a basis that is all but redundant
            return Solution(sample, family, params, eta)
    # A start from another model can be so far off that the weights vanish.
    if near and not near.separated:
        return iterate(sample, family, basis, None, tolerance)
    return Solution(sample, family, params, eta, np.nan_to_num(step))


def _firth(diverged: Solution, basis: Floats, near: Solution | None, tolerance: float) -> Solution:
    """Maximises the likelihood times Jeffreys' prior, which is always finite (Firth, 1993)."""
    sample, family, weights = diverged.sample, family_of(diverged).before_firth(), diverged.sample.row_weights
    params = _start(sample, family, basis, near if near and near.separated else None)
    eta = basis @ params + sample.offset
    for _ in range(_MOST_FIRTH_STEPS):
        mean = family.mean(eta)
        y, trials = family.firth(sample.y, weights, leverages(basis, weights * family.information(mean)))
        scores, information = family.derivatives(y, mean)
        step = ridge_solve(weighted_gram(basis, trials * information), (trials * scores) @ basis)
        size = step_size(move := basis @ step, eta)
        # The leverages hold only nearby.
        share = min(_downhill(family, y, trials, eta, move), 1 / size) if size > _SHORT else 1.0
        params, eta = params + share * step, eta + share * move
        if size < tolerance:
            break
    return replace(diverged, family=family, params=params, eta=eta)


def _start(sample: Sample, family: "Generalised", basis: Floats, near: Solution | None) -> Floats:
    """One step of weighted least squares from the nearby fit, or else from the family's starting means."""
    mean, weights = family.mean(near.eta) if near else family.starting_means(sample), sample.row_weights
    eta = near.eta if near else family.link.of(mean)
    scores, information = family.derivatives(sample.y, mean)
    return ridge_solve(
        weighted_gram(basis, weights * information), (weights * (information * (eta - sample.offset) + scores)) @ basis
    )


def _downhill(family: "Generalised", y: Floats, weights: Floats, eta: Floats, move: Floats) -> float:
    return downhill(lambda share: float(weights @ family.deviances(y, eta + share * move)))
