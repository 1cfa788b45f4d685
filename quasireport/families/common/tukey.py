"""The studentised range, for Tukey's intervals. SciPy's takes a second for a few dozen p values."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

# Where the greatest of the standard normal means may lie. The trapezoid rule is exact to rounding on so smooth a curve.
_STEP = 0.1
_GREATEST = np.arange(-8, 16, _STEP)


def tukey_p(t: float, means: int, df: float) -> float:
    """The chance that some pair of so many equal means has a t statistic this far from zero."""
    logs, shares = np.zeros(1), np.ones(1)
    if df < 1e9:  # the logarithm of the estimated standard deviation, over the true one
        spread = 1 / math.sqrt(2 * df)
        logs = np.arange(-9 * spread - 40 / df, 9 * spread, min(spread / 2, _STEP / 2))
        shares = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    below, ranges = ndtr(_GREATEST), math.sqrt(2) * abs(t) * np.exp(logs)[:, None]
    with np.errstate(divide="ignore"):
        wider = -np.expm1((means - 1) * np.log1p(-np.minimum(ndtr(_GREATEST - ranges) / below, 1)))
    density = means * below ** (means - 1) * np.exp(-(_GREATEST**2) / 2) * _STEP / math.sqrt(2 * math.pi)
    return float(np.minimum(shares @ wider @ density / shares.sum(), 1))


@lru_cache(maxsize=256)
def tukey_critical(means: int, df: float) -> float:
    """The t at which that chance is 5%."""
    from scipy.optimize import brentq

    return float(brentq(lambda t: tukey_p(t, means, df) - 0.05, 1, 1e4, xtol=1e-10)) if df >= 1 else math.nan
