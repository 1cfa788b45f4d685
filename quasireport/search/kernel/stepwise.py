"""Coordinate descent over sets of columns, on a swept Gram matrix.

Only the rows of the swept columns are stored. A group's options are judged on a small copy of its own block, so the
large matrix changes only when the model does.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from quasireport.arrays import Floats, Ints

# A column that the others leave less than this share of its sum of squares is redundant.
_SMALLEST_PIVOT = 1e-10
# Below this share of the response's sum of squares, a Gram matrix cannot tell one residual from another.
_SMALLEST_RSS = 1e-12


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
    """Of the columns, each with a sum of squares of 1. A last row and column of zeros stand for the response."""
    response: Floats
    """The true last row."""
    rows: Floats
    """One for each swept column, from the top."""
    column: Ints
    """Of each of those rows. The last entry is their number."""
    row: Ints
    """Of each column, or -1 if it is not swept."""
    block: Floats
    triangle: Floats


@cache
def compiled_descent() -> Callable[..., None]:
    """This module alone leaves numba until it is asked for, since a small table is done sooner without it."""
    from quasireport.search.kernel.compiling import entry_point, subroutine

    for function in (_leave, _enter, _sweep, _swept_block, _take_out, _try):
        subroutine(function)
    return entry_point(descend)


def descend(
    menu: Menu, penalties: Floats, sizes: Floats, count: float, state: Sweeps, picks: Ints, passes: int
) -> None:
    """Sweep the columns of `picks`, and then give each group in turn its best option until none changes."""
    groups = len(picks)
    for group in range(groups):
        _leave(menu, state, group, picks[group])
    for group in range(groups):
        _enter(menu, state, picks[group])
    settled = 0
    for turn in range(passes * groups):
        if settled == groups:
            break
        group = turn % groups
        start, width = menu.first_column[group], menu.first_column[group + 1] - menu.first_column[group]
        first, last = menu.first_option[group], menu.first_option[group + 1]
        used = _swept_block(state, start, width)
        # A group that is in and can only leave, as a factor is, is judged as it stands. That is far less work.
        whole = used == width == menu.first_member[last] - menu.first_member[first]
        if not whole:
            _take_out(state, start, width)
        best, least, others = picks[group], math.inf, state.column[-1] - used
        for option in range(first, last):
            if penalties[option] < math.inf:
                if not whole:
                    left, rank = _try(menu, state, option, start, width, 1.0)
                elif option == picks[group]:
                    left, rank = max(state.block[width, width], _SMALLEST_RSS), width
                else:
                    left, rank = _try(menu, state, picks[group], start, width, -1.0)[0], 0
                score = count * math.log(left) + penalties[option] + sizes[others + rank]
                score -= 1e-7 * (option == picks[group])
                if score < least - 1e-8:  # so that rounding decides no tie
                    best, least = option, score
        settled += 1
        if best != picks[group]:
            _leave(menu, state, group, best)
            _enter(menu, state, best)
            picks[group], settled = best, 1


def _leave(menu: Menu, state: Sweeps, group: int, option: int) -> None:
    """Take out those of a group's columns that the option has no use for, in one pass over the other rows."""
    rows, column, count = state.rows, state.column, len(state.gram)
    size = kept = column[-1]
    for pivot in range(menu.first_column[group], menu.first_column[group + 1]):
        idle = state.row[pivot] >= 0
        for member in range(menu.first_member[option], menu.first_member[option + 1] if idle else 0):
            idle &= menu.members[member] != pivot
        if idle:  # its row changes places with the last that stays
            kept, gap = kept - 1, state.row[pivot]
            for entry in range(count):
                rows[gap, entry], rows[kept, entry] = rows[kept, entry], rows[gap, entry]
            column[gap], column[kept] = column[kept], pivot
            state.row[column[gap]], state.row[pivot] = gap, -1
    for row in range(size - 1 if kept < size else -1, -1, -1):
        other = rows[row]
        for gone in range(size - 1, max(row, kept - 1), -1):
            own, pivot = rows[gone], column[gone]
            factor = own[column[row]] / own[pivot]
            for entry in range(count):
                other[entry] -= factor * own[entry]
            other[pivot] = -factor
    column[-1] = kept


def _enter(menu: Menu, state: Sweeps, option: int) -> None:
    for member in range(menu.first_member[option], menu.first_member[option + 1]):
        if state.row[menu.members[member]] < 0:
            _sweep(state, menu.members[member])


def _sweep(state: Sweeps, pivot: int) -> None:
    """Put a column into the regression, unless it is redundant."""
    gram, rows, column, count, size = state.gram, state.rows, state.column, len(state.gram), state.column[-1]
    own = rows[size]
    for entry in range(count):
        own[entry] = 0.0 if state.row[entry] >= 0 else gram[pivot, entry]
    own[count - 1] = state.response[pivot]
    for row in range(size):
        factor, other = gram[pivot, column[row]], rows[row]
        for entry in range(count):
            own[entry] -= factor * other[entry]
    if own[pivot] < _SMALLEST_PIVOT:
        return
    inverse = 1 / own[pivot]
    for row in range(size):
        factor, other = own[column[row]] * inverse, rows[row]
        for entry in range(count):
            other[entry] -= factor * own[entry]
        other[pivot] = factor
    for entry in range(count):
        own[entry] *= inverse
    own[pivot], column[size], state.row[pivot], column[-1] = -inverse, pivot, size, size + 1


def _swept_block(state: Sweeps, start: int, width: int) -> int:
    """The swept matrix's block for a group and the response. Returns the number of the group's columns in use."""
    rows, row_of, block, y, used = state.rows, state.row, state.block, len(state.gram) - 1, 0
    # The matrix is symmetric, and is read along its rows: an entry from each of many rows would miss the cache.
    for i in range(width + 1):
        own = start + i if i < width else y
        swept, line = row_of[own] >= 0, block[i]
        source = rows[row_of[own]] if swept else state.gram[own] if i < width else state.response
        for j in range(width):
            line[j] = source[start + j] if swept or row_of[start + j] < 0 else 0.0
        line[width], used = source[y] if swept else state.response[own], used + swept
    for row in range(state.column[-1]):
        pivot, other, last = state.column[row], rows[row, start:], rows[row, y]
        for i in range(width + 1):
            if i == width or row_of[start + i] < 0:
                factor, line = state.gram[pivot, start + i] if i < width else state.response[pivot], block[i]
                for j in range(width):
                    line[j] -= factor * other[j]
                line[width] -= factor * last
    return used


def _take_out(state: Sweeps, start: int, width: int) -> None:
    """Turn the block into the Gram matrix of what the other groups leave of this one and the response."""
    block = state.block
    for pivot in range(width):
        if state.row[start + pivot] >= 0:
            inverse = 1 / block[pivot, pivot]
            for i in range(width + 1):
                if i != pivot:
                    factor = block[i, pivot] * inverse
                    for j in range(width + 1):
                        block[i, j] -= factor * block[pivot, j]
                    block[i, pivot] = -factor
            for j in range(width + 1):
                block[pivot, j] *= -inverse
            block[pivot, pivot] = -inverse


def _try(menu: Menu, state: Sweeps, option: int, start: int, width: int, sign: float) -> tuple[float, int]:
    """The residual sum of squares with an option, and its rank, by Cholesky's method on the group's block.

    With a sign of -1 the option's columns are swept, and the sum is that without them.
    """
    block, triangle, first = state.block, state.triangle, menu.first_member[option]
    count, rank, left = menu.first_member[option + 1] - first, 0, 1.0
    for i in range(count + 1):
        own = menu.members[first + i] - start if i < count else width
        for j in range(i + 1):
            left = sign * block[own, menu.members[first + j] - start if j < count else width]
            for k in range(j):
                left -= triangle[i, k] * triangle[j, k]
            triangle[i, j] = left * triangle[j, j] if j < i else 0.0
        # The diagonal holds reciprocals, and 0 for a redundant column.
        if i < count and left >= _SMALLEST_PIVOT:
            triangle[i, i], rank = 1 / math.sqrt(left), rank + 1
    return max(sign * left, _SMALLEST_RSS), rank
