"""How models are scored: leave-one-out errors, the paired comparison of two models' losses, and AICc's correction."""

from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints, ratio
from quasireport.families.common.means import MeanFunction
from quasireport.families.common.projection import root_weights
from quasireport.selection.rows import Rows
from quasireport.terms.design import Basis


class Gain(NamedTuple):
    share: float
    """Of the base model's loss, that the rival removes. It is negative if the rival does worse."""
    standard_error: float


def paired_gain(base: Floats, rival: Floats, clusters: Ints | None = None) -> Gain:
    """Compares two models' held-out losses on the rows that `base` can predict. NaN marks a row with no prediction."""
    judged = ~np.isnan(base)
    saved = base - np.where(np.isnan(rival), np.inf, rival)
    return Gain(*ratio(saved[judged], base[judged], None if clusters is None else clusters[judged]))


def loo_errors(rows: Rows, design: Basis) -> Floats:
    """The equation's weighted leave-one-out errors in the response's own units, on the thinned rows."""
    plain = rows.thinned.whitened(None)

    def errors() -> Floats:
        sample, fit, root = plain.sample, plain.projection(design), root_weights(plain.weighted)
        mean = MeanFunction.of(sample, sample.y - fit.residuals / root, plain.robustness, floored=True)
        with np.errstate(all="ignore"):
            return root * (sample.observed - mean(sample.y - fit.loo_residuals / root))

    return plain.memo.get_or_make(("loo", design), errors)


def aicc_corrections(rows: float, most: int) -> Floats:
    """AICc's addition to AIC, by the number of coefficients from 0 to `most`. Two rows must be left to spare."""
    parameters = np.arange(most + 1) + 1.0
    spare = rows - parameters - 1
    return np.where(spare > -0.5, 2 * parameters * (parameters + 1) / np.maximum(spare, 0.5), np.inf)
