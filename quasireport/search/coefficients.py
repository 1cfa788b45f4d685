"""Limits on the coefficients of any model that fits well enough to matter.

An undecided group is granted the span of its columns. These are nearly collinear, so most directions of that span
need enormous coefficients, which no real model has; yet each such direction soaks up as much noise as any other. If
|β| ≤ B for the one column that a model takes from a group, then λ(‖β‖² − B²) ≤ 0 for any λ. Adding that to the RSS
keeps a bound valid, and puts a ridge on the group that shuts those directions.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from quasireport.arrays import Floats
from quasireport.search.kernel.archive import Design

_RIDGES = (1e-6, 1e-9)


def coefficient_limits(design: Design, rss: float) -> Floats:
    """(G,) No model with at most this RSS has a larger coefficient in a group. Infinite if none can be shown."""
    gram = design.columns @ design.columns.T
    for ridge in _RIDGES:
        if (limits := _limits(design, gram, rss, ridge)) is not None:
            return limits
    return np.full(len(design.joint), np.inf)


def _limits(design: Design, gram: Floats, rss: float, ridge: float) -> Floats | None:
    """From the ridge regression β̂ on all the columns at once.

    A model's coefficients β satisfy (β − β̂)ᵀ(G + ridge·I)(β − β̂) ≤ room + ridge·‖β‖², where room is what `rss`
    exceeds the regression's minimum by. Let S be the Schur complement of a group in that matrix. Then a model that
    takes the group's column k has |βₖ| ≤ |(Sβ̂)ₖ| / Sₖₖ + √((room + ridge·‖β‖²) / Sₖₖ).
    """
    count, starts, groups = len(gram) - 1, design.starts, len(design.joint)
    triangle, failed = dpotrf(gram[:-1, :-1] + ridge * np.eye(count), clean=True)
    if failed:
        return None
    inverse = dtrtri(triangle)[0]
    explained = gram[-1, :-1] @ inverse
    estimate = inverse @ explained
    room = max(rss - gram[-1, -1] + explained @ explained, 0.0) + 1e-13 * (1 + np.abs(estimate).sum()) ** 2

    centre, stiffness = np.empty(count), np.empty(count)
    widths = np.diff(starts)
    for width in np.unique(widths).tolist():
        members = np.flatnonzero(widths == width)
        columns = starts[members, None] + np.arange(width)
        rows = inverse[columns]
        schur = np.linalg.inv(rows @ rows.transpose(0, 2, 1))
        diagonal = np.einsum("gkk->gk", schur)
        # The columns of a joint group enter together, so the limit is on the length of their coefficients.
        joint = design.joint[members, None]
        stiffness[columns] = np.where(joint, 1 / np.einsum("gkj,gkj->g", rows, rows)[:, None], diagonal)
        alone = np.abs(schur @ estimate[columns, None])[..., 0] / diagonal
        centre[columns] = np.where(joint, np.linalg.norm(estimate[columns], axis=1, keepdims=True), alone)

    # ‖β‖² is at most G times the square of the largest limit, which therefore limits itself.
    if not stiffness.min() > 1.5 * ridge * groups:
        return None
    largest = ((centre + np.sqrt(room / stiffness)) / (1 - np.sqrt(ridge * groups / stiffness))).max()
    limits = np.full(groups, largest)
    for _ in range(2):
        limits = np.maximum.reduceat(centre + np.sqrt((room + ridge * limits @ limits) / stiffness), starts[:-1])
    return 1.01 * limits
