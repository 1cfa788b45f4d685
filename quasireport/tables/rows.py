"""Finding the rows under the header that are not data: empty rows, repeated headers, notes and summaries."""

import re
from collections.abc import Callable, Iterator
from itertools import compress
from math import comb, prod
from typing import Any

import numpy as np
import pyarrow.compute as pc

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError
from quasireport.tables.cells import ColumnCells, matches
from quasireport.tables.grid import RawTable

_LAST_ROWS = 100
_NOTE = re.compile(
    r"[#*†※©]|```|\(\d+ rows|(sources?|notes?|n\.?b\.?|источник|примечани[ея]|出典|出所|注\d?|備考)\s*[:：.)）]",
    re.IGNORECASE,
)
_MOST_COLUMNS = 40
_END_ROWS = 1_000
_LABEL = "(?i:({})[:：.]?)"
_SUM = (
    r"(.* )?(sub-?)?totals?( .*)?|sum|summe|gesamt|totale|suma|somme|overall|all"
    r"|(итого?|всего)( .*)?|.* итог|сумма|.*[合総小集]計|計|σ"
)
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    r"mean|average|avg|mittelwert|moyenne|среднее( .*)?|平均値?": np.mean,
    r"median|медиана|中央値": np.median,
    r"s\.?d|st(d|andard)?\.? ?dev(iation)?|std|標準偏差": lambda values: np.std(values, ddof=1),
    r"min(imum)?|минимум|最小値?": np.min,
    r"max(imum)?|максимум|最大値?": np.max,
    r"count|n": len,
}
_CHANCE = 1e-3
_LEADING_COLUMNS = 6
_LARGEST_ROWS = 10_000


def find_other_rows(
    grid: RawTable, columns: list[ColumnCells], marks: list[str], keep_summaries: bool
) -> dict[str, Bools]:
    """The rows to skip, under the name of the Reading's field that counts them."""
    empty = np.logical_and.reduce([cells.blank for cells in columns])
    # A row whose only fields were cut off is not empty.
    empty[[row for row, (_, length) in grid.ragged.items() if length > len(columns)]] = False
    repeated = _repeated_headers(grid.names, columns)
    notes = _notes(grid, columns, empty) & ~repeated
    totals = np.zeros_like(empty) if keep_summaries else find_totals(columns, marks, ~(empty | repeated | notes))
    found = {"empty_rows": empty, "repeated_headers": repeated, "note_rows": notes, "totals_rows": totals}
    for row, (line, length) in grid.ragged.items():
        if not any(rows[row] for rows in found.values()):
            raise InputError(
                f"Line {line:,} has {length} {'field' if length == 1 else 'fields'}, but the table has "
                f"{len(columns)} columns. Give every row a field for each column, and put quotes around any "
                "that holds the separator. If the file was misjudged, pass --separator or --header-row "
                "(separator= or header_row= in Python)."
            )
    return found


def _repeated_headers(names: list[str], columns: list[ColumnCells]) -> Bools:
    named = [(name, cells) for name, cells in zip(names, columns, strict=True) if name]
    found = np.full(len(columns[0].column), len(named) > 1 and all(cells.has_text for _, cells in named))
    for name, cells in named:
        found &= found.any() and cells.by_row(pc.equal(pc.utf8_lower(cells.words), pc.utf8_lower(name)).to_numpy(False))
    # Where no column is numeric, a row that spells the names may be data.
    return found & (found.any() and any(cells.is_number.any() for cells in columns))


def _notes(grid: RawTable, columns: list[ColumnCells], empty: Bools) -> Bools:
    """Comment lines anywhere, and the remarks under the table."""
    ragged = np.zeros(len(empty), bool)
    ragged[list(grid.ragged)] = True
    notes = columns[0].by_row(
        pc.starts_with(columns[0].words, "#").to_numpy(zero_copy_only=False) & ~columns[0].markers
    )
    if notes.any() and len(columns) > 1:
        alone = np.logical_and.reduce([cells.blank for cells in columns[1:]])
        wordy = columns[0].is_numeric & ~np.logical_or.reduce([cells.is_number for cells in columns])
        notes &= ragged | alone | wordy
    else:
        notes &= columns[0].is_numeric
    if len(columns) == 1:
        return notes
    unsure: list[int] = []
    for row in range(len(empty) - 1, max(0, len(empty) - _LAST_ROWS), -1):
        if empty[row] or notes[row]:
            notes[unsure], unsure = True, []
            continue
        filled = [cells for cells in columns if not cells.blank[row]]
        first = (filled or columns)[0]
        numbers = sum(cells.is_number[row] for cells in filled)
        if not first.is_word[row]:
            break
        text = first.word(row)
        remark = numbers == 0 and (len(filled) == 1 or ragged[row])
        if _NOTE.match(text) and (ragged[row] or remark or (first.is_numeric and text.endswith(":"))):
            notes[[row, *unsure]], unsure = True, []
        elif remark and (ragged[row] or first.is_numeric or text.count(" ") > 3):
            notes[row] = True
        elif remark or (ragged[row] and 2 * numbers < len(filled)):
            unsure.append(row)  # perhaps a case with nothing measured: a note only under a gap or another note
        else:
            break
    return notes


def find_totals(columns: list[ColumnCells], marks: list[str], data: Bools) -> Bools:
    """Rows that summarise others. A label is not enough, since Total is also a firm and Max a name."""
    totals = np.zeros(len(data), bool)
    numeric = [(cells, mark) for cells, mark in zip(columns, marks, strict=True) if cells.is_numeric]
    if not numeric or np.count_nonzero(data) < 3:
        return totals
    values = [cells.numbers(mark) for cells, mark in numeric]
    worded = _with_labels(columns, values, data)
    sums = np.flatnonzero(_labelled(worded, _SUM, data))
    plain = data.copy()
    plain[sums] = False
    # Other summaries come once each and at the end. Anywhere else, Average or N is a level.
    found = {pattern: np.flatnonzero(_labelled(worded, pattern, plain)) for pattern in _STATISTICS if worded}
    statistics = {int(rows[0]): _STATISTICS[pattern] for pattern, rows in found.items() if len(rows) == 1}
    last = len(plain) - 1
    while last >= 0 and (last in statistics or not plain[last]):
        plain[last], last = False, last - 1
    labelled = data & ~plain
    # Subtotals of blocks are sought only if some column of text could have named them.
    totals[plain] = _unlabelled_sums(values[:_MOST_COLUMNS], plain, blocks=len(numeric) < len(columns))
    plain &= ~totals
    if labelled.any() and plain.any():
        totals[sums] = _labelled_sums(sums, values, plain, last)
        for row, statistic in statistics.items():
            known = [(column[row], column[plain & np.isfinite(column)]) for column in values]
            agree = [_agrees(cell, statistic(rest)) for cell, rest in known if cell == cell and len(rest) > 1]
            totals[row] = row > last and bool(agree) and all(agree)
        # In a block of summaries, the labelled rows under a proven one are summaries too.
        totals[last:] |= labelled[last:] & np.logical_or.accumulate((totals & labelled)[last:])
        _refuse_unproven(columns, values, plain, np.flatnonzero(labelled & ~totals), last, sums)
    if plain.any() and not totals.any():
        totals[last] = _is_bare_sum(last, columns, values, plain)
    return totals


def _with_labels(columns: list[ColumnCells], values: list[Floats], data: Bools) -> list[ColumnCells]:
    """The columns with a summary's label. A long list of names is searched only near its ends and in extreme rows."""
    pattern = _LABEL.format("|".join([_SUM, *_STATISTICS]))
    if any(cells.is_labels for cells in columns):
        rows = np.flatnonzero(data)
        largest = [(column == end.reduce(column)).argmax() for column in values for end in (np.fmin, np.fmax)]
        telling = np.r_[rows[:_END_ROWS], rows[-_END_ROWS:], largest]
    words = (cells.words.take(telling) if cells.is_labels else cells.words for cells in columns)
    return [cells for cells, some in zip(columns, words, strict=True) if matches(some, pattern).any()]


def _labelled(columns: list[ColumnCells], pattern: str, among: Bools) -> Bools:
    return among & np.logical_or.reduce([cells.matching(_LABEL.format(pattern)) for cells in columns], initial=False)


def _agrees(cells: Floats | float, exact: Floats | float) -> Bools:
    """Whether cells hold a value, as rounded to the decimals that they show."""
    with np.errstate(invalid="ignore", over="ignore"):
        step = np.select([np.round(cells, places) == cells for places in range(7)], 0.1 ** np.arange(7))
        return np.abs(np.subtract(cells, exact)) <= 0.51 * step + 1e-6 * np.abs(exact)


def _labelled_sums(rows: np.ndarray, values: list[Floats], plain: Bools, last: int) -> Bools:
    """Which of the rows labelled as sums add up the table, or the rows between them and a neighbour."""
    agreeing, filled, adding = np.zeros((3, len(rows)), int)
    several = np.diff(np.cumsum(plain)[rows], prepend=0, append=plain.sum()) > 1
    for column in values:
        running = np.cumsum(np.where(plain & np.isfinite(column), column, 0.0))
        blocks = np.diff(running[rows], prepend=0, append=running[-1])
        cells = column[rows]
        whole, above, below = (_agrees(cells, exact) & (cells != 0) for exact in (running[-1], blocks[:-1], blocks[1:]))
        agreeing += whole | above | below
        adding += whole | (above & several[:-1]) | (below & several[1:])
        filled += np.abs(cells) > 0
    if 4 * np.count_nonzero(adding) < len(rows):  # a row that merely equals its one neighbour is no sum
        return np.zeros(len(rows), bool)
    # A row for each group repeats the group's year or code, so agreement in one column is enough if all show it.
    if len(rows) > 2 and agreeing.all():
        return agreeing > 0
    proven = (agreeing > 0) & ((2 * agreeing >= filled) | (rows > last))
    return proven & (2 * proven.sum() > len(rows))


def _refuse_unproven(
    columns: list[ColumnCells], values: list[Floats], plain: Bools, rows: np.ndarray, last: int, sums: np.ndarray
) -> None:
    """Stop at a last row that is labelled like a summary and unlike the data, but does not add up."""
    if len(rows) == 0 or rows[0] < last:
        return
    row = rows[0]
    largest = row in sums and any(column[row] > np.fmax.reduce(column[plain]) for column in values)
    gaps = any(cells.blank[row] and not cells.blank[plain].any() for cells in columns)
    misplaced = any(cells.is_numeric and cells.is_word[row] for cells in columns)
    if largest or gaps or misplaced:
        label = next(cells.word(row) for cells in columns if cells.is_word[row])
        raise InputError(
            f"Row {np.count_nonzero(plain) + 1} ('{label}') looks like a summary, but its numbers do not follow "
            "from the rows above. Delete the row or, if it is data, give it another label."
        )


def _is_bare_sum(row: int, columns: list[ColumnCells], values: list[Floats], plain: Bools) -> bool:
    """Whether the last row adds up the others so well that it needs no label."""
    gaps = any(cells.blank[row] or (cells.is_numeric and cells.is_word[row]) for cells in columns)
    recent = slice(max(0, row - 1000), row)
    if not gaps and not any(abs(column[row]) > np.fmax.reduce(np.abs(column[recent]), initial=0) for column in values):
        return False
    agreeing = filled = 0
    for column in values:
        if abs(column[row]) > 0:
            filled += 1
            above = plain[:row] & np.isfinite(column[:row])
            if _agrees(column[row], column[:row].sum(where=above)):
                addends = column[:row][above]
                # Terms of both signs, or just a few, can add up to the next by chance.
                exact = np.isclose(column[row], addends.sum(), rtol=1e-9, atol=0)
                beyond = abs(column[row]) > np.abs(addends).max(initial=0)
                enough = np.count_nonzero(addends) >= (3 if gaps else 5)
                agreeing += bool(enough and (beyond or (exact and column[row] % 1 != 0)))
    return 2 * agreeing >= filled and agreeing >= (1 if gaps and agreeing == filled else 2)


def _unlabelled_sums(columns: list[Floats], among: Bools, *, blocks: bool) -> Bools:
    """Which of some rows add up all the others, or a block next to them, whatever they are called.

    With no label to go by, a row counts only if its agreement in several columns is too close to be chance. A sum that
    matches a cell of 6,856 to the unit does so by chance about once in 6,856 times, and columns multiply their odds.
    The search is repeated without the sums found, for a country above its regions.
    """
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
    # Several likely subtotals are accepted if their blocks together cover nearly the whole table.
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
        # A column that is nearly a multiple of another, as in portions of one dish, adds little evidence.
        directions.append(column / np.linalg.norm(column))
        room = abs(cell) * np.sqrt(max(0, 1 - max(((directions[-1] @ d) ** 2 for d in directions[:-1]), default=0)))
        if (miss := 2 * abs(column.sum() - cell) + step) < room / 2:
            chances.append(miss / room)
    return prod(chances) * comb(width, len(chances)) if len(chances) > 1 else 1.0
