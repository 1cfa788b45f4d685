"""The tree of one band of levels: its arrays, and the calls that work through it."""

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.active_set import empty_solver
from quasireport.search.kernel.archive import Archive, Design
from quasireport.search.kernel.staircase import Ridges, empty_staircase, triangulate
from quasireport.search.kernel.tree import SIZE, WORK_PER_NODE, Branching, empty_stack, explore
from quasireport.search.survey import Survey

# What a group's ridge takes off the bound, in error variances. A higher price buys a stronger ridge.
_PRICE_OF_RIDGE = 0.25
# Beyond what the criterion's charge covers, the bound weakens fast, so the price stays a little short of that.
_COVERED_SHARE = 0.9


class Band:
    """The search for models at the levels from `lowest` to `highest` whose misfit is below a share of the bar."""

    def __init__(
        self, design: Design, archive: Archive, survey: Survey, lowest: int, highest: int, share: float
    ) -> None:
        self._share = share
        self._design, self._archive, self.lowest, self.highest = design, archive, lowest, highest
        merit, floor = survey.merit[highest], survey.floor[highest]
        # The groups that matter most come first, since their wrong branches end at once.
        order = np.argsort(-np.abs(merit), kind="stable")
        depth = np.repeat(np.argsort(order), design.starts[1:] - design.starts[:-1])
        allowed = np.flatnonzero(design.level <= highest)
        source = np.concatenate([[-1], allowed[np.argsort(depth[allowed], kind="stable")]])
        self._stairs = empty_staircase(
            vectors=design.columns[source, : design.height[highest]],
            unexplained=floor,
            group=depth[source[1:]],
            ridges=_ridges(design, archive, survey, highest, order),
        )
        leader = archive.picks[archive.score.argmin()]
        lean = np.where(design.optional & (leader < 0), 0.0, np.copysign(1.0, merit))
        self._plan = Branching(order, lean[order], source, design.level[source], float(survey.heavy_mixing[highest]))
        self._solver = empty_solver(len(source), self._stairs.columns.shape[1])
        self._stack = empty_stack(len(source), len(order))
        self._stack.header[0] = 0, 0, highest
        self._stack.bound[0] = floor
        self._untriangulated = len(order)
        self.open_nodes = 1

    def advance(self, allowance: int) -> int:
        """Spend about this many nodes, and return the number spent."""
        stairs, work = self._stairs, 0
        while self._untriangulated:
            if work >= allowance * WORK_PER_NODE:
                return work // WORK_PER_NODE
            self._untriangulated -= 1
            work += triangulate(stairs, self._untriangulated)
        spent = work // WORK_PER_NODE
        arrays = self._design, self._archive, stairs, self._plan, self._solver, self._stack
        self.open_nodes, explored = explore(*arrays, self.open_nodes, self.lowest, self._share, allowance - spent)
        return spent + explored

    def open_bounds(self) -> tuple[Floats, Ints]:
        """For each open node, the least misfit and the least size of its models."""
        return self._stack.bound[: self.open_nodes], self._stack.header[: self.open_nodes, SIZE]


def _ridges(design: Design, archive: Archive, survey: Survey, highest: int, order: Ints) -> Ridges:
    """A ridge pays only where a group has more columns than the line and its first bend."""
    counts = np.add.reduceat(design.level <= highest, design.starts[:-1], dtype=np.int64)
    useful = (counts > 2) & np.isfinite(survey.limits)
    price = np.where(useful, _PRICE_OF_RIDGE * survey.variance[highest], 0.0)
    growth = np.ones(len(order))
    possible = archive.handicap[np.isfinite(archive.handicap)]
    if (staked := useful & design.optional).any() and len(possible) > 1:
        # A group that may be dropped is charged by the criterion if it is used, and that charge covers its ridge.
        step, count = float((possible[1:] / possible[:-1]).min()) ** 2, int(staked.sum())
        step = min(step, 1e3 ** (1 / count))
        growth[staked] = step
        price[staked] = np.maximum(price[staked], _COVERED_SHARE * survey.rss[highest] * (1 - step**-count) / count)
    return Ridges((price / survey.limits**2)[order], price[order], growth[order])
