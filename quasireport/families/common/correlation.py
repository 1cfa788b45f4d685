"""The correlation of the errors that groups and times bring, and the transform of the rows that removes it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from quasireport.arrays import Floats, Ints
from quasireport.sample.dependence import Dependence

_HIGHEST = 0.98


@dataclass(frozen=True)
class Correlation:
    """Errors that follow AR(1) along each series, and then share a random effect within each cluster."""

    serial: float = 0.0
    intraclass: tuple[float, ...] = ()
    """One for each of `_clusterings`."""

    @classmethod
    def of(cls, residuals: Floats, dependence: Dependence, coefficients: int) -> "Correlation":
        found, previous = cls(), dependence.previous
        if previous is not None and (previous >= 0).any():
            later, earlier = residuals[previous >= 0], residuals[previous[previous >= 0]]
            serial = later @ earlier / np.sqrt((later @ later) * (earlier @ earlier) + 1e-300)
            # Fitting takes some of the correlation out of the residuals, about this much for each coefficient.
            found = cls(float(np.clip(serial + min(coefficients, 4) * (1 + serial) / len(residuals), 0, _HIGHEST)))
        for clusters in _clusterings(dependence):
            left = found.whiten(residuals[:, None], dependence)[:, 0]
            found = replace(found, intraclass=(*found.intraclass, intraclass_correlation(left, clusters)))
        return found

    def whiten(self, matrix: Floats, dependence: Dependence) -> Floats:
        """Prais and Winsten's transform, and then each cluster's means taken out in part."""
        if self.serial and (previous := dependence.previous) is not None:
            first = (previous < 0)[:, None]
            matrix = np.where(first, np.sqrt(1 - self.serial**2) * matrix, matrix - self.serial * matrix[previous])
        for clusters, shared in zip(_clusterings(dependence), self.intraclass, strict=False):
            sizes = np.bincount(clusters).clip(min=1)
            share = 1 - np.sqrt((1 - shared) / (1 - shared + sizes * shared))
            sums = csr_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters))))) @ matrix
            matrix = matrix - (sums * (share / sizes)[:, None])[clusters]
        return matrix


def _clusterings(dependence: Dependence) -> list[Ints]:
    """Times that several rows share form no series. Such rows are a cluster, and so is each block of times."""
    if dependence.groups is not None:
        return [dependence.groups]
    if dependence.times is None or dependence.blocks is None or dependence.previous is not None:
        return []
    return [dependence.times, dependence.blocks]


def intraclass_correlation(residuals: Floats, clusters: Ints) -> float:
    """From the one-way analysis of variance."""
    sizes, rows = np.bincount(clusters), len(clusters)
    means, count = np.bincount(clusters, residuals) / sizes.clip(min=1), np.count_nonzero(sizes)
    if not 1 < count < rows:
        return 0.0
    within = float(((residuals - means[clusters]) ** 2).sum()) / (rows - count)
    between = float(sizes @ (means - residuals.mean()) ** 2) / (count - 1)
    shared = (between - within) * (count - 1) / (rows - sizes @ sizes / rows)
    return float(min(shared / (shared + within), _HIGHEST)) if shared > 0 else 0.0
