"""What a search looks for: the whole front, or the best few models by a criterion."""

import math
from typing import Literal, NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.search.space import Space

Criterion = Literal["r2", "adj-r2", "aic", "aicc", "bic"]


class Goal(NamedTuple):
    count: int
    """How many models to rank, or 0 for the front."""
    handicap: Floats
    """By the number of coefficients beyond the fixed ones. Every criterion ranks as misfit times handicap does.

    It never falls as a model grows, and it is infinite where the criterion is undefined.
    """


def front_goal(space: Space) -> Goal:
    return Goal(0, np.ones(space.widths.sum() + 1))


def criterion_goal(space: Space, criterion: Criterion, count: int) -> Goal:
    rows = space.problem.rows
    sizes = space.fixed_size + np.arange(space.widths.sum() + 1.0)
    spare = rows - sizes - (2 if criterion == "aicc" else 0)
    divisor = np.maximum(spare, 1)
    # Each penalty is on the scale of n ln(RSS).
    match criterion:
        case "r2":
            return Goal(count, np.ones(len(sizes)))
        case "adj-r2":
            penalty = -rows * np.log(divisor)
        case "aic":
            penalty = 2 * sizes
        case "aicc":
            penalty = 2 * sizes + 2 * (sizes + 1) * (sizes + 2) / divisor
        case "bic":
            penalty = math.log(rows) * sizes
        case _:
            raise ValueError(f"Unknown criterion {criterion!r}.")
    handicap = np.exp(np.minimum((penalty - penalty[0]) / (2 * rows), 300))
    return Goal(count, np.where(spare > 0, handicap, np.inf))
