"""How many digits the printed equation needs in order to give the model's predictions."""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.language import Number, significant
from quasireport.models.model import Model
from quasireport.terms.design import Coefficient

_FEWEST_DIGITS, _MOST_DIGITS = 4, 15
# Rounding may move a prediction by these shares of the residual standard deviation and of a typical prediction,
# whichever is less. An exact fit has no residuals, and is held to the last share.
_OF_THE_ERROR, _OF_THE_PREDICTION, _WHEN_EXACT = 2e-2, 1e-3, 1e-9
_ROWS_TRIED = 1000


class Rounding(NamedTuple):
    coefficients: list[Number]
    digits: int
    """For the constants of the mean function."""

    @classmethod
    def of(cls, model: Model) -> "Rounding":
        """Large terms that nearly cancel, as in a parabola in years, get the most digits."""
        eta = model.fitted[:: max(len(model.fitted) // _ROWS_TRIED, 1)]
        step = 1e-6 * (np.abs(eta).max() or 1.0)
        with np.errstate(all="ignore"):
            means, moved = model.mean(eta), model.mean(eta + step)
            # The change of the linear predictor that would change a typical prediction by its own size.
            typical = step * np.abs(means).mean() / np.abs(moved - means).mean()
        typical = typical if 0 < typical < math.inf else step * 1e6
        deviation = math.sqrt(model.fit.variance / model.sample.mean_weight)
        share = max(min(_OF_THE_PREDICTION, _OF_THE_ERROR * deviation / typical), _WHEN_EXACT)
        values, sizes = np.array([found.estimate for found in model.estimates]), _largest_values(model)
        # What is only rounding noise about an exact zero is shown as zero.
        values[np.abs(values) * sizes <= math.sqrt(model.sample.rounding_rss / len(model.sample))] = 0
        digits = _digits(values, sizes, share * typical)
        return cls([*map(significant, values, digits)], 2 - math.floor(math.log10(share)))


def _digits(values: Floats, sizes: Floats, tolerance: float) -> list[int]:
    """The worst-rounded term gets another digit, until the errors of all the terms add up to the tolerance or less."""
    digits = [_FEWEST_DIGITS] * len(values)

    def error(at: int) -> float:
        return abs(float(f"{values[at]:.{digits[at]}g}") - values[at]) * sizes[at] * (digits[at] < _MOST_DIGITS)

    errors = np.nan_to_num([error(at) for at in range(len(values))])
    while errors.sum() > tolerance:
        worst = int(errors.argmax())
        digits[worst] += 1
        errors[worst] = error(worst)
    return digits


def _largest_values(model: Model) -> Floats:
    """Of what each coefficient multiplies. Elementary terms need no pass over the rows."""
    sizes = np.array([*map(_largest_value, model.design.coefficients)])
    if np.isfinite(sizes).all():
        return sizes
    return np.abs(model.design.term_values(model.sample.columns, len(model.sample))).max(axis=0)


def _largest_value(coefficient: Coefficient) -> float:
    if coefficient.product:
        return math.prod(map(_largest_value, coefficient.product))
    if term := coefficient.term:
        with np.errstate(all="ignore"):
            return float(np.abs(term.transform(np.linspace(*term.shifted_range, 9))).max())
    return 1.0 if coefficient.factor or coefficient.name == "Intercept" else math.nan
