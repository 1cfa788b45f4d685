"""The open nodes of the tree, and the ways to narrow one or to divide it in two."""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.kernel.compiling import compiled
from quasireport.search.kernel.incumbents import SearchArrays
from quasireport.search.kernel.relaxation import EITHER_SIGN, POSITIVE, Relaxation

BY_DROPPING, BY_SIGN, BY_COLUMN = range(3)

_NODE = np.dtype(
    [
        ("bound", np.float64),  # no model of the node has a lower score
        ("portion", np.float64),  # of the whole tree, if every branching halved it
        ("lowest", np.int64),  # the levels that the node answers for
        ("highest", np.int64),
        ("least_penalty", np.float64),  # the sums of `Relaxation.penalty` that it answers for
        ("most_penalty", np.float64),
        ("branch", np.int64),  # the row of `Stack.pseudocosts` for the branch that made it, or -1
        ("violation", np.float64),  # what that branch removed
        ("shortfall", np.float64),  # by how much its parent's bound missed the cutoff
    ]
)


class Stack(NamedTuple):
    """A row for each open node. The last one is worked on."""

    nodes: np.recarray
    allowed: Ints
    """By variable of the relaxation: the signs that a column may have, and whether a group may be dropped."""
    value: Floats
    """By variable: the parent's solution."""
    expected_gain: Floats
    """By group: about its best gain in the parent."""
    pseudocosts: Floats
    """(6G, 2) For each group, way to branch and side: how far bounds have risen, and for how much violation."""
    first_pseudocost: float
    picks: Ints
    """Room for one model."""


def stack_with_root(offered: Bools, optional: Bools, levels: int, sigma: float) -> Stack:
    """`sigma`, about the errors' standard deviation, sets the scale of the pseudocosts until some are observed."""
    columns, groups = len(offered), len(optional)
    # Each branching takes away a sign, an option or a level. Penalties are divided only in the stack's first quarter.
    room = 4 * (columns + groups) + 4
    stack = Stack(
        nodes=np.empty(room, _NODE).view(np.recarray),
        allowed=np.empty((room, columns + groups), dtype=np.int8),
        value=np.empty((room, columns + groups)),
        expected_gain=np.empty((room, groups)),
        pseudocosts=np.zeros((6 * groups, 2)),
        first_pseudocost=float(sigma) / 2,
        picks=np.empty(groups, dtype=np.int64),
    )
    stack.nodes[0] = 0.0, 1.0, 0, levels - 1, 0.0, np.inf, -1, 0.0, 0.0
    stack.allowed[0, :columns], stack.allowed[0, columns:] = EITHER_SIGN * offered, optional
    stack.value[0] = stack.expected_gain[0] = 0.0
    return stack


@compiled
def pseudocost_row(group: int, way: int, side: int) -> int:
    return 6 * group + 2 * way + side


@compiled
def tidy(arrays: SearchArrays, relaxation: Relaxation, stack: Stack, top: int) -> tuple[int, int]:
    """Ban the columns above the node's highest level, and narrow its ranges to what its models can reach.

    Returns their least and greatest size. `stack.picks` gets the columns that all of them have.
    """
    node, allowed, value = stack.nodes[top], stack.allowed[top], stack.value[top]
    smallest = largest = 0
    least_penalty = most_penalty = 0.0
    for group in range(len(relaxation.stops)):
        stop, dropped = relaxation.stops[group], len(relaxation.root) + group
        least, greatest, straightest, options, last = math.inf, 0.0, node.highest, 0, -1
        for column in range(relaxation.starts[group], relaxation.starts[group + 1]):
            if arrays.level[column] > node.highest or (column >= stop and options == 0):
                allowed[column] = 0
            if not allowed[column]:
                value[column] = 0.0
            elif column < stop:
                least, greatest = min(least, relaxation.penalty[column]), max(greatest, relaxation.penalty[column])
                straightest, options, last = min(straightest, arrays.level[column]), options + 1, column
        width = 1 + relaxation.starts[group + 1] - stop
        largest, most_penalty = largest + width * (options > 0), most_penalty + greatest
        stack.picks[group] = last if options == 1 and not allowed[dropped] else -1
        if not allowed[dropped]:
            value[dropped] = 0.0
            smallest, least_penalty, node.lowest = (
                smallest + width,
                least_penalty + least,
                max(node.lowest, straightest),
            )
    node.least_penalty, node.most_penalty = max(node.least_penalty, least_penalty), min(node.most_penalty, most_penalty)
    return smallest, largest


@compiled
def duplicate(stack: Stack, top: int) -> None:
    stack.nodes[top].portion /= 2
    stack.nodes[top + 1] = stack.nodes[top]
    for variable in range(stack.value.shape[1]):
        stack.allowed[top + 1, variable] = stack.allowed[top, variable]
        stack.value[top + 1, variable] = stack.value[top, variable]
    for group in range(stack.expected_gain.shape[1]):
        stack.expected_gain[top + 1, group] = stack.expected_gain[top, group]


@compiled
def divide(relaxation: Relaxation, stack: Stack, one: int, other: int, group: int, way: int, cut: int) -> None:
    """Of two equal nodes, `one` drops the group, or takes its positive side, or its columns up to the cut."""
    stack.allowed[other, len(relaxation.root) + group] = 0
    for column in range(relaxation.starts[group], relaxation.stops[group]):
        taken = POSITIVE if way == BY_SIGN else EITHER_SIGN if way == BY_COLUMN and column <= cut else 0
        stack.allowed[one, column] &= taken
        stack.allowed[other, column] &= EITHER_SIGN - taken
        if way == BY_SIGN:
            stack.value[other if stack.value[one, column] > 0 else one, column] = 0.0
