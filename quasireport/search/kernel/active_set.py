"""The variables in a node's fit, with a Cholesky factor that follows them as they come and go."""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.compiling import compiled, subroutine
from quasireport.search.kernel.vectors import add_multiple, dot

_SMALLEST_PIVOT = 1e-13

# Rows of `ActiveSet.vectors`, and entries of `ActiveSet.counts`.
SOLUTION, _LINKS = range(2)
COUNT, WORK = range(2)


class ActiveSet(NamedTuple):
    """Its matrix is gram[a, b], plus weight[a] × weight[b] where a and b belong to one group."""

    variables: Ints
    weight: Floats
    """By variable, as the factor has it."""
    is_active: Ints
    factor: Floats
    """Upper triangular."""
    vectors: Floats
    counts: Ints
    """The number of active variables, and the work done."""


def empty_active_set(variables: int) -> ActiveSet:
    return ActiveSet(
        variables=np.empty(variables, dtype=np.int64),
        weight=np.zeros(variables),
        is_active=np.zeros(variables, dtype=np.int64),
        factor=np.empty((variables, variables)),
        vectors=np.zeros((2, variables)),
        counts=np.zeros(2, dtype=np.int64),
    )


@subroutine
def append(active: ActiveSet, gram: Floats, group: Ints, variable: int, weight: float) -> bool:
    """Extend the factor by a variable, unless too little of it is left to tell from rounding."""
    factor, vectors, count = active.factor, active.vectors, active.counts[COUNT]
    active.counts[WORK] += count * (count + 64)
    for position in range(count):
        other = active.variables[position]
        vectors[_LINKS, position] = (
            gram[variable, other] + (group[other] == group[variable]) * weight * active.weight[other]
        )
    _substitute_forwards(active, _LINKS)
    whole = gram[variable, variable] + weight * weight
    square = whole - dot(vectors, _LINKS, vectors, _LINKS, 0, count)
    if square <= _SMALLEST_PIVOT * whole:
        return False
    for position in range(count):
        factor[position, count] = vectors[_LINKS, position]
    factor[count, count] = math.sqrt(square)
    active.variables[count], active.weight[variable], active.is_active[variable] = variable, weight, 1
    active.counts[COUNT] += 1
    return True


@subroutine
def remove(active: ActiveSet, position: int) -> None:
    """Delete an active variable, and restore the triangle by Givens rotations."""
    factor = active.factor
    count = active.counts[COUNT] = active.counts[COUNT] - 1
    active.counts[WORK] += (count - position) * (count + 128)
    active.is_active[active.variables[position]] = 0
    for row in range(position):
        for k in range(np.uint64(position), np.uint64(count)):
            factor[row, k] = factor[row, k + np.uint64(1)]
    # The row that is being rotated waits in `vectors`, so that each finished row is written one place to the left.
    waiting = active.vectors
    for k in range(position, count):
        waiting[_LINKS, k] = factor[position, k + 1]
    for row in range(position, count):
        active.variables[row] = active.variables[row + 1]
        upper, lower = waiting[_LINKS, row], factor[row + 1, row + 1]
        inverse = 1 / math.sqrt(upper * upper + lower * lower)
        cosine, sine = upper * inverse, lower * inverse
        for k in range(np.uint64(row), np.uint64(count)):
            upper, lower = waiting[_LINKS, k], factor[row + 1, k + np.uint64(1)]
            factor[row, k], waiting[_LINKS, k] = cosine * upper + sine * lower, cosine * lower - sine * upper


@compiled
def solve_in_place(active: ActiveSet) -> None:
    """Turn the right-hand side in the row SOLUTION into the solution."""
    factor, vectors, count = active.factor, active.vectors, active.counts[COUNT]
    _substitute_forwards(active, SOLUTION)
    for position in range(count - 1, -1, -1):
        known = dot(factor, position, vectors, SOLUTION, position + 1, count)
        vectors[SOLUTION, position] = (vectors[SOLUTION, position] - known) / factor[position, position]
    active.counts[WORK] += count * (count + 128)


@compiled
def _substitute_forwards(active: ActiveSet, row: int) -> None:
    factor, vectors, count = active.factor, active.vectors, active.counts[COUNT]
    for position in range(count):
        link = vectors[row, position] = vectors[row, position] / factor[position, position]
        add_multiple(vectors, row, -link, factor, position, position + 1, count)
