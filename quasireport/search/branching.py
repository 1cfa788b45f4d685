"""The branch and bound, as Python drives it: a local search, the tree, and the gap if the tree is left unfinished.

The kernel is called for a moment at a time, which lets Ctrl-C in and progress out.
"""

from itertools import pairwise

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.goal import Goal, select
from quasireport.search.kernel.incumbents import no_incumbents
from quasireport.search.kernel.nodes import Stack, stack_with_root
from quasireport.search.kernel.tree import explore
from quasireport.search.local_search import descend_once, search_locally
from quasireport.search.preparation import least_residual_norms, plant_tree, search_arrays
from quasireport.search.problem import DEFAULT_BUDGET, DEPENDENT, ROUNDING, Progress
from quasireport.search.space import Outcome, Space

_NODES_PER_CALL = 10_000
# Most searches are proven within this many nodes, and have no need of a thorough local search.
_FIRST_TRY = 2_000
_NARROW = 120
# Finding the separable part of K columns takes about as long as K³ over this many nodes do.
_SET_UP_PER_NODE = 25_000
# Under the default budget a proof gets this many nodes, and then goes on only while it is on course to finish.
_TRIAL = 20_000
# A budget of at least this many nodes keeps a tenth for narrowing the gap, in case the rest does not finish the proof.
_LARGE_BUDGET = 50_000
_MOST_HALVINGS = 12


def branch_and_bound(
    space: Space, goal: Goal, budget: int | None, progress: Progress | None, start: Ints | None
) -> Outcome:
    search = _Search(space, goal, DEFAULT_BUDGET if budget is None else budget, progress)
    gap = search.run(start, give_up_early=budget is None)

    best = search.best
    filled = np.flatnonzero(np.isfinite(best.residual_norm))
    picks, norm = best.picks[filled], best.residual_norm[filled]
    if goal.count <= 1:
        for index in np.flatnonzero(norm <= ROUNDING):
            picks[index] = _straightened(space, picks[index])
    size, level = np.divmod(best.complexity[filled], len(best.front_cutoff))
    bend = np.append(space.nonlinearity, 0)[picks].sum(axis=1)
    found = select(goal, norm, size, goal.price[picks].sum(axis=1), level, bend)
    return Outcome(picks[found], norm[found], min(search.nodes, search.budget), gap is None, gap or 0.0)


class _Search:
    def __init__(self, space: Space, goal: Goal, budget: int, progress: Progress | None) -> None:
        self._space, self._front, self._progress = space, not goal.count, progress
        self._arrays = search_arrays(space, goal)
        self._gram, self._levels = self._arrays.columns @ self._arrays.columns.T, len(self._arrays.height)
        self.best = no_incumbents(goal.count, len(space.joint), self._levels)
        self.budget, self.nodes = budget, 0

    def run(self, start: Ints | None, *, give_up_early: bool) -> float | None:
        """Returns the gap in R², or None when the result is proven."""
        arrays, best, budget, gram = self._arrays, self.best, self.budget, self._gram
        # On a narrow problem the tree needs no head start, and a first run is spared compiling the local search.
        if len(gram) <= _NARROW and budget > 2 * _FIRST_TRY and not self._first_try()[1]:
            return None

        if self._front:
            search_locally(arrays, best, gram, budget, front=True)
        else:
            descend_once(arrays, best, gram, np.full(len(arrays.joint), -1) if start is None else start)
        affordable = budget > len(gram) ** 3 // _SET_UP_PER_NODE
        stack, open_nodes = self._first_try() if affordable else (self._root(), 1)
        if open_nodes and start is None and not self._front:
            search_locally(arrays, best, gram, budget, front=False)
        if not affordable:
            return self._r2_gap(self._least_unseen(stack, open_nodes))

        reserve = budget // 10 * (budget >= _LARGE_BUDGET)
        while open_nodes and self.nodes < budget - reserve:
            # Knuth's estimate of the tree's size, as if the part that is done were typical. It tends to run high.
            done = 1 - stack.nodes["portion"][:open_nodes].sum()
            if give_up_early and self.nodes >= _TRIAL and self.nodes > 2 * budget * done:
                break
            open_nodes = self._explore(stack, open_nodes, 1.0, min(self.nodes + _NODES_PER_CALL, budget - reserve))
        if not open_nodes:
            return None
        until = self.nodes + min(reserve, self.nodes // 4)
        return self._r2_gap(self._narrowed(self._least_unseen(stack, open_nodes), until))

    def _first_try(self) -> tuple[Stack, int]:
        """Start a tree that suits the best model so far. Returns its stack, and the number of nodes left open."""
        likely_size = self.best.complexity[self.best.score.argmin()] // self._levels
        self._tree, stack = plant_tree(self._space, self._arrays, self._gram, likely_size), self._root()
        return stack, self._explore(stack, 1, 1.0, min(self.nodes + _FIRST_TRY, self.budget))

    def _root(self) -> Stack:
        sigma = min(self.best.residual_norm.min(), 1.0) / np.sqrt(self._space.problem.rows)
        return stack_with_root(np.isfinite(self._arrays.price[:-1]), self._space.optional, self._levels, sigma)

    def _explore(self, stack: Stack, open_nodes: int, share: float, until: int) -> int:
        """Work on the tree until the count of nodes reaches `until`, and return the number that are still open."""
        while open_nodes and self.nodes < until:
            before, allowance = self.nodes, min(_NODES_PER_CALL, until - self.nodes)
            open_nodes, spent = explore(self._arrays, self.best, self._tree, stack, open_nodes, share, allowance)
            self.nodes += spent
            if self._progress and self.nodes // _NODES_PER_CALL > before // _NODES_PER_CALL:
                self._progress(min(self.nodes, self.budget))
        return open_nodes

    def _least_unseen(self, stack: Stack, open_nodes: int) -> Floats:
        """For each slot of the incumbents, the least score that a rival in an open node could have."""
        nodes, floor = stack.nodes[:open_nodes], least_residual_norms(self._arrays)
        if not self._front:
            return np.full(len(self.best.score), max(nodes["bound"].min(), floor[-1]))
        levels = np.arange(self._levels)[:, None]
        covered = (nodes["lowest"] <= levels) & (levels <= nodes["highest"])
        return np.maximum(np.where(covered, nodes["bound"], np.inf).min(axis=1), floor)

    def _narrowed(self, least: Floats, until: int) -> Floats:
        """Proving that no model is much better takes far fewer nodes than proving that none is better at all."""
        for _ in range(_MOST_HALVINGS):
            cutoffs = self._cutoffs()
            behind = np.isfinite(cutoffs) & (least < cutoffs)
            if not behind.any():
                break
            share = (1 + float((least[behind] / cutoffs[behind]).min())) / 2
            if self._explore(self._root(), 1, share, until):
                break
            least = np.maximum(least, share * self._cutoffs())
        return least

    def _cutoffs(self) -> Floats:
        score = self.best.score
        return np.minimum.accumulate(score) if self._front else np.full(len(score), score.max())

    def _r2_gap(self, least: Floats) -> float:
        """The most R² that a level of a front, or a model of a ranking at its own price, must gain to match a rival."""
        norm, arrays = self.best.residual_norm, self._arrays
        price = arrays.price[self.best.picks].sum(axis=1) + arrays.size_price[self.best.complexity // self._levels]
        norm, rival = np.minimum.accumulate(norm) if self._front else norm, least * np.exp(-price)
        return float((np.minimum(norm, 1.0) ** 2 - np.minimum(rival, 1.0) ** 2).max(initial=0.0))


def _straightened(space: Space, picks: Ints) -> Ints:
    """A perfect model, with the straightest column for each group that it has no use for."""

    def fit(model: Ints) -> tuple[Floats, bool]:
        used = model[model >= 0]
        members = np.repeat(space.joint & (model >= 0), np.diff(space.starts))
        members[used] = True
        columns, response = space.columns[:-1][members].T, space.columns[-1]
        coefficients = np.zeros(len(space.columns))
        coefficients[:-1][members], _, rank, _ = np.linalg.lstsq(columns, response, rcond=DEPENDENT)
        norm = np.linalg.norm(coefficients @ space.columns - response)
        return coefficients[model], bool(norm <= ROUNDING and rank == members.sum())

    idle = (np.abs(fit(picks)[0]) < 1e-9) & (picks >= 0)
    straightest = [start + space.nonlinearity[start:stop].argmin() for start, stop in pairwise(space.starts)]
    plainer = np.where(idle, straightest, picks)
    return plainer if fit(plainer)[1] else picks
