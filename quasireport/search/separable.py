"""The separable part of the Gram matrix: a block for each group, which leaves the rest positive semidefinite.

The larger its diagonal, the tighter the bound of kernel/relaxation.py. A group's block can be no more than what the
other groups leave of its columns, and the groups must share that room. Most of it would be lost to directions in
which a group's nearly collinear columns almost cancel, and which no real model can use. So the blocks are found for
the Gram matrix plus a ridge, and the ridge is taken off them again. A group that the others can imitate gets no
block, and is bounded by its signs alone.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dsyevr, dtrtri

from quasireport.arrays import Floats, Ints
from quasireport.search.problem import NOISE
from quasireport.search.space import orthonormal_basis

# As a share of the distance from a column to its nearest neighbour. A larger ridge would reward mixing those.
_RIDGE = 0.1
_LEAST_RIDGE = 1e-12
# What the blocks take of the room that there is. The rest covers rounding, and keeps the relaxation well conditioned.
_MARGIN = 0.98
_BALANCING_ROUNDS = 3
# Real models lie along a group's leading directions, so these get more of their room than the trailing ones.
_TAPER = 0.4


def separable_part(columns: Floats, gram: Floats, starts: Ints, stops: Ints) -> Floats:
    """(K, K) Zero for a factor's free columns, and for the groups that others can imitate."""
    group, options = np.repeat(np.arange(len(stops)), np.diff(starts)), stops - starts[:-1]
    lengths = np.sqrt(gram.diagonal())
    distance = np.append(lengths[:-1] * lengths[1:] - gram.diagonal(1), np.inf)
    distance[stops - 1] = np.inf
    nearest = np.minimum(distance, np.append(np.inf, distance[:-1]))
    ridge = _LEAST_RIDGE + np.where(options[group] > 1, _RIDGE * np.abs(nearest), 0.0)

    part = np.zeros(gram.shape)
    distinct = np.ones(len(stops), dtype=bool)
    for attempts_left in reversed(range(min(max(2 * 10**9 // len(gram) ** 3, 5), 14))):
        wanted = np.flatnonzero(distinct[group] & (np.arange(len(group)) < stops[group]))
        if not len(wanted):
            break
        ridges = np.diag(ridge[wanted])
        blocks = _largest_blocks(_left_by_the_others(columns, gram, wanted) + ridges, options[distinct])
        short = blocks.diagonal() < 1.2 * ridge[wanted]
        if not short.any():
            part[wanted[:, None], wanted] = blocks - ridges
            break
        # A block must outweigh its ridge. Where a smaller ridge does not get it there, the group goes without.
        weak = wanted[short]
        ridge[weak] = blocks.diagonal()[short] / 6
        distinct[group[weak[(ridge[weak] < _LEAST_RIDGE) | (attempts_left < 3)]]] = False
    return part


def _left_by_the_others(columns: Floats, gram: Floats, wanted: Ints) -> Floats:
    """The Gram matrix of the wanted columns, with the span of the others projected out."""
    if len(wanted) == len(gram):
        return gram
    explained = columns[wanted] @ orthonormal_basis(np.delete(columns, wanted, axis=0), NOISE).T
    return gram[np.ix_(wanted, wanted)] - explained @ explained.T


def _largest_blocks(matrix: Floats, widths: Ints) -> Floats:
    """A block diagonal matrix that is at most `matrix`: each group's Schur complement, scaled down until they all fit.

    With matrix⁻¹ = WW', the blocks BB' fit when B'WW'B has no eigenvalue above 1.
    """
    blocks = np.zeros(matrix.shape)
    triangle, failed = dpotrf(matrix, clean=True)
    if failed:
        return blocks
    rows, starts, pieces = dtrtri(triangle)[0], np.cumsum(widths) - widths, []
    for width in set(widths.tolist()):
        members = starts[widths == width, None] + np.arange(width)
        own = rows[members]
        values, vectors = np.linalg.eigh(own @ own.transpose(0, 2, 1))
        values = np.maximum(values, 1e-3)  # which only rounding can undercut, as no column is longer than 1
        root = vectors * np.sqrt((values[:, :1] / values) ** _TAPER / values)[:, None]
        rows[members] = root.transpose(0, 2, 1) @ own
        pieces.append((members, root))
    overlap = rows @ rows.T

    # A direction that overlaps with many others gives up more of its room.
    squares = overlap**2
    scale = overlap.diagonal() / np.sqrt(squares.sum(axis=1))
    for _ in range(_BALANCING_ROUNDS - 1):
        scale *= (squares @ scale / overlap.diagonal()) ** -0.5
    scale = np.sqrt(scale)
    largest = dsyevr(overlap * scale * scale[:, None], compute_v=False, range="I", il=len(rows), iu=len(rows))[0][0]
    for members, root in pieces:
        scaled = root * scale[members][:, None]
        blocks[members[:, :, None], members[:, None]] = _MARGIN / largest * scaled @ scaled.transpose(0, 2, 1)
    return blocks
