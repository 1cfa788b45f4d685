"""Links: the function of a response's mean that a generalised linear model's equation gives."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from quasireport.arrays import Floats


class Link(NamedTuple):
    name: str
    of: Callable[[Floats], Floats]
    """From the mean μ to the linear predictor η."""
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """dμ/dη, at a given mean."""


def _logistic_slope(mean: Floats) -> Floats:
    return mean * (1 - mean)


LOGIT = Link("logit", logit, expit, _logistic_slope)
LOG = Link("ln", np.log, np.exp, np.asarray)
