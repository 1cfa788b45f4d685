"""Whether the errors' variance is constant: Koenker's form of the Breusch–Pagan test."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from quasireport.arrays import Bools, Floats
from quasireport.families.projection import Orthonormal

LEVEL = 0.01
"""Of every test of a model's assumptions."""


class VarianceTest(NamedTuple):
    statistic: float
    df: int
    p: float
    quiet: Bools
    loud: Bools
    """The thirds of the rows where the test expects the least spread and the most."""
    ratio: float
    """Of the spread in those two."""


def breusch_pagan(basis: Floats, residuals: Floats, multiplicity: Floats | None = None) -> VarianceTest | None:
    """From the unweighted basis and the weighted residuals. None if the model has no predictor."""
    residuals = residuals if multiplicity is None else residuals / np.sqrt(multiplicity)
    centred = basis - basis.mean(axis=0)
    centred = centred[:, np.abs(centred).max(axis=0) > 1e-9]
    if centred.shape[1] == 0 or not residuals.any():
        return None
    columns = Orthonormal.of(centred, centred, intercept=False)
    squares = (residuals / np.abs(residuals).max()) ** 2
    expected = columns.vectors @ (squares @ columns.vectors)
    statistic, df = float(expected @ expected / max(squares.var(), 1e-30)), round(columns.leverage.sum())
    # Rows that the test cannot tell apart stay together, whatever rounding says.
    low, high = np.quantile(expected, [1 / 3, 2 / 3]) + np.array([1e-9, -1e-9]) * np.ptp(expected)
    quiet, loud = (expected <= low, expected >= high) if low < high else (expected < high, expected > low)
    quiet, loud = (quiet if quiet.any() else ~loud), (loud if loud.any() else ~quiet)
    ratio = math.sqrt(squares[loud].mean() / max(squares[quiet].mean(), 1e-12 * squares.mean()))
    return VarianceTest(statistic, df, float(chdtrc(df, statistic)), quiet, loud, ratio)
