"""The kinds of value in an expression, and the operators on them.

A column is an array of numbers, a Categorical of text, a DatetimeIndex, or a BooleanArray. A missing cell stays
missing: a comparison with it is neither true nor false. Arithmetic is in floats, so no number or text can grow.
"""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import BooleanArray

from quasireport.expressions.calendar import date_readings
from quasireport.tables import parse_numbers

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
_DAY = pd.Timedelta(days=1)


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
        return pd.DatetimeIndex(value).tz_localize(None)
    return pd.array(value, dtype="boolean") if value.dtype.kind == "b" else pd.Categorical(value)


def to_pandas(value: Any) -> Any:
    if isinstance(value, BooleanArray) and not value.isna().any():
        value = value.to_numpy(dtype=bool)
    return pd.Series(value) if getattr(value, "ndim", 0) == 1 else value


def by_level(value: pd.Categorical, convert: Callable[[pd.Index], Any], missing: Any) -> Any:
    return np.append(convert(value.categories), missing)[value.codes]


def numbers(value: Any, *, coerce: bool = False) -> Any:
    """One float, or a column of them. `coerce` takes text that is no number for a missing value."""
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
    if isinstance(value, pd.DatetimeIndex):
        raise ValueError("a date is no number. Use days(date) or years(date)")
    raise ValueError("a number or one column of numbers is needed" + ", not text" * isinstance(value, str))


def dates(value: Any) -> Any:
    """Text counts as dates only if it cannot be read two ways."""
    if isinstance(value, pd.DatetimeIndex):
        return value
    if is_text(value):
        texts = _distinct(value)
        first, *others = date_readings(texts)
        if others and not first.equals(others[0]):
            raise ValueError(f"in '{texts[first != others[0]].iloc[0]}', day and month are unclear. Write 2024-01-31")
        return first[0] if isinstance(value, str) else first.take(value.codes, fill_value=pd.NaT)
    raise ValueError("a date such as '2024-01-31' is needed")


def _distinct(text: Any) -> pd.Series:
    return pd.Series([text] if isinstance(text, str) else text.categories.astype(str), dtype=str)


def is_date(value: Any) -> bool:
    """Text that holds no number is taken for dates where arithmetic needs one or the other."""
    if is_text(value):
        strays = parse_numbers(_distinct(value).astype(object))[1]
        return bool(strays.size and strays.all())
    return isinstance(value, pd.DatetimeIndex)


def days(value: Any) -> Any:
    """Since the start of 1970."""
    return np.asarray((dates(value) - pd.Timestamp(0)) / _DAY, dtype=np.float64)[()]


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
        return days(left) - days(right)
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
    if isinstance(left, pd.DatetimeIndex) or isinstance(right, pd.DatetimeIndex):
        left, right = days(left), days(right)
    elif is_text(left) and is_text(right):
        if operator in (ast.Eq, ast.NotEq):
            return _unless_missing(COMPARISONS[operator](_texts(left), _texts(right)), left, right)
        left, right = days(left), days(right)
    left, right = numbers(left), numbers(right)
    return _unless_missing(COMPARISONS[operator](left, right), left, right)


def among(value: Any, choices: Any) -> Any:
    if not isinstance(choices, list) or not is_column(value):
        raise ValueError("'in' needs a column and a list, as in site in ['north', 'south']")
    if isinstance(value, pd.Categorical) and all(isinstance(choice, str) for choice in choices):
        return _unless_missing(by_level(value, lambda levels: levels.astype(str).isin(choices), False), value)
    convert = days if isinstance(value, pd.DatetimeIndex) else numbers
    value = convert(value)
    return _unless_missing(np.isin(value, [convert(choice) for choice in choices]), value)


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
