"""The two questions that can be put to the search, and the choice of an engine for them."""

import math

import numpy as np

from quasireport.arrays import Bools
from quasireport.search.enumeration import enumerate_models, model_counts
from quasireport.search.goal import Criterion, Goal, criterion_goal, front_goal
from quasireport.search.problem import Problem, Progress, Ranking
from quasireport.search.space import Space, candidate_ranges, open_decisions
from quasireport.search.threads import one_blas_thread

DEFAULT_BUDGET = 5_000_000

# Up to here, listing every model takes a few milliseconds, and loading the compiled search takes a hundred times that.
_MOST_LISTED_CELLS = 400_000


def pareto_front(problem: Problem, *, budget: int = DEFAULT_BUDGET, progress: Progress | None = None) -> Ranking:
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
    budget: int = DEFAULT_BUDGET,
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
            choices, blocks = np.empty((0, numeric), dtype=np.int64), np.empty((0, factors), dtype=bool)
            return Ranking(choices, blocks, np.empty(0), np.empty(0), exact=True, r2_gap=0.0, nodes=0)
        return _answer(space, criterion_goal(space, criterion, count), budget, progress)


def _answer(space: Space, goal: Goal, budget: int, progress: Progress | None) -> Ranking:
    models = math.prod(model_counts(space))
    if models <= 2 or models * max(space.columns.shape[1], 32) <= _MOST_LISTED_CELLS:
        return space.ranking(enumerate_models(space, goal))
    from quasireport.search.branching import branch_and_bound

    return space.ranking(branch_and_bound(space, goal, budget, progress))
