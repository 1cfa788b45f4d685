"""A likelihood falls faster towards zero than a standard error says, when an effect is strong (Hauck and Donner, 1977).

A margin that is counted in standard errors then reaches zero, however firmly the rows rule that out. So the margin is
read on the scale of the likelihood ratio's root. That is known at the estimate and at zero, and a hyperbola joins them.
"""

import math

import numpy as np
from scipy.linalg import null_space

from quasireport.arrays import Floats, Ints, weighted_gram
from quasireport.families.common.fit import Solution


def skew_of(found: Solution, basis: Floats, columns: Ints, contrast: Floats) -> float:
    """1 − Wald's z / the root of the likelihood ratio, for a contrast of these columns. It is 0 for a parabola."""
    family, others = found.family, np.delete(basis, columns, axis=1)
    if family.additive_errors or not contrast.any():
        return 0.0
    without = family.solve(found.sample, np.hstack([others, basis[:, columns] @ null_space(contrast[None])]))
    inverse = np.linalg.pinv(weighted_gram(basis, found.working().row_weights), hermitian=True)
    variance = found.dispersion * contrast @ inverse[np.ix_(columns, columns)] @ contrast
    wald, ratio = (contrast @ found.params[columns]) ** 2 / variance, family.gain(without, found)
    return 1 - math.sqrt(wald / ratio) if ratio > wald else 0.0


def towards_zero(estimate: float, end: float, skew: float) -> float:
    """The end of an interval, drawn in if it lies towards zero and the likelihood ratio rules out zero by as much."""
    share = 1 - end / estimate if estimate else 0.0
    return estimate * (1 - share / (1 + skew * share)) if skew and 0 < share * (1 - skew) < 1 else end
