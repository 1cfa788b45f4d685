"""The columns as each depth of the tree sees them.

At depth d the first d groups are decided, and the others are free to use their whole span. Triangulating the groups
from the last to the first makes that a matter of skipping entries: the first `skip[d]` entries of a column are its
part in the span of the undecided groups, and the rest is what they leave of it.

While it is undecided, a group also carries a ridge (see coefficients.py), as an added entry for each of its columns.
"""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.compiling import entry_point, subroutine
from quasireport.search.kernel.vectors import add_multiple, dot, set_multiple
from quasireport.search.problem import NOISE

_POOL_CELLS = 2**23

POOL_ROWS, REFLECTED = range(2)


class Ridges(NamedTuple):
    """By depth."""

    strength: Floats
    price: Floats
    """The most that the ridge can add to the RSS of a real model."""
    growth: Floats
    """The least factor by which using the group raises a model's squared score. 1 for a group that must be kept."""


class Staircase(NamedTuple):
    """Column 0 is the response, and the K others follow in the order of branching."""

    starts: Ints
    """(G + 1,) Where each group's columns begin."""
    group: Ints
    """(K + 1,) Of each column, and -1 for the response."""
    skip: Ints
    """(G + 1,) By depth."""
    reach: Ints
    """By group: how many entries are in use when it is triangulated."""
    columns: Floats
    """(K + 1, r) With their ridges, reflected."""
    entries: Floats
    """The same transposed."""
    mirrors: Floats
    """Row i holds the vector v of the i-th reflection I − vvᵀ."""
    plain: Floats
    """The columns without ridges. They are reflected only when the careful solver asks for them."""
    ridge: Floats
    """(K + 1,) What each column's added entry adds to its squared length."""
    charges: Floats
    """(3, G + 1) By depth, for the undecided groups together: their price, that of the kept ones, and their growth."""
    pool: Floats
    """Rows of the depths' Gram matrices, computed when they are first needed."""
    slot: Ints
    """(G + 1, K + 1) Where in the pool each depth keeps a column's row, or 0."""
    used: Ints
    """The number of rows taken from the pool, and of plain columns reflected."""


PRICE, KEPT_PRICE, GROWTH = range(3)


def empty_staircase(vectors: Floats, unexplained: float, group: Ints, ridges: Ridges) -> Staircase:
    """From the response and the columns, the length of the response outside their entries, and each column's group."""
    width, height, groups = len(vectors), vectors.shape[1] + 1, len(ridges.price)
    ridge = np.append(0.0, ridges.strength[group])
    extended = np.flatnonzero(ridge)[::-1]
    plain = np.zeros((width, height + len(extended)))
    plain[:, : height - 1] = vectors
    plain[0, height - 1] = unexplained
    columns = plain.copy()
    columns[extended, height + np.arange(len(extended))] = np.sqrt(ridge[extended])

    charges = np.zeros((3, groups + 1))
    charges[:, :-1] = ridges.price, ridges.price * (ridges.growth == 1), np.log(ridges.growth)
    charges[:, ::-1] = np.cumsum(charges[:, ::-1], axis=1)
    charges[GROWTH] = np.exp(charges[GROWTH])
    group = np.append(-1, group)
    starts = np.searchsorted(group, np.arange(groups + 1))
    return Staircase(
        starts=starts,
        group=group,
        skip=np.zeros(groups + 1, dtype=np.int64),
        reach=height + len(extended) - np.searchsorted(extended[::-1], starts),
        columns=columns,
        entries=np.empty((width, width)),
        mirrors=np.zeros(plain.shape),
        plain=plain,
        ridge=ridge,
        charges=charges,
        pool=np.empty((min((groups + 2) * width + 1, max(_POOL_CELLS // width, 3 * width)), width)),
        slot=np.zeros((groups + 1, width), dtype=np.int64),
        used=np.array([1, 0], dtype=np.int64),
    )


@entry_point
def triangulate(stairs: Staircase, group: int) -> int:
    """Householder reflections for one group, once the later groups have had theirs. Returns the work done."""
    columns, mirrors, height = stairs.columns, stairs.mirrors, stairs.reach[group]
    start, stop, row = stairs.starts[group], stairs.starts[group + 1], stairs.skip[group + 1]
    for _ in range(stop - start):
        # Longest first, so that what is left of a dependent column is no more than rounding.
        longest, square = -1, NOISE * NOISE
        for column in range(start, stop):
            left = dot(columns, column, columns, column, row, height)
            if left > square:
                longest, square = column, left
        if longest < 0:
            break
        length, lead = math.sqrt(square), columns[longest, row]
        scale = 1 / math.sqrt(square + length * abs(lead))
        set_multiple(mirrors, row, scale, columns, longest, row, height)
        mirrors[row, row] += math.copysign(scale * length, lead)
        for column in range(stop):
            add_multiple(columns, column, -dot(columns, column, mirrors, row, row, height), mirrors, row, row, height)
            stairs.entries[row, column] = columns[column, row]
        row += 1
    stairs.skip[group] = row
    return 2 * (row - stairs.skip[group + 1]) * stop * (height - row + 32)


@subroutine
def reflect_plain(stairs: Staircase, width: int) -> int:
    """Bring the first `width` plain columns into the staircase's coordinates. Returns the work done."""
    plain, mirrors, height, done = stairs.plain, stairs.mirrors, stairs.plain.shape[1], stairs.used[REFLECTED]
    for column in range(done, width):
        for row in range(stairs.skip[0]):
            add_multiple(plain, column, -dot(plain, column, mirrors, row, row, height), mirrors, row, row, height)
    stairs.used[REFLECTED] = max(done, width)
    return max(width - done, 0) * stairs.skip[0] * 2 * height


@subroutine
def fill_gram_row(stairs: Staircase, depth: int, column: int) -> int:
    """Put in the pool a column's products with the response and the decided columns. Returns the work done."""
    slot = stairs.slot[depth, column] = stairs.used[POOL_ROWS]
    stairs.used[POOL_ROWS] += 1
    pool, width = stairs.pool, stairs.starts[depth]
    # The row at a smaller depth lacks only the entries between the two.
    known = depth - 1
    while known > stairs.group[column] and stairs.slot[known, column] == 0:
        known -= 1
    for entry in range(width):
        pool[slot, entry] = 0.0
    if known > stairs.group[column]:
        set_multiple(pool, slot, 1.0, pool, stairs.slot[known, column], 0, stairs.starts[known])
    elif column > 0:  # a decided column has no ridge
        pool[slot, column] = -stairs.ridge[column]
    else:
        known = 0
        pool[slot, 0] = dot(stairs.columns, 0, stairs.columns, 0, stairs.skip[0], stairs.columns.shape[1])
    for group in range(known, depth):
        for row in range(stairs.skip[group + 1], stairs.skip[group]):
            add_multiple(pool, slot, stairs.entries[row, column], stairs.entries, row, 0, stairs.starts[group + 1])
    return (stairs.skip[known] - stairs.skip[depth] + 1) * width
