"""The listed functions. Each is written bare or after `np.`, and means what it does in NumPy or pandas."""

import datetime
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from quasireport.expressions.values import (
    among,
    by_level,
    dates,
    days,
    from_pandas,
    is_column,
    is_date,
    is_text,
    negation,
    numbers,
    sortable,
    truth,
)
from quasireport.limits import MAX_FACTOR_LEVELS
from quasireport.tables.dates import Dates

Pins = dict[str, Any]


class Function(NamedTuple):
    apply: Callable[..., Any]
    kind: Literal["rowwise", "statistic", "other_rows", "option", "own"] = "rowwise"
    """An option, such as a contrast, may be named without brackets. An own function is a Python caller's."""
    learn: Callable[..., Pins] | None = None
    """Takes the arguments as written, and gives the keywords with which `apply` treats any rows as it does these."""
    learns_from: int | None = 1
    """How many of those arguments are data, which `apply` gets too. None means all."""


def _unary(function: np.ufunc) -> Function:
    return Function(lambda x: function(numbers(x)))


def _binary(function: np.ufunc) -> Function:
    return Function(lambda x, y: function(numbers(x), numbers(y)))


def _present(x: Any) -> Any:
    x = np.atleast_1d(numbers(x))
    if np.isnan(x).all():
        raise ValueError("it has no values")
    return x[~np.isnan(x)]


def _statistic(function: Callable[..., Any]) -> Function:
    return Function(lambda x: float(function(_present(x))), "statistic")


def _extreme(name: str, x: Any) -> Any:
    """The minimum or maximum. A date is returned as text, so that it can be saved in a fitted expression."""
    if not is_date(x):
        return float(getattr(_present(x), name)())
    found = dates(x)
    row = getattr(found.instants, f"arg{name}")()
    zone = datetime.timezone(found.clock[row] - found.instants[row]) if found.zoned else None
    return found.clock[row].tz_localize(zone).isoformat()


def _spread(function: Callable[..., Any], usual: int) -> Function:
    def apply(x: Any, axis: int = 0, *, ddof: int = usual) -> float:
        if axis != 0:
            raise ValueError("a column has only the axis 0. For the degrees of freedom, write ddof=1")
        return float(function(pd.Series(_present(x)), ddof=whole(ddof, 0, 1)))

    return Function(apply, "statistic")


def whole(value: Any, least: int, most: int) -> int:
    if not (isinstance(value, int | float) and least <= value <= most and value == int(value)):
        raise ValueError(f"a whole number from {least:,} to {most:,} is needed, not {str(value)[:20]}")
    return int(value)


def _clip(x: Any, lower: Any = None, upper: Any = None) -> Any:
    return np.clip(
        numbers(x), -np.inf if lower is None else numbers(lower), np.inf if upper is None else numbers(upper)
    )


def _where(condition: Any, yes: Any, no: Any) -> Any:
    met = numbers(truth(condition))
    if not (is_text(yes) and is_text(no)):
        return np.where(np.isnan(met), np.nan, np.where(met == 1, numbers(yes), numbers(no)))[()]
    chosen = np.where(met == 1, np.asarray(yes, dtype=object), np.asarray(no, dtype=object))
    return from_pandas(np.where(np.isnan(met), np.array(None), chosen)[()])


def _text(x: Any, integers: bool = False) -> pd.Categorical:
    """All numbers are floats here, so the grammar says which were `integers`, to be written as 10 and not 10.0."""
    x, written = pd.Categorical(_column(x)), "{:.0f}".format if integers else str
    return pd.Categorical(by_level(x, lambda levels: np.array([*map(written, levels)], dtype=object), None))


def _column(x: Any) -> Any:
    if getattr(x, "ndim", 0) != 1:
        raise ValueError("a column is needed")
    return x


def _series(x: Any, by: Any, order: Any) -> Any:
    """The column, split by `by`, as it stands or sorted by `order`. A row that lacks either is in no series."""
    frame = pd.DataFrame({"x": _column(x), "by": 0 if by is None else _column(by)})
    if order is not None:
        frame = frame.assign(order=sortable(_column(order))).dropna(subset=["by", "order"])
        if (tied := frame.duplicated(["by", "order"])).any():
            raise ValueError(
                f"row {tied.idxmax() + 1} has the same time as an earlier one, so their order is unknown. "
                "Name the column that tells the series apart, with --groups or by="
            )
        frame = frame.sort_values("order")
    return frame.groupby("by", observed=True)["x"]


def _lag(x: Any, periods: int = 1, *, by: Any = None, order: Any = None) -> Any:
    """The value `periods` rows earlier in the row's own series."""
    if isinstance(x, Dates):
        return x.take(np.nan_to_num(_lag(np.arange(len(x.clock)), periods, by=by, order=order), nan=-1).astype(int))
    return from_pandas(_series(x, by, order).shift(whole(periods, -(10**9), 10**9)).reindex(range(len(x))))


def _running_sum(x: Any, *, by: Any = None, order: Any = None) -> Any:
    return from_pandas(_series(numbers(x), by, order).cumsum().reindex(range(len(x))))


def _difference(x: Any, periods: int = 1, *, by: Any = None, order: Any = None) -> Any:
    x = days(x) if is_date(x) else numbers(x)
    return x - _lag(x, periods, by=by, order=order)


def _date_part(name: str, date: Any) -> Any:
    if not (found := dates(date)).dated and name != "hour":
        raise ValueError("these are times of day, with no date")
    part = np.asarray(getattr(found.clock, name), dtype=np.float64)
    return part if is_column(date) else part[0]


def _date_name(part: str, first: int, names: tuple[str, ...], date: Any) -> pd.Categorical:
    codes = np.nan_to_num(_date_part(part, _column(date)) - first, nan=-1).astype(np.int64)
    return pd.Categorical.from_codes(codes, pd.Index(names))


def _cut(x: Any, bins: list[float], right: bool = True, labels: Any = None, include_lowest: bool = False) -> Any:
    whole(len(bins) - 1, 1, MAX_FACTOR_LEVELS)
    return from_pandas(pd.cut(numbers(x), bins, right, labels, include_lowest=include_lowest))


def _learn_cut(x: Any, bins: Any, right: bool = True, labels: Any = None, include_lowest: bool = False) -> Pins:
    if not np.ndim(bins):
        bins = pd.cut(numbers(x), whole(bins, 1, MAX_FACTOR_LEVELS), right, retbins=True)[1]
    return {"bins": bins, "right": right, "labels": labels, "include_lowest": include_lowest}


def _learn_quantile_cut(x: Any, q: Any, labels: Any = None) -> Pins:
    shares = q if isinstance(q, list) else np.linspace(0, 1, whole(q, 1, MAX_FACTOR_LEVELS) + 1)
    return {"bins": np.quantile(_present(x), shares), "labels": labels, "include_lowest": True}


def _standardize(x: Any, *, mean: Any, sd: Any) -> Any:
    # Splines have several columns, each with its own mean.
    x = x if np.ndim(x) == 2 else numbers(x)
    return (x - np.reshape(mean, x.shape[1:])) / np.reshape(sd, x.shape[1:])


def _learn_standardize(x: Any, center: bool = True, rescale: bool = True, ddof: int = 0) -> Pins:
    x = x if np.ndim(x) == 2 else _present(x)
    return {
        "mean": x.mean(axis=0) if center else np.zeros(x.shape[1:]),
        "sd": x.std(axis=0, ddof=whole(ddof, 0, 1)) if rescale else np.ones(x.shape[1:]),
    }


_UNARY = """log log2 log10 log1p exp exp2 expm1 sqrt cbrt square reciprocal abs absolute fabs sign negative floor ceil
    trunc rint sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh radians deg2rad"""
_BINARY = "maximum minimum power add subtract multiply divide mod hypot arctan2"
DATE_PARTS = ("year", "quarter", "month", "day_of_week", "hour")
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
YEAR = 365.2425

FUNCTIONS: dict[str, Function] = {
    **{name: _unary(getattr(np, name)) for name in _UNARY.split()},
    **{name: _binary(getattr(np, name)) for name in _BINARY.split()},
    **dict.fromkeys(("I", "asarray", "array"), Function(lambda x: x)),
    "ln": _unary(np.log),
    "round": Function(lambda x, decimals=0: np.round(numbers(x), whole(decimals, -300, 300))),
    "clip": Function(_clip),
    "where": Function(_where),
    "logical_and": Function(lambda x, y: truth(x) & truth(y)),
    "logical_or": Function(lambda x, y: truth(x) | truth(y)),
    "logical_not": Function(negation),
    "isin": Function(among),
    "isna": Function(lambda x: from_pandas(pd.isna(_column(x)))),
    "notna": Function(lambda x: negation(from_pandas(pd.isna(_column(x))))),
    "text": Function(_text),
    "to_numeric": Function(lambda x, errors="raise": numbers(x, coerce=errors == "coerce")),
    "days": Function(days),
    "years": Function(lambda date: 1970 + days(date) / YEAR),
    "month_name": Function(partial(_date_name, "month", 1, MONTH_NAMES)),
    "day_name": Function(partial(_date_name, "day_of_week", 0, DAY_NAMES)),
    **{name: Function(partial(_date_part, name)) for name in DATE_PARTS},
    **{name: Function(partial(_extreme, name), "statistic") for name in ("min", "max")},
    **{name: _statistic(getattr(np, name)) for name in ("mean", "median", "sum")},
    # pandas divides by n − 1, and NumPy by n.
    **{name: _spread(getattr(pd.Series, name), 1) for name in ("std", "var")},
    **{f"np.{name}": _spread(getattr(pd.Series, name), 0) for name in ("std", "var")},
    "quantile": Function(lambda x, q: np.quantile(_present(x), _constant(q)).tolist(), "statistic"),
    "percentile": Function(lambda x, q: np.percentile(_present(x), _constant(q)).tolist(), "statistic"),
    "center": Function(_standardize, learn=lambda x: _learn_standardize(x, rescale=False)),
    **dict.fromkeys(("standardize", "scale"), Function(_standardize, learn=_learn_standardize)),
    "cut": Function(_cut, learn=_learn_cut),
    "qcut": Function(_cut, learn=_learn_quantile_cut),
    **dict.fromkeys(("lag", "shift"), Function(_lag, "other_rows")),
    "diff": Function(_difference, "other_rows"),
    "cumsum": Function(_running_sum, "other_rows"),
    "rank": Function(lambda x: pd.Series(numbers(_column(x))).rank().to_numpy(), "other_rows"),
}

_METHODS = "min max mean median sum std var quantile abs round clip isin isna notna shift diff cumsum rank"
METHODS = frozenset(_METHODS.split())
"""Functions that may follow their column, as in x.max()."""

CONVERSIONS = {
    "astype('float64')": "to_numeric",
    "astype(float)": "to_numeric",
    "map(str)": "text",
    "astype(str)": "text",
    "to_numpy('object', na_value=None)": "I",
}
"""Methods that are accepted with exactly these arguments, and the function that each stands for."""

CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf, "nan": np.nan}


def _constant(value: Any) -> Any:
    if is_column(value):
        raise ValueError("a number or a list is needed, not a column")
    return value
