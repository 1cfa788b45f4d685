"""Finding the rows under the header that are not data: empty rows, repeated headers, notes and totals."""

import re

import numpy as np
import pyarrow.compute as pc

from quasireport.arrays import Bools
from quasireport.errors import InputError
from quasireport.tables.cells import ColumnCells
from quasireport.tables.grid import RawTable
from quasireport.tables.totals import find_totals

_LAST_ROWS = 100
_NOTE = re.compile(
    r"[#*†※©]|```|\(\d+ rows|(sources?|notes?|n\.?b\.?|источник|примечани[ея]|出典|出所|注\d?|備考)\s*[:：.)）]",
    re.IGNORECASE,
)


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
    if len(named) < 2 or not all(cells.has_text for _, cells in named):
        return np.zeros(len(columns[0].column), bool)
    found = np.ones(len(columns[0].column), bool)
    for name, cells in named:
        found &= found.any() and cells.matching(rf"(?i:\Q{_literal(name)}\E)")
    # Where no column is numeric, a row that spells the names may be data.
    return found & any(cells.is_number.any() for cells in columns)


def _literal(text: str) -> str:
    return text.replace(r"\E", r"\E\\E\Q")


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
