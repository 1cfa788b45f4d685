"""The bound of a node: least squares in which each allowed column has a sign to keep.

This is Lawson and Hanson's active-set method, started from the parent's solution. It has two gears. The *quick* one
works on Gram rows and a Cholesky factor, and so loses twice as many digits as it has to. Whenever those digits could
matter it gives way to the *careful* one, which orthogonalises the columns themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.compiling import compiled
from quasireport.search.kernel.staircase import (
    GROWTH,
    KEPT_PRICE,
    POOL_ROWS,
    PRICE,
    Staircase,
    fill_gram_row,
    reflect_plain,
)
from quasireport.search.kernel.vectors import add_multiple, dot, set_multiple

EITHER_SIGN = 2.0
"""Marks a column without a constraint. The other marks are 1, -1, and 0 for a column that is not allowed."""

SOLVED, CUT_SHORT, IN_DOUBT = range(3)

_ROUNDING = 1e-14
_SMALLEST_QUICK_PIVOT = 1e-10

# Rows of `Solver.vectors`, and entries of `Solver.state`.
_GRADIENT, _TARGET, _RESIDUAL, _LINKS = range(4)
_COUNT, _DEPTH, WORK = range(3)


class Solver(NamedTuple):
    active: Ints
    """The columns in the fit."""
    is_active: Ints
    factor: Floats
    """Upper triangular. Entry 0 of a row belongs to the response, and entry 1 + i to active column i."""
    basis: Floats
    """In the careful gear, the active columns made orthonormal."""
    vectors: Floats
    state: Ints
    """The number of active columns; the depth that the factor holds for, or -1; and the work done."""


def empty_solver(width: int, height: int) -> Solver:
    return Solver(
        active=np.empty(width, dtype=np.int64),
        is_active=np.zeros(width, dtype=np.int64),
        factor=np.empty((width, width + 1)),
        basis=np.empty((width, height)),
        vectors=np.zeros((4, max(width, height) + 1)),
        state=np.array([0, -1, 0], dtype=np.int64),
    )


@compiled
def solve(
    stairs: Staircase, solver: Solver, sign: Floats, beta: Floats, depth: int, enough: float, careful: bool
) -> tuple[int, float, float]:
    """Improve the coefficients `beta` in place, and stop short if the RSS falls below `enough`.

    Returns how it ended; a bound on the RSS, with any further group charged for; and a limit on that figure's error.
    """
    active, factor, vectors, state = solver.active, solver.factor, solver.vectors, solver.state
    columns, charges = stairs.plain, stairs.charges
    width, first, height = stairs.starts[depth], stairs.skip[depth], columns.shape[1]
    if careful:
        state[WORK] += reflect_plain(stairs, width)
    if stairs.used[POOL_ROWS] + width > len(stairs.pool):
        stairs.used[POOL_ROWS] = 1
        for level in range(len(stairs.slot)):
            for column in range(stairs.slot.shape[1]):
                stairs.slot[level, column] = 0
        state[_DEPTH] = -1
    if stairs.slot[depth, 0] == 0:
        state[WORK] += fill_gram_row(stairs, depth, 0)
    response = stairs.slot[depth, 0]

    # The last node's factor serves again if it was made at this depth.
    reuse = state[_DEPTH] == depth and not careful
    for position in range(state[_COUNT] - 1, -1, -1):
        if not reuse or beta[active[position]] == 0:
            if reuse:
                _remove(solver, position, first, first)
            else:
                solver.is_active[active[position]] = 0
                state[_COUNT] -= 1
    state[_DEPTH] = -1 if careful else depth
    for column in range(1, width):
        if beta[column] != 0 and not solver.is_active[column] and not _append(stairs, solver, depth, column, careful):
            if not careful:
                return IN_DOUBT, 0.0, 0.0
            beta[column] = 0.0

    for _ in range(20 + 4 * width):
        count = state[_COUNT]
        state[WORK] += (count + 8) * (width + count + 64) + careful * (width + 4 * count) * (height - first + 32)
        # Move towards the unconstrained fit on the active columns, as far as the signs allow.
        step, blocking = 1.0, -1
        for position in range(count - 1, -1, -1):
            known = dot(factor, position, vectors, _TARGET, position + 2, count + 1)
            target = vectors[_TARGET, position + 1] = (factor[position, 0] - known) / factor[position, position + 1]
            column = active[position]
            if target * sign[column] <= 0 and sign[column] != EITHER_SIGN:
                reach = beta[column] / (beta[column] - target) if beta[column] != 0 else 0.0
                if reach <= step:
                    step, blocking = reach, position
        scale, rss = 1.0, stairs.pool[response, 0]
        for position in range(count):
            column = active[position]
            beta[column] += step * (vectors[_TARGET, position + 1] - beta[column])
            if beta[column] * sign[column] < 0 and sign[column] != EITHER_SIGN:
                beta[column] = 0.0
            scale += abs(beta[column])
            rss -= factor[position, 0] * factor[position, 0]
        if blocking >= 0:
            beta[active[blocking]] = 0.0
            _remove(solver, blocking, first, height if careful else first)
            continue

        if careful:
            set_multiple(solver.basis, count, 1.0, columns, 0, first, height)
            rss = _orthogonalise(solver, count, first, height)
            for column in range(1, width):
                vectors[_GRADIENT, column] = dot(columns, column, solver.basis, count, first, height)
            noise = _ROUNDING * math.sqrt(rss)
            error = 10 * noise
        else:
            noise = _ROUNDING * scale
            error = 0.4 * noise * scale
        # Each optional group that a model uses takes its price off and multiplies by its growth. The least result
        # comes with none of them or with all.
        rss = min(rss - charges[KEPT_PRICE, depth], (rss - charges[PRICE, depth]) * charges[GROWTH, depth])
        error *= charges[GROWTH, depth]
        if rss + error < enough or (careful and rss <= error):
            return CUT_SHORT, rss, error
        if not careful:
            set_multiple(vectors, _GRADIENT, 1.0, stairs.pool, response, 0, width)
            for position in range(count):
                column = active[position]
                add_multiple(vectors, _GRADIENT, -beta[column], stairs.pool, stairs.slot[depth, column], 0, width)

        entering, steepest = -1, -math.inf
        for column in range(1, width):
            gradient = vectors[_GRADIENT, column]
            slope = abs(gradient) if sign[column] == EITHER_SIGN else gradient * sign[column]
            if (slope > steepest) & (sign[column] != 0) & (solver.is_active[column] == 0):
                entering, steepest = column, slope
        if steepest <= (noise if careful else -noise):
            return SOLVED, rss, error
        if steepest <= noise or not _append(stairs, solver, depth, entering, careful):
            break
    return IN_DOUBT, 0.0, 0.0


@compiled
def _append(stairs: Staircase, solver: Solver, depth: int, column: int, careful: bool) -> bool:
    """Extend the factor by a column, unless too little of it is left to tell from rounding."""
    factor, vectors, count = solver.factor, solver.vectors, solver.state[_COUNT]
    if careful:
        columns, first, height = stairs.plain, stairs.skip[depth], stairs.plain.shape[1]
        set_multiple(solver.basis, count, 1.0, columns, column, first, height)
        square = _orthogonalise(solver, count, first, height)
        product = dot(solver.basis, count, columns, 0, first, height)
        solver.state[WORK] += 4 * count * (height - first + 32)
        if square <= 0.01 * _ROUNDING * _ROUNDING:
            return False
        set_multiple(solver.basis, count, 1 / math.sqrt(square), solver.basis, count, first, height)
    else:
        if stairs.slot[depth, column] == 0:
            solver.state[WORK] += fill_gram_row(stairs, depth, column)
        slot = stairs.slot[depth, column]
        square, product = stairs.pool[slot, column], stairs.pool[slot, 0]
        for position in range(count):
            vectors[_LINKS, position + 1] = stairs.pool[slot, solver.active[position]]
        for position in range(count):
            link = vectors[_LINKS, position + 1] = vectors[_LINKS, position + 1] / factor[position, position + 1]
            add_multiple(vectors, _LINKS, -link, factor, position, position + 2, count + 1)
            square -= link * link
            product -= link * factor[position, 0]
        solver.state[WORK] += count * (count + 64)
        if square <= _SMALLEST_QUICK_PIVOT * stairs.pool[slot, column]:
            return False
    for position in range(count):
        factor[position, count + 1] = vectors[_LINKS, position + 1]
    factor[count, count + 1] = math.sqrt(square)
    factor[count, 0] = product / factor[count, count + 1]
    solver.active[count] = column
    solver.is_active[column] = 1
    solver.state[_COUNT] += 1
    return True


@compiled
def _orthogonalise(solver: Solver, count: int, first: int, height: int) -> float:
    """Take the first `count` rows of the basis out of the next one, twice over, and return its squared length."""
    basis = solver.basis
    for repeat in range(2):
        for position in range(count):
            link = dot(basis, count, basis, position, first, height)
            add_multiple(basis, count, -link, basis, position, first, height)
            solver.vectors[_LINKS, position + 1] = link + (solver.vectors[_LINKS, position + 1] if repeat else 0.0)
    return dot(basis, count, basis, count, first, height)


@compiled
def _remove(solver: Solver, position: int, first: int, height: int) -> None:
    """Delete an active column, and restore the triangle by Givens rotations."""
    factor, basis = solver.factor, solver.basis
    count = solver.state[_COUNT] = solver.state[_COUNT] - 1
    solver.is_active[solver.active[position]] = 0
    for row in range(position, count):
        solver.active[row] = solver.active[row + 1]
        upper, lower = factor[row, row + 2], factor[row + 1, row + 2]
        inverse = 1 / math.sqrt(upper * upper + lower * lower)
        cosine, sine = upper * inverse, lower * inverse
        _rotate(factor, row, cosine, sine, 0, 1)
        _rotate(factor, row, cosine, sine, row + 2, count + 2)
        _rotate(basis, row, cosine, sine, first, height)
    for row in range(count):
        for entry in range(max(row, position) + 1, count + 1):
            factor[row, entry] = factor[row, entry + 1]


@compiled
def _rotate(matrix: Floats, row: int, cosine: float, sine: float, start: int, stop: int) -> None:
    for k in range(np.uint64(start), np.uint64(stop)):
        upper, lower = matrix[row, k], matrix[row + 1, k]
        matrix[row, k], matrix[row + 1, k] = cosine * upper + sine * lower, cosine * lower - sine * upper
