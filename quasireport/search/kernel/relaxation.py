"""The bound of a node, from the perspective relaxation of "at most one column of each group".

Write the Gram matrix as C + D, where D has a block for each group and C is positive semidefinite (separable.py). A
real model has one coefficient in each group, so with d² the diagonal of D, and λ the penalty of each column in RSS,

    RSS + penalties = y'y − 2β'X'y + β'Cβ + Σ (d²β² + λ)      over the columns in use.

Replace β'Cβ by its tangent at any point β₀, and let g = X'y − Cβ₀. The groups then come apart, which gives

    RSS + penalties ≥ y'y − β₀'Cβ₀ − Σ over groups of the largest gain g²/d² − λ among the options that are allowed.

Dropping a group gains 0, and g counts as 0 where its sign is not allowed. The bound holds for any β₀, and is highest
where β₀ solves a convex problem in which a group costs (Σ d|β| + w)² − 2w√λ + λ, with one more variable w ≥ 0 for
"dropped". That is non-negative least squares, solved here by Lawson and Hanson's method from the parent's solution.
"""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.active_set import COUNT, SOLUTION, WORK, ActiveSet, append, remove, solve_in_place
from quasireport.search.kernel.compiling import compiled, subroutine
from quasireport.search.kernel.vectors import add_multiple, set_multiple

# What a node allows of a column's coefficient. 0 bans the column.
POSITIVE, NEGATIVE, EITHER_SIGN = 1, 2, 3

# A generous limit on the rounding error of a sum of products of unit vectors' entries.
_ROUNDING = 2e-15


class Relaxation(NamedTuple):
    """Its variables are the K columns, and then a w for each of the G groups."""

    coupling: Floats
    """(K + G + 1, K + G + 1) C, with zeros for the w, and X'y and y'y in the last row."""
    root: Floats
    """(K,) d."""
    group: Ints
    """(K + G,)"""
    starts: Ints
    stops: Ints
    """(G,) Where each group's options end. A factor's first column stands for it, and its others are free."""
    penalty: Floats
    """(K,) As in a `Goal`, with a penalty for each coefficient included. λ is this times the node's `rate`."""


class Relaxed(NamedTuple):
    """What the solver leaves behind about the last node."""

    gradient: Floats
    """(1, K) g."""
    sign: Floats
    """By variable: the sign that it must keep while it is active, or 0 for none."""
    weight: Floats
    offset: Floats
    """By variable. A group costs (Σ weight × |variable|)² + 2 Σ offset × |variable|."""
    total: Floats
    """By group: Σ weight × |variable|."""
    best_gain: Floats
    """By group."""


def empty_solution(columns: int, groups: int) -> Relaxed:
    sign, weight, offset = np.zeros((3, columns + groups))
    return Relaxed(np.zeros((1, columns)), sign, weight, offset, np.zeros(groups), np.zeros(groups))


@compiled
def gain(relaxation: Relaxation, solution: Relaxed, column: int, signs: int, rate: float) -> float:
    gradient, root = solution.gradient[0, column], relaxation.root[column]
    helps = (signs & (POSITIVE if gradient > 0 else NEGATIVE) != 0) & (root > 0)
    return (gradient * gradient / (root * root) if helps else 0.0) - rate * relaxation.penalty[column]


@subroutine
def relax(
    relaxation: Relaxation,
    active: ActiveSet,
    solution: Relaxed,
    allowed: Ints,
    value: Floats,
    expected_gain: Floats,
    rate: float,
    enough: float,
) -> tuple[float, int]:
    """Improve the variables in `value`, and stop early if the bound reaches `enough`.

    Returns the bound less its rounding error, and -1. Where d = 0, the bound needs the sign of g to be certain. If it
    is not, the result is minus infinity and the column in doubt.
    """
    columns = len(relaxation.root)
    _set_costs(relaxation, solution, allowed, value, expected_gain, rate)
    # The last node's factor serves again, less the variables that are gone or have changed.
    for position in range(active.counts[COUNT] - 1, -1, -1):
        variable = active.variables[position]
        idle = value[variable] == 0 or (variable >= columns and solution.total[variable - columns] == 0)
        if idle or math.copysign(solution.weight[variable], value[variable]) != active.weight[variable]:
            remove(active, position)
    for column in range(columns):
        wanted = value[column] != 0 or (allowed[column] and column >= relaxation.stops[relaxation.group[column]])
        if wanted and not _enter(relaxation, active, solution, allowed, value, column, value[column]):
            value[column] = 0.0

    for _ in range(20 + 4 * columns):
        blocking = _move_towards_minimum(relaxation, active, solution, value)
        if blocking >= 0:
            remove(active, blocking)
            continue
        bound, noise = _update_gradient(relaxation, active, solution, value)
        entering, doubtful, gains = _scan_options(relaxation, active, solution, allowed, rate, noise)
        if entering >= 0 and (doubtful >= 0 or bound - gains < enough):
            direction = solution.gradient[0, entering] if entering < columns else 1.0
            if _enter(relaxation, active, solution, allowed, value, entering, direction):
                continue
        return (bound - gains if doubtful < 0 else -math.inf), doubtful
    return -math.inf, -1


@compiled
def _set_costs(
    relaxation: Relaxation, solution: Relaxed, allowed: Ints, value: Floats, expected_gain: Floats, rate: float
) -> None:
    """The cost of a group is quadratic only if its columns have one penalty.

    So a column that costs Δ more than the least penalised enters by the tangent of d√(t² + Δ), at the expected total t.
    """
    for group in range(len(relaxation.stops)):
        least_penalty, total, dropped = math.inf, 0.0, len(relaxation.root) + group
        for column in range(relaxation.starts[group], relaxation.stops[group]):
            if allowed[column]:
                least_penalty = min(least_penalty, rate * relaxation.penalty[column])
                total += abs(value[column])
        solution.total[group] = total
        if least_penalty == math.inf:
            value[dropped] = 0.0
            continue
        expected = math.sqrt(max(least_penalty + expected_gain[group], 0.0))
        for column in range(relaxation.starts[group], relaxation.stops[group]):
            extra = rate * relaxation.penalty[column] - least_penalty
            solution.weight[column], solution.offset[column] = relaxation.root[column], 0.0
            if allowed[column] and extra > 0:
                scale = relaxation.root[column] / math.sqrt(expected * expected + extra)
                solution.weight[column], solution.offset[column] = scale * expected, scale * extra
        solution.weight[dropped], solution.offset[dropped] = 1.0, -math.sqrt(least_penalty)
        solution.sign[dropped] = 1.0
        # While no column of the group is active, its w is known, and stays out of the factor.
        if allowed[dropped] and total == 0:
            value[dropped] = math.sqrt(least_penalty)


@compiled
def _enter(
    relaxation: Relaxation,
    active: ActiveSet,
    solution: Relaxed,
    allowed: Ints,
    value: Floats,
    entering: int,
    direction: float,
) -> bool:
    """Make a variable active, after its group's w if that is in use. False if it is redundant."""
    dropped = len(relaxation.root) + relaxation.group[entering]
    free = allowed[entering] == EITHER_SIGN and solution.weight[entering] == solution.offset[entering] == 0
    solution.sign[entering] = 0.0 if free else math.copysign(1.0, direction)
    for turn in range(2):
        variable = entering if turn else dropped
        if not active.is_active[variable] and (turn or value[variable] > 0):
            weight = solution.sign[variable] * solution.weight[variable]
            if not append(active, relaxation.coupling, relaxation.group, variable, weight):
                return False
    return True


@compiled
def _move_towards_minimum(relaxation: Relaxation, active: ActiveSet, solution: Relaxed, value: Floats) -> int:
    """Of the active variables, as far as their signs allow. Returns the position that reached zero, or -1."""
    count, target, sign = active.counts[COUNT], active.vectors, solution.sign
    for position in range(count):
        variable = active.variables[position]
        target[SOLUTION, position] = relaxation.coupling[-1, variable] - sign[variable] * solution.offset[variable]
    solve_in_place(active)
    step, blocking = 1.0, -1
    for position in range(count):
        variable = active.variables[position]
        if target[SOLUTION, position] * sign[variable] < 0:
            reach = value[variable] / (value[variable] - target[SOLUTION, position])
            if reach <= step:
                step, blocking = reach, position
    for position in range(count):
        variable = active.variables[position]
        value[variable] += step * (target[SOLUTION, position] - value[variable])
        if position == blocking or value[variable] * sign[variable] < 0:
            value[variable] = 0.0
    return blocking


@compiled
def _update_gradient(
    relaxation: Relaxation, active: ActiveSet, solution: Relaxed, value: Floats
) -> tuple[float, float]:
    """Returns y'y − β'Cβ less its rounding error, and the rounding error of the gradient."""
    coupling, columns, count = relaxation.coupling, len(relaxation.root), active.counts[COUNT]
    response = len(coupling) - 1
    set_multiple(solution.gradient, 0, 1.0, coupling, response, 0, columns)
    for group in range(len(solution.total)):
        solution.total[group] = value[columns + group]
    scale, unexplained = 1.0, coupling[response, response]
    for position in range(count):
        column = active.variables[position]
        if column < columns:
            add_multiple(solution.gradient, 0, -value[column], coupling, column, 0, columns)
            solution.total[relaxation.group[column]] += value[column] * active.weight[column]
            scale += abs(value[column])
    for position in range(count):
        column = active.variables[position]
        if column < columns:
            unexplained -= value[column] * (coupling[response, column] - solution.gradient[0, column])
    active.counts[WORK] += (count + 48) * (columns + 32)
    return unexplained - _ROUNDING * scale * scale, _ROUNDING * scale


@compiled
def _scan_options(
    relaxation: Relaxation, active: ActiveSet, solution: Relaxed, allowed: Ints, rate: float, noise: float
) -> tuple[int, int, float]:
    """The variable along which the cost falls fastest, or -1; a column in doubt, or -1; and the best gains' sum."""
    entering, steepest, doubtful, gains = -1, noise, -1, 0.0
    for group in range(len(relaxation.stops)):
        total, dropped = solution.total[group], len(relaxation.root) + group
        best = 0.0 if allowed[dropped] else -math.inf
        for column in range(relaxation.starts[group], relaxation.starts[group + 1]):
            signs = allowed[column]
            if not signs:
                continue
            if column < relaxation.stops[group]:
                best = max(best, gain(relaxation, solution, column, signs, rate))
            if active.is_active[column]:
                continue
            gradient = solution.gradient[0, column]
            slope = abs(gradient) if signs == EITHER_SIGN else gradient if signs == POSITIVE else -gradient
            slope -= solution.weight[column] * total + solution.offset[column]
            if slope > steepest:
                entering, steepest = column, slope
            # A slope near zero may hide a real gain, from a near-duplicate with a huge coefficient.
            if slope > -noise and relaxation.root[column] == 0:
                doubtful = column
        slope = -solution.offset[dropped] - total
        if allowed[dropped] and total > 0 and not active.is_active[dropped] and slope > steepest:
            entering, steepest = dropped, slope
        solution.best_gain[group] = best
        gains += best
    return entering, doubtful, gains
