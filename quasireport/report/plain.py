"""Results as plain data, for an analyst's templates.

A study file may name a folder of templates, and both may come from a stranger. So a template never holds an object of
ours or of a library. It holds values, and views that give more values. What is not handed over here cannot be reached,
neither by a call nor as another call's argument.
"""

import datetime
import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Undefined
from jinja2.runtime import Macro
from jinja2.sandbox import SecurityError
from markupsafe import Markup

_VALUES = (type(None), bool, int, float, str, Markup, datetime.date, Macro)
# What a table offers beside its columns.
_TABLE_PARTS = {"index", "columns", "values", "name", "shape", "empty", "loc", "iloc", "at", "get", "head", "tail"}
_TABLE_PARTS |= {"items", "iterrows", "itertuples", "tolist", "to_dict", "sort_values"}
_TABLE_PARTS |= {"round", "abs", "min", "max", "mean", "median", "sum"}
# The methods of these modules word, lay out or look up. Those of any other take no argument from a template.
_TAKE_ARGUMENTS = ("quasireport.report.", "quasireport.language.", "quasireport.models.model", "quasireport.contest.")


def plain(value: Any) -> Any:
    """What a template gets in place of `value`."""
    if type(value) in _VALUES or isinstance(value, View | Undefined):
        return value
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, os.PathLike | datetime.datetime):
        return str(value)
    if _is_ours(value) or _is_table(value) or (isinstance(value, tuple) and hasattr(value, "_fields")):
        return View(value)
    if type(value).__module__.startswith("statsmodels."):  # the figures of `model.result`, without its methods
        return View(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    return _withheld(type(value).__name__)


def original(value: Any) -> Any:
    """What a template's value stands for."""
    if type(value) in (list, tuple):
        return type(value)(map(original, value))
    return value._source if isinstance(value, View) and not inspect.isroutine(value._source) else value


class View:
    """The public attributes and the items of one object, as plain data. Jinja's sandbox hides the object itself."""

    def __init__(self, source: Any) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        source = self._source
        if name.startswith("_") or not hasattr(source, name):
            raise AttributeError(name)
        if _is_table(source):
            if name not in _TABLE_PARTS:
                return (
                    self[name] if isinstance(source, pd.DataFrame | pd.Series) and name in source else _withheld(name)
                )
            found = getattr(source, name)
            return _reading(found) if callable(found) and name not in ("loc", "iloc") else plain(found)
        return plain(getattr(source, name))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        home = getattr(self._source, "__module__", "")
        if not _is_ours(self._source) or ((arguments or keywords) and not home.startswith(_TAKE_ARGUMENTS)):
            raise SecurityError("a template can read results, but not compute with them")
        return _reading(self._source)(*arguments, **keywords)

    def __getitem__(self, key: Any) -> Any:
        return plain(self._source[original(key)])

    def __iter__(self) -> Iterator[Any]:
        return map(plain, self._source)

    def __contains__(self, item: Any) -> bool:
        return original(item) in self._source

    def __len__(self) -> int:
        return len(self._source)

    def __bool__(self) -> bool:
        return bool(len(self) if _is_table(self._source) else self._source)

    def __eq__(self, other: object) -> bool:
        return self._source is original(other) or (self._source == original(other)) is True

    def __hash__(self) -> int:
        return hash(self._source)

    def __str__(self) -> str:
        return str(self._source)


def _reading(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return plain(function(*original(arguments), **{name: original(value) for name, value in keywords.items()}))

    return call


def _is_ours(value: Any) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return not isinstance(value, type) and str(home).startswith("quasireport.")


def _is_table(value: Any) -> bool:
    """A table, a column, or the `loc` of either."""
    return isinstance(value, pd.DataFrame | pd.Series | pd.Index | np.ndarray) or type(value).__name__.endswith(
        ("LocIndexer", "AtIndexer")
    )


def _withheld(name: str) -> Undefined:
    return Undefined(f"'{name}' is not plain data, so templates do not get it", exc=SecurityError)
