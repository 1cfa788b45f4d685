"""Coordinate descent over sets of columns, on a swept Gram matrix.

Only the rows of the swept columns are stored. A group's options are judged on a small copy of its own block, so the
large matrix changes only when the model does.
"""

import math
from typing import NamedTuple

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.kernel.compiling import entry_point, subroutine

# A column that the others leave less than this share of its sum of squares is redundant.
_SMALLEST_PIVOT = 1e-10
# Below this share of the response's sum of squares, a Gram matrix cannot tell one residual from another.
_SMALLEST_RSS = 1e-12
_MOST_PASSES = 12


class Menu(NamedTuple):
    """Each group of adjacent columns has options, and an option is a set of those columns, possibly empty."""

    first_column: Ints
    """(G + 1,)"""
    first_option: Ints
    """(G + 1,)"""
    first_member: Ints
    """(O + 1,) Where each option's columns begin in `members`."""
    members: Ints


class Sweeps(NamedTuple):
    gram: Floats
    """Of the columns and then the response, each with a sum of squares of 1."""
    rows: Floats
    swept: Bools
    block: Floats
    triangle: Floats


@entry_point
def descend(menu: Menu, prices: Floats, size_prices: Floats, count: float, state: Sweeps, picks: Ints) -> None:
    """Give each group in turn its best option until none changes."""
    groups, size = len(picks), 0
    for group in range(groups):
        size += _enter(menu, state, picks[group])
    settled = 0
    for turn in range(_MOST_PASSES * groups):
        if settled == groups:
            break
        group = turn % groups
        start, width = menu.first_column[group], menu.first_column[group + 1] - menu.first_column[group]
        others = size - _residual_block(state, start, width)
        best, least = picks[group], math.inf
        for option in range(menu.first_option[group], menu.first_option[group + 1]):
            if prices[option] < math.inf:
                left, rank = _try(menu, state, option, start, width)
                score = count * math.log(left) + prices[option] + size_prices[others + rank]
                score -= 1e-7 * (option == picks[group])
                if score < least:
                    best, least = option, score
        settled += 1
        if best != picks[group]:
            for column in range(start, start + width):
                if state.swept[column]:
                    _sweep(state, column)
            picks[group], size, settled = best, others + _enter(menu, state, best), 1


@subroutine
def _enter(menu: Menu, state: Sweeps, option: int) -> int:
    """Returns how many of the option's columns were not redundant."""
    entered = 0
    for member in range(menu.first_member[option], menu.first_member[option + 1]):
        entered += _sweep(state, menu.members[member])
    return entered


@subroutine
def _sweep(state: Sweeps, pivot: int) -> int:
    """Put a column into the regression or take it out. Returns 0 if it is redundant and so stays out."""
    gram, rows, swept, count = state.gram, state.rows, state.swept, len(state.gram)
    sign = -1.0 if swept[pivot] else 1.0
    if not swept[pivot]:
        for entry in range(count):
            rows[pivot, entry] = 0.0 if swept[entry] else gram[pivot, entry]
        for column in range(count):
            if swept[column]:
                factor = gram[pivot, column]
                for entry in range(count):
                    rows[pivot, entry] -= factor * rows[column, entry]
        if rows[pivot, pivot] < _SMALLEST_PIVOT:
            return 0
    inverse, swept[pivot] = 1 / rows[pivot, pivot], False
    for column in range(count):
        if swept[column]:
            factor = rows[pivot, column] * inverse
            for entry in range(count):
                rows[column, entry] -= factor * rows[pivot, entry]
            rows[column, pivot] = sign * factor
    for entry in range(count):
        rows[pivot, entry] *= inverse
    rows[pivot, pivot], swept[pivot] = -inverse, sign > 0
    return 1


@subroutine
def _residual_block(state: Sweeps, start: int, width: int) -> int:
    """The Gram matrix of what the other groups leave of this one and the response. Returns its columns in use."""
    gram, rows, swept, block, y = state.gram, state.rows, state.swept, state.block, len(state.gram) - 1
    for i in range(width + 1):
        own = start + i if i < width else y
        source = rows if swept[own] else gram
        for j in range(width + 1):
            other = start + j if j < width else y
            block[i, j] = source[own, other] if swept[own] or not swept[other] else 0.0
        for column in range(0 if swept[own] else y):
            if swept[column]:
                factor = gram[own, column]
                for j in range(width):
                    block[i, j] -= factor * rows[column, start + j]
                block[i, width] -= factor * rows[column, y]
    used = 0
    for pivot in range(width):
        if swept[start + pivot]:
            used, inverse = used + 1, 1 / block[pivot, pivot]
            for i in range(width + 1):
                if i != pivot:
                    factor = block[i, pivot] * inverse
                    for j in range(width + 1):
                        block[i, j] -= factor * block[pivot, j]
                    block[i, pivot] = -factor
            for j in range(width + 1):
                block[pivot, j] *= -inverse
            block[pivot, pivot] = -inverse
    return used


@subroutine
def _try(menu: Menu, state: Sweeps, option: int, start: int, width: int) -> tuple[float, int]:
    """The residual sum of squares with an option, and its rank, by Cholesky's method on the group's block."""
    block, triangle, first = state.block, state.triangle, menu.first_member[option]
    count, rank, left = menu.first_member[option + 1] - first, 0, 1.0
    for i in range(count + 1):
        own = menu.members[first + i] - start if i < count else width
        for j in range(i + 1):
            left = block[own, menu.members[first + j] - start if j < count else width]
            for k in range(j):
                left -= triangle[i, k] * triangle[j, k]
            triangle[i, j] = left * triangle[j, j] if j < i else 0.0
        # The diagonal holds reciprocals, and 0 for a redundant column.
        if i < count and left >= _SMALLEST_PIVOT:
            triangle[i, i], rank = 1 / math.sqrt(left), rank + 1
    return max(left, _SMALLEST_RSS), rank
