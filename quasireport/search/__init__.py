"""The exact search. Arrays go in and indices come out; docs/search.md explains the method."""

from quasireport.search.factor import block_rows, triangular_factor
from quasireport.search.listing import all_choices, residual_sums, sample_choices
from quasireport.search.problem import DEFAULT_BUDGET, Problem, Ranking
from quasireport.search.queries import best_models, best_penalised, pareto_front

__all__ = [
    "DEFAULT_BUDGET",
    "Problem",
    "Ranking",
    "all_choices",
    "best_models",
    "best_penalised",
    "block_rows",
    "pareto_front",
    "residual_sums",
    "sample_choices",
    "triangular_factor",
]
