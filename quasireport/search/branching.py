"""The branch and bound, as Python drives it: a local search, and then a tree for each band of levels.

The kernel is called for a moment at a time, which lets Ctrl-C in and progress out.
"""

from itertools import pairwise

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.band import Band, Survey
from quasireport.search.coefficients import coefficient_limits
from quasireport.search.goal import Goal, select
from quasireport.search.kernel.archive import Archive, Design, empty_archive
from quasireport.search.local_search import search_locally
from quasireport.search.problem import DEPENDENT, ROUNDING, Progress
from quasireport.search.space import Outcome, Space

_NODES_PER_CALL = 20_000
TH = 10
Q = 0.25
QM = 1


def branch_and_bound(space: Space, goal: Goal, budget: int, progress: Progress | None) -> Outcome:
    design = _design(space)
    levels = len(design.height)
    archive = empty_archive(goal.count, goal.handicap, len(space.joint), levels)
    merit = search_locally(design, archive, front=not goal.count, budget=budget)
    survey = _survey(space, goal, design, archive, merit)

    nodes, gap = 0, None
    for lowest, highest in [(0, levels - 1)] if goal.count else _bands(archive, survey):
        if survey.floor[highest] >= archive.bar[lowest]:
            continue
        band = Band(design, archive, survey, lowest, highest)
        while band.open_nodes and nodes < budget:
            nodes += band.advance(min(_NODES_PER_CALL, budget - nodes))
            if progress and band.open_nodes:
                progress(min(nodes, budget))
        if band.open_nodes:
            gap = _ranking_gap(archive, band) if goal.count else _front_gap(archive, band, survey)
            break

    filled = np.flatnonzero(np.isfinite(archive.misfit))
    picks, misfit = archive.picks[filled], archive.misfit[filled]
    if goal.count <= 1:
        for index in np.flatnonzero(misfit <= ROUNDING):
            picks[index] = _straightened(space, picks[index])
    size, level = np.divmod(archive.rank[filled], levels)
    found = select(goal, misfit, size, level, np.append(space.nonlinearity, 0)[picks].sum(axis=1))
    return Outcome(picks[found], misfit[found], min(nodes, budget), exact=gap is None, r2_gap=gap or 0.0)


def _design(space: Space) -> Design:
    """Triangulated in order of level, so that the columns of low levels are short."""
    order = np.append(np.argsort(space.level, kind="stable"), len(space.level))
    triangle = np.linalg.qr(space.columns[order].T, mode="r")
    columns = np.empty((len(order), len(triangle)))
    columns[order] = triangle.T
    height = np.minimum(np.cumsum(np.bincount(space.level)), len(triangle))
    scratch = np.empty((space.widths.sum() + 1, len(triangle)))
    return Design(columns, space.starts, space.joint, space.optional, space.level, height, scratch)


def _survey(space: Space, goal: Goal, design: Design, archive: Archive, merit: Floats) -> Survey:
    # The floor of a level is the misfit of all the columns up to it at once.
    tails = np.append(np.cumsum(design.columns[-1, ::-1] ** 2)[::-1], 0.0)
    best = np.full(len(design.height), archive.misfit.min()) if goal.count else np.minimum.accumulate(archive.misfit)
    spare_rows = max(space.problem.rows - space.fixed_size - len(space.joint), 1)
    # No model is worth finding unless it beats this: the first level's bar, or the bar for the smallest size.
    worst = archive.score.max() if goal.count else archive.bar[0]
    return Survey(
        merit=merit,
        floor=np.sqrt(tails[design.height]),
        variance=np.minimum(best, 1.0) ** 2 / spare_rows,
        limits=coefficient_limits(design, min(worst + 2 * ROUNDING, 1.0) ** 2),
    )


def _bands(archive: Archive, survey: Survey) -> list[tuple[int, int]]:
    """A band's levels share one tree, in which an undecided group has the columns of the highest.

    That flatters the lower levels by as much as the front improves across the band. So a band ends before that
    outweighs what a wrong sign costs a weak group, which is what has to end the branches.
    """
    rss = (np.minimum(archive.bar, 1.0) ** 2).tolist()
    weak = np.sort(np.abs(survey.merit), axis=1)[:, int(survey.merit.shape[1] * Q)]
    tolerated = np.maximum(QM * weak, TH * survey.variance).tolist()
    edges = [0]
    for level in range(1, len(rss)):
        if rss[edges[-1]] - rss[level] > tolerated[level]:
            edges.append(level)
    return [(start, stop - 1) for start, stop in pairwise([*edges, len(rss)])]


def _front_gap(archive: Archive, band: Band, survey: Survey) -> float:
    """The most R² that could be gained at any level. Those below the unfinished band are proven."""
    least = survey.floor.copy()
    least[: band.highest + 1] = np.maximum(least[: band.highest + 1], band.open_bounds()[0].min())
    found = np.minimum(np.minimum.accumulate(archive.misfit), 1.0)
    return float((found**2 - least**2)[band.lowest :].max(initial=0.0))


def _ranking_gap(archive: Archive, band: Band) -> float:
    """The most R² that a listed model would have to gain to equal a model that the search has not seen."""
    bound, size = band.open_bounds()
    possible = np.isfinite(archive.handicap[size])
    least_score = (bound[possible] * archive.handicap[size[possible]]).min(initial=np.inf)
    least = least_score / archive.handicap[archive.rank // len(archive.bar)]
    return float((np.minimum(archive.misfit, 1.0) ** 2 - least**2).max(initial=0.0))


def _straightened(space: Space, picks: Ints) -> Ints:
    """A perfect model, with the straightest column for each group that it has no use for."""

    def fit(model: Ints) -> tuple[Floats, bool]:
        used = model[model >= 0]
        members = np.repeat(space.joint & (model >= 0), np.diff(space.starts))
        members[used] = True
        columns, response = space.columns[:-1][members].T, space.columns[-1]
        coefficients = np.zeros(len(space.columns))
        coefficients[:-1][members], _, rank, _ = np.linalg.lstsq(columns, response, rcond=DEPENDENT)
        misfit = np.linalg.norm(coefficients @ space.columns - response)
        return coefficients[model], bool(misfit <= ROUNDING and rank == members.sum())

    idle = (np.abs(fit(picks)[0]) < 1e-9) & (picks >= 0)
    straightest = [start + space.nonlinearity[start:stop].argmin() for start, stop in pairwise(space.starts)]
    plainer = np.where(idle, straightest, picks)
    return plainer if fit(plainer)[1] else picks
