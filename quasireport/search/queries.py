"""The questions that can be put to the search, and the choice of an engine for them.

Each takes a budget in nodes. Without one it spends at most `DEFAULT_BUDGET`, and less if the proof looks out of reach.
"""

import math

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.enumeration import enumerate_models, model_counts
from quasireport.search.goal import Criterion, Goal, criterion_goal, front_goal, penalised_goal
from quasireport.search.problem import Problem, Progress, Ranking
from quasireport.search.space import Space, candidate_ranges, open_decisions
from quasireport.threads import one_blas_thread

# Up to here, listing every model takes a few milliseconds, and loading the compiled search takes a hundred times that.
_MOST_LISTED_CELLS = 400_000


def pareto_front(problem: Problem, *, budget: int | None = None, progress: Progress | None = None) -> Ranking:
    """The models with every predictor that no other matches on both RSS and L and beats on one, by rising L."""
    with one_blas_thread():
        space = open_decisions(problem, distinct=True)
        assert space is not None
        return _answer(space, front_goal(space), budget, progress)


def best_models(
    problem: Problem,
    criterion: Criterion,
    *,
    count: int = 1,
    ceiling: float | None = None,
    keep: Bools | None = None,
    budget: int | None = None,
    progress: Progress | None = None,
) -> Ranking:
    """The `count` best models with L up to the ceiling, best first. Ties go to fewer coefficients, then to lower L.

    "r2" keeps every predictor. The other criteria may drop any that `keep` does not mark (numeric ones, then factors).
    """
    numeric, factors = len(candidate_ranges(problem)), len(problem.block_sizes)
    if keep is None or criterion == "r2":
        keep = np.full(numeric + factors, criterion == "r2")
    with one_blas_thread():
        space = open_decisions(problem, keep, ceiling, distinct=count == 1)
        if space is None:
            return _no_model(numeric, factors)
        return _answer(space, criterion_goal(space, criterion, count), budget, progress)


def best_penalised(
    problem: Problem,
    penalties: Floats,
    block_penalties: Floats,
    *,
    size_penalties: Floats | None = None,
    keep: Bools | None = None,
    start: tuple[Ints, Bools] | None = None,
    budget: int | None = None,
) -> Ranking:
    """The model with the least n ln(RSS) + the penalties of its candidates and factors + `size_penalties[k]`.

    No penalty is negative, and an infinite one bars a candidate. k counts all coefficients, with the intercept.
    `size_penalties` never falls, and its last entry serves for any larger k. Only what `keep` marks must stay.
    The result is never worse than `start`, the choices and blocks of a good model, which replaces the local search.
    """
    numeric, factors = len(candidate_ranges(problem)), len(problem.block_sizes)
    penalties = np.asarray(penalties, dtype=np.float64)
    if not (np.append(penalties, block_penalties) >= 0).all():
        raise ValueError("A penalty is negative or not a number.")
    keep = np.zeros(numeric + factors, dtype=bool) if keep is None else keep
    with one_blas_thread():
        space = open_decisions(problem, keep, distinct=True, penalties=penalties)
        if space is None:
            return _no_model(numeric, factors)
        owner = np.repeat(space.owner, np.diff(space.starts))
        by_column = np.append(penalties, block_penalties)[space.origin + np.maximum(owner - numeric, 0)]
        sizes = space.fixed_size + np.arange(space.widths.sum() + 1)
        by_size = np.take([0.0] if size_penalties is None else size_penalties, sizes, mode="clip")
        picks = None if start is None else space.picks(np.asarray(start[0], dtype=np.int64), np.asarray(start[1]))
        return _answer(space, penalised_goal(space, by_column, by_size, 1), budget, None, picks)


def _no_model(numeric: int, factors: int) -> Ranking:
    choices, blocks = np.empty((0, numeric), dtype=np.int64), np.empty((0, factors), dtype=bool)
    return Ranking(choices, blocks, np.empty(0), np.empty(0), exact=True, r2_gap=0.0, nodes=0)


def _answer(
    space: Space, goal: Goal, budget: int | None, progress: Progress | None, start: Ints | None = None
) -> Ranking:
    models = math.prod(model_counts(space))
    if models <= 2 or models * max(space.columns.shape[1], 32) <= _MOST_LISTED_CELLS:
        return space.ranking(enumerate_models(space, goal))
    from quasireport.search.branching import branch_and_bound

    return space.ranking(branch_and_bound(space, goal, budget, progress, start))
