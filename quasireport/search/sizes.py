"""How few terms a good model can have, when no predictor has a choice of transform.

The tree charges a criterion only for the groups that it has already kept. With dozens of real effects, that leaves
so much slack near the root that even dropping one of them looks promising. A floor on the size removes the slack.
"""

import numpy as np

from quasireport.search.kernel.archive import Archive, Design
from quasireport.search.problem import ROUNDING

_WORST_CONDITION = 1e4


def least_size(design: Design, archive: Archive) -> int:
    """No smaller model can enter the ranking.

    Dropping a set D from the full fit adds βᵀ(Σ_DD)⁻¹β to the RSS. That is at least the sum of what dropping each
    alone would add, over the largest eigenvalue of the coefficients' correlation matrix.
    """
    groups = len(design.joint)
    if design.columns.shape != (groups + 1, groups + 1) or not design.optional.any() or archive.score.max() == np.inf:
        return 0
    triangle, response = design.columns[:-1, :groups].T, design.columns[-1]
    if not np.linalg.cond(triangle) < _WORST_CONDITION:
        return 0
    rows = np.linalg.inv(triangle)[design.optional]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    costs = np.sort((rows @ response[:groups]) ** 2) / np.linalg.norm(rows, 2) ** 2
    least_misfit = np.sqrt(response[groups] ** 2 + np.cumsum(np.append(0.0, costs)))
    sizes = groups - np.arange(len(least_misfit))
    possible = least_misfit <= 1.000001 * archive.score.max() / archive.handicap[sizes] + 10 * ROUNDING
    return int(sizes[possible].min(initial=groups))
