"""Whether the errors of rows that share a code agree: an analysis of covariance, with the codes as a factor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from quasireport.arrays import Floats, Ints, sums_by, thinned
from quasireport.kinds.columns import ColumnView

_MOST_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 4000, 40, 12


class Agreement(NamedTuple):
    p: float = 1.0
    """Of the F test that the groups add nothing to the other columns."""
    correlation: float = 0.0
    """Between the errors of two rows of one group: the intraclass correlation."""
    roughness: float = 0.0
    """Von Neumann's ratio of the groups' effects, in the order of their codes. It is near 2 if the codes are mere
    labels, and near 0 if they are a quantity with a smooth effect."""


def agreement(
    response: ColumnView, groups: Ints, others: Sequence[ColumnView], within: Ints | None = None
) -> Agreement:
    """`groups` has −1 for a row in none. With `within`, only differences inside those larger groups count."""
    rows = _whole_groups(groups if within is None else within, groups)
    codes = np.unique(groups[rows], return_inverse=True)[1]
    sizes = np.bincount(codes)
    # Ranks keep a few huge values from deciding, and give ordered levels and two outcomes a scale.
    y = response.ranks[rows]
    design = _design(others, rows, most=(len(rows) - len(sizes)) // 3)
    # The response under another name, such as its logarithm, would leave no errors to look at.
    both = np.column_stack([*(x for x in design if np.abs(x - y).mean() > 0.005), y])
    outer = np.zeros_like(codes) if within is None else np.unique(within[rows], return_inverse=True)[1]
    means = _means(both, codes)
    pooled, pooled_rank, _ = _fit(both - _means(both, outer)[outer])
    separate, separate_rank, slopes = _fit(both - means[codes])
    between_df = len(sizes) + separate_rank - (outer.max() + 1) - pooled_rank
    within_df = len(rows) - len(sizes) - separate_rank
    if between_df < 1 or within_df < 1 or pooled < 1e-12:
        return Agreement()
    f = max(pooled - separate, 0) / between_df / max(separate / within_df, 1e-15)
    effects = means[:, -1] - means[:, :-1] @ slopes
    return Agreement(
        p=float(fdtrc(between_df, within_df, f)),
        correlation=(f - 1) / (f - 1 + len(rows) / len(sizes)),
        roughness=float(np.mean(np.diff(effects) ** 2) / (effects.var() or 1.0)),
    )


def _whole_groups(outer: Ints, groups: Ints) -> Ints:
    """The rows of evenly spaced groups, or evenly spaced rows of a few huge groups."""
    rows = np.flatnonzero((outer >= 0) & (groups >= 0))
    step = min(len(rows) // _MOST_ROWS + 1, int(outer.max()) // 100 + 1)
    rows = rows[outer[rows] % step == 0]
    return rows[thinned(len(rows), _MOST_ROWS)]


def _design(columns: Sequence[ColumnView], rows: Ints, most: int) -> list[Floats]:
    """Indicators of the levels of a column that has few, while there is room for them, and otherwise its ranks."""
    design: list[Floats] = []
    for column in columns:
        if (room := min(most, _MOST_COLUMNS) - len(design)) <= 0:
            break
        if len(column.levels) <= min(_MOST_LEVELS, room + 1):
            design += [(column.codes[rows] == level) * 1.0 for level in range(1, len(column.levels))]
        elif column.numeric:
            design.append(column.ranks[rows])
    return design


def _means(matrix: Floats, codes: Ints) -> Floats:
    return sums_by(codes, matrix) / np.bincount(codes)[:, None]


def _fit(centred: Floats) -> tuple[float, int, Floats]:
    """The residual sum of squares of the last column on the others, their rank, and the slopes."""
    products = centred.T @ centred
    values, vectors = np.linalg.eigh(products[:-1, :-1])
    kept = values > 1e-9
    slopes = vectors[:, kept] @ (vectors[:, kept].T @ products[:-1, -1] / values[kept])
    return max(float(products[-1, -1] - slopes @ products[:-1, -1]), 0.0), int(kept.sum()), slopes
