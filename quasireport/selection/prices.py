"""What the recommendation charges, on the scale of n ln RSS. docs/mathematics.md has the reasons."""

import math

import numpy as np

from quasireport.arrays import Floats

# With more rows than this, anything is significant. A term must then buy the same share of the residual variation.
_ENOUGH_ROWS = 5_000


def unit_price(rows: float) -> float:
    """BIC's price for one coefficient. Those of curves, scales and interactions are multiples of it."""
    return math.log(max(min(rows, _ENOUGH_ROWS), 2)) * max(rows / _ENOUGH_ROWS, 1)


def opening_price(rows: float, predictors: int) -> float:
    """For leaving straight lines at all. With many predictors or few rows, some curve earns its own price by luck."""
    return 2 * math.log(max(predictors, 1)) + 60 / rows


def entry_prices(rows: float, columns: Floats) -> Floats:
    """For having a predictor at all: AIC's price, and more once the rows are enough to tell an idle one."""
    return 2 * columns + max(math.log(rows) - 5, 0)


def size_prices(rows: float, most: int) -> Floats:
    """AICc's addition to AIC, by the number of coefficients from 0 to `most`. Two rows must be left to spare."""
    parameters = np.arange(most + 1) + 1.0
    spare = rows - parameters - 1
    return np.where(spare > -0.5, 2 * parameters * (parameters + 1) / np.maximum(spare, 0.5), np.inf)
