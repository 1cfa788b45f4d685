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
from quasireport.search.kernel.compiling import compiled, entry_point
from quasireport.search.kernel.vectors import add_multiple, dot, set_multiple

# A direction this short is rounding noise, which must not be allowed to explain the response.
_NOISE = 1e-13
_POOL_CELLS = 2**23


class Staircase(NamedTuple):
    plain: Floats
    """(K + 1, r) The response, and the columns in the order of branching."""
    columns: Floats
    """The same with an entry added for each ridge, and then reflected. The last row is one to work in."""
    ridge: Floats
    """(K + 1,) What each column's added entry adds to its squared length."""
    price: Floats
    """(G + 1,) By depth: the prices of the undecided groups' ridges, summed."""
    fixed_price: Floats
    """The part of that for groups that must be kept."""
    growth: Floats
    """(G + 1,) By depth: the undecided groups' growths, multiplied."""
    reach: Ints
    """By group: how many entries are in use when each group is triangulated."""
    starts: Ints
    """(G + 1,) Where each group's columns begin. The first is 1."""
    skip: Ints
    """(G + 1,) By depth."""
    group: Ints
    """(K + 1,) Of each column, and -1 for the response."""
    entries: Floats
    """(r, K + 1) The columns transposed."""
    pool: Floats
    """Rows of the depths' Gram matrices, computed when they are first needed."""
    slot: Ints
    """(G + 1, K + 1) Where in the pool each depth keeps a column's row, or 0."""
    used: Ints
    """The number of rows taken from the pool, as an array of one."""


class Ridges(NamedTuple):
    """By depth."""

    strength: Floats
    price: Floats
    """The most that the ridge can add to the RSS of a real model."""
    growth: Floats
    """The least factor by which using the group raises a model's squared score. 1 for a group that must be kept."""


def empty_staircase(vectors: Floats, unexplained: float, group: Ints, ridges: Ridges) -> Staircase:
    """From the response and the columns, the length of the response outside their entries, and each column's group."""
    width, height, groups = len(vectors), vectors.shape[1] + 1, len(ridges.price)
    plain = np.zeros((width, height))
    plain[:, :-1] = vectors
    plain[0, -1] = unexplained
    ridge = np.append(0.0, ridges.strength[group])
    undecided = np.zeros((4, groups + 1))
    undecided[:, :-1] = (
        ridges.price,
        ridges.price * (ridges.growth == 1),
        np.log(ridges.growth),
        np.bincount(group, minlength=groups) * (ridges.strength > 0),
    )
    price, fixed_price, log_growth, added = np.cumsum(undecided[:, ::-1], axis=1)[:, ::-1].copy()
    extended = np.flatnonzero(ridge)[::-1]
    columns = np.zeros((width + 1, height + len(extended)))
    columns[:-1, :height] = plain
    columns[extended, height + np.arange(len(extended))] = np.sqrt(ridge[extended])
    group = np.append(-1, group)
    pool = np.empty((min((groups + 2) * width + 1, max(_POOL_CELLS // width, 3 * width)), width))
    return Staircase(
        plain=plain,
        columns=columns,
        ridge=ridge,
        price=price,
        fixed_price=fixed_price,
        growth=np.exp(log_growth),
        reach=height + added.astype(np.int64),
        starts=np.searchsorted(group, np.arange(groups + 1)),
        skip=np.zeros(groups + 1, dtype=np.int64),
        group=group,
        entries=np.empty((width, width)),
        pool=pool,
        slot=np.zeros((groups + 1, width), dtype=np.int64),
        used=np.ones(1, dtype=np.int64),
    )


@entry_point
def triangulate(stairs: Staircase, group: int) -> int:
    """Householder reflections for one group, once the later groups have had theirs. Returns the work done."""
    columns, mirror, height = stairs.columns, len(stairs.columns) - 1, stairs.reach[group]
    start, stop, row = stairs.starts[group], stairs.starts[group + 1], stairs.skip[group + 1]
    for _ in range(stop - start):
        # Longest first, so that what is left of a dependent column is no more than rounding.
        longest, square = -1, _NOISE * _NOISE
        for column in range(start, stop):
            left = dot(columns, column, columns, column, row, height)
            if left > square:
                longest, square = column, left
        if longest < 0:
            break
        set_multiple(columns, mirror, 1 / math.sqrt(square), columns, longest, row, height)
        columns[mirror, row] += math.copysign(1.0, columns[mirror, row])
        scale = -1 / abs(columns[mirror, row])
        for column in range(stop):
            along = dot(columns, column, columns, mirror, row, height)
            add_multiple(columns, column, scale * along, columns, mirror, row, height)
        for column in range(stop):
            stairs.entries[row, column] = columns[column, row]
        row += 1
    for column in range(start, stop):
        set_multiple(columns, column, 0.0, columns, column, row, height)
    stairs.skip[group] = row
    return 2 * (row - stairs.skip[group + 1]) * stop * (height - row + 32)


@compiled
def fill_gram_row(stairs: Staircase, depth: int, column: int) -> int:
    """Put in the pool a column's products with the response and the decided columns. Returns the work done."""
    slot = stairs.slot[depth, column] = stairs.used[0]
    stairs.used[0] += 1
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
