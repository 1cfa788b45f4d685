"""What is worked out between the local search and the trees: first bounds, and the bands that share a tree."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.search.coefficients import coefficient_limits
from quasireport.search.goal import Goal
from quasireport.search.kernel.archive import Archive, Design
from quasireport.search.problem import ROUNDING
from quasireport.search.space import Space

# In error variances: an improvement of the front that is too small to end a band.
_SLIGHT = 10.0


class Survey(NamedTuple):
    merit: Floats
    """(levels, G) As `Tableau.merit` defines it."""
    floor: Floats
    """(levels,) The misfit of all the columns up to a level at once, which no model of that level can beat."""
    rss: Floats
    """(levels,) Of the best model found up to each level."""
    variance: Floats
    """(levels,) Of the error, judged by that model."""
    heavy_mixing: Floats
    """(levels,) As `Branching` defines it."""
    limits: Floats
    """(G,) On the coefficients of any model worth finding."""
    bands: list[tuple[int, int]]
    """The lowest and highest level of each."""


def take_survey(space: Space, goal: Goal, design: Design, archive: Archive, merit: Floats) -> Survey:
    levels = len(design.height)
    tails = np.append(np.cumsum(design.columns[-1, ::-1] ** 2)[::-1], 0.0)
    best = np.full(levels, archive.misfit.min()) if goal.count else np.minimum.accumulate(archive.misfit)
    rss = np.minimum(best, 1.0) ** 2
    spare_rows = max(space.problem.rows - space.fixed_size - len(space.joint), 1)
    variance = rss / spare_rows
    # No model is worth finding unless it beats the bar of the first level, or of the smallest size.
    worst = archive.score.max() if goal.count else archive.bar[0]
    return Survey(
        merit=merit,
        floor=np.sqrt(tails[design.height]),
        rss=rss,
        variance=variance,
        # Early cuts multiply the tree, so they are kept for data with so little noise that mixing hides all else.
        heavy_mixing=np.where(spare_rows > len(space.level), np.maximum(rss / 4, 100 * variance), np.inf),
        limits=coefficient_limits(design, min(worst + 2 * ROUNDING, 1.0) ** 2),
        bands=[(0, levels - 1)] if goal.count else _bands(rss.tolist(), variance, merit),
    )


def _bands(rss: list[float], variance: Floats, merit: Floats) -> list[tuple[int, int]]:
    """In a band's tree, an undecided group has the columns of the highest level.

    That flatters the lower levels by as much as the front improves across the band. So a band ends before this
    outweighs what a wrong sign costs a weak group, which is what has to end the branches.
    """
    weak = np.sort(np.abs(merit), axis=1)[:, merit.shape[1] // 4]
    tolerated = np.maximum(weak, _SLIGHT * variance).tolist()
    edges = [0]
    for level in range(1, len(rss)):
        if rss[edges[-1]] - rss[level] > tolerated[level]:
            edges.append(level)
    return [(start, stop - 1) for start, stop in pairwise([*edges, len(rss)])]
