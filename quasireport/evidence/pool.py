"""The rows of a contest, held so that the triangular factor of any resample is cheap.

A predictor's transforms are nearly collinear, so their Gram matrix would lose half the digits. The columns are
therefore made orthonormal once, Z = QR. A resample that takes row i cᵢ times has the factor chol(QᵀCQ)·R, and QᵀCQ
is close to the identity. A large sample keeps only that Gram matrix for each bundle of rows, so that a resample's
cost no longer depends on their number.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from quasireport.arrays import Bools, Floats, Ints
from quasireport.contest import Contest
from quasireport.contest.reduction import row_blocks
from quasireport.curves.term import Term
from quasireport.evidence.projection import root_weights
from quasireport.evidence.refitting import keep_rows
from quasireport.evidence.units import Cells
from quasireport.search import triangular_factor
from quasireport.terms.specification import Specification

LARGE = 10_000
"""Above this many rows, units are bundled and leave-one-out errors come from a panel."""
PANEL_ROWS = 4_000

_BUNDLES = (50, 500)
_BYTES_OF_GRAMS = 2**28
# Keeps the factor invertible when a predictor has fewer values than transforms.
_TRACE = 1e-10


def most_cells(rows: int, width: int) -> int | None:
    return int(np.clip(_BYTES_OF_GRAMS // (8 * width**2), *_BUNDLES)) if rows > LARGE else None


class Panel(NamedTuple):
    """The rows that leave-one-out errors are taken from, and the cell of each."""

    values: Floats
    cells: Ints
    stands_for: Floats | None = None


@dataclass(frozen=True, eq=False)
class Pool:
    """Columns run: intercept, factor levels, candidates, any other terms, response."""

    triangle: Floats
    sizes: Ints
    """The rows in each cell."""
    contents: Floats
    """In a small sample, Q. In a large one, each cell's QᵀQ, flattened."""
    cells: Ints | None = None
    """In a small sample, the cell of each row."""

    def factor(self, counts: Floats) -> Floats:
        """Of the resample that takes each cell this many times."""
        width = len(self.triangle)
        if self.cells is not None:
            copies = counts[self.cells]
            present = np.flatnonzero(copies)
            rows = self.contents.take(present, axis=0)
            rows *= np.sqrt(copies[present])[:, None]
            gram = rows.T @ rows
        else:
            gram = (counts @ self.contents).reshape(width, width)
        # Just above rounding, so that a resample which lost a level still has a factor.
        gram.flat[:: width + 1] += 1e-15 * (width + 100)
        return np.linalg.cholesky(gram).T @ self.triangle


class Stock:
    """A pool, and the sample behind it, which stays here while the pool may travel to other machines."""

    def __init__(self, contest: Contest, extra: tuple[Term, ...], cells: Cells) -> None:
        sample = self._sample = contest.sample
        self.layout = Specification((*contest.candidates.terms, *extra), sample.factors)
        self.large = len(sample) > LARGE
        self._cells, self._straightest = cells, contest.candidates.straightest
        factor = triangular_factor(row_blocks(sample, self.layout)) if extra else contest.problem.factor
        lengths = np.linalg.norm(factor, axis=0)
        triangle = triangular_factor([np.vstack([factor, np.diag(_TRACE * lengths)])])
        if self.large:
            grams, self._leverage = self._bundle(triangle)
            self.pool = Pool(triangle, cells.sizes, grams)
        else:
            self._everyone = Panel(self._values(np.arange(len(sample))), cells.of_row)
            orthonormal = np.ascontiguousarray(_whitened(self._everyone.values, triangle))
            self.pool = Pool(triangle, cells.sizes, orthonormal, cells.of_row)

    def _values(self, positions: Ints) -> Floats:
        return np.asfortranarray(np.concatenate(list(self._blocks(positions))))

    def _blocks(self, positions: Ints) -> Iterator[Floats]:
        """Some rows, with the weights and the origin of the response that they have in the whole sample."""
        part = replace(keep_rows(self._sample, positions), weights=root_weights(self._sample)[positions] ** 2)
        part = replace(part, y=part.y - self._sample.y_mean)
        for block in row_blocks(part, self.layout):
            block[:, -1] += part.y_mean * block[:, 0]
            yield block

    def _bundle(self, triangle: Floats) -> tuple[Floats, Floats]:
        """Each cell's Gram matrix, and each row's leverage among all the candidates."""
        order = np.argsort(self._cells.of_row, kind="stable")
        sorted_cells = self._cells.of_row[order]
        grams, leverage, start = np.zeros((self._cells.count, triangle.size)), np.empty(len(order)), 0
        for block in self._blocks(order):
            span, start = slice(start, start + len(block)), start + len(block)
            rows = _whitened(block, triangle)
            leverage[order[span]] = np.einsum("ij,ij->i", rows[:, :-1], rows[:, :-1])
            cells, firsts = np.unique(sorted_cells[span], return_index=True)
            for cell, part in zip(cells, np.split(rows, firsts[1:]), strict=True):
                grams[cell] += (part.T @ part).ravel()
        return grams, leverage

    def panel(self, used: Bools, rng: np.random.Generator) -> Panel:
        """For resamples of the cells `used`, and informed by no other cell's response.

        In a large sample, rows with a high leverage or a large residual, which matter most, are the likeliest.
        """
        if not self.large:
            return self._everyone
        sample, first = self._sample, self.layout.first_term
        linear = Specification(tuple(self.layout.terms[index] for index in self._straightest), sample.factors)
        factor = self.pool.factor(used.astype(np.float64))
        params = least_squares(factor, np.concatenate([np.arange(first), first + self._straightest]))
        residuals = np.concatenate([block[:, -1] - block[:, :-1] @ params for block in row_blocks(sample, linear)])
        positions = np.flatnonzero(used[self._cells.of_row])
        squares = (residuals[positions] / np.abs(residuals[positions]).max()) ** 2
        claims = (np.ones(len(positions)), self._leverage[positions], squares, squares**2)
        chance = np.minimum(sum(claim * (PANEL_ROWS / len(claims) / claim.sum()) for claim in claims), 1)
        taken = rng.random(len(positions)) < chance
        positions = positions[taken]
        return Panel(self._values(positions), self._cells.of_row[positions], 1 / chance[taken])


def _whitened(rows: Floats, triangle: Floats) -> Floats:
    return solve_triangular(triangle, rows.T, trans="T", check_finite=False).T


def least_squares(factor: Floats, columns: Ints) -> Floats:
    """The coefficients of the factor's last column on these."""
    triangle = triangular_factor([factor[:, np.append(columns, -1)]])
    return solve_triangular(triangle[:-1, :-1], triangle[:-1, -1], check_finite=False)
