"""Finding the header among title rows, group names, labels and units."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd

from quasireport.errors import InputError
from quasireport.tables.cells import PADDING, ColumnCells
from quasireport.tables.grid import RawTable, ReadRequest, Row, check_size, option

HEAD_ROWS = 300
_MOST_HEADER_ROWS = 6
_BASE_UNIT = (
    r"[kcmdnµμuMGh]?(m|g|s|l|L|t|W|Wh|J|Pa|N|V|A|Hz|K|mol|bar|cal|B)|h|hrs?|d|y|yrs?|min|sec|in|ft|mi|yd|oz|ha|[CF]"
    r"|(?i:lbs?|gal|psi|atm|mmhg|mp[gh]|kph|rpm|hp|pp[mb]|btu|db|pcs|pct|usd|eur|gbp|jpy|rub|deg ?[cf]?|percent"
    r"|(unit|day|week|month|year|hour|minute|second|pound|ton|tonne|degree|dollar|euro|count|met(er|re)|mile)s?)"
    r"|[кмсМГ]?(м|г|с|л|т|Вт|Па|Дж|кал)|(ч|мин|сут|шт|чел|руб|дн|дни|дней|лет|год|тыс|млн|град)\.?"
    r"|[千万]?[円人個件]|[日年月度分秒歳回台]|時間|°.?|º.?|[%‰℃℉㎡㎏㎜㎝$€£¥₽]"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|[-–—]|(1/)?(({_BASE_UNIT})(\^?-?[1-4²³])?([/·*. ]+|$))+")
_BRACKETS = r"^[(\[](.*)[)\]]$|^[-–—]$"
_DASHES = {"-", "–", "—"}
_RULE = re.compile(r"[-=_:+| ]*[-=]{3}[-=_:+| ]*")


class Head:
    """The first rows of a table, with what each holds in the columns that are numeric further down."""

    def __init__(self, rows: Sequence[Row], na: Sequence[str] = ()) -> None:
        self.rows = rows
        lengths = np.array([len(row) for row in rows], dtype=int)
        inside = np.arange(lengths.max(initial=0)) < lengths[:, None]
        cells = ColumnCells(pd.Series([cell for row in rows for cell in row], dtype=object), na)
        self.filled, self.is_number, is_word = np.zeros((3, *inside.shape), dtype=bool)
        self.filled[inside], self.is_number[inside], is_word[inside] = ~cells.blank, cells.is_number, cells.is_word
        self.occupied = np.flatnonzero(self.filled.any(axis=1))
        # The last rows with numbers are the likeliest to be data, and show what data looks like.
        body = np.flatnonzero(self.is_number.any(axis=1))
        body = (body if len(body) else self.occupied)[-50:]
        self.width = Counter(lengths[body].tolist()).most_common(1)[0][0] if len(body) else 0
        self.regularity = np.mean(lengths[body] == self.width) if len(body) else 0.0
        body = body[lengths[body] == self.width]
        self.numeric = self.is_number[body].sum(axis=0) > is_word[body].sum(axis=0)
        self.numbers = self.is_number[:, self.numeric].sum(axis=1)
        self.words = is_word[:, self.numeric].sum(axis=1)
        self.used = self.filled[body].any(axis=0)
        self.span = self.filled[:, self.used].sum(axis=1)
        usual = np.median(self.span[body]) if len(body) else 0
        self.wide = (self.span >= min(2, max(usual, 1))) & (2 * self.span > usual)

    def text(self, row: int) -> list[str]:
        return [as_name(cell) for cell in self.rows[row]]

    def over_numbers(self, row: int) -> list[str]:
        """A row's filled cells in the numeric columns."""
        return [cell for cell, numeric in zip(self.text(row), self.numeric, strict=False) if cell and numeric]

    def find_names(self) -> int | None:
        """The row of column names, or None if the table starts with data.

        The first row of words is taken, unless it and all else above a lower one could be titles or export details.
        """
        wide = np.flatnonzero(self.wide).tolist()
        if not wide or not self.numeric.any():
            return next((row for row in wide if len(self.rows[row]) >= self.width), int(self.occupied[0]))
        names = None
        data: list[int] = []
        for row in wide:
            if not (self.words[row] or (not data and self._counts_columns(row))):
                data.append(row)
            elif data:
                if not self._are_details(data, names, row):
                    break
                names, data = row, []
            elif names is None or self._is_caption(names, row):
                names = row
            elif self.is_ambiguous(row) and not self.wide[names + 1 : row].any():
                raise InputError(
                    f"Rows {names + 1} and {row + 1} both look like column names. "
                    f"Say which one is, such as {option('header_row', names + 1)}."
                )
        if names is None and (above := wide[0] - 1) >= 0:
            # Names over few of the columns are still names, unless they start at the left like a title.
            return above if self.words[above] and not self.filled[above, self.used.argmax()] else None
        return names

    def _are_details(self, rows: list[int], names: int | None, lower: int) -> bool:
        """Whether rows such as "Runs, 25" belong to a preamble: narrower than a lower header, or set apart."""
        above = rows if names is None else [names, *rows]
        labelled = not self.is_number[rows, 0].any() and len(rows) < int(np.count_nonzero(self.numbers)) / 2
        apart = not self.span[rows[-1] : lower].all() and self.text(lower) not in map(self.text, above)
        return labelled and (apart or self.span[above].max() < self.span[lower]) and self._is_unlike_data(lower)

    def _is_caption(self, upper: int, lower: int) -> bool:
        """Whether the upper of two rows with words is a title, a comment or the names of groups of columns."""
        cells = [cell for cell in self.text(upper) if cell]
        if self.is_rule(lower):
            return False
        if not self._is_unlike_data(lower):
            return bool(self.span[upper] + 1 < self.span[lower])
        # The first column does not count, since that of row names often has no name.
        covered = (self.filled[[upper, lower]] & self.numeric)[:, 1:].sum(axis=1)
        remark = cells[0].startswith("#") or cells[0].endswith(":") or len(self.rows[upper]) > self.width + 1
        apart = self.span[lower] >= self.span[upper] and not self.span[upper:lower].all()
        partial = self.span[upper] < self.span[lower] or len(set(cells)) < len(cells) or self.numbers[upper] > 0
        merged = any(cell and cell == under for cell, under in zip(self.text(upper), self.text(lower), strict=False))
        merged = merged and not self.has_phrases(lower)
        return covered[0] < covered[1] or ((remark or apart or partial or merged) and not self.is_units(lower))

    def _counts_columns(self, row: int) -> bool:
        """Whether a row of numbers names the columns: years, or 0, 1, 2 as pandas writes them."""
        if row + 1 >= len(self.rows):
            return False
        names, under = self.over_numbers(row), self.over_numbers(row + 1)
        years, years_under = (
            all(re.fullmatch(r"(1[7-9]|2[01])\d\d", cell) for cell in cells) for cells in (names, under)
        )
        if years and not years_under:
            return len(names) > 1 and all(a < b for a, b in pairwise(names))
        return len(names) > 2 and names == [str(index) for index in range(len(names))]

    def _is_unlike_data(self, row: int) -> bool:
        """Whether a row has no number, and no word that the data repeats in the same column."""
        cells = self.text(row)
        below = [self.rows[other] for other in np.flatnonzero(self.numbers).tolist() if other > row]
        repeated = (a and a != "-" and a == b for other in below for a, b in zip(cells, other, strict=False))
        return self.numbers[row] == 0 and not any(repeated)

    def is_units(self, row: int) -> bool:
        cells = self.over_numbers(row)
        known = [cell for cell in cells if len(cell) < 40 and _UNIT.fullmatch(cell)]
        if not set(known) - _DASHES:  # "no unit" throughout, unless the row names a case whose values are missing
            return bool(known) and set(self.text(row)) <= {"", *_DASHES}
        return 2 * len(known) > len(cells) and self._is_unlike_data(row)

    def could_be_units(self, row: int) -> bool:
        """Whether every numeric column has a word of its own in this row, as a stray entry would not."""
        return len(set(self.over_numbers(row))) > 1 and self.words[row] > 1 and self._is_unlike_data(row)

    def has_phrases(self, row: int) -> bool:
        """Whether a row holds questions or descriptions, too long to be names or units."""
        return any(len(cell.split()) > 2 or len(cell) > 24 or cell.endswith(("?", "？")) for cell in self.text(row))

    def is_ambiguous(self, row: int) -> bool:
        """Whether a row of words under the names could be the names instead. A third row shows that it is not."""
        if not self.could_be_units(row) or self.is_units(row) or self.is_rule(row) or self.has_phrases(row):
            return False
        return not any(self.is_heading(int(below)) for below in self.occupied[self.occupied > row][:1])

    def is_heading(self, row: int) -> bool:
        """Whether a row has words over numeric columns, and nothing that passes for data, as <LOD would."""
        values = any(re.match(r"[<>≤≥\d]", cell) for cell in self.text(row))
        return bool(self.words[row]) and not values and not self.is_rule(row) and self._is_unlike_data(row)

    def is_rule(self, row: int) -> bool:
        return _RULE.fullmatch(" ".join(self.text(row))) is not None


def find_header(rows: Sequence[Row], options: ReadRequest) -> RawTable:
    """The names, units and start of the data, found in the first rows. The caller fills in the columns."""
    head = Head(rows, options.na)
    if len(head.occupied) == 0:
        raise InputError("There is no table in it, only empty cells. Check that it was saved in full.")
    check_size(0, head.width)
    if options.header_row and options.header_row - 1 not in head.occupied:
        raise InputError(
            f"Row {options.header_row} is empty or past the end, so it cannot be the header. "
            "Count rows from 1 at the top of the file, empty ones included."
        )
    row = head.find_names() if options.header_row is None else options.header_row - 1
    if row is None or row < 0:
        start = int(head.wide.argmax()) if row is None else 0
        while start and head.numbers[start - 1] and len(rows[start - 1]) == head.width:
            start -= 1  # data with many gaps
        titles = int((head.occupied < start).sum())
        return RawTable([""] * head.width, [], {"has_header": False, "title_rows": titles}, start=start)
    return _header_at(head, row, given=bool(options.header_row))


def _header_at(head: Head, row: int, *, given: bool) -> RawTable:
    """The names, and the rows of words between them and the numbers: units, labels, and any others."""
    names, start = head.text(row), row + 1
    under: list[int] = []
    for below in head.occupied[head.occupied > row][:_MOST_HEADER_ROWS].tolist():
        if not head.is_rule(below):
            describes = head.could_be_units(below) and (given or not head.is_ambiguous(below))
            continues = (under or _repeated(names)) and head.is_heading(below)
            if not (describes or continues or head.is_units(below)):
                break
            under.append(below)
        start = below + 1
    lone = given and len(under) == 1 and not head.has_phrases(under[0])
    units_row = next((below for below in under if lone or head.is_units(below)), None)
    units = [] if units_row is None else [re.sub(_BRACKETS, r"\1", unit) for unit in head.text(units_row)]
    others = [below for below in under if below != units_row]
    labels = head.text(others[0]) if others and others[0] == under[0] and not _repeated(names) else []
    above = [other for other in head.occupied[head.occupied < row].tolist() if head.span[other] > 1]
    for other in [*under, *above[:-_MOST_HEADER_ROWS:-1]]:
        if _repeated(names) or other == row - 1:
            joined = _joined(names, head.text(other), above=other < row)
            others += [other] * (other < row and joined != names)
            names = joined
    facts = {"units_rows": int(units_row is not None), "header_rows": len(others)}
    facts["title_rows"] = int((head.occupied < start).sum()) - 1 - sum(facts.values())
    return RawTable(names, [], facts, units, labels, start=start)


def _repeated(names: list[str]) -> set[str]:
    return {name for name, count in Counter(names).items() if name and count > 1}


def _joined(names: list[str], cells: list[str], *, above: bool) -> list[str]:
    """The names, completed from another row where they are missing or repeated. A group's name runs to the right."""
    repeated, group, joined = _repeated(names), "", []
    for name, cell in zip_longest(names, cells[: len(names)], fillvalue=""):
        group = cell or group
        both = f"{group} {name}" if above else f"{name} {cell}"
        joined.append(both.strip() if name in repeated else name or cell)
    return joined


def as_name(cell: object) -> str:
    """A cell as one line of text."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return re.sub(r" *[\r\n]+ *", " ", str(cell).strip(PADDING))
