"""A weighted least-squares fit on an orthonormal basis, where deleting rows has a closed form."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from quasireport.arrays import Bools, Floats, Ints
from quasireport.sample import Sample
from quasireport.terms.design import Design

# A row whose leverage is this close to 1 decides a coefficient alone.
_SOLE = 1e-11


class Deletions(NamedTuple):
    """For each group of rows, what happens without it. Where a coefficient is lost, only `estimable` has a meaning."""

    estimable: Bools
    rss: Floats
    distance: Floats


@dataclass(frozen=True, eq=False)
class Projection:
    """The rows are multiplied by the roots of their weights, and the basis is `orthonormal @ triangle`."""

    orthonormal: Floats
    triangle: Floats
    residuals: Floats

    @classmethod
    def of(cls, sample: Sample, design: Design) -> "Projection":
        root = root_weights(sample)
        basis = np.asfortranarray(design.basis(sample.columns, len(sample)) * root[:, None])
        orthonormal, triangle = qr(basis, mode="economic", overwrite_a=True, check_finite=False)
        y = (sample.y - (sample.y_mean if design.has_intercept else 0.0)) * root
        return cls(orthonormal, triangle, y - orthonormal @ (y @ orthonormal))

    @cached_property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def df_resid(self) -> int:
        return len(self.residuals) - len(self.triangle)

    @cached_property
    def leverage(self) -> Floats:
        return np.minimum(np.einsum("ij,ij->i", self.orthonormal, self.orthonormal), 1.0)

    @cached_property
    def sole(self) -> Bools:
        return self.leverage > 1 - _SOLE

    @cached_property
    def freedom(self) -> Floats:
        """1 − leverage, or NaN for a row that no other row can predict."""
        return np.where(self.sole, np.nan, 1 - self.leverage)

    @property
    def loo_squares(self) -> Floats:
        return (self.residuals / self.freedom) ** 2

    def without(self, groups: Ints) -> Deletions:
        """Delete, in turn, each row of `groups`, which holds positions."""
        rows, residuals = self.orthonormal[groups], self.residuals[groups]
        sizes, axes = np.linalg.eigh(np.eye(groups.shape[1]) - rows @ rows.transpose(0, 2, 1))
        along = np.einsum("gij,gi->gj", axes, residuals) ** 2
        free = np.maximum(sizes, _SOLE)
        moved = (along * (1 - free) / free**2).sum(axis=1)
        return Deletions(
            estimable=sizes[:, 0] > _SOLE,
            rss=np.maximum(self.rss - (along / free).sum(axis=1), 1e-15 * self.rss),
            distance=moved * self.df_resid / (len(self.triangle) * self.rss),
        )


def root_weights(sample: Sample) -> Floats:
    return np.ones(len(sample)) if sample.fit_weights is None else np.sqrt(sample.fit_weights)


def paired_loo_squares(base: Projection, rival: Projection) -> tuple[Floats, Floats]:
    """Both fits' squared leave-one-out errors on the rows that `base` can predict. Where `rival` cannot, infinity."""
    judged = ~base.sole
    return base.loo_squares[judged], np.where(rival.sole, np.inf, rival.loo_squares)[judged]
