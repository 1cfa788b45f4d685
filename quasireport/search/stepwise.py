"""A good model, without proof, when a predictor's options are sets of columns."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from quasireport.arrays import Floats, Ints


class Stepwise:
    """Each group is a run of adjacent columns, and each option is a set of them. Options are numbered in turn."""

    def __init__(self, first_columns: Sequence[int], options: Sequence[Sequence[Sequence[int]]]) -> None:
        """`first_columns` ends with the number of columns."""
        listed = [option for group in options for option in group]
        first_options, first_members = (list(accumulate(map(len, each), initial=0)) for each in (options, listed))
        members = [column for option in listed for column in option]
        self._menu = tuple(np.array(a, dtype=np.int64) for a in (first_columns, first_options, first_members, members))
        self.first_options: Ints = self._menu[1][:-1]

    def descend(self, gram: Floats, prices: Floats, size_prices: Floats, rows: float, start: Ints) -> Ints:
        """An option for each group, such that no one change lowers rows · ln RSS + the prices + that of the size.

        `gram` holds the correlations of the columns and then of the response. A size does not count the intercept.
        """
        from quasireport.search.kernel.stepwise import Menu, Sweeps, descend

        block = (int(np.diff(self._menu[0]).max(initial=0)) + 1,) * 2
        state = Sweeps(gram, np.empty_like(gram), np.zeros(len(gram), dtype=bool), np.empty(block), np.empty(block))
        picks = start.copy()
        descend(Menu(*self._menu), prices, size_prices, float(rows), state, picks)
        return picks
