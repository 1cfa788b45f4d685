"""Limits on the coefficients of any model that fits well enough to matter.

An undecided group is granted the span of its columns. These are nearly collinear, so most directions of that span
need enormous coefficients, which no real model has; yet each such direction soaks up as much noise as any other. If
|β| ≤ B for the one column that a model takes from a group, then λ(‖β‖² − B²) ≤ 0 for any λ. Adding that to the RSS
keeps a bound valid, and puts a ridge on the group that shuts those directions.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.archive import Design
from quasireport.search.problem import NOISE

_RIDGE = 1e-7
_MOST_ATTEMPTS = 3


def coefficient_limits(design: Design, rss: float) -> Floats:
    """(G,) No model with at most this RSS has a larger coefficient in a group. Infinite where none can be shown."""
    widths = np.diff(design.starts)
    limits = np.full(len(widths), np.inf)
    limited = ~design.joint
    for _ in range(_MOST_ATTEMPTS):
        if not limited.any():
            break
        # The other groups are left free, by projecting their span out.
        wanted = np.append(np.repeat(limited, widths), True)
        columns = design.columns[wanted]
        if not wanted.all():
            _, sizes, basis = np.linalg.svd(design.columns[~wanted], full_matrices=False)
            basis = basis[sizes > NOISE]
            columns -= columns @ basis.T @ basis
        found = _limits(columns @ columns.T, widths[limited], rss)
        if np.isfinite(found).all():
            limits[limited] = found
            break
        limited[limited] = ~np.isinf(found)
    return limits


def _limits(gram: Floats, widths: Ints, rss: float) -> Floats:
    """From the ridge regression β̂ on all the columns at once.

    A model's coefficients β satisfy (β − β̂)ᵀ(G + ridge·I)(β − β̂) ≤ room + ridge·‖β‖², where room is what `rss`
    exceeds the regression's minimum by. Let S be the Schur complement of a group in that matrix. Then a model that
    takes the group's column k has |βₖ| ≤ |(Sβ̂)ₖ| / Sₖₖ + √((room + ridge·‖β‖²) / Sₖₖ).

    A group that the others can imitate is marked infinite, and then the rest are NaN.
    """
    count, groups, starts = len(gram) - 1, len(widths), np.cumsum(widths) - widths
    inverse = dtrtri(dpotrf(gram[:-1, :-1] + _RIDGE * np.eye(count), clean=True)[0])[0]
    explained = gram[-1, :-1] @ inverse
    estimate = inverse @ explained
    room = max(rss - gram[-1, -1] + explained @ explained, 0.0) + 1e-14 * (1 + np.abs(estimate).sum()) ** 2

    centre, stiffness = np.empty(count), np.empty(count)
    for width in np.unique(widths).tolist():
        columns = starts[widths == width, None] + np.arange(width)
        rows = inverse[columns]
        schur = np.linalg.inv(rows @ rows.transpose(0, 2, 1))
        stiffness[columns] = np.einsum("gkk->gk", schur)
        centre[columns] = np.abs(schur @ estimate[columns, None])[..., 0] / stiffness[columns]

    # ‖β‖² is at most the number of groups times the square of the largest limit, which therefore limits itself.
    slack = np.minimum.reduceat(stiffness, starts) <= 1.5 * _RIDGE * groups
    if slack.any():
        return np.where(slack, np.inf, np.nan)
    largest = ((centre + np.sqrt(room / stiffness)) / (1 - np.sqrt(_RIDGE * groups / stiffness))).max()
    limits = np.full(groups, largest)
    for _ in range(2):
        limits = np.maximum.reduceat(centre + np.sqrt((room + _RIDGE * limits @ limits) / stiffness), starts)
    return 1.01 * limits  # for rounding
