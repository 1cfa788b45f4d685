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
_ROWS_RANKED = 1_000


def find_collinear(sample: Sample, listed: Collection[str], policy: Policy) -> tuple[frozenset[str], frozenset[str]]:
    """The predictors that are near-collinear with earlier ones, and those among them that are another's logarithm."""
    some, names = thinned(sample, _ROWS_RANKED), [column.name for column in sample.numeric]
    if len(names) < 2:
        return frozenset(), frozenset()
    columns = [some.columns[name] for name in names]
    with np.errstate(invalid="ignore", divide="ignore"):
        ranks = np.abs(np.corrcoef([np.searchsorted(np.sort(x), x) for x in columns]))
        linear = np.nan_to_num(np.corrcoef([x / np.ptp(x) for x in columns]))
    logged = {
        names[one]
        for one, other in np.argwhere((ranks > _IN_STEP) & policy.bar_logarithms).tolist()
        if one != other and names[other] not in listed and is_logarithm(columns[one], columns[other])
    }
    np.fill_diagonal(linear, 1 + 1e-9)  # a ridge, so that an exact dependence does not stop the factorisation
    rest = np.flatnonzero([name not in logged for name in names])
    tolerance = np.linalg.cholesky(linear[np.ix_(rest, rest)]).diagonal() ** 2
    alike = np.tril(ranks[np.ix_(rest, rest)] > policy.collinear_correlation, -1).any(axis=1)
    repeating = rest[alike | (tolerance < policy.collinear_tolerance)]
    return frozenset(logged.union(names[index] for index in repeating)), frozenset(logged)


def with_own_zeros(sample: Sample) -> frozenset[str]:
    """The predictors that may jump at zero, because no other column or earlier jump marks the same rows."""
    names = [column.name for column in sample.numeric if column.low == 0 and not column.two_valued]
    if not names:
        return frozenset()
    some = thinned(sample)
    lines = Specification.of_lines(some.numeric, some.factors).basis(some.columns, len(some))
    columns = np.column_stack([lines, *(some.columns[name] > 0 for name in names)])
    # The ridge lets the factor pass a redundant column without taking anything from the later ones.
    left = np.linalg.cholesky(columns.T @ columns + 1e-10 * len(some) * np.eye(columns.shape[1])).diagonal() ** 2
    return frozenset(compress(names, left[-len(names) :] > 0.1))
