"""Where to branch: on the group whose relaxed fit is furthest from a real option, weighed by its pseudocosts."""

import math
from typing import NamedTuple

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.compiling import subroutine
from quasireport.search.kernel.nodes import BY_COLUMN, BY_DROPPING, BY_SIGN, Stack, pseudocost_row
from quasireport.search.kernel.relaxation import EITHER_SIGN, Relaxation, Relaxed

_URGENT = 1e30


class Branch(NamedTuple):
    group: int
    """-1 when the node holds one model."""
    way: int
    cut: int
    side: int
    """The one to try first: 0 for the first of `divide`'s nodes."""
    violation: float
    """About the square root of the RSS that the relaxation gains there. -1 when its fit is a real model."""


@subroutine
def choose_branch(
    relaxation: Relaxation,
    solution: Relaxed,
    gram: Floats,
    level: Ints,
    stack: Stack,
    top: int,
    rate: float,
    doubtful: int,
) -> tuple[Branch, float]:
    """Also returns the penalties that the relaxed fit pays, and leaves the model that it uses in `stack.picks`."""
    allowed, value = stack.allowed[top], stack.value[top]
    chosen, most, paid = Branch(-1, BY_COLUMN, -1, 0, -1.0), -math.inf, 0.0
    for group in range(len(relaxation.stops)):
        start, stop, dropped = relaxation.starts[group], relaxation.stops[group], len(relaxation.root) + group
        options = signs = 0
        pick = first = last = final = -1
        total = signed = moment = penalised = lengths = square = 0.0
        for column in range(start, stop):
            if not allowed[column]:
                continue
            options, signs, final = options + 1, signs | allowed[column], column
            if pick < 0 or level[column] < level[pick]:
                pick = column
            if value[column] != 0:
                size, first, last = abs(value[column]), column if first < 0 else first, column
                total, signed, moment = total + size, signed + value[column], moment + size * column
                penalised += size * relaxation.penalty[column]
                lengths += size * math.sqrt(gram[column, column])
                for other in range(first, column + 1):
                    square += (1 + (other < column)) * value[column] * value[other] * gram[column, other]
        pick = stack.picks[group] = first if first >= 0 else -1 if allowed[dropped] else pick
        used = 1 - value[dropped] / solution.total[group] if allowed[dropped] and value[dropped] > 0 else 1.0
        paid += used * penalised / total if total > 0 else relaxation.penalty[pick] if pick >= 0 else 0.0
        if options + allowed[dropped] <= 1:
            continue

        is_factor = stop < relaxation.starts[group + 1]
        way, cut, side, excess = BY_COLUMN, min(pick, final - 1), 0, -1.0
        if first < last:
            cut, excess = min(max(int(moment / total), first), last - 1), max(lengths * lengths - square, 0.0)
            side = int(moment / total - cut > 0.5)
            if abs(signed) < total:
                way, side = BY_SIGN, int(signed < 0)
        if allowed[dropped]:
            unpaid = max(square, 0.0) * (1 - used) / math.sqrt(max(used, 1e-12)) if total > 0 and used < 1 else -1.0
            if is_factor and (used < 1 or total == 0):
                unpaid = max(unpaid, rate * relaxation.penalty[start])  # a factor's free columns are in the fit
            if unpaid >= excess:
                way, side, excess = BY_DROPPING, int(total > 0 and used > 0.5), unpaid

        priority = violation = math.sqrt(excess) if excess >= 0 else -1.0
        if violation > 0:
            for row in range(pseudocost_row(group, way, 0), pseudocost_row(group, way, 1) + 1):
                prior = violation * stack.first_pseudocost
                priority *= math.sqrt((stack.pseudocosts[row, 0] + prior) / (stack.pseudocosts[row, 1] + violation))
        # Doubt ends only when the columns without a separable part are narrowed down, by signs first.
        if doubtful >= 0 and (relaxation.root[start] == 0 or is_factor):
            if way == BY_COLUMN and signs == EITHER_SIGN:
                way, side = BY_SIGN, int(signed < 0)
            own = relaxation.group[doubtful] == group
            urgency = own + min(priority, 1.0) if way == BY_COLUMN else 3 + abs(gram[-1, start]) + (own and is_factor)
            priority, violation = _URGENT * (2 + urgency), max(violation, 0.0)
        if priority > most:
            chosen, most = Branch(group, way, cut, side, violation), priority
    return chosen, paid
