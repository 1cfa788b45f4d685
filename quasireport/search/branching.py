"""The branch and bound, as Python drives it: a local search, the tree, and the gap if the tree is left unfinished.

The kernel is called for a moment at a time, which lets Ctrl-C in and progress out.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import solve
from scipy.linalg.lapack import dgeqrt

from quasireport.arrays import Floats, Ints
from quasireport.search.goal import Goal, select
from quasireport.search.kernel.active_set import empty_active_set
from quasireport.search.kernel.descent import descend, new_tableau
from quasireport.search.kernel.incumbents import Incumbents, SearchArrays, no_incumbents
from quasireport.search.kernel.nodes import Stack, stack_with_root
from quasireport.search.kernel.relaxation import Relaxation, empty_solution
from quasireport.search.kernel.tree import WORK_PER_NODE, Tree, explore
from quasireport.search.problem import DEFAULT_BUDGET, DEPENDENT, ROUNDING, Progress
from quasireport.search.separable import separable_part
from quasireport.search.space import Found, Space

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
# In nodes. The local search may take a quarter of the budget over again, and this much however small the budget is.
_LEAST_ALLOWANCE = 1_000
_LOCAL_NODES_PER_CALL = 20_000
_MOST_STEPS_PER_CALL = 32


def branch_and_bound(
    space: Space, goal: Goal, budget: int | None, progress: Progress | None, start: Ints | None
) -> Found:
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
    found = select(goal, norm, size, goal.penalty[picks].sum(axis=1), level, bend)
    return Found(picks[found], norm[found], min(search.nodes, search.budget), gap is None, gap or 0.0)


class _Search:
    def __init__(self, space: Space, goal: Goal, budget: int, progress: Progress | None) -> None:
        self._space, self._front, self._progress = space, not goal.count, progress
        self._arrays = _search_arrays(space, goal)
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
            _search_locally(arrays, best, gram, budget, front=True)
        else:
            tableau = new_tableau(gram, np.full(len(arrays.joint), -1) if start is None else start)
            descend(arrays, best, tableau, np.array([-1]), np.array([self._levels - 1]))
        affordable = budget > len(gram) ** 3 // _SET_UP_PER_NODE
        stack, open_nodes = self._first_try() if affordable else (self._root(), 1)
        if open_nodes and start is None and not self._front:
            _search_locally(arrays, best, gram, budget, front=False)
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
        self._tree, stack = _plant_tree(self._space, self._arrays, self._gram, likely_size), self._root()
        return stack, self._explore(stack, 1, 1.0, min(self.nodes + _FIRST_TRY, self.budget))

    def _root(self) -> Stack:
        sigma = min(self.best.residual_norm.min(), 1.0) / np.sqrt(self._space.problem.rows)
        return stack_with_root(np.isfinite(self._arrays.penalty[:-1]), self._space.optional, self._levels, sigma)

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
        nodes, floor = stack.nodes[:open_nodes], _least_residual_norms(self._arrays)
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
        """The most R² that a level of a front, or a ranked model at its own penalty, must gain to match a rival."""
        norm, arrays = self.best.residual_norm, self._arrays
        penalty = (
            arrays.penalty[self.best.picks].sum(axis=1) + arrays.size_penalty[self.best.complexity // self._levels]
        )
        norm, rival = np.minimum.accumulate(norm) if self._front else norm, least * np.exp(-penalty)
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


def _search_locally(arrays: SearchArrays, best: Incumbents, gram: Floats, budget: int, *, front: bool) -> None:
    """Finds models for the tree to beat."""
    size, top = len(arrays.scratch), len(arrays.height) - 1
    # A step sweeps about the whole model once, and each factor in and out in every pass.
    step_work = size * len(gram) * (size + 32 + 16 * (size - 1 - len(arrays.joint)))
    affordable = max(2 * front, max(budget // 4, _LEAST_ALLOWANCE) * WORK_PER_NODE // (2 * step_work))

    # The ceiling rises, and each column is tried as it comes within reach.
    rising = _evenly_spaced(_options_by_level(arrays), affordable)
    kicks, ceilings = rising, arrays.level[rising]
    if front:
        # It falls again, so that what was learnt above can improve the levels below.
        falling = _evenly_spaced(np.arange(top, -1, -1), affordable)
        kicks, ceilings = np.append(kicks, np.full(len(falling), -1)), np.append(ceilings, falling)
    else:
        kicks, ceilings = np.append(kicks, rising), np.append(ceilings, np.full(len(rising), top))

    tableau = new_tableau(gram, np.full(len(arrays.joint), -1))
    stride = min(max(_LOCAL_NODES_PER_CALL * WORK_PER_NODE // step_work, 1), _MOST_STEPS_PER_CALL)
    for first in range(0, len(kicks), stride):
        descend(arrays, best, tableau, kicks[first : first + stride], ceilings[first : first + stride])


def _options_by_level(arrays: SearchArrays) -> Ints:
    is_option = np.repeat(~arrays.joint, np.diff(arrays.starts))
    is_option[arrays.starts[:-1]] = True
    options = np.flatnonzero(is_option)
    return options[np.argsort(arrays.level[options], kind="stable")]


def _evenly_spaced(steps: Ints, count: int) -> Ints:
    return steps if len(steps) <= count else steps[np.linspace(0, len(steps) - 1, count).astype(np.int64)]


def _search_arrays(space: Space, goal: Goal) -> SearchArrays:
    """The columns are triangulated in order of level, so that those of low levels are short."""
    order = np.append(np.argsort(space.level, kind="stable"), len(space.level))
    ordered = _with_factors_turned(space)[order].T
    rank = min(ordered.shape)
    columns = np.empty((len(order), rank))
    columns[order] = np.tril(dgeqrt(min(rank, 16), ordered, overwrite_a=True)[0][:rank].T)
    height = np.minimum(np.cumsum(np.bincount(space.level)), rank)
    scratch = np.empty((space.widths.sum() + 1, rank))
    return SearchArrays(
        columns,
        space.starts,
        space.joint,
        space.optional,
        space.level,
        goal.penalty,
        goal.size_penalty,
        height,
        scratch,
    )


def _with_factors_turned(space: Space) -> Floats:
    """Each factor gets a basis whose first column is its fitted effect, since the bound charges it by that column."""
    factors = np.flatnonzero(space.widths > 1)
    if not len(factors):
        return space.columns
    columns = space.columns.copy()
    gram = columns @ columns.T
    effects = solve(gram[:-1, :-1] + 1e-6 * np.eye(len(gram) - 1), gram[-1, :-1], assume_a="pos")
    for start, stop in zip(space.starts[factors], space.starts[factors + 1], strict=True):
        columns[start:stop] = np.linalg.qr(effects[start:stop, None], mode="complete")[0].T @ columns[start:stop]
    return columns


def _least_residual_norms(arrays: SearchArrays) -> Floats:
    """By level, as `Tree.floor` defines it."""
    tails = np.append(np.cumsum(arrays.columns[-1, ::-1] ** 2)[::-1], 0.0)
    return np.maximum(np.sqrt(tails[arrays.height]) - ROUNDING, 0.0)


def _plant_tree(space: Space, arrays: SearchArrays, gram: Floats, likely_size: int) -> Tree:
    count, groups = len(space.level), len(space.joint)
    group = np.repeat(np.arange(groups), np.diff(space.starts))
    stops = np.where(space.joint, space.starts[:-1] + 1, space.starts[1:])
    separable = separable_part(arrays.columns[:-1], gram[:-1, :-1], space.starts, stops)
    coupling = np.zeros((count + groups + 1,) * 2)
    coupling[:count, :count] = gram[:-1, :-1] - separable
    coupling[-1, :count], coupling[-1, -1] = gram[-1, :-1], gram[-1, -1]

    # The relaxation knows only penalties of columns. It gets the size's penalty by its slope near the likely winner.
    slopes = np.diff(arrays.size_penalty[np.isfinite(arrays.size_penalty)])
    slope = slopes[min(likely_size, len(slopes) - 1)] if len(slopes) else 0.0
    penalty = arrays.penalty[:-1] + slope * space.widths[group]
    root, group = np.sqrt(separable.diagonal()), np.append(group, np.arange(groups))
    return Tree(
        gram=gram,
        relaxation=Relaxation(coupling, root, group, space.starts, stops, penalty),
        active=empty_active_set(count + groups),
        solution=empty_solution(count, groups),
        floor=_least_residual_norms(arrays),
        remainder=arrays.size_penalty - slope * np.arange(len(arrays.size_penalty)),
    )
