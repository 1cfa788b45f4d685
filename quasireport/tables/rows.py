"""Finding the rows under the header that are not data: empty rows, repeated headers, notes and totals."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError
from quasireport.tables.cells import ColumnCells
from quasireport.tables.grid import Grid

_LAST_ROWS = 100
_NOTE = re.compile(
    r"[#*†※©]|```|\(\d+ rows|(sources?|notes?|n\.?b\.?|источник|примечани[ея]|出典|出所|注\d?|備考)\s*[:：.)）]",
    re.IGNORECASE,
)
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


def find_other_rows(grid: Grid, columns: list[ColumnCells], marks: list[str], keep_summaries: bool) -> dict[str, Bools]:
    """The rows to skip, under the name of the Reading's field that counts them."""
    empty = np.logical_and.reduce([cells.blank for cells in columns])
    # A row whose only fields were cut off is not empty.
    empty[[row for row, (_, length) in grid.ragged.items() if length > len(columns)]] = False
    repeated = _repeated_headers(grid.names, columns)
    notes = _notes(grid, columns, empty) & ~repeated
    totals = np.zeros_like(empty) if keep_summaries else _totals(columns, marks, ~(empty | repeated | notes))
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
    if len(named) < 2 or not all(cells.has_text for _, cells in named):
        return np.zeros(len(columns[0].column), bool)
    found = np.ones(len(columns[0].column), bool)
    for name, cells in named:
        found &= found.any() and cells.matching(rf"(?i:\Q{_literal(name)}\E)")
    # Where no column is numeric, a row that spells the names may be data.
    return found & any(cells.is_number.any() for cells in columns)


def _literal(text: str) -> str:
    return text.replace(r"\E", r"\E\\E\Q")


def _notes(grid: Grid, columns: list[ColumnCells], empty: Bools) -> Bools:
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


def _totals(columns: list[ColumnCells], marks: list[str], data: Bools) -> Bools:
    """Rows that summarise others. A label is not enough, since Total is also a firm and Max a name."""
    totals = np.zeros(len(data), bool)
    numeric = [(cells, mark) for cells, mark in zip(columns, marks, strict=True) if cells.is_numeric]
    if not numeric or np.count_nonzero(data) < 3:
        return totals
    values = [cells.numbers(mark) for cells, mark in numeric]
    any_label = (data & _labelled(columns, "|".join([_SUM, *_STATISTICS]))).any()
    sums = np.flatnonzero(any_label and data & _labelled(columns, _SUM))
    plain = data.copy()
    plain[sums] = False
    # Other summaries come once each and at the end. Anywhere else, Average or N is a level.
    found = {pattern: np.flatnonzero(plain & _labelled(columns, pattern)) for pattern in _STATISTICS if any_label}
    statistics = {int(rows[0]): _STATISTICS[pattern] for pattern, rows in found.items() if len(rows) == 1}
    last = len(plain) - 1
    while last >= 0 and (last in statistics or not plain[last]):
        plain[last], last = False, last - 1
    labelled = data & ~plain
    if labelled.any() and plain.any():
        totals[sums] = _labelled_sums(sums, values, plain, last)
        for row, statistic in statistics.items():
            known = [(column[row], column[plain & np.isfinite(column)]) for column in values]
            agree = [_shows(cell, statistic(rest)) for cell, rest in known if cell == cell and len(rest) > 1]
            totals[row] = row > last and bool(agree) and all(agree)
        # In a block of summaries, one that is proven vouches for those under it.
        totals[last:] |= labelled[last:] & np.logical_or.accumulate(totals[last:])
        _refuse_unproven(columns, values, plain, np.flatnonzero(labelled & ~totals), last, sums)
    if plain.any() and not totals.any():
        totals[last] = _is_bare_sum(last, columns, values, plain)
    return totals


def _labelled(columns: list[ColumnCells], pattern: str) -> Bools:
    return np.logical_or.reduce([cells.matching(f"(?i:({pattern})[:：.]?)") for cells in columns])


def _shows(cells: Floats | float, exact: Floats | float) -> Bools:
    """Whether cells hold a value, as rounded to the decimals that they show."""
    with np.errstate(invalid="ignore", over="ignore"):
        step = np.select([np.round(cells, places) == cells for places in range(7)], 0.1 ** np.arange(7))
        return np.abs(np.subtract(cells, exact)) <= 0.51 * step + 1e-6 * np.abs(exact)


def _labelled_sums(rows: np.ndarray, values: list[Floats], plain: Bools, last: int) -> Bools:
    """Which of the rows labelled as sums add up the table, or the rows between them and a neighbour."""
    agreeing, filled = np.zeros((2, len(rows)), int)
    for column in values:
        running = np.cumsum(np.where(plain & np.isfinite(column), column, 0.0))
        blocks = np.diff(running[rows], prepend=0, append=running[-1])
        cells = column[rows]
        agrees = _shows(cells, running[-1]) | _shows(cells, blocks[:-1]) | _shows(cells, blocks[1:])
        agreeing += agrees & (cells != 0)
        filled += np.abs(cells) > 0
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
            if _shows(column[row], column[:row].sum(where=above)):
                addends = column[:row][above]
                # Terms of both signs, or just a few, can add up to the next by chance.
                exact = np.isclose(column[row], addends.sum(), rtol=1e-9, atol=0)
                beyond = abs(column[row]) > np.abs(addends).max(initial=0)
                enough = np.count_nonzero(addends) >= (3 if gaps else 5)
                agreeing += bool(enough and (beyond or (exact and column[row] % 1 != 0)))
    return 2 * agreeing >= filled and agreeing >= (1 if gaps and agreeing == filled else 2)
