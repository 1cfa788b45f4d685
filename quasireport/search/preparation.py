"""The arrays that the compiled search works on."""

import numpy as np
from scipy.linalg import solve
from scipy.linalg.lapack import dgeqrt

from quasireport.arrays import Floats
from quasireport.search.goal import Goal
from quasireport.search.kernel.active_set import empty_active_set
from quasireport.search.kernel.incumbents import SearchArrays
from quasireport.search.kernel.relaxation import Relaxation, empty_solution
from quasireport.search.kernel.tree import Tree
from quasireport.search.problem import ROUNDING
from quasireport.search.separable import separable_part
from quasireport.search.space import Space


def search_arrays(space: Space, goal: Goal) -> SearchArrays:
    """The columns are triangulated in order of level, so that those of low levels are short."""
    order = np.append(np.argsort(space.level, kind="stable"), len(space.level))
    ordered = _with_factors_turned(space)[order].T
    rank = min(ordered.shape)
    columns = np.empty((len(order), rank))
    columns[order] = np.tril(dgeqrt(min(rank, 16), ordered, overwrite_a=True)[0][:rank].T)
    height = np.minimum(np.cumsum(np.bincount(space.level)), rank)
    scratch = np.empty((space.widths.sum() + 1, rank))
    return SearchArrays(
        columns, space.starts, space.joint, space.optional, space.level, goal.price, goal.size_price, height, scratch
    )


def _with_factors_turned(space: Space) -> Floats:
    """Each factor gets a basis whose first column is its fitted effect, since the bound charges it by that column."""
    factors = np.flatnonzero(space.widths > 1)
    if not len(factors):
        return space.columns
    columns = space.columns.copy()
    gram = columns @ columns.T
    effects = solve(gram[:-1, :-1] + 1e-6 * np.eye(len(gram) - 1), gram[-1, :-1], assume_a="pos")
    for start, stop in zip(space.starts[factors], space.starts[factors + 1], strict=True):
        columns[start:stop] = np.linalg.qr(effects[start:stop, None], mode="complete")[0].T @ columns[start:stop]
    return columns


def least_residual_norms(arrays: SearchArrays) -> Floats:
    """By level, as `Tree.floor` defines it."""
    tails = np.append(np.cumsum(arrays.columns[-1, ::-1] ** 2)[::-1], 0.0)
    return np.maximum(np.sqrt(tails[arrays.height]) - ROUNDING, 0.0)


def plant_tree(space: Space, arrays: SearchArrays, gram: Floats, likely_size: int) -> Tree:
    count, groups = len(space.level), len(space.joint)
    group = np.repeat(np.arange(groups), np.diff(space.starts))
    stops = np.where(space.joint, space.starts[:-1] + 1, space.starts[1:])
    separable = separable_part(arrays.columns[:-1], gram[:-1, :-1], space.starts, stops)
    coupling = np.zeros((count + groups + 1,) * 2)
    coupling[:count, :count] = gram[:-1, :-1] - separable
    coupling[-1, :count], coupling[-1, -1] = gram[-1, :-1], gram[-1, -1]

    # The relaxation knows only prices of columns. It gets the size's price by its slope near the likely winner.
    slopes = np.diff(arrays.size_price[np.isfinite(arrays.size_price)])
    slope = slopes[min(likely_size, len(slopes) - 1)] if len(slopes) else 0.0
    price = arrays.price[:-1] + slope * space.widths[group]
    root, group = np.sqrt(separable.diagonal()), np.append(group, np.arange(groups))
    return Tree(
        gram=gram,
        relaxation=Relaxation(coupling, root, group, space.starts, stops, price),
        active=empty_active_set(count + groups),
        solution=empty_solution(count, groups),
        floor=least_residual_norms(arrays),
        surcharge=arrays.size_price - slope * np.arange(len(arrays.size_price)),
    )
