"""What a column is: numbers, a factor, or no predictor at all, as an identifier or a copy of the response is."""

import math
import re
from collections import Counter
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError
from quasireport.sample.account import LeftOut, Notice
from quasireport.sample.table import Levels, Table, level_name, loosely
from quasireport.tables import LIMIT, MARKERS, mostly_numbers

_FEW_LEVELS = 30
_FEW_STEPS = 15
_IDENTIFIER = re.compile(
    r"(unnamed.*|no\.?|nr\.?|n°|№|#|obs|case|index|row ?(names?|number)?|(.*[ _.])?id|номер|番号)",
    re.IGNORECASE,
)
# Names under which whole numbers are labels even when they repeat, as "case" and "index" are not.
_KEY = re.compile(
    r"(?i:(.*[ _.])?(id|zip|fips)|id[ _.].*|(zip|post(al)?)[ _.]?code|.*(コード|番号)|код( .*)?"
    r"|(subj(ect)?|patient|participant|respondent|person|customer|household|record)[ _.]?(id|no\.?|nr|num(ber)?)?)"
    r"|.*[a-z]I[dD]"
)
_CLOCK = re.compile(r"(.*[ _.])?(year|yy|month|mm?|week|day|dd|hour|hh|min(ute)?|sec(ond)?)s?", re.IGNORECASE)
_SERIAL = re.compile(r"\b(no|nr|num|number|serial|sample|record|observation)\.?$", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}[-/]\d\d|\d\d/\d{4}|\d{4}年\d{1,2}月(\d{1,2}日)?"
    rf"|(\d{{1,2}}[-/. ]+)?{_MONTH}[-/ ]+(\d{{1,2}},? +)?\d{{2,4}}"
)
_TIME = r"\d{1,2}[:.]\d\d([:.]\d\d(\.\d+)?)? ?([ap]m|z|[-+]\d\d:?\d\d)?"
_DATE_OR_TIME = re.compile(rf"([a-z]+, )?({_DAY})([ t]{_TIME})?|{_TIME}", re.IGNORECASE)
_BAND = re.compile(r"\d+ ?([-–]|to) ?\d+|\d+ ?(\+|(or|and) \w+)|(over|under|\w+ than|[>≥]=?) ?\d+", re.IGNORECASE)
_WITH_SIGN = re.compile(r"([^\d\s]{1,4}) ?\d[\d,. ]*[.,]\d+|-?\d[\d,. ]*?\s?([^\d\s.,][^\d]{0,7})")
_MISSING_CODES = {-9.0, -99.0, -200.0, -999.0, -9999.0, -99999.0, -999.9, 999.0, 9999.0, 99999.0, 999.9}
_MOST_BANDS, _FEWEST_ROWS = 12, 30
# At the edge of a band, this many rows on each side must span less than the standard deviation within bands.
_NEAR = 6
_SHORTEST_NAME = 3
# A logarithm may have been rounded to two decimals.
_ROUNDING = 0.0051


class Read(NamedTuple):
    """A whole column, read as numbers or as levels."""

    name: str
    numbers: Floats | None = None
    levels: Levels | None = None

    @property
    def present(self) -> Bools:
        return self.levels.codes >= 0 if self.levels else np.isfinite(np.asarray(self.numbers))


def read_numbers(table: Table, name: str, role: str) -> Floats:
    """A column that has to be numeric, such as the response."""
    values, strays = table.numbers(name)
    if strays is None:
        return values
    if np.isnan(values).all() or not mostly_numbers(table.series(name)):
        example = table.series(name).iloc[int(strays.argmax())]
        raise InputError(
            f"The {role} '{name}' is not numeric: it holds values such as '{example}'. "
            "Choose a column of numbers, or code this one as numbers."
        )
    raise _stray_error(table, name, strays, "")


def read_predictor(table: Table, name: str, *, categorical: bool, chosen: bool) -> Read | LeftOut:
    """A predictor in its natural role. One that the analyst has `chosen` is never left out in silence."""
    if not chosen and (identifier := _identifier(table, name)):
        return identifier
    if table.dtype(name).kind in "fiu" and not categorical:
        return Read(name, numbers=table.numbers(name)[0])
    column = table.series(name)
    if categorical or column.dtype == "category" or column.dtype.kind == "b":
        levels = table.levels(name)
        return Read(name, levels=levels) if categorical or chosen else _as_factor(name, levels)
    if column.dtype.kind in "Mm":
        return _date(name, chosen)
    values, strays = table.numbers(name)
    if strays is None and pd.api.types.infer_dtype(column) != "boolean":
        return Read(name, numbers=values)
    if strays is not None and not np.isnan(values).all() and mostly_numbers(column) and not _is_scale(column, strays):
        raise _stray_error(
            table, name, strays, f" If it is a category, pass --categorical '{name}' or use C() in a formula."
        )
    levels = table.levels(name)
    examples = levels.names[:: max(1, len(levels.names) // 50)]
    if sum(_DATE_OR_TIME.fullmatch(text) is not None for text in examples) > 0.8 * len(examples):
        return _date(name, chosen)
    outcome = Read(name, levels=levels) if chosen else _as_factor(name, levels)
    if isinstance(outcome, Read):
        _refuse_two_spellings(name, levels, table.row_numbers)
    elif signs := _attached(examples):
        return LeftOut(name, "attached", others=signs)
    return outcome


def _attached(texts: list[str]) -> tuple[str, ...]:
    """The units or signs that keep a column from being numbers, as in 12.5 kg. S001 is a name instead."""
    found = [match for text in texts if (match := _WITH_SIGN.fullmatch(text))]
    signs = tuple(dict.fromkeys(match[1] or match[2] for match in found))
    return signs if len(found) > 0.8 * len(texts) and len(signs) <= 3 else ()


def _identifier(table: Table, name: str) -> LeftOut | None:
    """A column of labels that look like numbers: padded with zeros, or under a name such as patient_id."""
    is_key = _KEY.fullmatch(name)
    if table.dtype(name).kind in "fiu":
        if not is_key:
            return None
        values = table.series(name).dropna().to_numpy(np.float64)
        if (count := len(pd.unique(values))) < 3 or (np.floor(values) != values).any():
            return None
        return LeftOut(name, "row_number" if count == len(values) else "identifier")
    texts, some = Counter[str](), table.series(name).array[:: max(1, len(table) // 2000)]
    for cell, times in Counter(np.asarray(some, dtype=object)[~some.isna()].tolist()).items():
        if (text := level_name(cell)) not in ("", *MARKERS):
            texts[text] += times
    count, cells, whole = len(texts), texts.total(), sum(texts[text] for text in texts if text.isdecimal())
    padded = any(re.fullmatch(r"0\d+|\d{16,}", text) for text in texts) and not _CLOCK.fullmatch(name)
    serial = _IDENTIFIER.fullmatch(name) and count == cells
    keyed = is_key and all(re.search(r"\d", text) and "." not in text for text in texts)
    return LeftOut(name, "identifier") if count >= 3 and (keyed or ((serial or padded) and 2 * whole > cells)) else None


def _is_scale(column: pd.Series, strays: Bools) -> bool:
    """Whether a column is a short scale with bands or recurring words among its steps: 1, 2, 3-5, 6+, many."""
    words = column[strays].astype(str).value_counts()
    words = words[~words.index.str.match("[<≤]")]  # by itself, that is a detection limit
    meant = [_BAND.fullmatch(str(word)) or (count >= 5 and str(word)[0].isalpha()) for word, count in words.items()]
    return column.nunique() <= min(_FEW_STEPS, column.count() // 3) and bool(meant) and all(meant)


def _refuse_two_spellings(name: str, levels: Levels, rows: Ints) -> None:
    """'Yes' and 'yes' are one level, but the genotypes 'AA' and 'aa' are two, and only the analyst knows which."""
    spellings: dict[str, str] = {}
    for code, level in enumerate(levels.names):
        if (other := spellings.setdefault(loosely(level).removesuffix("."), level)) != level:
            raise InputError(
                f"Column '{name}' has both '{other}' and '{level}' (row {rows[(levels.codes == code).argmax()]}). "
                f"Spell them alike. If they are two levels, pass --categorical '{name}' or use C() in a formula."
            )


def _as_factor(name: str, levels: Levels) -> Read | LeftOut:
    present = levels.codes[levels.codes >= 0]
    count = len(np.unique(present))
    if count > min(_FEW_LEVELS, max(2, len(present) // 3)):
        return LeftOut(name, "names", count)
    return Read(name, levels=levels)


def _date(name: str, chosen: bool) -> LeftOut:
    if chosen:
        raise InputError(
            f"'{name}' holds dates or times. Make a trend of it with --derive \"trend=years(`{name}`)\", "
            f"or pass --categorical '{name}'."
        )
    return LeftOut(name, "date")


def _stray_error(table: Table, name: str, strays: Bools, other_remedy: str) -> InputError:
    row, cell = table.row_numbers[strays.argmax()], table.series(name).iloc[int(strays.argmax())]
    others = f" ({strays.sum() - 1:,} more cells are not numbers either)" if strays.sum() > 1 else ""
    remedy = f"Correct the cell or, if it means a missing value, pass --na '{cell}'."
    if re.fullmatch(rf"{LIMIT}\s*[\d.,]+", str(cell)):
        remedy = (
            "That is a value beyond a detection limit, and to drop such rows would bias the fit. To put half of a "
            "lower limit in its place, pass --below-limit 0.5 (below_limit=0.5 in read_table)."
        )
    elif re.fullmatch(rf"{LIMIT}.*|(?i:n\.?d\.?|bdl|lo[dq])", str(cell)):
        remedy = "If that is a value beyond a detection limit, write the limit, as in <0.5, and pass --below-limit 0.5."
    elif re.search(r"\d", str(cell)):
        remedy = "Correct the cell, leaving only its number."
    return InputError(f"Column '{name}' holds numbers, but row {row} has '{cell}'{others}. {remedy}{other_remedy}")


def numbers_the_rows(read: Read, rows: Ints) -> bool:
    """Whether a column counts the rows, or is named as an identifier and never repeats."""
    name, values = read.name, read.numbers
    if values is None or len(values) < 3 or not values[0].is_integer():
        return False
    if _IDENTIFIER.fullmatch(name):
        present = values[np.isfinite(values)]
        return bool((present % 1 == 0).all()) and len(np.unique(present)) == len(present)
    # A column called x is a predictor, however regular its values.
    counts = rows[0] - values[0] in (0, 1) or bool(_SERIAL.search(name))
    return counts and not re.fullmatch(r"[xX]\d*", name) and bool((np.diff(values) == np.diff(rows)).all())


def is_constant(low: float, high: float) -> bool:
    """Values that differ only by rounding, such as 0.3 and 0.1 + 0.2, are one value."""
    return high - low <= 1e-15 * max(abs(low), abs(high))


def missing_code(name: str, values: Floats, low: float, high: float) -> Notice | None:
    """A customary code for 'missing' that sits alone at one end of the column."""
    for code in _MISSING_CODES & {low, high}:
        others = values[values != code]
        least, most = others.min(), others.max()
        if most > least and (code < 0 <= least or max(least - code, code - most) > most - least):
            return Notice(name, "missing_code", code, len(values) - len(others))
    return None


def is_on_another_scale(read: Read, response: Read) -> bool:
    """Whether one is the other's logarithm, as lwage is of wage. If their names differ, it may be a real relation."""
    shorter, longer = sorted((read.name.casefold(), response.name.casefold()), key=len)
    if read.numbers is None or response.numbers is None or len(shorter) < _SHORTEST_NAME or shorter not in longer:
        return False
    both = read.present & response.present
    x, y = read.numbers[both], response.numbers[both]
    return len(x) > 2 and (is_logarithm(x, y) or is_logarithm(y, x))


def is_logarithm(logged: Floats, values: Floats) -> bool:
    """To base e, 10 or 2, of the values or of one more. What was written for ln 0 does not matter."""
    top = int(values.argmax())
    largest, its_log = float(values[top]), float(logged[top])
    for shift, unit in product((0, 1), (1, math.log(10), math.log(2))):
        # Checking one row first rules out nearly every pair quickly, and a wide table has thousands of pairs.
        if largest + shift <= 0 or abs(its_log - math.log(largest + shift) / unit) >= _ROUNDING:
            continue
        # A small value is close to its own ln(1 + value), and so would any near copy of it be.
        leeway = min(_ROUNDING, 0.05 * logged.std(), 0.1 * np.abs(logged - values).max())
        rows = values + shift > 0
        if rows.sum() > 2 and np.abs(logged[rows] - np.log(values[rows] + shift) / unit).max() < leeway:
            return True
    return False


class Bands:
    """The response cut into bands, as "low birth weight" is."""

    def __init__(self, response: Read) -> None:
        assert response.numbers is not None
        self._y, self._rows = response.numbers, np.flatnonzero(response.present)
        y = self._y[self._rows]
        self._lowest = self._rows[np.argpartition(y, 2)[:3]].tolist() if len(y) >= _FEWEST_ROWS else []

    @cached_property
    def _order(self) -> Ints:
        return self._rows[np.argsort(self._y[self._rows], kind="stable")]

    def are(self, read: Read) -> bool:
        """Whether the column is such a cut. Real groups leave sparse values between them, and a cut leaves none."""
        x = np.asarray(read.levels.codes if read.levels else read.numbers)
        if not self._lowest or not x[self._lowest[0]] == x[self._lowest[1]] == x[self._lowest[2]]:
            return False
        rows = self._order[read.present[self._order]]
        x, y = x[rows], self._y[rows]
        edges = np.flatnonzero(np.diff(x)) + 1
        if not 0 < len(edges) < _MOST_BANDS or len(np.unique(x)) <= len(edges) or (y[edges] == y[edges - 1]).any():
            return False
        spread = np.sqrt(sum(len(band) * band.var() for band in np.split(y, edges)) / len(y))
        inner = edges[(edges >= _NEAR) & (edges <= len(y) - _NEAR)]
        return bool((y[inner + _NEAR - 1] - y[inner - _NEAR] < spread).any())
