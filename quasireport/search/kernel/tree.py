"""Depth-first branch and bound.

A node allows some signs of each column, and answers for a range of levels (on a front) or of total penalties (in a
ranking). The RSS that a model must beat changes over that range, so a wide range is itself something to branch on.

Every candidate is scaled to rise with its predictor. Where the relaxed fit mixes a predictor's options, the node is
divided: with or without the predictor, by the sign of its effect, or by cutting its candidates, ordered from concave
to convex, at the centre of the mix. The bound also bans each option that would lift it past the best model known, and
a front's node gives up the levels at which it is no improvement. In a ranking, the RSS to beat is a convex function of
the total penalty, so a node has to clear a chord of that curve.
"""

import math
from typing import NamedTuple

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.active_set import WORK, ActiveSet
from quasireport.search.kernel.branching_rule import choose_branch
from quasireport.search.kernel.compiling import compiled, entry_point
from quasireport.search.kernel.incumbents import Incumbents, SearchArrays, cutoff, offer, residual_norm
from quasireport.search.kernel.nodes import Stack, divide, duplicate, pseudocost_row, tidy
from quasireport.search.kernel.relaxation import NEGATIVE, POSITIVE, Relaxation, Relaxed, gain, relax

WORK_PER_NODE = 40_000
"""Roughly in multiplications. The budget counts work in this unit, so that it also limits the time."""

_WORK_OF_BOOKKEEPING = 8_000

# A range is divided once it accounts for this share of what keeps the node open.
_BLAME = 0.55
# A new tangent changes the active set's factor, so it waits until the group's gain has moved by this share.
_DRIFT = 0.2


class Tree(NamedTuple):
    """What the nodes share."""

    gram: Floats
    relaxation: Relaxation
    active: ActiveSet
    solution: Relaxed
    floor: Floats
    """By level: the residual norm of all the columns up to it at once, which no model of that level can beat."""
    remainder: Floats
    """By size: what is left of its penalty beyond `Relaxation.penalty`."""


@entry_point
def explore(
    arrays: SearchArrays, best: Incumbents, tree: Tree, stack: Stack, open_nodes: int, share: float, allowance: int
) -> tuple[int, int]:
    """Look for models with less than a share of the cutoff, until no node is open or the allowance is spent.

    Returns the number of nodes still open, and of those spent.
    """
    relaxation, front, work = tree.relaxation, best.worst[0] < 0, 0
    while open_nodes > 0 and work < allowance * WORK_PER_NODE:
        top = open_nodes = open_nodes - 1
        node = stack.nodes[top]
        work += _WORK_OF_BOOKKEEPING
        while front and node.highest >= node.lowest:
            if max(node.bound, tree.floor[node.highest]) < share * best.front_cutoff[node.highest]:
                break
            node.highest -= 1
        smallest, largest = tidy(arrays, relaxation, stack, top)
        target, remainder = share * cutoff(best, smallest, node.lowest), math.inf
        for size in range(smallest, largest + 1):
            remainder = min(remainder, tree.remainder[size])
        if node.highest < node.lowest or node.bound >= target or remainder == math.inf:
            continue
        node.most_penalty = min(node.most_penalty, math.log(target / tree.floor[-1]) - remainder)
        if node.least_penalty > node.most_penalty + 1e-14:
            continue

        # The RSS to beat is convex in the penalty, so it is enough to clear its chord: enough − rate × penalty.
        enough, width = _rss_to_beat(target, node.least_penalty + remainder), node.most_penalty - node.least_penalty
        rate = enough * (-math.expm1(-2 * width) / width if width > 0 else 2.0) if enough < math.inf else 0.0
        enough += rate * node.least_penalty
        allowed, value = stack.allowed[top], stack.value[top]
        bound, doubtful = relax(
            relaxation, tree.active, tree.solution, allowed, value, stack.expected_gain[top], rate, enough
        )
        work, tree.active.counts[WORK] = work + tree.active.counts[WORK], 0
        shortfall = enough - bound
        if node.branch >= 0 and shortfall < math.inf:
            stack.pseudocosts[node.branch, 0] += max(node.shortfall - max(shortfall, 0.0), 0.0)
            stack.pseudocosts[node.branch, 1] += node.violation
        node.branch = -1
        if shortfall <= 0:
            continue
        if bound > -math.inf:
            at_one_end = _score(bound - rate * node.least_penalty, node.least_penalty + remainder)
            at_the_other = _score(bound - rate * node.most_penalty, node.most_penalty + remainder)
            node.bound = max(node.bound, min(at_one_end, at_the_other))
            _ban_by_reduced_cost(
                relaxation, tree.solution, arrays.level, best.front_cutoff, stack, top, share, rate, bound, enough
            )
        elif residual_norm(arrays, stack.picks, arrays.columns.shape[1]) == math.inf:
            continue  # the columns that all its models have are linearly dependent

        branch, paid = choose_branch(relaxation, tree.solution, tree.gram, arrays.level, stack, top, rate, doubtful)
        if branch.violation < 0:
            spent = offer(arrays, best, stack.picks)
            work += abs(spent)
            if spent < 0:
                open_nodes += 1  # the cutoff has moved, so the node is judged again
                continue
            if branch.group < 0:
                continue
        at_top = share * best.front_cutoff[node.highest]
        if front and node.bound >= at_top:
            open_nodes += 1  # its highest level is settled, and without that level's columns the bound will rise
            continue

        duplicate(stack, top)
        open_nodes += 2
        child, excess = stack.nodes[top + 1], max(branch.violation, 0.0) * branch.violation
        sag = enough - rate * paid - _rss_to_beat(target, paid + remainder)
        spread = enough - at_top * at_top
        if front and target > at_top and spread > excess + _BLAME * (shortfall - spread):
            child.highest = child.lowest
            while share * best.front_cutoff[child.highest + 1] > (target + at_top) / 2:
                child.highest += 1
            node.lowest = child.highest + 1
        elif node.least_penalty < paid < node.most_penalty and sag > excess + _BLAME * shortfall and top < len(value):
            child.most_penalty = node.least_penalty = paid
        else:
            one, other = top + 1 - branch.side, top + branch.side
            divide(relaxation, stack, one, other, branch.group, branch.way, branch.cut)
            if shortfall < math.inf and branch.violation > 0:
                stack.nodes[one].branch = pseudocost_row(branch.group, branch.way, 0)
                stack.nodes[other].branch = pseudocost_row(branch.group, branch.way, 1)
                node.violation = child.violation = branch.violation
                node.shortfall = child.shortfall = shortfall
    return open_nodes, -(-work // WORK_PER_NODE)


@compiled
def _score(rss: float, penalty: float) -> float:
    return math.sqrt(max(rss, 0.0)) * math.exp(penalty)


@compiled
def _rss_to_beat(score: float, penalty: float) -> float:
    return score * score * math.exp(-2 * penalty)


@compiled
def _ban_by_reduced_cost(
    relaxation: Relaxation,
    solution: Relaxed,
    level: Ints,
    front_cutoff: Floats,
    stack: Stack,
    top: int,
    share: float,
    rate: float,
    bound: float,
    enough: float,
) -> None:
    """Forcing an option raises the bound by what its gain lacks of its group's best, and that may be enough."""
    allowed = stack.allowed[top]
    for group in range(len(relaxation.stops)):
        best_gain = solution.best_gain[group]
        if abs(best_gain - stack.expected_gain[top, group]) > _DRIFT * abs(best_gain):
            stack.expected_gain[top, group] = best_gain
        if bound + best_gain >= enough:
            allowed[len(relaxation.root) + group] = 0
        for column in range(relaxation.starts[group], relaxation.stops[group]):
            if not allowed[column]:
                continue
            at_its_level = share * max(front_cutoff[level[column]], 0.0)
            needed = min(enough, at_its_level * at_its_level)
            for sign in range(POSITIVE, NEGATIVE + 1):
                in_use = stack.value[top, column] * (1 if sign == POSITIVE else -1) > 0
                if not in_use and bound + best_gain - gain(relaxation, solution, column, sign, rate) >= needed:
                    allowed[column] &= ~sign
