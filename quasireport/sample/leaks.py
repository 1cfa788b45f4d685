"""Columns that were made from the response, and would give the answer away."""

import math
from functools import cached_property
from itertools import product

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.sample.roles import Read

_MOST_BANDS, _FEWEST_ROWS = 12, 30
# So many rows on each side of an edge must lie within one standard deviation of a band.
_NEAR = 6
_SHORTEST_NAME = 3
# A logarithm may have been rounded to two decimals.
_ROUNDING = 0.0051


def is_on_another_scale(read: Read, response: Read) -> bool:
    """Whether one is the other's logarithm, as lwage is of wage. Without the likeness of names, it may be a law."""
    shorter, longer = sorted((read.name.casefold(), response.name.casefold()), key=len)
    if read.numbers is None or response.numbers is None or len(shorter) < _SHORTEST_NAME or shorter not in longer:
        return False
    both = read.present & response.present
    x, y = read.numbers[both], response.numbers[both]
    return len(x) > 2 and (is_logarithm(x, y) or is_logarithm(y, x))


def is_logarithm(logged: Floats, values: Floats) -> bool:
    """To base e, 10 or 2, of the values or of one more. What was written for ln 0 does not matter."""
    top = int(values.argmax())
    largest, its_log = float(values[top]), float(logged[top])
    for shift, unit in product((0, 1), (1, math.log(10), math.log(2))):
        # One row settles nearly every pair, and a wide table of trends has thousands.
        if largest + shift <= 0 or abs(its_log - math.log(largest + shift) / unit) >= _ROUNDING:
            continue
        # A small value is close to its own ln(1 + value), and so would any near copy of it be.
        leeway = min(_ROUNDING, 0.05 * logged.std(), 0.1 * np.abs(logged - values).max())
        rows = values + shift > 0
        if rows.sum() > 2 and np.abs(logged[rows] - np.log(values[rows] + shift) / unit).max() < leeway:
            return True
    return False


class Bands:
    """The response cut into bands, as "low birth weight" is."""

    def __init__(self, response: Read) -> None:
        assert response.numbers is not None
        self._y, self._rows = response.numbers, np.flatnonzero(response.present)
        y = self._y[self._rows]
        self._lowest = self._rows[np.argpartition(y, 2)[:3]].tolist() if len(y) >= _FEWEST_ROWS else []

    @cached_property
    def _order(self) -> Ints:
        return self._rows[np.argsort(self._y[self._rows], kind="stable")]

    def are(self, read: Read) -> bool:
        """Groups that differ thin out towards each other, while a cut goes through the thick of the rows."""
        x = np.asarray(read.levels.codes if read.levels else read.numbers)
        if not self._lowest or not x[self._lowest[0]] == x[self._lowest[1]] == x[self._lowest[2]]:
            return False
        rows = self._order[read.present[self._order]]
        x, y = x[rows], self._y[rows]
        edges = np.flatnonzero(np.diff(x)) + 1
        if not 0 < len(edges) < _MOST_BANDS or len(np.unique(x)) <= len(edges) or (y[edges] == y[edges - 1]).any():
            return False
        spread = np.sqrt(sum(len(band) * band.var() for band in np.split(y, edges)) / len(y))
        inner = edges[(edges >= _NEAR) & (edges <= len(y) - _NEAR)]
        return bool((y[inner + _NEAR - 1] - y[inner - _NEAR] < spread).any())
