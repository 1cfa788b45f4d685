"""The variances of nested random effects, found from each group's sums.

Each group of a level adds Z b to its rows, where b has the covariance σ² ΛΛᵀ. Given Λ, the likeliest coefficients and
σ² are those of a penalised least-squares problem (Bates and others, 2015). Its normal equations hold the rows only
through their cross-products within groups, and since the groups are nested, they can be solved one level at a time
from the innermost. So one pass over the rows is enough, and Newton's method then varies Λ at the cost of the groups.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.sparse import csc_array

from quasireport.arrays import Floats, Ints

# The step of the numerical derivatives, and the move below which Newton's method has converged.
_STEP, _CONVERGED = 2e-3, 1e-4
# A move this short leaves an error of about its square, which is near enough for a search.
_NEAR = 0.05
_MOST_ITERATIONS, _MOST_HALVINGS = 100, 12
# A parameter is the inverse hyperbolic sine of an entry of Λ, and so is linear near zero and a logarithm far from it.
_START, _LARGEST = 1.5, 13.0
# It gives a redundant column, such as a level that a fold lacks, no coefficient.
_RIDGE = 1e-14


class Level(NamedTuple):
    """One grouping of the rows. A list of them starts with the innermost."""

    codes: Ints
    """Each row's group, from 0."""
    columns: Floats
    """Z, weighted: the intercept, and then each predictor whose slope varies."""

    def sums(self, matrix: Floats) -> Floats:
        """Zᵀ times the matrix within each group, as (group, column of Z, column of the matrix)."""
        count = int(self.codes.max()) + 1
        sums = [[np.bincount(self.codes, z * column, count) for z in self.columns.T] for column in matrix.T]
        return np.reshape(sums, (matrix.shape[1], self.columns.shape[1], count)).T

    def spread(self, effects: Floats) -> Floats:
        """Z times the effects of each row's group, which are shaped as the sums are."""
        parts = (effects[:, q].T.take(self.codes, axis=1) * z for q, z in enumerate(self.columns.T))
        return reduce(np.add, parts).T


class Variances(NamedTuple):
    factors: tuple[Floats, ...]
    """Λ for each level."""
    loss: float
    """−2 times the log-likelihood or, under REML, the restricted one up to a constant."""
    variance: float
    """σ²."""
    coefficients: Floats
    """Of the orthonormal columns, for the residuals."""
    parameters: Floats

    @property
    def covariances(self) -> list[Floats]:
        """Of a group's effects, for each level."""
        return [self.variance * factor @ factor.T for factor in self.factors]


class GroupSums:
    """The likelihood of one design. `vectors` are its weighted columns made orthonormal, which leave `residuals`."""

    def __init__(self, levels: Sequence[Level], vectors: Floats, residuals: Floats) -> None:
        self._rows, self._unit = len(residuals), float(residuals @ residuals) or 1.0
        # Columns that are orthonormal in the average group give Newton's method one scale for every table.
        self._scalings = [_orthonormalising(level) for level in levels]
        scaled = [Level(level.codes, level.columns @ each) for level, each in zip(levels, self._scalings, strict=True)]
        matrix = np.column_stack([*(level.columns for level in scaled), vectors, residuals / math.sqrt(self._unit)])
        fixed = matrix[:, -vectors.shape[1] - 1 :]
        self._gram = fixed.T @ fixed + _RIDGE * np.eye(fixed.shape[1])
        # With the groups last, the arithmetic runs along them.
        self._sums = [np.ascontiguousarray(level.sums(matrix).transpose(1, 2, 0)) for level in scaled]
        self._starts = np.cumsum([0, *map(len, self._scalings)])
        self._triangles = [np.tri(len(each), dtype=bool) for each in self._scalings]
        self._parents = np.zeros(self._sums[0].shape[-1], np.int64)
        self._parents[levels[0].codes] = levels[-1].codes

    @cached_property
    def _to_parents(self) -> csc_array:
        count = len(self._parents)
        return csc_array((np.ones(count), self._parents, np.arange(count + 1)))

    def _factors(self, parameters: Floats) -> Iterator[Floats]:
        entries = np.sinh(parameters)
        for triangle in self._triangles:
            factor, count = np.zeros(triangle.shape), len(triangle) * (len(triangle) + 1) // 2
            factor[triangle], entries = entries[:count], entries[count:]
            yield factor

    def _reduced(self, parameters: Floats) -> tuple[float, Floats]:
        """The log-determinant of the rows' covariance, and the lower Cholesky factor of the whitened cross-products."""
        gram, logarithm, inner = self._gram, 0.0, None
        for factor, sums in zip(self._factors(parameters), self._sums, strict=True):
            width = len(factor)
            if inner is not None:  # the outer groups' sums lose what the inner effects explain
                explained = np.einsum("iqg,img->gqm", inner[:, :width], inner).reshape(inner.shape[-1], -1)
                sums = sums[:, -inner.shape[1] :] - (self._to_parents @ explained).T.reshape(width, inner.shape[1], -1)
            rows = (factor.T @ sums.reshape(width, -1)).reshape(sums.shape)
            rows[:, :width] = factor.T @ rows[:, :width]
            for i, row in enumerate(rows):  # Cholesky's method, for all groups at once
                pivot = row[i] + 1
                logarithm += float(np.log(pivot).sum())
                row /= np.sqrt(pivot)
                rows[i + 1 :] -= row[i + 1 : width, None] * row
                gram = gram - row[-len(gram) :] @ row[-len(gram) :].T
            inner = rows[:, width:]
        triangle, failed = dpotrf(gram, lower=True)
        return math.inf if failed else logarithm, triangle

    def _spare(self, restricted: bool) -> int:
        return self._rows - (len(self._gram) - 1) * restricted

    def _loss(self, parameters: Floats, restricted: bool) -> float:
        logarithm, triangle = self._reduced(parameters)
        if not logarithm < math.inf:
            return math.inf
        logarithms, spare = 2 * np.log(triangle.diagonal()), self._spare(restricted)
        logarithm += float(logarithms[:-1].sum()) if restricted else 0.0
        return logarithm + spare * (float(logarithms[-1]) + math.log(2 * math.pi * math.e * self._unit / spare))

    def factors(self, parameters: Floats) -> tuple[Floats, ...]:
        """In the units of Z."""
        return tuple(map(np.matmul, self._scalings, self._factors(parameters)))

    def at(self, parameters: Floats, *, restricted: bool) -> Variances:
        triangle, loss = self._reduced(parameters)[1], self._loss(parameters, restricted)
        variance = float(self._unit * triangle[-1, -1] ** 2 / self._spare(restricted))
        coefficients = math.sqrt(self._unit) * triangle[-1, :-1] @ dtrtri(triangle[:-1, :-1], lower=True)[0]
        return Variances(self.factors(parameters), loss, variance, coefficients, parameters)

    def absorbed(self) -> int | None:
        """The first level, if any, in which the design can fit every group's mean, and so leaves no variance."""
        for index, sums in enumerate(self._sums):
            if (sums[0, -len(self._gram) : -1] ** 2 / sums[0, self._starts[index]]).sum() > sums.shape[-1] - 1e-6:
                return index
        return None

    def likeliest(self, start: Floats | None = None, *, restricted: bool, roughly: bool = False) -> Variances:
        """By REML if `restricted`. `start` has the parameters of a similar fit."""
        first = np.concatenate([_START * np.eye(len(triangle))[triangle] for triangle in self._triangles])
        # The slope is zero at a variance of zero, whether or not that is the best one.
        start = first if start is None else np.where((first > 0) & (np.abs(start) < 0.1), 0.1, start)
        with np.errstate(invalid="ignore"):
            found = _minimum(
                lambda parameters: self._loss(parameters, restricted), start, _NEAR if roughly else _CONVERGED
            )
        return self.at(np.where(np.abs(found) < 10 * _CONVERGED, 0.0, found), restricted=restricted)

    def uncertainty(self, found: Variances) -> list[tuple[Floats, Floats, float]]:
        """For Satterthwaite's method: pairs of parameters about REML's, and what to scale a difference between them by.

        The squares of those scaled differences add up to half the variance of any function of the parameters.
        """
        hessian = _derivatives(lambda parameters: self._loss(parameters, True), found.parameters, found.loss)[1]
        curvatures, axes = np.linalg.eigh(hessian)
        return [
            (found.parameters + _STEP * axis, found.parameters - _STEP * axis, 1 / (2 * _STEP * math.sqrt(curvature)))
            for curvature, axis in zip(curvatures, axes.T, strict=True)
            if curvature > 1e-4
        ]

    def covariance(self, parameters: Floats) -> Floats:
        """Of the coefficients of the orthonormal columns, under REML."""
        triangle = self._reduced(parameters)[1]
        inverse = dtrtri(triangle[:-1, :-1], lower=True)[0]
        return inverse.T @ inverse * (self._unit * triangle[-1, -1] ** 2 / self._spare(True))


def _orthonormalising(level: Level) -> Floats:
    gram = level.columns.T @ level.columns / (level.codes.max() + 1)
    return dtrtri(dpotrf(gram + np.diag(_RIDGE * gram.diagonal() + 1e-300))[0])[0]


def _derivatives(function: Callable[[Floats], float], point: Floats, value: float) -> tuple[Floats, Floats]:
    """The gradient and the Hessian, by central differences."""
    steps = _STEP * np.eye(len(point))
    up, down = (np.array([function(point + sign * step) for step in steps]) for sign in (1, -1))
    hessian = np.diag(second_differences := up + down - 2 * value)
    for i, j in combinations(range(len(point)), 2):
        both = function(point + steps[i] + steps[j]) + function(point - steps[i] - steps[j]) - 2 * value
        hessian[i, j] = hessian[j, i] = (both - second_differences[i] - second_differences[j]) / 2
    return (up - down) / (2 * _STEP), np.nan_to_num(hessian / _STEP**2, posinf=0, neginf=0)


def _minimum(function: Callable[[Floats], float], point: Floats, converged: float) -> Floats:
    """Newton's method. It takes each curvature without its sign, and so leaves a saddle."""
    value = function(point)
    for _ in range(_MOST_ITERATIONS):
        gradient, hessian = _derivatives(function, point, value)
        curvatures, axes = np.linalg.eigh(hessian)
        move = -axes @ np.clip(gradient @ axes / np.maximum(np.abs(curvatures), 1e-6), -1.5, 1.5)
        if np.abs(move).max() < (converged if curvatures[0] > 0 else _CONVERGED):
            return point + move
        trials = ((point + move / 2**halvings).clip(-_LARGEST, _LARGEST) for halvings in range(_MOST_HALVINGS))
        better = next(((trial, lower) for trial in trials if (lower := function(trial)) < value), None)
        if better is None:
            break
        point, value = better
    return point


class Whitening:
    """The transform after which the rows' errors are independent, given each level's Λ.

    In a group with U = ZΛ it is (I + UUᵀ)^(−1/2). An outer level's Z is first whitened for the inner one.
    """

    def __init__(self, levels: Sequence[Level], factors: Sequence[Floats]) -> None:
        self._steps: list[tuple[Level, Floats, Floats]] = []
        self.log_determinant = 0.0
        """Of the rows' covariance over σ²."""
        for level, factor in zip(levels, factors, strict=True):
            whitened = Level(level.codes, self(level.columns))
            sizes, axes = np.linalg.eigh(factor.T @ whitened.sums(whitened.columns) @ factor)
            axes, roots = factor @ axes, np.sqrt(1 + sizes.clip(min=0))[:, None]
            removed, conditional = (axes / each @ axes.transpose(0, 2, 1) for each in (roots * (1 + roots), roots**2))
            self._steps.append((whitened, removed, conditional))
            self.log_determinant += 2 * float(np.log(roots).sum())

    def __call__(self, matrix: Floats) -> Floats:
        for level, removed, _ in self._steps:
            matrix = matrix - level.spread(removed @ level.sums(matrix))
        return matrix

    def predictions(self, matrix: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each level, its groups' best linear predictions from each column, and their covariances over σ².

        Both take the outer level's effects as known, and already subtracted from the columns.
        """
        for level, removed, conditional in self._steps:
            yield conditional @ (sums := level.sums(matrix)), conditional
            matrix = matrix - level.spread(removed @ sums)
