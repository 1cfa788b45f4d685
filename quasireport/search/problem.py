"""What the search is given, what it returns, and what it takes to be equal."""

from collections.abc import Callable
from dataclasses import dataclass

from quasireport.arrays import Bools, Floats, Ints

EQUAL_NONLINEARITY = 1e-9

ROUNDING = 1e-12
"""Residuals whose lengths differ by less than this share of the centred response's length are tied."""

DEPENDENT = 1e-10
"""A column is redundant when the others leave less than this share of its length."""

NOISE = 1e-13
"""A direction this short, among columns of length 1, is rounding, and must not be allowed to explain the response."""

DEFAULT_BUDGET = 200_000
"""In nodes: the most that a search spends when it is given no budget."""

Progress = Callable[[int], None]


@dataclass(frozen=True)
class Problem:
    """A contest with m numeric predictors, C candidate terms for them, and F factors with B dummy columns."""

    factor: Floats
    """(r, 1 + B + C + 1). Any matrix with the Gram matrix of the weighted [intercept, dummies, candidates, y]."""
    block_sizes: Ints
    """(F,) The number of dummy columns of each factor."""
    variable: Ints
    """(C,) The predictor of each candidate. A predictor's candidates are adjacent, from concave to convex."""
    nonlinearity: Floats
    """(C,) Of each candidate."""
    rows: int


@dataclass(frozen=True)
class Ranking:
    """The k models that a search found."""

    choices: Ints
    """(k, m) The candidate of each predictor, or -1 where it is dropped."""
    blocks: Bools
    """(k, F) Whether each factor is in the model."""
    rss: Floats
    nonlinearity: Floats
    exact: bool
    r2_gap: float
    """A proven limit on the R² that could still be gained. Zero when the ranking is exact."""
    nodes: int
