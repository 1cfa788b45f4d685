"""The branch and bound, as Python drives it: a local search, and then a tree for each band of levels.

The kernel is called for a moment at a time, which lets Ctrl-C in and progress out.
"""

from itertools import pairwise

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.band import Band
from quasireport.search.gap import bars, least_unseen, r2_gap
from quasireport.search.goal import Goal, select
from quasireport.search.kernel.archive import Design, empty_archive
from quasireport.search.local_search import search_locally
from quasireport.search.problem import DEPENDENT, ROUNDING, Progress
from quasireport.search.sizes import least_size
from quasireport.search.space import Outcome, Space
from quasireport.search.survey import take_survey

_NODES_PER_CALL = 20_000

# A budget of at least this many nodes keeps a fifth for narrowing the gap, in case the rest does not finish the proof.
_LARGE_BUDGET = 50_000
_MOST_HALVINGS = 12


def branch_and_bound(space: Space, goal: Goal, budget: int, progress: Progress | None, start: Ints | None) -> Outcome:
    search = _Search(space, goal, budget, progress, start)
    unfinished = search.grow_trees(0, 1.0, budget - budget // 5 * (budget >= _LARGE_BUDGET))
    gap = search.narrow_gap(unfinished) if unfinished else 0.0

    archive = search.archive
    filled = np.flatnonzero(np.isfinite(archive.misfit))
    picks, misfit = archive.picks[filled], archive.misfit[filled]
    if goal.count <= 1 and not goal.price.any():
        for index in np.flatnonzero(misfit <= ROUNDING):
            picks[index] = _straightened(space, picks[index])
    size, level = np.divmod(archive.rank[filled], len(archive.bar))
    bend = np.append(space.nonlinearity, 0)[picks].sum(axis=1)
    found = select(goal, misfit, size, goal.price[picks].sum(axis=1), level, bend)
    return Outcome(picks[found], misfit[found], min(search.nodes, budget), exact=unfinished is None, r2_gap=gap)


class _Search:
    def __init__(self, space: Space, goal: Goal, budget: int, progress: Progress | None, start: Ints | None) -> None:
        self._front, self._budget, self._progress = not goal.count, budget, progress
        self._design = _design(space, goal.price)
        self.archive = empty_archive(goal.count, goal.handicap, len(space.joint), len(self._design.height))
        merit = search_locally(self._design, self.archive, start, front=self._front, budget=budget)
        # Smaller models are out of the running, so the trees may charge them as if they had this size.
        size = least_size(self._design, self.archive)
        self.archive.handicap[:size] = self.archive.handicap[size]
        self._survey = take_survey(space, goal, self._design, self.archive, merit)
        self.nodes = 0

    def grow_trees(self, start: int, share: float, until: int) -> Band | None:
        """Look for models, from level `start` up, whose misfit is below a share of the bar.

        Returns the band at which the count of nodes reached `until`, or None if there is nothing left to find.
        """
        for lowest, highest in self._survey.bands:
            if lowest < start or self._survey.floor[highest] >= share * self.archive.bar[lowest]:
                continue
            band = Band(self._design, self.archive, self._survey, lowest, highest, share)
            while band.open_nodes:
                if self.nodes >= until:
                    return band
                before = self.nodes
                self.nodes += band.advance(min(_NODES_PER_CALL, until - self.nodes))
                if self._progress and self.nodes // _NODES_PER_CALL > before // _NODES_PER_CALL:
                    self._progress(min(self.nodes, self._budget))
        return None

    def narrow_gap(self, unfinished: Band) -> float:
        """Proving that no model is much better takes far fewer nodes than proving that none is better at all."""
        least = least_unseen(self.archive, self._survey, unfinished, front=self._front)
        for _ in range(_MOST_HALVINGS):
            bar = bars(self.archive, front=self._front)
            behind = np.isfinite(bar) & (least < bar)
            if self.nodes >= self._budget or not behind.any():
                break
            share = (1 + float((least[behind] / bar[behind]).min())) / 2
            if self.grow_trees(unfinished.lowest, share, self._budget):
                break
            least = np.maximum(least, share * bars(self.archive, front=self._front))
        return r2_gap(self.archive, least, self._design.price, front=self._front)


def _design(space: Space, price: Floats) -> Design:
    """Triangulated in order of level, so that the columns of low levels are short."""
    order = np.append(np.argsort(space.level, kind="stable"), len(space.level))
    triangle = np.asarray(np.linalg.qr(space.columns[order].T, mode="r"))
    columns = np.empty((len(order), len(triangle)))
    columns[order] = triangle.T
    height = np.minimum(np.cumsum(np.bincount(space.level)), len(triangle))
    scratch = np.empty((space.widths.sum() + 1, len(triangle)))
    return Design(columns, space.starts, space.joint, space.optional, space.level, height, scratch, price)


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
