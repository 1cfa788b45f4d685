"""The best models found so far, and what a new one must beat to join them."""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.kernel.compiling import compiled, subroutine
from quasireport.search.kernel.vectors import add_multiple, dot, set_multiple
from quasireport.search.problem import DEPENDENT, ROUNDING


class Design(NamedTuple):
    """The arrays of a `Space`, with the columns rotated so that their nonzero entries come first."""

    columns: Floats
    starts: Ints
    joint: Bools
    optional: Bools
    level: Ints
    height: Ints
    """By level: how many entries the columns up to that level use."""
    scratch: Floats
    """Room for the columns of the largest model and the response."""
    price: Floats


class Archive(NamedTuple):
    """A front has a slot for each level. A ranking has a slot for each model, in no order."""

    picks: Ints
    misfit: Floats
    """Infinite in an empty slot."""
    score: Floats
    """The misfit times the handicap, and 0 for a perfect fit."""
    rank: Ints
    """Settles ties: size × the number of levels + level."""
    key: Ints
    """A hash of the picks."""
    bar: Floats
    """For a front, the misfit that a model of each level has to beat."""
    handicap: Floats
    last: Ints
    """The slot of a ranking's worst model, as an array of one. It is -1 for a front."""


def empty_archive(count: int, handicap: Floats, groups: int, levels: int) -> Archive:
    slots = count or levels
    return Archive(
        picks=np.full((slots, groups), -1, dtype=np.int64),
        misfit=np.full(slots, np.inf),
        score=np.full(slots, np.inf),
        rank=np.zeros(slots, dtype=np.int64),
        key=np.full(slots, -1, dtype=np.int64),
        bar=np.full(levels, np.inf),
        handicap=handicap.copy(),
        last=np.array([0 if count else -1], dtype=np.int64),
    )


@compiled
def to_beat(archive: Archive, size: int, price: float, level: int) -> float:
    """The misfit below which a model of this size and level is worth keeping. It falls as either grows."""
    last = archive.last[0]
    if last < 0:
        return archive.bar[level]
    handicap = archive.handicap[size] * math.exp(price)
    if handicap == math.inf:
        return -1.0
    wins_a_tie = size * len(archive.bar) + level < archive.rank[last]
    return archive.score[last] / handicap + (ROUNDING if wins_a_tie else -ROUNDING)


@subroutine
def offer(design: Design, archive: Archive, picks: Ints) -> int:
    """Keep the model if it is new and good enough. Returns the work done, negated when the model is kept."""
    size = level = key = 0
    price = 0.0
    for group in range(len(picks)):
        pick = picks[group]
        key = (key * 1_000_003 + pick + 1) & 0x3FFF_FFFF_FFFF_FFFF
        if pick >= 0:
            size += design.starts[group + 1] - pick if design.joint[group] else 1
            level = max(level, design.level[pick])
            price += design.price[pick]
    work = len(archive.key)
    for slot in range(len(archive.key)):
        if archive.key[slot] == key:
            differences = 0
            for group in range(len(picks)):
                differences += archive.picks[slot, group] != picks[group]
            if differences == 0:
                return work

    work += size * size * (design.height[level] + 32)
    misfit = _misfit(design, picks, design.height[level])
    if not misfit < to_beat(archive, size, price, level):
        return work
    slot = level if archive.last[0] < 0 else archive.last[0]
    for group in range(len(picks)):
        archive.picks[slot, group] = picks[group]
    archive.misfit[slot] = misfit
    archive.score[slot] = misfit * archive.handicap[size] * math.exp(price) if misfit > ROUNDING else 0.0
    archive.rank[slot] = size * len(archive.bar) + level
    archive.key[slot] = key
    if archive.last[0] < 0:
        for above in range(level, len(archive.bar)):
            archive.bar[above] = min(archive.bar[above], misfit - ROUNDING)
    else:
        for other in range(len(archive.score)):
            excess = archive.score[other] - archive.score[slot]
            if excess > ROUNDING or (excess >= -ROUNDING and archive.rank[other] > archive.rank[slot]):
                slot = other
        archive.last[0] = slot
    return -work


@compiled
def _misfit(design: Design, picks: Ints, height: int) -> float:
    """By modified Gram–Schmidt. Infinite for a rank-deficient model."""
    columns, basis = design.columns, design.scratch
    response, rank = len(columns) - 1, 0
    for group in range(len(picks) + 1):
        first = picks[group] if group < len(picks) else response
        if first < 0:
            continue
        stop = design.starts[group + 1] if group < len(picks) and design.joint[group] else first + 1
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
