"""What the predictors repeat of each other, which the recommendation must not take twice."""

from collections.abc import Collection
from itertools import compress

import numpy as np

from quasireport.sample import Sample
from quasireport.sample.roles import is_logarithm
from quasireport.selection.policy import Policy
from quasireport.selection.thinning import thinned
from quasireport.terms.specification import Specification

# A logarithm has this rank correlation with its argument, even if it was rounded.
_IN_STEP = 0.999
# Two parts of a total have a partial correlation below minus this.
_OFFSETTING = 0.9
_ROWS_RANKED = 1_000


def find_collinear(sample: Sample, listed: Collection[str], policy: Policy) -> tuple[frozenset[str], frozenset[str]]:
    """The predictors that are near-collinear with stronger ones, and those among them that are another's logarithm."""
    some, names = thinned(sample, _ROWS_RANKED), sorted(column.name for column in sample.numeric)
    if len(names) < 2:
        return frozenset(), frozenset()
    every = np.array([*(some.columns[name] for name in names), some.y])
    columns = every[:-1]
    with np.errstate(invalid="ignore", divide="ignore"):
        ranks = np.abs(np.corrcoef([*map(np.searchsorted, np.sort(columns), columns)])) - np.eye(len(names))
        linear = np.corrcoef(every / np.ptp(every, axis=1, keepdims=True))
    linear[np.isnan(linear)] = 0
    logged = {
        names[one]
        for one, other in np.argwhere((ranks > _IN_STEP) & policy.bar_logarithms).tolist()
        if names[other] not in listed and is_logarithm(columns[one], columns[other])
    }
    np.fill_diagonal(linear, 1 + 1e-9)  # a ridge, so that an exact dependence does not stop the inversion
    rest = np.flatnonzero([name not in logged for name in names])
    while True:
        inverse = np.linalg.inv(linear[rest[:, None], rest])
        repeating = (ranks[rest[:, None], rest] > policy.collinear_correlation).any(axis=1)
        repeating |= inverse.diagonal() * policy.collinear_tolerance > 1
        if not repeating.any():
            return frozenset(names).difference(names[index] for index in rest), frozenset(logged)
        # A total goes before its parts, which offset each other once it is known. Else the least missed goes first.
        sizes = np.sqrt(inverse.diagonal())
        parts = (inverse / np.outer(sizes, sizes) - np.eye(len(rest)) > _OFFSETTING).any(axis=1)
        rest = np.delete(rest, np.lexsort((np.abs(inverse @ linear[rest, -1]) / sizes, parts, ~repeating))[0])


def with_own_zeros(sample: Sample) -> frozenset[str]:
    """The predictors that may jump at zero, because no other column or earlier jump marks the same rows."""
    names = sorted(column.name for column in sample.numeric if column.low == 0 and not column.two_valued)
    if not names:
        return frozenset()
    some = thinned(sample)
    lines = Specification.of_lines(some.numeric, some.factors).basis(some.columns, len(some))
    columns = np.column_stack([lines, *(some.columns[name] > 0 for name in names)])
    # The ridge lets the factor pass a redundant column without taking anything from the later ones.
    left = np.linalg.cholesky(columns.T @ columns + 1e-10 * len(some) * np.eye(columns.shape[1])).diagonal() ** 2
    return frozenset(compress(names, left[-len(names) :] > 0.1))
