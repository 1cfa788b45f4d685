"""Responses that are not measurements: two outcomes, and counts."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError, first_few, unknown
from quasireport.sample.table import Table, level_name, loosely
from quasireport.tables import mostly_numbers

_AFFIRMATIVE = {"1", "true", "yes", "y", "да", "はい", "あり", "有"}
_ROWS_LISTED = 5
# In fewer rows, measurements such as 3, 4, 4 have two values by chance.
_FEWEST_ROWS = 8


class Outcomes(NamedTuple):
    """The two values of a yes/no response, as text. The model is of the event's probability."""

    other: str
    event: str

    def coded(self, table: Table, name: str) -> tuple[Floats, Bools]:
        """1 for the event, 0 for the other outcome and NaN elsewhere; and which cells hold some third value."""
        levels = table.levels(name)
        known = {_plain(self.other): 0.0, _plain(self.event): 1.0}
        values = np.array([*(known.get(_plain(level), np.nan) for level in levels.names), np.nan])[levels.codes]
        return values, np.isnan(values) & (levels.codes >= 0)


def _plain(level: str) -> str:
    """Yes and yes are one outcome, as are 1, 1.0 and TRUE."""
    text = loosely(level)
    with suppress(ValueError):
        text = f"{float(text):.15g}"
    return {"true": "1", "false": "0"}.get(text, text)


def find_outcomes(table: Table, name: str, event: object, *, required: bool) -> Outcomes | None:
    """None for numbers with more or fewer than two values, unless two outcomes are `required`."""
    kind = table.dtype(name).kind
    required |= event is not None
    if kind in "Mm" or (not required and _has_many_values(table, name)):
        return None
    levels = table.levels(name)
    sizes = np.bincount(levels.codes[levels.codes >= 0], minlength=len(levels.names))
    spellings: dict[str, list[int]] = {}
    for code in np.flatnonzero(sizes).tolist():
        spellings.setdefault(_plain(levels.names[code]), []).append(code)
    groups = list(spellings.values())
    names = [levels.names[max(codes, key=lambda code: sizes[code])] for codes in groups]
    if len(names) == 2:
        measured = kind in "fiu" and set(spellings) != {"0", "1"}
        if measured and not required and sizes.sum() < _FEWEST_ROWS:
            return None
        if event is None:
            return Outcomes(*(names[::-1] if _plain(names[0]) in _AFFIRMATIVE and _plain(names[1]) != "2" else names))
        if (wanted := _plain(level_name(event))) not in spellings:
            raise unknown(f"outcome of '{name}' called", level_name(event), names)
        return Outcomes(*sorted(names, key=lambda level: _plain(level) == wanted))
    words = table.numbers(name)[1] is not None and not mostly_numbers(table.series(name))
    if not names or not (required or (words and len(names) <= 3)):
        return None
    if len(names) == 1:
        raise single_outcome(name, names[0], int(sizes.sum()))
    first, second, *others = sorted(range(len(groups)), key=lambda index: -sizes[groups[index]].sum())
    odd = np.isin(levels.codes, [code for index in others for code in groups[index]])
    raise InputError(
        f"The response '{name}' {'is not numeric, and ' * words}has a third outcome beside '{names[first]}' and "
        f"'{names[second]}': '{levels.names[levels.codes[odd][0]]}' ({listed_rows(table.row_numbers[odd])}). "
        "A response holds numbers or two outcomes. Merge the others or, if one means a missing value, pass it to --na."
    )


def _has_many_values(table: Table, name: str) -> bool:
    if table.dtype(name).kind in "fiu":
        return len({value for value in table.numbers(name)[0][:200].tolist() if value == value}) > 12
    return table.series(name).head(200).nunique() > 12


def single_outcome(name: str, outcome: str, rows: int) -> InputError:
    return InputError(
        f"The response '{name}' is '{outcome}' in all {rows:,} rows used, so there is nothing to explain. "
        "Add rows with the other outcome."
    )


def not_counts(values: Floats) -> Bools:
    return (values < 0) | (values != np.floor(values))


def require_counts(name: str, values: Floats, rows: Ints) -> None:
    if (bad := not_counts(values)).any():
        raise InputError(
            f"The response '{name}' must be a count, a whole number from 0, and is {values[bad][0]:g} "
            f"({listed_rows(rows[bad])}). Correct it. For a rate, give the count and its --exposure; for a "
            "measurement, pass --family gaussian."
        )


def listed_rows(rows: Ints) -> str:
    return f"row{'s' * (len(rows) > 1)} {first_few(rows.tolist(), _ROWS_LISTED)}"
