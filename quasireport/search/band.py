"""The tree of one band of levels: its arrays, and the calls that work through it."""

from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.archive import Archive, Design
from quasireport.search.kernel.cone import empty_solver
from quasireport.search.kernel.staircase import empty_staircase, triangulate
from quasireport.search.kernel.tree import SIZE, WORK_PER_NODE, Branching, empty_stack, explore

# What a group's ridge takes off the bound, in error variances. A higher price buys a stronger ridge.
_PRICE_OF_RIDGE = 0.25


class Survey(NamedTuple):
    """What is known before any tree is grown."""

    merit: Floats
    """(levels, G) As `Tableau.merit` defines it."""
    floor: Floats
    """(levels,) A misfit that no model up to each level can beat."""
    variance: Floats
    """(levels,) Of the error, judged by the best model found up to each level."""
    limits: Floats
    """(G,) On the coefficients of any model worth finding."""


class Band:
    """The search for better models at the levels from `lowest` to `highest`."""

    def __init__(self, design: Design, archive: Archive, survey: Survey, lowest: int, highest: int) -> None:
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
            limits=np.where(design.joint, np.inf, survey.limits)[order],
            price=_PRICE_OF_RIDGE * survey.variance[highest],
        )
        leader = archive.picks[archive.score.argmin()]
        lean = np.where(design.optional & (leader < 0), 0.0, np.copysign(1.0, merit))
        self._plan = Branching(order, lean[order], source, design.level[source])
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
        self.open_nodes, explored = explore(*arrays, self.open_nodes, self.lowest, allowance - spent)
        return spent + explored

    def open_bounds(self) -> tuple[Floats, Ints]:
        """For each open node, the least misfit and the least size of its models."""
        return self._stack.bound[: self.open_nodes], self._stack.header[: self.open_nodes, SIZE]
