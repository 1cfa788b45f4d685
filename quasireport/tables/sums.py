"""Rows that add up all the others, or a block next to them, whatever they are called.

With no label to go by, a row counts only if its agreement in several columns is too close to be chance. A sum that
matches a cell of 6,856 to the unit does so by chance about once in 6,856 times, and columns multiply their odds.
"""

from collections.abc import Iterator
from itertools import compress
from math import comb, prod

import numpy as np

from quasireport.arrays import Bools, Floats, Ints

_CHANCE = 1e-3
_LEADING_COLUMNS = 6
_LARGEST_ROWS = 10_000


def find_sums(columns: list[Floats], among: Bools, *, blocks: bool) -> Bools:
    """Which of some rows are sums. The search is repeated without those found, for a country above its regions."""
    found = np.zeros(np.count_nonzero(among), bool)
    table = [_addable(column if among.all() else column[among]) for column in columns]
    while len(table) > 1 and len(table[0]) > 1 and len(sums := _sums(table, blocks)):
        found[np.flatnonzero(~found)[sums]] = True
        table = [np.delete(column, sums) for column in table]
    return found


def _addable(column: Floats) -> Floats:
    ordinary = (column < 1e15) & (column > -1e15)
    return column if ordinary.all() else np.where(ordinary, column, 0)


def _rows(table: list[Floats], rows: Ints | slice) -> Floats:
    return np.array([column[rows] for column in table])


def _sums(table: list[Floats], blocks: bool) -> Ints:
    width, length = len(table), len(table[0])
    running = np.zeros((width, length + 1))
    for column, sums in zip(table, running, strict=True):
        np.cumsum(column, out=sums[1:])
    sample = _rows(table, slice(None, None, max(1, length // 2000)))
    steps = np.array([_resolution(column) for column in sample]) + 1e-15 * np.abs(running[:, -1])
    sure, likely, covered = set(), set(), np.zeros(length, bool)
    for leading in np.argsort(-np.abs(sample).mean(axis=1) / steps)[:_LEADING_COLUMNS]:
        for rows, low, high in _candidates(table[leading], running[leading], blocks):
            inside = (low <= rows) & (rows < high)
            cells, counts = _rows(table, rows), high - low - inside
            misses = np.abs(running[:, high] - running[:, low] - inside * cells - cells)
            # Each addend may have been rounded by itself, which gives a standard deviation of 0.29 steps each.
            agrees = (misses <= 0.9 * steps[:, None] * np.sqrt(counts + 1)) & (cells != 0) & (counts > 1)
            at_best = np.where(agrees, steps[:, None] / np.maximum(np.abs(cells), steps[:, None]), 1).prod(axis=0)
            for at in np.flatnonzero((agrees.sum(axis=0) > 1) & (at_best < 10 * _CHANCE)):
                row, stretch, agreeing = rows[at], np.arange(low[at], high[at]), agrees[:, at]
                addends = _rows(list(compress(table, agreeing)), stretch[stretch != row])
                chance = _chance(cells[agreeing, at], addends, steps[agreeing], width)
                # Any row might add up a block, and the block might end anywhere.
                chance *= 1 if inside[at] else counts[at]
                if counts[at] > 2 and chance * (1 if inside[at] else 2 * length) < _CHANCE:
                    sure.add(row)
                if chance < 10 * _CHANCE and not inside[at]:
                    likely.add(row)
                    covered[row] = covered[stretch] = True
    # Subtotals that divide up the table vouch for each other.
    return np.array(sorted(sure | likely if len(likely) > 1 and covered.mean() > 0.9 else sure), dtype=np.int64)


def _resolution(column: Floats) -> float:
    """The step that all values are multiples of: 0.1, or 1,000 for figures rounded to thousands."""
    for places in range(7):
        scaled = column * 10.0**places
        if np.abs(scaled - np.rint(scaled)).max() < 1e-6 and np.abs(scaled).max() < 2**53:
            return max(1, int(np.gcd.reduce(np.rint(scaled).astype(np.int64)))) / 10.0**places
    return 1e-7 * float(np.abs(column).mean())


def _candidates(column: Floats, running: Floats, blocks: bool) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Rows, each with the start and end of the stretch that it comes nearest to adding up in this column."""
    positive = column.min() >= 0
    sizes = column if positive else np.abs(column)
    yield np.array([sizes.argmax()]), np.array([0]), np.array([len(column)])
    if blocks and positive:
        rows = np.flatnonzero(
            sizes >= np.quantile(sizes[:: 1 + len(sizes) // 2000], max(0, 1 - _LARGEST_ROWS / len(sizes)))
        )
        for origin, direction in ((rows + 1, 1), (rows, -1)):
            target = running[origin] + direction * column[rows]
            end = np.searchsorted(running, target).clip(1, len(column))
            end -= target - running[end - 1] < running[end] - target
            yield rows, np.minimum(origin, end), np.maximum(origin, end)


def _chance(cells: Floats, addends: Floats, steps: Floats, width: int) -> float:
    """The chance that an ordinary row agrees so well with the sums of these addends, in so many of `width` columns."""
    chances, directions = [], list[Floats]()
    for cell, column, step in zip(cells, addends, steps, strict=True):
        if np.count_nonzero(column) < 2:
            continue
        step = max(step, _resolution(np.append(column[:2000], cell)), _resolution(np.array([cell, 1])))
        # A column that is nearly a multiple of another, as in portions of one dish, has little room to disagree.
        directions.append(column / np.linalg.norm(column))
        room = abs(cell) * np.sqrt(max(0, 1 - max(((directions[-1] @ d) ** 2 for d in directions[:-1]), default=0)))
        if (miss := 2 * abs(column.sum() - cell) + step) < room / 2:
            chances.append(miss / room)
    return prod(chances) * comb(width, len(chances)) if len(chances) > 1 else 1.0
