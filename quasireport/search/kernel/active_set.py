"""The columns in a node's fit, with a triangular factor that follows them as they come and go.

The factor is built in one of two gears. The *quick* one is Cholesky's method on Gram rows, which loses twice as many
digits as it has to. The *careful* one orthogonalises the columns themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.compiling import compiled, subroutine
from quasireport.search.kernel.staircase import Staircase, fill_gram_row
from quasireport.search.kernel.vectors import add_multiple, dot, set_multiple

_SMALLEST_QUICK_PIVOT = 1e-10
_SMALLEST_CAREFUL_PIVOT = 1e-30

# Rows of `Solver.vectors`, and entries of `Solver.state`.
GRADIENT, TARGET, _LINKS = range(3)
COUNT, FACTORED_AT, WORK = range(3)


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
        vectors=np.zeros((3, width + 1)),
        state=np.array([0, -1, 0], dtype=np.int64),
    )


@subroutine
def append(stairs: Staircase, solver: Solver, depth: int, column: int, careful: bool) -> bool:
    """Extend the factor by a column, unless too little of it is left to tell from rounding."""
    factor, vectors, count = solver.factor, solver.vectors, solver.state[COUNT]
    if careful:
        columns, first, height = stairs.plain, stairs.skip[depth], stairs.plain.shape[1]
        set_multiple(solver.basis, count, 1.0, columns, column, first, height)
        square = orthogonalise(solver, count, first, height)
        product = dot(solver.basis, count, columns, 0, first, height)
        solver.state[WORK] += 4 * count * (height - first + 32)
        if square <= _SMALLEST_CAREFUL_PIVOT:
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
    solver.state[COUNT] += 1
    return True


@subroutine
def orthogonalise(solver: Solver, count: int, first: int, height: int) -> float:
    """Take the first `count` rows of the basis out of the next one, twice over, and return its squared length."""
    basis = solver.basis
    for repeat in range(2):
        for position in range(count):
            link = dot(basis, count, basis, position, first, height)
            add_multiple(basis, count, -link, basis, position, first, height)
            solver.vectors[_LINKS, position + 1] = link + (solver.vectors[_LINKS, position + 1] if repeat else 0.0)
    return dot(basis, count, basis, count, first, height)


@subroutine
def remove(solver: Solver, position: int, first: int, height: int) -> None:
    """Delete an active column, and restore the triangle by Givens rotations."""
    factor, basis = solver.factor, solver.basis
    count = solver.state[COUNT] = solver.state[COUNT] - 1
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
