"""What a search looks for: the whole front, or the best few models by a criterion."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.problem import ROUNDING
from quasireport.search.space import Space

Criterion = Literal["r2", "adj-r2", "aic", "aicc", "bic"]


@dataclass(frozen=True)
class Goal:
    count: int
    """How many models to rank, or 0 for the front."""
    penalty: Floats
    """(K + 1,) Of each column, and 0 for none. A model's score is its residual norm times exp(its penalties)."""
    size_penalty: Floats
    """By the number of coefficients beyond the fixed ones. It never falls, and is infinite for a barred size."""


def front_goal(space: Space) -> Goal:
    return Goal(0, np.zeros(len(space.columns)), np.zeros(space.widths.sum() + 1))


def criterion_goal(space: Space, criterion: Criterion, count: int) -> Goal:
    rows = space.problem.rows
    sizes = space.fixed_size + np.arange(space.widths.sum() + 1.0)
    spare = rows - sizes - (2 if criterion == "aicc" else 0)
    divisor = np.maximum(spare, 1)
    # Each penalty is on the scale of n ln(RSS).
    match criterion:
        case "r2":
            penalty, spare = 0 * sizes, divisor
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
    return penalised_goal(space, np.zeros(len(space.level)), np.where(spare > 0, penalty, np.inf), count)


def penalised_goal(space: Space, penalties: Floats, size_penalties: Floats, count: int) -> Goal:
    """From a penalty for each column and for each size beyond the fixed one, on the scale of n ln(RSS)."""
    scale, possible = 2 * space.problem.rows, np.isfinite(size_penalties)
    size_penalty = np.full(len(size_penalties), np.inf)
    size_penalty[possible] = (size_penalties[possible] - size_penalties[0]) / scale
    # Every model pays for the least penalised column of a kept group.
    unavoidable = np.where(space.optional, 0.0, np.minimum.reduceat(penalties, space.starts[:-1]))
    return Goal(count, np.append(penalties - np.repeat(unavoidable, np.diff(space.starts)), 0.0) / scale, size_penalty)


def select(goal: Goal, norm: Floats, size: Ints, penalty: Floats, level: Ints, bend: Floats) -> Ints:
    """The models that answer the goal, in order. `bend`, the terms' nonlinearities summed, settles the last ties."""
    if goal.count:
        return _best(norm, np.exp(penalty + goal.size_penalty[size]), goal.count, (bend, level, size))
    return _front(norm, level, bend)


def _front(norm: Floats, level: Ints, bend: Floats) -> Ints:
    norm = np.where(np.isnan(norm), np.inf, norm)
    least = np.full(level.max(initial=0) + 1, np.inf)
    np.minimum.at(least, level, norm)
    leaders = np.flatnonzero(norm <= least[level] + ROUNDING)
    leaders = leaders[np.lexsort((bend[leaders], level[leaders]))]
    front, to_beat = [], math.inf
    for model in leaders[np.unique(level[leaders], return_index=True)[1]].tolist():
        if norm[model] < to_beat:
            front.append(model)
            to_beat = norm[model] - ROUNDING
    return np.array(front, dtype=np.int64)


def _best(norm: Floats, multiplier: Floats, count: int, tie_breaks: tuple[np.ndarray, ...]) -> Ints:
    """The last of `tie_breaks` is tried first."""
    models = np.flatnonzero(np.isfinite(norm) & np.isfinite(multiplier))
    score = np.where(norm[models] > ROUNDING, norm[models], 0.0) * multiplier[models]
    order = np.argsort(score, kind="stable")
    models, score = models[order], score[order]
    place = np.cumsum(np.diff(score, prepend=0.0) > ROUNDING * multiplier[models])
    if len(models) > count:
        contenders = place <= place[count - 1]
        models, place = models[contenders], place[contenders]
    return models[np.lexsort((models, *(key[models] for key in tie_breaks), place))[:count]]
