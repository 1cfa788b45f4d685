"""The best models found so far, and the score that a new one must beat to join them."""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.kernel.compiling import compiled, subroutine
from quasireport.search.kernel.vectors import add_multiple, dot, set_multiple
from quasireport.search.problem import DEPENDENT, ROUNDING


class SearchArrays(NamedTuple):
    """A `Space` and the penalties of a `Goal`, with the columns rotated so that their nonzero entries come first."""

    columns: Floats
    starts: Ints
    joint: Bools
    optional: Bools
    level: Ints
    penalty: Floats
    size_penalty: Floats
    height: Ints
    """By level: how many entries the columns up to that level use."""
    scratch: Floats
    """Room for the columns of the largest model and the response."""


class Incumbents(NamedTuple):
    """A front has a slot for each level. A ranking has a slot for each model, in no order."""

    picks: Ints
    residual_norm: Floats
    """Infinite in an empty slot."""
    score: Floats
    """The residual norm times exp(penalties), and 0 for a perfect fit."""
    complexity: Ints
    """Settles ties: size × the number of levels + level."""
    front_cutoff: Floats
    """By level: the residual norm that a model must beat to join a front."""
    worst: Ints
    """The slot of a ranking's worst model, as an array of one. It is -1 for a front."""


def no_incumbents(count: int, groups: int, levels: int) -> Incumbents:
    slots = count or levels
    return Incumbents(
        picks=np.full((slots, groups), -1, dtype=np.int64),
        residual_norm=np.full(slots, np.inf),
        score=np.full(slots, np.inf),
        complexity=np.zeros(slots, dtype=np.int64),
        front_cutoff=np.full(levels, np.inf),
        worst=np.array([0 if count else -1], dtype=np.int64),
    )


@compiled
def cutoff(best: Incumbents, size: int, level: int) -> float:
    """The score below which a model of this size and level is worth keeping. It never rises with either."""
    worst = best.worst[0]
    if worst < 0:
        return best.front_cutoff[level]
    wins_a_tie = size * len(best.front_cutoff) + level < best.complexity[worst]
    return best.score[worst] + (ROUNDING if wins_a_tie else -ROUNDING)


@subroutine
def describe(arrays: SearchArrays, picks: Ints) -> tuple[int, int, float]:
    """A model's size, its level and its whole penalty, which is infinite if it lacks a group that must be kept."""
    size = level = 0
    penalty = 0.0
    for group in range(len(picks)):
        pick = picks[group]
        if pick >= 0:
            size += arrays.starts[group + 1] - pick if arrays.joint[group] else 1
            level = max(level, arrays.level[pick])
            penalty += arrays.penalty[pick]
        elif not arrays.optional[group]:
            penalty = math.inf
    return size, level, penalty + arrays.size_penalty[size]


@subroutine
def offer(arrays: SearchArrays, best: Incumbents, picks: Ints) -> int:
    """Keep the model if it is new and good enough. Returns the work done, negated when the model is kept."""
    size, level, penalty = describe(arrays, picks)
    complexity, work = size * len(best.front_cutoff) + level, len(best.score)
    if penalty == math.inf:
        return work
    for slot in range(len(best.score)):
        if best.complexity[slot] == complexity and best.score[slot] < math.inf:
            differences = 0
            for group in range(len(picks)):
                differences += best.picks[slot, group] != picks[group]
            if differences == 0:
                return work

    work += size * size * (arrays.height[level] + 32)
    norm = residual_norm(arrays, picks, arrays.height[level])
    score = norm * math.exp(penalty) if norm > ROUNDING else 0.0
    if not score < cutoff(best, size, level):
        return work
    slot = level if best.worst[0] < 0 else best.worst[0]
    for group in range(len(picks)):
        best.picks[slot, group] = picks[group]
    best.residual_norm[slot], best.score[slot], best.complexity[slot] = norm, score, complexity
    if best.worst[0] < 0:
        for above in range(level, len(best.front_cutoff)):
            best.front_cutoff[above] = min(best.front_cutoff[above], score - ROUNDING)
    else:
        for other in range(len(best.score)):
            excess = best.score[other] - best.score[slot]
            if excess > ROUNDING or (excess >= -ROUNDING and best.complexity[other] > best.complexity[slot]):
                slot = other
        best.worst[0] = slot
    return -work


@subroutine
def residual_norm(arrays: SearchArrays, picks: Ints, height: int) -> float:
    """By modified Gram–Schmidt, on columns that end at `height`. Infinite for a rank-deficient model."""
    columns, basis = arrays.columns, arrays.scratch
    response, rank = len(columns) - 1, 0
    for group in range(len(picks) + 1):
        first = picks[group] if group < len(picks) else response
        if first < 0:
            continue
        stop = arrays.starts[group + 1] if group < len(picks) and arrays.joint[group] else first + 1
        for column in range(first, stop):
            set_multiple(basis, rank, 1.0, columns, column, 0, height)
            for earlier in range(rank):
                add_multiple(basis, rank, -dot(basis, rank, basis, earlier, 0, height), basis, earlier, 0, height)
            square = dot(basis, rank, basis, rank, 0, height)
            if column == response:
                return math.sqrt(square + dot(columns, response, columns, response, height, columns.shape[1]))
            if square <= DEPENDENT * DEPENDENT:
                return math.inf
            set_multiple(basis, rank, 1 / math.sqrt(square), basis, rank, 0, height)
            rank += 1
    return math.inf
