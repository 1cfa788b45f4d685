"""The kinds that the response shows by itself: ordered levels, a share, and an amount with zeros."""

import numpy as np

from quasireport.kinds.columns import ColumnView
from quasireport.kinds.kind import DataKind, in_expression
from quasireport.kinds.words import COUNT, DURATION, MONEY, RATING, SHARE
from quasireport.tables import reading_of

_FEWEST_ROWS = 20
_SHORT_SCALE, _LONG_SCALE = 7, 11
_FEWEST_ZEROS = 0.1


def find_ordinal(response: ColumnView) -> DataKind | None:
    accept, name = {"family": "ordinal"}, response.name
    if not response.numeric:
        ordered = len(response.levels) > 2 and response.table.levels(name).ordered
        return DataKind("ordinal", None, True, accept) if ordered else None
    if not response.counts or len(response.values) < _FEWEST_ROWS or not 3 <= len(response.levels) <= _LONG_SCALE:
        return None
    lowest, highest, steps = response.levels[0], response.levels[-1], len(response.levels)
    if highest - lowest >= steps + 1 or highest > _LONG_SCALE:
        return None
    if RATING.within(name):
        # A longer scale, such as marks out of ten, is often taken as a measurement, however few of its steps occur.
        return DataKind("ordinal", None, bool(highest <= _SHORT_SCALE and steps <= _SHORT_SCALE), accept)
    # Whole numbers from zero are likelier a count, which the choice of a family looks into.
    counted = lowest != 1 or COUNT.within(name) or DURATION.within(name)
    return None if counted or steps > _SHORT_SCALE else DataKind("ordinal", None, False, accept)


def find_proportion(response: ColumnView) -> DataKind | None:
    y = response.values
    if not response.numeric or y.min() < 0 or y.max() > 100 or len(response.levels) < 3:
        return None
    if y.max() > 1:
        return _percentage(response)
    reading = reading_of(response.table.frame)
    named = SHARE.within(response.name) or (reading is not None and response.name in reading.percentages)
    # Values that crowd up to 1 and never pass it are bounded there. A measurement in a large unit just thins out.
    bounded = len(y) >= _FEWEST_ROWS and np.count_nonzero(y > 0.95) >= max(3, 0.02 * len(y))
    if named or bounded or (len(y) >= _FEWEST_ROWS and y.max() > 0.6):
        return DataKind("proportion", None, bool(named or bounded), {"family": "fractional"})
    return None


def _percentage(response: ColumnView) -> DataKind | None:
    """One that crowds up to 100. To fit it as a share changes the response's unit, which is the analyst's to do."""
    y, name = response.values, response.name
    crowded = np.count_nonzero(y > 95) >= max(5, 0.1 * len(y)) or response.sizes[-1] >= max(5, response.sizes.max())
    if y.max() < 100 or len(response.levels) <= _LONG_SCALE or not crowded:
        return None
    derive = f"share={in_expression(name)}/100"
    accept = {"derive": derive, "response": "share", "exclude": [name], "family": "fractional"}
    return DataKind("proportion", None, False, accept)


def find_amount(response: ColumnView) -> DataKind | None:
    y = response.values
    if not response.numeric or y.min() != 0 or np.count_nonzero(y == 0) < max(5, _FEWEST_ZEROS * len(y)):
        return None
    positive, money = y[y > 0], MONEY.within(response.name)
    if len(response.levels) <= min(_LONG_SCALE, max(5, len(positive) / 2)):  # the steps of a scale, which repeat
        return None
    # Whole numbers are a count, unless they start far from 1 or are mostly round, as sums of money are.
    few_small = np.mean(positive <= 3) < 0.1
    if np.mean(positive % 1 == 0) > 0.9 and not (
        few_small and (money or np.mean(positive % 5 == 0) > 0.6 or np.median(positive) > 100)
    ):
        return None
    # A logarithmic link suits amounts with a long tail. Others may be a straight line that is cut off at zero.
    variation = positive.std() / positive.mean()
    certain = bool(variation > (0.8 if money else 1.2)) and len(response.levels) > _LONG_SCALE
    return DataKind("amount", None, certain, {"family": "tweedie"})
