"""The kinds of value in an expression, and the operators on them.

A column is an array of numbers, a Categorical of text, a DatetimeIndex, or a BooleanArray. Where a date is needed,
text or a DatetimeIndex becomes `Dates`. A missing cell stays missing: a comparison with it is neither true nor false.
Arithmetic is in floats, so that 9**9**9 or a repeated text cannot exhaust the memory.
"""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import BooleanArray

from quasireport.symbols import Symbol
from quasireport.tables import parse_numbers
from quasireport.tables.dates import Dates, dates_of_numbers, months_or_numbers, read_dates

ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def is_column(value: Any) -> bool:
    return getattr(value, "ndim", 0) > 0


def is_text(value: Any) -> bool:
    return isinstance(value, str | pd.Categorical)


def from_pandas(value: Any) -> Any:
    """What pandas or NumPy returned, as one of the kinds above. Anything else is left as it is."""
    if isinstance(value, pd.DataFrame):
        return value.to_numpy(dtype=np.float64)
    if not is_column(value) or value.ndim > 1:
        return value
    if value.dtype.kind in "fiu":
        return np.asarray(value) if isinstance(value.dtype, np.dtype) else value.to_numpy(np.float64, na_value=np.nan)
    if value.dtype.kind == "M":
        return pd.DatetimeIndex(value)
    return pd.array(value, dtype="boolean") if value.dtype.kind == "b" else pd.Categorical(value)


def to_pandas(value: Any) -> Any:
    if isinstance(value, BooleanArray) and not value.isna().any():
        value = value.to_numpy(dtype=bool)
    return pd.Series(value) if getattr(value, "ndim", 0) == 1 else value


def by_level(value: pd.Categorical, convert: Callable[[pd.Index], Any], missing: Any) -> Any:
    return np.append(convert(value.categories), missing)[value.codes]


def numbers(value: Any, *, coerce: bool = False) -> Any:
    """One float, or a column of them. `coerce` takes text that is no number for a missing value."""
    if isinstance(value, Symbol):
        return value
    if isinstance(value, BooleanArray):
        return value.to_numpy(dtype=np.float64, na_value=np.nan)
    if isinstance(value, pd.Categorical):
        parsed, strays = parse_numbers(pd.Series(value.categories, dtype=object))
        if strays.any() and not coerce:
            raise ValueError(f"'{value.categories[strays.argmax()]}' is text, and a number is needed")
        return by_level(value, lambda _: parsed, np.nan)
    if isinstance(value, int | float | np.number | np.bool_):
        return np.float64(value)
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return value.astype(np.float64, copy=False)
    if isinstance(value, Dates | pd.DatetimeIndex):
        raise ValueError("a date is no number. Use days(date) or years(date)")
    raise ValueError("a number or one column of numbers is needed" + ", not text" * isinstance(value, str))


def dates(value: Any, order: str | None = None) -> Dates:
    """Text counts as dates only if it cannot be read two ways. A constant gives one date."""
    if isinstance(value, Dates | pd.DatetimeIndex):
        return value if isinstance(value, Dates) else Dates.stored(value)
    if isinstance(value, str):
        try:
            return read_dates([value])
        except ValueError:
            raise ValueError(f"'{value}' is no date, or can be read two ways. Write a date as 2024-01-31") from None
    if is_text(value) or (is_column(value) and pd.isna(value).all()):  # an empty column is read as numbers
        value = pd.Categorical(value)
        return read_dates(_distinct(value).tolist(), order).take(value.codes)
    if isinstance(value, np.ndarray) and (found := dates_of_numbers(value)) is not None:
        return Dates.stored(found)
    raise ValueError(
        "a date such as '2024-01-31' is needed, not a number. If these are a spreadsheet's serial numbers, format the "
        "cells as dates and save it again"
    )


def _distinct(text: Any) -> pd.Series:
    return pd.Series([text] if isinstance(text, str) else text.categories.astype(str), dtype=str)


def is_date(value: Any) -> bool:
    """Text that holds no number is taken for dates where arithmetic needs one or the other."""
    if is_text(value):
        strays = parse_numbers(_distinct(value).astype(object))[1]
        return bool(strays.size and strays.all())
    return isinstance(value, Dates | pd.DatetimeIndex)


def is_ordered(value: Any) -> bool:
    return isinstance(value, pd.Categorical) and bool(value.ordered)


def days(value: Any, *, by_clock: bool = False) -> Any:
    """Since the start of 1970."""
    times = dates(value).clock if by_clock else dates(value).instants
    counted = (times.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return counted if is_column(value) else counted[0]


def _in_days(*operands: Any) -> list[Any]:
    """Dates as days. If one has no time zone, all are taken by the clock as written, and otherwise in UTC."""
    by_clock = not all(dates(operand).zoned for operand in operands)
    return [days(operand, by_clock=by_clock) for operand in operands]


def sortable(value: Any) -> Any:
    """Numbers in the order of these dates, ordered levels or numbers."""
    if is_ordered(value):
        return np.where(value.codes < 0, np.nan, value.codes)
    return days(value) if is_date(value) else months_or_numbers(numbers(value))


def _level_positions(levels: list[str], value: Any) -> Any:
    found = {level: position for position, level in enumerate(levels)}
    if strange := [text for text in _distinct(value) if text not in found]:
        raise ValueError(f"'{strange[0]}' is none of the levels {' < '.join(levels)}")
    positions = [found[text] for text in _distinct(value)]
    return positions[0] if isinstance(value, str) else by_level(value, lambda _: positions, np.nan)


def truth(value: Any) -> Any:
    if isinstance(value, BooleanArray | bool | np.bool_):
        return value
    if is_column(value) and np.isin((x := numbers(value))[~np.isnan(x)], (0, 1)).all():
        return BooleanArray(x == 1, np.isnan(x))
    raise ValueError("a condition is needed. Put each comparison in brackets, as in (x > 1) & (z < 2)")


def negation(value: Any) -> Any:
    return ~truth(value) if is_column(value) else not truth(value)


def arithmetic(operator: type, left: Any, right: Any) -> Any:
    if operator is ast.Sub and (is_date(left) or is_date(right)):
        return np.subtract(*_in_days(left, right))
    if isinstance(left, BooleanArray) and isinstance(right, BooleanArray):
        if operator is ast.Add:  # R counts, and pandas takes it for 'or'
            raise ValueError("a sum of conditions can be read two ways. Write a | b, or count with 1 * a + 1 * b")
        if operator is ast.Mult:
            return left & right
    left, right = numbers(left), numbers(right)
    result = ARITHMETIC[operator](left, right)
    if not is_column(result) and np.isfinite([left, right]).all() and not np.isfinite(result):
        raise ValueError("this number is too large or undefined")
    return result


def comparison(operator: type, left: Any, right: Any) -> Any:
    if operator in (ast.In, ast.NotIn):
        found = among(left, right)
        return found if operator is ast.In else negation(found)
    if isinstance(left, Dates | pd.DatetimeIndex) or isinstance(right, Dates | pd.DatetimeIndex):
        left, right = _in_days(left, right)
    elif is_text(left) and is_text(right):
        if operator in (ast.Eq, ast.NotEq):
            return _unless_missing(COMPARISONS[operator](_texts(left), _texts(right)), left, right)
        if ordered := [*filter(is_ordered, (left, right))]:
            left, right = (_level_positions(_distinct(ordered[0]).tolist(), side) for side in (left, right))
        else:
            left, right = _in_days(left, right)
    left, right = numbers(left), numbers(right)
    if isinstance(left, Symbol) or isinstance(right, Symbol):
        return COMPARISONS[operator](left, right)
    return _unless_missing(COMPARISONS[operator](_as_typed(left, right), _as_typed(right, left)), left, right)


def _as_typed(cells: Any, constant: Any) -> Any:
    """In single precision 0.2 is stored as 0.200000003. Compared with the constant 0.2, such a cell is 0.2."""
    if is_column(constant) or constant % 1 == 0 or float(str(stored := np.float32(constant))) != constant:
        return cells
    return np.where(cells == np.float64(stored), constant, cells)[()]


def among(value: Any, choices: Any) -> Any:
    if not isinstance(choices, list) or not is_column(value):
        raise ValueError("'in' needs a column and a list, as in site in ['north', 'south']")
    if isinstance(value, pd.Categorical) and all(isinstance(choice, str) for choice in choices):
        return _unless_missing(by_level(value, lambda levels: levels.astype(str).isin(choices), False), value)
    if isinstance(value, Dates | pd.DatetimeIndex):
        value, *choices = _in_days(value, *choices)
    value, choices = numbers(value), [*map(numbers, choices)]
    return _unless_missing(np.isin(reduce(_as_typed, choices, value), choices), value)


def _texts(value: Any) -> Any:
    if isinstance(value, str):
        return np.array(value, dtype=object)
    return by_level(value, lambda levels: levels.astype(str).to_numpy(dtype=object), "")


def _unless_missing(result: Any, *operands: Any) -> Any:
    if not is_column(result):
        return bool(result)
    missing = np.zeros(len(result), dtype=bool)
    for operand in operands:
        missing |= pd.isna(operand)
    return BooleanArray(result, missing)
