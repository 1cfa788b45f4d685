"""Depth-first branch and bound over one band of levels.

A node is a sign, or a ban, for each column of the decided groups, with a ceiling on the level. Its bound holds for
every level up to the ceiling. So the ceiling falls to the highest level at which that bound would still be an
improvement, which bans more columns and raises the bound. The node ends when the ceiling leaves the band.
"""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.active_set import WORK, Solver
from quasireport.search.kernel.archive import Archive, Design, offer, to_beat
from quasireport.search.kernel.compiling import compiled, entry_point
from quasireport.search.kernel.cone import CUT_SHORT, EITHER_SIGN, IN_DOUBT, SOLVED, solve
from quasireport.search.kernel.staircase import GROWTH, Staircase
from quasireport.search.kernel.vectors import set_multiple

WORK_PER_NODE = 40_000
"""Roughly in multiplications. A node that takes more counts as several, so that a budget also limits the time."""

DEPTH, SIZE, CEILING = range(3)


class Branching(NamedTuple):
    """How the staircase relates to the design."""

    order: Ints
    """(G,) The design's group that each depth decides."""
    lean: Floats
    """(G,) By depth: the sign to try first, or 0 to try dropping the group first."""
    source: Ints
    """(K + 1,) The design's column behind each of the staircase's."""
    level: Ints
    """(K + 1,)"""
    heavy_mixing: float
    """A group that gains this much RSS by mixing its columns is cut before the next group is decided."""


class Stack(NamedTuple):
    """The open nodes. The last one is worked on."""

    header: Ints
    """The depth, the number of coefficients so far, and the ceiling."""
    bound: Floats
    """On the misfit, with the criterion's charge for any group that is not yet counted in the size."""
    sign: Floats
    beta: Floats
    picks: Ints


def empty_stack(width: int, groups: int) -> Stack:
    # A depth leaves at most three siblings behind, and a cut bans at least one column.
    room = 3 * groups + width + 2
    return Stack(
        header=np.empty((room, 3), dtype=np.int64),
        bound=np.empty(room),
        sign=np.empty((room, width)),
        beta=np.empty((room, width)),
        picks=np.empty(groups, dtype=np.int64),
    )


@entry_point
def explore(
    design: Design,
    archive: Archive,
    stairs: Staircase,
    plan: Branching,
    solver: Solver,
    stack: Stack,
    open_nodes: int,
    lowest: int,
    share: float,
    allowance: int,
) -> tuple[int, int]:
    """Work until no node is open or the allowance is spent. Returns the nodes still open, and those spent."""
    groups, spent, careful = len(plan.order), 0, False
    while open_nodes > 0 and (spent < allowance or careful):
        node = open_nodes - 1
        depth, size = stack.header[node, DEPTH], stack.header[node, SIZE]
        price = _least_price(design, stairs.starts, plan, stack, node)
        if not _lower_ceiling(archive, stairs.starts, plan.level, stack, node, price, lowest, share):
            open_nodes, careful = node, False
            continue
        bar = share * to_beat(archive, size, price, stack.header[node, CEILING])
        # Above the leaves, a fit that beats the bar shows that the node must branch, so it need not be finished.
        enough = bar * bar if depth < groups else -1.0
        ending, rss, error = solve(stairs, solver, stack.sign[node], stack.beta[node], depth, enough, careful)
        spent += max(1, solver.state[WORK] // WORK_PER_NODE)
        solver.state[WORK] = 0
        if ending == SOLVED:
            stack.bound[node] = max(stack.bound[node], math.sqrt(max(rss - error, 0.0)))
        if stack.bound[node] >= bar:
            careful = False
            continue
        # The node is solved once more, carefully, if rounding may be all that keeps it open.
        careful = not careful and (ending == IN_DOUBT or (ending != CUT_SHORT and rss + error >= bar * bar))
        if careful:
            continue

        group, cut, mixing = _choose_cut(stairs, plan, stack, node)
        if depth < groups and mixing <= plan.heavy_mixing:
            open_nodes = _branch(design, stairs.starts, stairs.charges[GROWTH], plan, stack, node)
            continue
        if mixing < 0:
            # The fit is a real model. If the archive takes it, the bar moves, and the node is judged again.
            work = offer(design, archive, stack.picks)
            solver.state[WORK] += abs(work)
            if work < 0:
                continue
        if group < 0:
            open_nodes = node
            continue
        _copy(stack, node, node + 1, stairs.starts[depth])
        for column in range(stairs.starts[group], stairs.starts[group + 1]):
            banned = node + (column > cut)
            stack.sign[banned, column] = stack.beta[banned, column] = 0.0
        open_nodes += 1
    return open_nodes, spent


@compiled
def _least_price(design: Design, starts: Ints, plan: Branching, stack: Stack, node: int) -> float:
    """Of the groups that the node has decided to use."""
    total = 0.0
    for group in range(stack.header[node, DEPTH]):
        least = math.inf
        for column in range(starts[group], starts[group + 1]):
            if stack.sign[node, column] != 0:
                least = min(least, design.price[plan.source[column]])
        total += least if least < math.inf else 0.0
    return total


@compiled
def _lower_ceiling(
    archive: Archive, starts: Ints, level: Ints, stack: Stack, node: int, price: float, lowest: int, share: float
) -> bool:
    """Give up the levels at which the node's bound is no improvement. False if no model is left."""
    size, ceiling, bound = stack.header[node, SIZE], stack.header[node, CEILING], stack.bound[node]
    if bound >= share * to_beat(archive, size, price, lowest):
        return False
    while bound >= share * to_beat(archive, size, price, ceiling):
        ceiling -= 1
    if ceiling == stack.header[node, CEILING]:
        return True
    stack.header[node, CEILING] = ceiling
    for group in range(stack.header[node, DEPTH]):
        before = after = 0
        for column in range(starts[group], starts[group + 1]):
            before += stack.sign[node, column] != 0
            if level[column] > ceiling:
                stack.sign[node, column] = stack.beta[node, column] = 0.0
            after += stack.sign[node, column] != 0
        if before > 0 and after == 0:
            return False
    return True


@compiled
def _branch(design: Design, starts: Ints, growth: Floats, plan: Branching, stack: Stack, node: int) -> int:
    """Replace a node by one for each sign of the next group, and one without it. Returns the nodes now open."""
    depth, size, ceiling = stack.header[node, DEPTH], stack.header[node, SIZE], stack.header[node, CEILING]
    group, start, stop, lean = plan.order[depth], starts[depth], starts[depth + 1], plan.lean[depth]
    child, allowed, bound, cheapest = node, 0, stack.bound[node], start
    for column in range(start, stop):
        allowed += plan.level[column] <= ceiling
        if design.price[plan.source[column]] < design.price[plan.source[cheapest]]:
            cheapest = column
    # Where prices differ, the cheapest column has a branch of its own, so that the others are charged in full.
    dearer = 0
    for column in range(start, stop):
        dearer += design.price[plan.source[column]] > design.price[plan.source[cheapest]]
    apart = dearer > 0 and plan.level[cheapest] <= ceiling
    allowed -= apart
    # Signs only serve to stop a group's columns from being played off against each other.
    unsigned = design.joint[group] or allowed == 1
    # The child to try first goes on last.
    for turn in range(3 + apart):
        dropped, alone = turn == (2 if lean == 0 else 1), turn == 3
        if not (alone or (design.optional[group] if dropped else allowed > 0 and not (unsigned and turn == 0))):
            continue
        sign = (
            0.0 if dropped else EITHER_SIGN if unsigned or alone else math.copysign(1.0, -lean if turn == 0 else lean)
        )
        if child > node:
            _copy(stack, node, child, start)
        # The parent's bound may already include the charge for this group, which is now part of the size.
        stack.bound[child] = bound if dropped else bound * math.sqrt(growth[depth + 1] / growth[depth])
        stack.header[child, DEPTH] = depth + 1
        stack.header[child, SIZE] = size + (0 if dropped else stop - start if design.joint[group] else 1)
        for column in range(start, stop):
            belongs = not apart or alone == (column == cheapest)
            stack.sign[child, column] = sign if belongs and plan.level[column] <= ceiling else 0.0
            stack.beta[child, column] = 0.0
        child += 1
    return child


@compiled
def _choose_cut(stairs: Staircase, plan: Branching, stack: Stack, node: int) -> tuple[int, int, float]:
    """The group to split, the column to split it after, and about how much RSS it gains by mixing columns.

    The group is -1 when the node holds one model. If nothing is mixed the gain is -1, and `stack.picks` is the
    model that the fit uses.
    """
    chosen, cut, most = -1, -1, -1.0
    for group in range(stack.header[node, DEPTH]):
        pick = first = last = lowest = highest = -1
        total = moment = 0.0
        for column in range(stairs.starts[group], stairs.starts[group + 1]):
            sign, weight = stack.sign[node, column], abs(stack.beta[node, column])
            if sign == 0:
                continue
            if pick < 0 or plan.level[column] < plan.level[pick]:
                pick = column
            if sign == EITHER_SIGN:
                break
            lowest, highest = column if lowest < 0 else lowest, column
            if weight > 0:
                first, last = column if first < 0 else first, column
                total += weight
                moment += weight * column
        pick = first if first >= 0 else pick
        stack.picks[plan.order[group]] = plan.source[pick] if pick >= 0 else -1
        if first < last:
            mixing = 0.0
            for row in range(stairs.skip[group]):
                difference = stairs.columns[first, row] - stairs.columns[last, row]
                mixing += difference * difference
            mixing *= stack.beta[node, first] * stack.beta[node, last]
            if mixing > most:
                chosen, cut, most = group, min(max(int(moment / total), first), last - 1), mixing
        elif lowest < highest and chosen < 0:
            chosen, cut = group, min(pick, highest - 1)
    return chosen, cut, most


@compiled
def _copy(stack: Stack, node: int, child: int, width: int) -> None:
    for field in range(stack.header.shape[1]):
        stack.header[child, field] = stack.header[node, field]
    stack.bound[child] = stack.bound[node]
    set_multiple(stack.sign, child, 1.0, stack.sign, node, 0, width)
    set_multiple(stack.beta, child, 1.0, stack.beta, node, 0, width)
