"""A good model, without proof, when a predictor's options are sets of columns."""

import sys
import threading
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.stepwise import Menu, Sweeps, compiled_descent, descend

_MOST_PASSES = 12
_CONSTANT = 1e-11
# Plain Python tries about this many options in a fraction of the time that numba takes to load.
_PLAIN_OPTIONS = 2_000
_compiling = threading.Lock()


class Start(NamedTuple):
    """What the descents on one set of columns share, whatever their response."""

    weight: float
    """Of all rows together."""
    means: Floats
    scales: Floats
    correlations: Floats
    """With a last row and column of zeros. A constant column has none."""
    swept: Ints
    """The columns of the first model."""
    rows: Floats
    """Theirs in the swept matrix."""
    among: Floats
    """Their correlations with each other."""

    def correlations_with(self, products: Floats) -> Floats:
        """From a response's products with the intercept, the columns and itself."""
        centred = products[1:] - products[0] * np.append(self.means, products[0] / self.weight)
        scale = centred[-1] ** -0.5 if centred[-1] > _CONSTANT * products[-1] else 0.0
        return centred * np.append(self.scales, scale) * scale

    def coefficients(self, response: Floats) -> Floats:
        """Of the first model. They are refined, since an explicit inverse loses digits."""
        found, step = np.zeros(len(self.swept)), np.zeros(len(response))
        for _ in range(3):
            step[self.swept] = response[self.swept] - self.among @ found
            found -= self.rows @ step
        return found


class Stepwise:
    """Each group is a run of adjacent columns, and each option is a set of them. Options are numbered in turn."""

    def __init__(self, first_columns: Sequence[int], options: Sequence[Sequence[Sequence[int]]]) -> None:
        """`first_columns` ends with the number of columns."""
        listed = [option for group in options for option in group]
        first_options, first_members = (list(accumulate(map(len, each), initial=0)) for each in (options, listed))
        members = [column for option in listed for column in option]
        self._menu = tuple(np.array(a, dtype=np.int64) for a in (first_columns, first_options, first_members, members))
        self.first_options: Ints = self._menu[1][:-1]
        small = len(listed) * 6 <= _PLAIN_OPTIONS and first_columns[-1] <= 150
        self._plain_runs = _PLAIN_OPTIONS // max(len(listed), 1) if small else 0

    def start(self, gram: Floats, picks: Ints) -> Start:
        """From the cross-products of the intercept and the columns. Descents from near `picks` are the quickest."""
        means, correlations = gram[0, 1:] / gram[0, 0], np.zeros(gram.shape)
        centred = np.multiply(gram[1:, :1], -means, out=correlations[:-1, :-1])
        centred += gram[1:, 1:]
        varies = centred.diagonal() > _CONSTANT * gram.diagonal()[1:]
        scales = varies / np.sqrt(np.where(varies, centred.diagonal(), 1))
        centred *= scales
        centred *= scales[:, None]
        empty = Start(gram[0, 0], means, scales, correlations, picks[:0], correlations[:0], gram[:0, :0])
        nothing = np.zeros(len(gram))
        swept, rows = self._run(empty, nothing, nothing, nothing, 0.0, picks.copy(), 0)
        return empty._replace(swept=swept, rows=rows.copy(), among=correlations[np.ix_(swept, swept)])

    def descend(
        self, start: Start, response: Floats, penalties: Floats, sizes: Floats, rows: float, picks: Ints
    ) -> Ints:
        """An option for each group, such that no one change lowers rows · ln RSS + the penalties + that of the size.

        `response` holds its correlations with the columns and itself. A size does not count the intercept.
        """
        picks = picks.copy()
        self._run(start, response, penalties, sizes, rows, picks, _MOST_PASSES)
        return picks

    def _run(
        self, start: Start, response: Floats, penalties: Floats, sizes: Floats, count: float, picks: Ints, passes: int
    ) -> tuple[Ints, Floats]:
        gram, swept, size = start.correlations, start.swept, len(start.swept)
        rows, column, row = np.empty_like(gram), np.zeros(len(gram), np.int64), np.full(len(gram), -1, np.int64)
        rows[:size], column[:size], column[-1], row[swept] = start.rows, swept, size, np.arange(size)
        rows[:size, -1] = start.coefficients(response)
        block = (int(np.diff(self._menu[0]).max(initial=0)) + 1,) * 2
        state = Sweeps(gram, response, rows, column, row, np.empty(block), np.empty(block))
        with _compiling:
            self._plain_runs -= 1
            run = descend if self._plain_runs >= 0 and "numba" not in sys.modules else compiled_descent()
        with np.errstate(all="ignore"):
            run(Menu(*self._menu), penalties, sizes, float(count), state, picks, passes)
        return column[: column[-1]], rows[: column[-1]]
