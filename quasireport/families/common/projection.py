"""Least squares on an orthonormal basis, where leaving rows out has a closed form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, solve_triangular
from scipy.linalg.lapack import dtrtri, dtrtrs

from quasireport.arrays import Bools, Floats, Ints, r_factor, weighted_gram
from quasireport.sample import Sample
from quasireport.terms.design import Basis

# A row whose leverage is this close to 1 decides a coefficient alone.
_SOLE = 1e-9
# A ridge just above rounding. It gives a redundant column, such as a level that a fold lacks, no coefficient.
_RIDGE = 1e-14
# A new row with more leverage than this lies in a direction that only the ridge determines.
_UNSEEN = 1e9
# Where the others leave a column less than this share, one pass would lose over five digits.
_IMPRECISE = 1e-5
_PANEL = 64


@dataclass(frozen=True, eq=False)
class Orthonormal:
    """A design's basis, whose weighted rows are `vectors @ triangle` with the columns in some order."""

    make_basis: Callable[[], Floats]
    intercept: bool
    blocks: tuple[Floats, ...]
    """The vectors, in runs that narrower designs share."""
    triangle: Floats
    order: Ints
    leverage: Floats

    @classmethod
    def of(cls, basis: Floats, weighted: Floats, *, intercept: bool) -> "Orthonormal":
        return cls.factoring(partial(np.asarray, basis), weighted, intercept=intercept)

    @classmethod
    def factoring(
        cls, basis: Callable[[], Floats], weighted: Floats, gram: Floats | None = None, *, intercept: bool
    ) -> "Orthonormal":
        """`gram` holds the weighted columns' cross-products, if they are at hand."""
        vectors, triangle = _factored(weighted, (), gram)
        return cls(basis, intercept, (vectors,), triangle, np.arange(len(triangle)), _leverage(vectors, 0.0))

    def extended(self, basis: Callable[[], Floats], weighted: Floats, places: Ints, added: Ints) -> "Orthonormal":
        """Of a wider basis, which has these columns at `places`. `weighted` has the others, which are at `added`."""
        new, steps = _factored(weighted, self.blocks, size=self.triangle[0, 0] ** 2)
        triangle, known = np.zeros((len(steps),) * 2), len(places)
        triangle[:known, :known], triangle[:, known:] = self.triangle, steps
        order = np.append(places[self.order], added)
        return Orthonormal(basis, self.intercept, (*self.blocks, new), triangle, order, _leverage(new, self.leverage))

    @cached_property
    def basis(self) -> Floats:
        return self.make_basis()

    @cached_property
    def vectors(self) -> Floats:
        return self.blocks[0] if len(self.blocks) == 1 else np.hstack(self.blocks)

    @cached_property
    def sole(self) -> Bools:
        return self.leverage > 1 - _SOLE

    def coordinates(self, columns: Floats) -> Floats:
        return np.concatenate([block.T @ columns for block in self.blocks])

    def determines(self, rows: Floats) -> Bools:
        """Whether the fit says anything about each new row of the basis. It does not about a level that it lacks."""
        unit = self.triangle[0, 0] ** 2 / len(self.leverage)
        solved = solve_triangular(self.triangle, rows.T[self.order], trans="T", check_finite=False)
        return unit * (solved**2).sum(axis=0) < _UNSEEN


def _leverage(vectors: Floats, earlier: Floats | float) -> Floats:
    return np.minimum(earlier + np.einsum("ij,ij->i", vectors, vectors), 1.0)


def _split(columns: Floats, known: tuple[Floats, ...]) -> tuple[Floats, Floats]:
    """What the known vectors leave of the columns, and the columns' coordinates on them."""
    coordinates = [np.empty((0, *columns.shape[1:]))]
    for block in known:
        coordinates.append(block.T @ columns)
        columns = columns - (coordinates[-1].T @ block.T).T
    return columns, np.concatenate(coordinates)


def _factored(
    columns: Floats, known: tuple[Floats, ...], gram: Floats | None = None, size: float = 0.0
) -> tuple[Floats, Floats]:
    """Orthonormal vectors to add to the known ones, and the columns' coordinates on both.

    By Cholesky's method, which is several times quicker than reflections, and twice if once is not precise. `size` is
    the sum of squares of a known column, beside which a new one may be negligible.
    """
    vectors, above = _split(columns, known)
    vectors, triangle, left = _cholesky_step(vectors, above, gram, size)
    if ((left < _IMPRECISE) & (left > 30 * _RIDGE * len(left))).any():
        vectors, along = _split(vectors, known)
        vectors, step, _ = _cholesky_step(vectors, along, None, 0.0)
        above, triangle = above + along @ triangle, step @ triangle
    return vectors, np.vstack([above, triangle])


def _cholesky_step(columns: Floats, along: Floats, gram: Floats | None, size: float) -> tuple[Floats, Floats, Floats]:
    """The vectors, their triangle, and the share of each column that is new."""
    gram = columns.T @ columns if gram is None else gram
    squares = gram.diagonal() + (along**2).sum(axis=0)
    squares = np.maximum(squares, 1e-6 * max(squares.max(), size))
    step = np.linalg.cholesky(gram + np.diag(_RIDGE * (1 + len(gram) / 20) * squares)).T
    return _times_triangle(columns, dtrtri(step)[0]), step, step.diagonal() ** 2 / squares


def _times_triangle(columns: Floats, upper: Floats) -> Floats:
    """By panels, which skip most of the zeros. SciPy's own product would keep the other threads waiting."""
    product = np.empty(columns.shape[::-1])
    for start in range(0, len(upper), _PANEL):
        stop = start + _PANEL
        np.matmul(upper[:stop, start:stop].T, columns.T[:stop], out=product[start:stop])
    return product.T


class Deletions(NamedTuple):
    """For each group of rows, what happens without it. Where a coefficient is lost, only `estimable` has a meaning."""

    estimable: Bools
    rss: Floats
    distance: Floats


class Projection:
    """The fit of a weighted response `y`, from which `origin` has been taken."""

    def __init__(self, columns: Orthonormal, y: Floats, origin: float = 0.0) -> None:
        self.columns, self._origin = columns, origin
        self.residuals, self._coordinates = _split(y, columns.blocks)
        self.rss = float(self.residuals @ self.residuals)
        self.df_resid = len(y) - len(columns.triangle)

    @classmethod
    def of(cls, sample: Sample, design: Basis) -> "Projection":
        return cls.on(sample, design.basis(sample.columns, len(sample)), intercept=design.has_intercept)

    @classmethod
    def on(cls, sample: Sample, basis: Floats, *, intercept: bool = False) -> "Projection":
        origin = sample.y_mean if intercept else 0.0
        y = weighed(sample, (sample.y - origin)[:, None])[:, 0]
        return cls(Orthonormal.of(basis, weighed(sample, basis), intercept=intercept), y, origin)

    @cached_property
    def params(self) -> Floats:
        params = np.empty(len(self._coordinates))
        params[self.columns.order] = dtrtrs(self.columns.triangle, self._coordinates)[0]
        params[0] += self._origin
        return params

    @cached_property
    def loo_residuals(self) -> Floats:
        """Each row's residual when it is left out of the fit. NaN for a row that no other row can predict."""
        return self.residuals / np.where(self.columns.sole, np.nan, 1 - self.columns.leverage)

    def without(self, groups: Ints) -> Deletions:
        """Delete, in turn, each row of `groups`, which holds positions."""
        rows, residuals = self.columns.vectors[groups], self.residuals[groups]
        sizes, axes = np.linalg.eigh(np.eye(groups.shape[1]) - rows @ rows.transpose(0, 2, 1))
        along = np.einsum("gij,gi->gj", axes, residuals) ** 2
        free = np.maximum(sizes, _SOLE)
        moved = (along * (1 - free) / free**2).sum(axis=1)
        return Deletions(
            estimable=sizes[:, 0] > _SOLE,
            rss=np.maximum(self.rss - (along / free).sum(axis=1), 1e-15 * self.rss),
            distance=moved * self.df_resid / (rows.shape[2] * self.rss),
        )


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


def weighed(sample: Sample, columns: Floats) -> Floats:
    """As least squares sees them. Matched sets have intercepts of their own, so each is moved to the overall mean."""
    if (sets := sample.dependence.sets) is None:
        return columns if sample.weights is None else columns * root_weights(sample)[:, None]
    weights, root, moved = sample.row_weights, root_weights(sample), np.empty(columns.shape, order="F")
    totals = np.bincount(sets, weights)
    for column, result in zip(columns.T, moved.T, strict=True):  # one at a time, they stay in the processor's cache
        sums = np.bincount(sets, weights * column)
        np.multiply(column - (sums / totals - sums.sum() / totals.sum())[sets], root, out=result)
    return moved


def gram_of(sample: Sample, columns: Floats) -> Floats:
    """The cross-products of the columns as least squares sees them."""
    if sample.dependence.sets is None:
        return weighted_gram(columns, sample.row_weights)
    return (moved := weighed(sample, columns)).T @ moved


def root_weights(sample: Sample) -> Floats:
    return np.ones(len(sample)) if sample.weights is None else np.sqrt(sample.weights)
