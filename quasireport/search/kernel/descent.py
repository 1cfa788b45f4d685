"""Good models by local search, so that the tree starts with something to beat.

The current model is held as a swept Gram matrix, of which only the rows of its own columns, the response's row and
the diagonal are kept. From these, the effect of exchanging one column for another takes a few multiplications.
Nothing here is trusted: `offer` works out the residual of each model again.
"""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.kernel.compiling import compiled, entry_point, subroutine
from quasireport.search.kernel.incumbents import Incumbents, SearchArrays, cutoff, describe, offer
from quasireport.search.kernel.vectors import add_multiple, set_multiple

_SMALLEST_PIVOT = 1e-11
_SMALLEST_GAIN = 1e-13
_MOST_PASSES = 12


class Tableau(NamedTuple):
    gram: Floats
    rows: Floats
    diagonal: Floats
    swept: Bools
    picks: Ints
    """(2, G) The current model, and the one to return to."""


def new_tableau(gram: Floats, picks: Ints) -> Tableau:
    count = len(gram)
    return Tableau(gram, np.empty((count, count)), np.empty(count), np.zeros(count, dtype=bool), np.array([picks] * 2))


@entry_point
def descend(arrays: SearchArrays, best: Incumbents, tableau: Tableau, kicks: Ints, ceilings: Ints) -> None:
    """At each step, force in a column (unless it is -1), descend under the ceiling, and go back if that did not pay."""
    picks, response = tableau.picks, len(tableau.gram) - 1
    groups = picks.shape[1]
    offer(arrays, best, picks[0])
    # Sweeping afresh clears the rounding errors of earlier calls.
    for column in range(response + 1):
        tableau.swept[column] = False
        tableau.diagonal[column] = tableau.gram[column, column]
    set_multiple(tableau.rows, response, 1.0, tableau.gram, response, 0, response + 1)
    for group in range(groups):
        picks[0, group] = -1
        _move(arrays, tableau, group, picks[1, group])

    for step in range(len(kicks)):
        kick, least, pinned = kicks[step], math.inf, -1
        for group in range(groups):
            if arrays.starts[group] <= kick < arrays.starts[group + 1]:
                pinned = group
        for stage in range(3 if kick >= 0 else 1):
            if stage == 1:
                _move(arrays, tableau, pinned, -1 if picks[0, pinned] == kick and arrays.optional[pinned] else kick)
            _exchange(arrays, tableau, ceilings[step], pinned if stage == 1 else -1)
            size, level, penalty = describe(arrays, picks[0])
            score = math.sqrt(max(tableau.diagonal[response] - _SMALLEST_GAIN, 0.0)) * math.exp(penalty)
            if score < cutoff(best, size, level):
                offer(arrays, best, picks[0])
            if stage == 0 or score < least - _SMALLEST_GAIN:
                least = score
                for group in range(groups):
                    picks[1, group] = picks[0, group]
        for group in range(groups):
            _move(arrays, tableau, group, picks[1, group])


@compiled
def _exchange(arrays: SearchArrays, tableau: Tableau, ceiling: int, pinned: int) -> None:
    """Give each group but the pinned one in turn its best option, until none changes."""
    picks, y = tableau.picks, len(tableau.gram) - 1
    groups, size, unchanged = picks.shape[1], describe(arrays, picks[0])[0], 0
    for turn in range(_MOST_PASSES * groups):
        group = turn % groups
        if unchanged == groups:
            break
        unchanged += 1
        if group == pinned:
            continue
        start, stop, current = arrays.starts[group], arrays.starts[group + 1], picks[0, group]
        width = stop - start if arrays.joint[group] else 1
        others = size - width if current >= 0 else size
        if width > 1:
            # A factor's first column holds most of its worth. If that does not settle it, the other way is tried.
            penalty = arrays.penalty[start] + arrays.size_penalty[others + width] - arrays.size_penalty[others]
            if tableau.swept[start]:
                least = tableau.diagonal[y] - tableau.rows[start, y] ** 2 / tableau.rows[start, start]
                if not arrays.optional[group] or tableau.diagonal[y] + _SMALLEST_GAIN < least * math.exp(-2 * penalty):
                    continue
            choice, before = start, tableau.diagonal[y]
            _move(arrays, tableau, group, start if current < 0 else -1)
            without, within = max(before, tableau.diagonal[y]), min(before, tableau.diagonal[y])
        else:
            choice, without, within = _best_column(arrays, tableau, group, ceiling)
        if arrays.optional[group]:
            penalty = arrays.penalty[choice] + arrays.size_penalty[others + width] - arrays.size_penalty[others]
            if not max(within, 0.0) + _SMALLEST_GAIN < without * math.exp(-2 * penalty):
                choice = -1
        _move(arrays, tableau, group, choice)
        size = others + width if choice >= 0 else others
        if choice != current:
            unchanged = 1


@compiled
def _best_column(arrays: SearchArrays, tableau: Tableau, group: int, ceiling: int) -> tuple[int, float, float]:
    """The group's best column under the ceiling, or -1; the RSS without the group; and the RSS with that column."""
    rows, current, y = tableau.rows, tableau.picks[0, group], len(tableau.gram) - 1
    present = current >= 0 and tableau.swept[current]
    # Taking the current column out adds a multiple of its row to every other. If there is none, that multiple is 0.
    source = current if present else y
    inverse = -1 / rows[current, current] if present else 0.0
    without = tableau.diagonal[y] + rows[source, y] * rows[source, y] * inverse
    choice, gain, least = -1, 0.0, math.inf
    for column in range(arrays.starts[group], arrays.starts[group + 1]):
        if arrays.level[column] > ceiling:
            continue
        weight, own = rows[source, column] * inverse, column == source
        square = inverse if own else tableau.diagonal[column] + weight * rows[source, column]
        product = rows[source, y] * inverse if own else rows[y, column] + weight * rows[source, y]
        # A redundant column is chosen only for want of another.
        saved = product * product / square if square > _SMALLEST_PIVOT else -0.5
        score = (without - saved) * (math.exp(2 * arrays.penalty[column]) if arrays.penalty[column] else 1.0)
        straighter = choice >= 0 and arrays.level[column] < arrays.level[choice]
        if score < least + (_SMALLEST_GAIN if straighter else -_SMALLEST_GAIN):
            choice, gain, least = column, saved, score
    return choice, without, without - max(gain, 0.0)


@subroutine
def _move(arrays: SearchArrays, tableau: Tableau, group: int, pick: int) -> None:
    """Change one group's pick. A column that the others determine is left unswept."""
    current = tableau.picks[0, group]
    if pick == current:
        return
    tableau.picks[0, group] = pick
    for entering in range(2):
        first = pick if entering else current
        if first >= 0:
            for column in range(first, arrays.starts[group + 1] if arrays.joint[group] else first + 1):
                if tableau.diagonal[column] > _SMALLEST_PIVOT if entering else tableau.swept[column]:
                    _sweep(tableau, column)


@subroutine
def _sweep(tableau: Tableau, pivot: int) -> None:
    """Put a column into the regression, or take it out."""
    rows, swept, count = tableau.rows, tableau.swept, len(tableau.gram)
    entering = not swept[pivot]
    if entering:
        set_multiple(rows, pivot, 1.0, tableau.gram, pivot, 0, count)
        for column in range(count):
            if swept[column]:
                add_multiple(rows, pivot, -tableau.gram[pivot, column], rows, column, 0, count)
        for column in range(count):
            if swept[column]:
                rows[pivot, column] = rows[column, pivot]
        rows[pivot, pivot] = tableau.diagonal[pivot]
    inverse = 1 / rows[pivot, pivot]
    swept[pivot] = False
    for column in range(count):
        if swept[column] or column == count - 1:
            factor = rows[pivot, column] * inverse
            add_multiple(rows, column, -factor, rows, pivot, 0, count)
            rows[column, pivot] = factor if entering else -factor
    for column in range(count):
        tableau.diagonal[column] -= rows[pivot, column] * rows[pivot, column] * inverse
    set_multiple(rows, pivot, inverse, rows, pivot, 0, count)
    rows[pivot, pivot] = tableau.diagonal[pivot] = -inverse
    swept[pivot] = entering
