"""The bound of a node: least squares in which each allowed column has a sign to keep.

This is Lawson and Hanson's active-set method, started from the parent's solution. It reports when rounding could
have changed its answer, and the tree then runs it again in the careful gear.
"""

import math

from quasireport.arrays import Floats
from quasireport.search.kernel.active_set import (
    COUNT,
    FACTORED_AT,
    GRADIENT,
    TARGET,
    WORK,
    Solver,
    append,
    orthogonalise,
    remove,
)
from quasireport.search.kernel.compiling import compiled
from quasireport.search.kernel.staircase import (
    GROWTH,
    KEPT_PRICE,
    POOL_ROWS,
    PRICE,
    Staircase,
    fill_gram_row,
    reflect_plain,
)
from quasireport.search.kernel.vectors import add_multiple, dot, set_multiple

EITHER_SIGN = 2.0
"""Marks a column without a constraint. The other marks are 1, -1, and 0 for a column that is not allowed."""

SOLVED, CUT_SHORT, IN_DOUBT = range(3)

# A generous limit on the rounding error of a sum of products of unit vectors' entries.
_ROUNDING = 1e-14


@compiled
def solve(
    stairs: Staircase, solver: Solver, sign: Floats, beta: Floats, depth: int, enough: float, careful: bool
) -> tuple[int, float, float]:
    """Improve the coefficients `beta` in place, and stop short if the RSS falls below `enough`.

    Returns how it ended; a bound on the RSS, with any further group charged for; and a limit on that figure's error.
    """
    active, vectors, state, charges = solver.active, solver.vectors, solver.state, stairs.charges
    width, first, height = stairs.starts[depth], stairs.skip[depth], stairs.plain.shape[1]
    if careful:
        state[WORK] += reflect_plain(stairs, width)
    if stairs.used[POOL_ROWS] + width > len(stairs.pool):
        stairs.used[POOL_ROWS] = 1
        for other in range(len(stairs.slot)):
            for column in range(stairs.slot.shape[1]):
                stairs.slot[other, column] = 0
        state[FACTORED_AT] = -1
    if stairs.slot[depth, 0] == 0:
        state[WORK] += fill_gram_row(stairs, depth, 0)
    response = stairs.slot[depth, 0]

    _keep_what_serves(solver, beta, depth, careful)
    for column in range(1, width):
        if beta[column] != 0 and not solver.is_active[column] and not append(stairs, solver, depth, column, careful):
            if not careful:
                return IN_DOUBT, 0.0, 0.0
            beta[column] = 0.0

    for _ in range(20 + 4 * width):
        count = state[COUNT]
        state[WORK] += (count + 8) * (width + count + 64) + careful * (width + 4 * count) * (height - first + 32)
        blocking = _move_towards_free_fit(solver, sign, beta)
        if blocking >= 0:
            remove(solver, blocking, first, height if careful else first)
            continue

        if careful:
            set_multiple(solver.basis, count, 1.0, stairs.plain, 0, first, height)
            rss = orthogonalise(solver, count, first, height)
            noise = _ROUNDING * math.sqrt(rss)
            error = 10 * noise
        else:
            scale, rss = 1.0, stairs.pool[response, 0]
            for position in range(count):
                scale += abs(beta[active[position]])
                rss -= solver.factor[position, 0] * solver.factor[position, 0]
            noise = _ROUNDING * scale
            error = 0.4 * noise * scale
        # Each optional group that a model uses takes its price off and multiplies by its growth. The least result
        # comes with none of them or with all.
        rss = min(rss - charges[KEPT_PRICE, depth], (rss - charges[PRICE, depth]) * charges[GROWTH, depth])
        error *= charges[GROWTH, depth]
        if rss + error < enough or (careful and rss <= error):
            return CUT_SHORT, rss, error

        if careful:
            for column in range(1, width):
                vectors[GRADIENT, column] = dot(stairs.plain, column, solver.basis, count, first, height)
        else:
            set_multiple(vectors, GRADIENT, 1.0, stairs.pool, response, 0, width)
            for position in range(count):
                column = active[position]
                add_multiple(vectors, GRADIENT, -beta[column], stairs.pool, stairs.slot[depth, column], 0, width)
        entering, steepest = _steepest(solver, sign, width)
        # In the quick gear a slope near zero may hide a real gain, from a near-duplicate with a huge coefficient.
        if steepest <= (noise if careful else -noise):
            return SOLVED, rss, error
        if steepest <= noise or not append(stairs, solver, depth, entering, careful):
            break
    return IN_DOUBT, 0.0, 0.0


@compiled
def _keep_what_serves(solver: Solver, beta: Floats, depth: int, careful: bool) -> None:
    """The last node's factor serves again if it was made at this depth, less the columns that are not in `beta`."""
    reuse = solver.state[FACTORED_AT] == depth and not careful
    for position in range(solver.state[COUNT] - 1, -1, -1):
        if not reuse:
            solver.is_active[solver.active[position]] = 0
            solver.state[COUNT] -= 1
        elif beta[solver.active[position]] == 0:
            remove(solver, position, 0, 0)
    solver.state[FACTORED_AT] = -1 if careful else depth


@compiled
def _move_towards_free_fit(solver: Solver, sign: Floats, beta: Floats) -> int:
    """As far as the signs allow. Returns the position of the active column that reached zero, or -1."""
    factor, vectors, count = solver.factor, solver.vectors, solver.state[COUNT]
    step, blocking = 1.0, -1
    for position in range(count - 1, -1, -1):
        known = dot(factor, position, vectors, TARGET, position + 2, count + 1)
        target = vectors[TARGET, position + 1] = (factor[position, 0] - known) / factor[position, position + 1]
        column = solver.active[position]
        if target * sign[column] <= 0 and sign[column] != EITHER_SIGN:
            reach = beta[column] / (beta[column] - target) if beta[column] != 0 else 0.0
            if reach <= step:
                step, blocking = reach, position
    for position in range(count):
        column = solver.active[position]
        beta[column] += step * (vectors[TARGET, position + 1] - beta[column])
        if position == blocking or (beta[column] * sign[column] < 0 and sign[column] != EITHER_SIGN):
            beta[column] = 0.0
    return blocking


@compiled
def _steepest(solver: Solver, sign: Floats, width: int) -> tuple[int, float]:
    """The allowed column outside the fit along which the RSS falls fastest, and that slope."""
    entering, steepest = -1, -math.inf
    for column in range(1, width):
        gradient = solver.vectors[GRADIENT, column]
        slope = abs(gradient) if sign[column] == EITHER_SIGN else gradient * sign[column]
        if (slope > steepest) & (sign[column] != 0) & (solver.is_active[column] == 0):
            entering, steepest = column, slope
    return entering, steepest
