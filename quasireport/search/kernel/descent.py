"""Good models by local search, so that the tree starts with something to beat.

The current model is held as a swept Gram matrix, of which only the rows of its own columns, the response's row and
the diagonal are kept. From these, the effect of exchanging one column for another takes a few multiplications.
Nothing here is trusted: the archive works out the misfit of each model again.
"""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.kernel.archive import Archive, Design, offer, to_beat
from quasireport.search.kernel.compiling import compiled, entry_point, subroutine
from quasireport.search.kernel.vectors import add_multiple, set_multiple

_SMALLEST_PIVOT = 1e-11
_SMALLEST_GAIN = 1e-13
_MOST_PASSES = 12
_WEIGHT_OF_SLACK = 3.0


class Tableau(NamedTuple):
    gram: Floats
    rows: Floats
    diagonal: Floats
    swept: Bools
    picks: Ints
    """(2, G) The current model, and the one to return to."""
    merit: Floats
    """(levels, G) How much deciding each group should raise the bound under a ceiling, with its coefficient's sign.

    That is the RSS which the group saves in the best model, and a multiple of what a second column of it would save.
    """


def empty_tableau(design: Design) -> Tableau:
    count, groups = len(design.columns), len(design.joint)
    return Tableau(
        gram=design.columns @ design.columns.T,
        rows=np.empty((count, count)),
        diagonal=np.empty(count),
        swept=np.zeros(count, dtype=bool),
        picks=np.full((2, groups), -1, dtype=np.int64),
        merit=np.zeros((len(design.height), groups)),
    )


@entry_point
def climb(design: Design, archive: Archive, tableau: Tableau, kicks: Ints, ceilings: Ints) -> None:
    """At each step, force in a column (unless it is -1), descend under the ceiling, and go back if that did not pay."""
    picks, response = tableau.picks, len(tableau.gram) - 1
    groups = picks.shape[1]
    # Sweeping afresh clears the rounding errors of earlier calls.
    for column in range(response + 1):
        tableau.swept[column] = False
        tableau.diagonal[column] = tableau.gram[column, column]
    set_multiple(tableau.rows, response, 1.0, tableau.gram, response, 0, response + 1)
    for group in range(groups):
        pick = picks[0, group]
        picks[0, group] = -1
        _move(design, tableau, group, pick)

    for step in range(len(kicks)):
        kick, ceiling, best, pinned = kicks[step], ceilings[step], math.inf, -1
        for group in range(groups):
            if design.starts[group] <= kick < design.starts[group + 1]:
                pinned = group
        for stage in range(3 if kick >= 0 else 1):
            if stage == 1:
                _move(design, tableau, pinned, -1 if picks[0, pinned] == kick and design.optional[pinned] else kick)
            size = _descend(design, archive.handicap, tableau, ceiling, pinned if stage == 1 else -1)
            misfit, level = math.sqrt(max(tableau.diagonal[response] - _SMALLEST_GAIN, 0.0)), 0
            price = 0.0
            for group in range(groups):
                if picks[0, group] >= 0:
                    level = max(level, design.level[picks[0, group]])
                    price += design.price[picks[0, group]]
            score = misfit * archive.handicap[size] * math.exp(price)
            if size >= 0 and misfit < to_beat(archive, size, price, level):
                offer(design, archive, picks[0])
            if stage == 0 or score < best - _SMALLEST_GAIN:
                best = score
                for group in range(groups):
                    picks[1, group] = picks[0, group]
        for group in range(groups):
            _move(design, tableau, group, picks[1, group])


@compiled
def _descend(design: Design, handicap: Floats, tableau: Tableau, ceiling: int, pinned: int) -> int:
    """Give each group in turn its best option, until none changes. Returns the size, or -1 if a group has none."""
    picks, y = tableau.picks, len(tableau.gram) - 1
    groups, size, unchanged, complete = picks.shape[1], 0, 0, True
    for group in range(groups):
        if picks[0, group] >= 0:
            size += design.starts[group + 1] - picks[0, group] if design.joint[group] else 1
    for turn in range(_MOST_PASSES * groups):
        group = turn % groups
        if unchanged == groups:
            break
        unchanged += 1
        if group == pinned:
            continue
        start, stop, current = design.starts[group], design.starts[group + 1], picks[0, group]
        width = stop - start if design.joint[group] else 1
        others = size - width if current >= 0 else size
        if width > 1:
            # A factor's worth is found by trying the other way.
            choice, sign, slack, before = start, 1.0, 0.0, tableau.diagonal[y]
            _move(design, tableau, group, start if current < 0 else -1)
            without, within = max(before, tableau.diagonal[y]), min(before, tableau.diagonal[y])
        else:
            choice, without, within, sign, slack = _best_column(design, tableau, group, ceiling)
        if pinned < 0:
            tableau.merit[ceiling, group] = math.copysign(without - within + _WEIGHT_OF_SLACK * slack, sign)
        if design.optional[group]:
            growth = handicap[others + width] / handicap[others] * math.exp(design.price[choice])
            if not (max(within, 0.0) + _SMALLEST_GAIN) * growth * growth < without:
                choice = -1
        elif choice < 0:
            complete = False
        _move(design, tableau, group, choice)
        size = others + width if choice >= 0 else others
        if choice != current:
            unchanged = 1
    return size if complete else -1


@compiled
def _best_column(design: Design, tableau: Tableau, group: int, ceiling: int) -> tuple[int, float, float, float, float]:
    """The group's best column under the ceiling, or -1, with the other groups as they are.

    Also the RSS without the group and with that column, the column's sign, and what a second column would save.
    """
    rows, current, y = tableau.rows, tableau.picks[0, group], len(tableau.gram) - 1
    present = current >= 0 and tableau.swept[current]
    # Taking the current column out adds a multiple of its row to every other. If there is none, that multiple is 0.
    source = current if present else y
    inverse = -1 / rows[current, current] if present else 0.0
    without = tableau.diagonal[y] + rows[source, y] * rows[source, y] * inverse
    choice, gain, sign, slack, least = -1, -1.0, 1.0, 0.0, math.inf
    for column in range(design.starts[group], design.starts[group + 1]):
        if design.level[column] > ceiling:
            continue
        weight, own = rows[source, column] * inverse, column == source
        square = inverse if own else tableau.diagonal[column] + weight * rows[source, column]
        product = rows[source, y] * inverse if own else rows[y, column] + weight * rows[source, y]
        # A redundant column is chosen only for want of another.
        saved = product * product / square if square > _SMALLEST_PIVOT else -0.5
        if tableau.diagonal[column] > _SMALLEST_PIVOT:
            slack = max(slack, rows[y, column] * rows[y, column] / tableau.diagonal[column])
        straighter = choice >= 0 and design.level[column] < design.level[choice]
        score = (without - saved) * math.exp(2 * design.price[column])
        if score < least + (_SMALLEST_GAIN if straighter else -_SMALLEST_GAIN):
            choice, gain, sign, least = column, saved, product, score
    return choice, without, without - max(gain, 0.0), sign, slack


@compiled
def _move(design: Design, tableau: Tableau, group: int, pick: int) -> None:
    """Change one group's pick. A column that the others determine is left unswept."""
    current = tableau.picks[0, group]
    if pick == current:
        return
    tableau.picks[0, group] = pick
    for entering in range(2):
        first = pick if entering else current
        if first >= 0:
            for column in range(first, design.starts[group + 1] if design.joint[group] else first + 1):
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
