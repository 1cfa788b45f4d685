"""Names for the array types used throughout, and a few small operations on arrays."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_BLOCK_ROWS = 4096


def r_factor(matrix: Floats) -> Floats:
    """R of the QR decomposition, of one matrix or of a stack of small ones."""
    if matrix.ndim == 2 and len(matrix) > max(_BLOCK_ROWS, 8 * matrix.shape[1]):  # a block stays in the cache
        step = max(_BLOCK_ROWS, 8 * matrix.shape[1])
        return r_factor(np.vstack([r_factor(matrix[start : start + step]) for start in range(0, len(matrix), step)]))
    return cast(Floats, np.linalg.qr(matrix, mode="r"))


def weighted_gram(matrix: Floats, weights: Floats) -> Floats:
    """XᵀWX, for weights that are not negative. Blocks of rows spare it a weighted copy of the whole matrix."""
    roots, gram = np.sqrt(weights), np.zeros((matrix.shape[1],) * 2)
    for start in range(0, len(matrix), _BLOCK_ROWS):
        block = matrix[start : start + _BLOCK_ROWS].T * roots[start : start + _BLOCK_ROWS]
        gram += block @ block.T
    return gram


def variances_of(rows: Floats, covariance: Floats) -> Floats:
    """Of each row's product with coefficients that have this covariance."""
    return np.einsum("ij,ij->i", rows @ covariance, rows).clip(min=0)


def ratio(numerators: Floats, denominators: Floats, clusters: Ints | None = None) -> tuple[float, float]:
    """The ratio of two sums over rows, and its standard error when the clusters, or else the rows, are independent."""
    with np.errstate(all="ignore"):
        value = numerators.sum() / denominators.sum()
        excess = (numerators - value * denominators) / denominators.sum()
        if clusters is not None:
            excess = np.bincount(clusters, excess)[np.bincount(clusters) > 0]
        return float(value), float(np.sqrt(excess @ excess * len(excess) / (len(excess) - 1)))


def sums_by(codes: Ints, matrix: Floats) -> Floats:
    """A row for each code from 0, with the sums of the rows that have it."""
    return np.array([np.bincount(codes, column) for column in matrix.T], float).reshape(-1, codes.max() + 1).T


def group_means(x: Floats, y: Floats, count: int) -> tuple[Floats, Floats]:
    """The means of both in groups of equal size, taken in the order of x."""
    groups = np.array_split(np.argsort(x, kind="stable"), min(count, len(x)))
    return np.array([x[group].mean() for group in groups]), np.array([y[group].mean() for group in groups])


def undominated(cost: Floats, gain: Floats) -> Ints:
    """The positions on the Pareto front, by rising cost."""
    order = np.lexsort((-gain, cost))
    return order[gain[order] >= np.maximum.accumulate(gain[order])]


def thinned(count: int, most: int) -> Ints:
    """All the positions, or a repeatable random choice of them."""
    return np.arange(count) if count <= most else np.random.default_rng(0).choice(count, most, replace=False)
