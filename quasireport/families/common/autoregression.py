"""Standard errors for a series whose errors follow AR(1) with added noise.

Newey and West's sandwich sees only a few lags, so a trend's 95% interval covers about 70% where neighbouring errors
correlate at 0.8. This one continues the correlations to every lag.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtbtrs

from quasireport.arrays import Floats, sums_by
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit
from quasireport.families.common.projection import root_weights
from quasireport.sample import Sample

# Fitting a trend and a few other terms lowers a correlation by about this many times 1/n.
_BIAS = 4
_STEP = 1e-4


class Autoregression(NamedTuple):
    """The errors' correlation is `first` at lag 1, and is multiplied by `decay` at each further lag."""

    first: float
    decay: float

    @classmethod
    def of(cls, residuals: Floats) -> "Autoregression":
        count, highest = len(residuals), max(0.98, 1 - 3 / len(residuals))
        lags = range(1, round(count ** (1 / 3)) + 2)
        found = np.array([residuals[lag:] @ residuals[:-lag] for lag in lags]) / (residuals @ residuals or 1.0)
        first = float(np.clip(found[0] + _BIAS * (1 + found[0]) / count, 0, highest))
        found += _BIAS * (1 + 2 * max(found.sum(), 0)) / count * (1 - found)
        # The standard error in the denominator keeps chance correlations from passing for a slow decay.
        return cls(first, float(np.clip(found[1:].sum() / (abs(found[:-1].sum()) + count**-0.5), first, highest)))

    def products(self, x: Floats) -> Floats:
        """XᵀRX for the errors' correlation matrix R, and rows in order of time."""
        bands = np.array([np.ones(len(x)), np.full(len(x), -self.decay)])
        past = dtbtrs(bands, x, uplo="L")[0][:-1]  # each row, plus the decayed sum of those before it
        later = self.first * x[1:].T @ past
        return x.T @ x + later + later.T


def with_serial_errors(fit: Fit, working: Sample, basis: Floats) -> Fit:
    """`working` is the least-squares problem that the fit solves.

    Rows of one time share its error, and what differs among them is left to Driscoll and Kraay's sandwich. The degrees
    of freedom are Satterthwaite's, so a trend has fewer than a season.
    """
    root, times = root_weights(working), np.asarray(working.dependence.times)
    x, residuals = basis * root[:, None], (working.y - basis @ fit.params) * root
    bread: Floats = np.linalg.pinv(x.T @ x, hermitian=True).astype(np.float64)
    roots = np.sqrt(np.bincount(times))
    shared = sums_by(times, x) / roots[:, None]
    errors = np.bincount(times, residuals) / roots
    found, spread = Autoregression.of(errors), _spread(errors, shared)
    meat = found.products(scaled := shared * spread[:, None])
    # Fitting lowers the expected sum of squared residuals by the trace of bread @ meat.
    variance = (errors @ errors) / max(float(spread @ spread - np.vdot(bread, meat)), 1e-9)
    matrix = variance * bread @ meat @ bread

    # The covariance's slope in the correlations, with the variance of the innovations held fixed.
    nearby = Autoregression(found.first + _STEP, found.decay + _STEP).products(scaled)
    slope = variance * bread @ (nearby - meat) @ bread / _STEP + matrix * 2 * found.first / (1 - found.first**2)
    sensitivity = slope * np.sqrt((1 - found.first**2) / (2 * len(errors)))
    if len(roots) < len(times):
        scores = (x - (shared / roots[:, None])[times]) * residuals[:, None]
        matrix = matrix + Covariance.of(working, "HAC", None).sandwich(working, scores, bread)
    fit = replace(fit, covariance=matrix, sensitivities=sensitivity[None])
    return replace(fit, df_inference=float(fit.degrees_of_freedom(np.eye(len(matrix))).min()))


def _spread(errors: Floats, x: Floats) -> Floats:
    """The errors' relative sizes by Glejser's regression, shrunk towards 1 by twice what chance would explain."""
    sizes = np.abs(errors) / (np.abs(errors).mean() or 1.0) - 1
    coefficients, _, rank, _ = np.linalg.lstsq(x, sizes, rcond=1e-9)
    fitted = x @ coefficients
    by_chance = rank * np.sum((sizes - fitted) ** 2) / max(len(x) - rank, 1)
    return (1 + max(1 - 2 * by_chance / (fitted @ fitted or 1.0), 0) * fitted).clip(min=0.5)
