"""What some rows of a design still determine. They may lack a level, or hold a predictor constant."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from quasireport.arrays import Floats, Ints, r_factor


class Spanning(NamedTuple):
    """As many columns of a basis as span them all. Only these can be given to a family's `fit`."""

    kept: Ints
    """An intercept stays first."""
    shares: Floats
    """Every column as a mixture of the kept ones."""

    @classmethod
    def of(cls, basis: Floats, *, intercept: bool) -> "Spanning":
        triangle, first = r_factor(basis), int(intercept)
        kept = np.arange(first)
        if triangle[first:, first:].size:
            _, r, order = qr(triangle[first:, first:], mode="economic", pivoting=True)
            rank = int((np.abs(np.diag(r)) > 1e-9 * np.abs(triangle).max()).sum())
            kept = np.append(kept, np.sort(order[:rank] + first))
        return cls(kept, np.linalg.lstsq(triangle[:, kept], triangle, rcond=None)[0].astype(np.float64))

    def contrast(self, whole: Floats) -> Floats:
        """On the kept columns. All NaN if the rows say nothing about it."""
        known = np.allclose(whole[self.kept] @ self.shares, whole, atol=1e-6 * np.abs(whole).max())
        return whole[self.kept] if known else np.full(len(self.kept), np.nan)
