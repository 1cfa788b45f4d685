"""Deriving columns, for a study and again for new rows."""

import ast
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from quasireport.errors import InputError, quoted
from quasireport.expressions import Expression
from quasireport.expressions.functions import DATE_PARTS
from quasireport.expressions.grammar import called
from quasireport.sample.account import DerivedColumn
from quasireport.sample.table import Table
from quasireport.tables import is_code
from quasireport.tables.dates import DATE_ORDER_KEY


def numeric_columns(expression: Expression, table: Table, rows: Any) -> tuple[str, ...]:
    """Those of its columns that hold numbers, whatever stray words stand outside these rows."""

    def is_numeric(name: str) -> bool:
        column = table.series(name)
        if column.dtype != object:
            return column.dtype.kind in "fiu"
        return pd.api.types.infer_dtype(column.iloc[rows]) in ("floating", "integer", "mixed-integer-float", "decimal")

    return tuple(filter(is_numeric, expression.columns))


def with_numbers(table: Table, names: Iterable[str], missing_codes: Sequence[float] = ()) -> Table:
    """These columns as floats. A cell that holds no number is missing."""
    for name in map(table.find, names):
        values = table.numbers(name)[0]
        table = table.with_column(name, np.where(is_code(values, missing_codes), np.nan, values))
    return table


def derive(
    name: str, expression: Expression, table: Table, series_by: Sequence[str | None], rows: Any, reason: str | None
) -> tuple[DerivedColumn, Table]:
    expression = in_series(expression, table, series_by)
    numeric = numeric_columns(expression, table, rows)
    inputs = with_numbers(table, numeric)
    fixed = expression.fitted_to(inputs)
    column = DerivedColumn(name, expression.text, fixed, tuple(n for n in numeric if n in fixed.columns), reason)
    return column, table.with_column(name, _values(fixed, inputs))


def with_parts(table: Table, parts: Mapping[str, Expression]) -> Table:
    """With a derived column for each of these parts of a formula, named by its text."""
    for name, expression in parts.items():
        if not table.has(name, exactly=True):
            table = _with_one_more(table, name, name, expression)
    return table


def with_derived(table: Table, texts: Mapping[str, str]) -> Table:
    """As if these expressions, by name, had been among the options."""
    for name, text in texts.items():
        table = _with_one_more(table, name, text, Expression.parse(text, table))
    table.preparation = replace(table.preparation, options=with_definitions(table.preparation.options, texts))
    return table


def with_definitions(options: Any, texts: Mapping[str, str]) -> Any:
    """With these expressions, by name, added to `derive`, which is a mapping or a list."""
    if isinstance(given := options.get("derive") or {}, Mapping):
        return options | {"derive": {**given, **texts}}
    return options | {"derive": [*dict.fromkeys([*given, *map("`{}`={}".format, texts, texts.values())])]}


def _with_one_more(table: Table, name: str, text: str, expression: Expression) -> Table:
    preparation, frequencies = table.preparation, table.frequencies
    rows = slice(None) if preparation.kept is None else preparation.kept
    column, table = derive(name, expression, table, preparation.series_by, rows, None)
    if called(expression.tree) in DATE_PARTS:  # so that the level is called 2, and not 2.0
        table = table.with_column(name, (part := table.series(name)).astype("Int64" if part.hasnans else np.int64))
    table.preparation = replace(preparation, derived=(*preparation.derived, replace(column, text=text)))
    table.frequencies = frequencies
    return table


def in_series(expression: Expression, table: Table, series_by: Sequence[str | None]) -> Expression:
    """With its lags tied to the study's groups and times."""
    if not expression.uses_other_rows:
        return expression
    return expression.in_series(*(name and table.find(name) for name in series_by))


def derive_again(
    derived: Sequence[DerivedColumn], table: Table, needed: Collection[str], missing_codes: Sequence[float] = ()
) -> Table:
    """New rows with the `needed` columns. One that they have already is kept if it is a lag or lacks its sources."""
    by_name = {column.name: column for column in derived}
    done: set[str] = set()

    def add(name: str, table: Table) -> Table:
        column = by_name.get(name)
        if column is None or name in done:
            return table
        done.add(name)
        expression, lacking = column.expression, lacking_sources(derived, table, name)
        if table.has(name, exactly=True) and (lacking or expression.uses_other_rows):
            return table
        if lacking or expression.uses_all_rows:
            cause = f"have no column {quoted(lacking)}" if lacking else "cannot continue a rank or a running sum"
            raise InputError(f"The model needs {column.definition}, and the new rows {cause}. Add it, or '{name}'.")
        for source in expression.columns:
            table = add(source, table)
        with_sources = with_numbers(table, column.numeric, missing_codes)
        return table.with_column(name, _values(expression, with_sources))

    for name in needed:
        table = add(name, table)
    return table


def lacking_sources(derived: Sequence[DerivedColumn], table: Table, name: str) -> list[str]:
    """The columns without which this table cannot give a derived one."""
    lacking: dict[str, list[str]] = {}
    for column in derived:
        absent = [source for source in column.expression.columns if not table.has(source, exactly=source in lacking)]
        lacking[column.name] = list(dict.fromkeys(root for source in absent for root in lacking.get(source, [source])))
    return lacking.get(name, [])


def remembered_date_order(derived: Sequence[DerivedColumn], table: Table) -> str | None:
    """The one order of the study's dates, for new rows that were given none."""
    orders = {order for column in derived for order in column.expression.orders.values() if isinstance(order, str)}
    return table.frame.attrs.get(DATE_ORDER_KEY, orders.pop() if len(orders) == 1 else None)


def derived_record(column: DerivedColumn) -> dict[str, Any]:
    fixed = column.expression
    record = {"name": column.name, "expression": column.text, "code": fixed.code}
    return record | {"columns": fixed.columns, "numeric": column.numeric, "orders": fixed.orders}


def derived_from_record(record: dict[str, Any]) -> DerivedColumn:
    fixed = Expression.restored(str(record["code"]), Table({str(name): [] for name in record["columns"]}))
    fixed = replace(fixed, orders=dict(record.get("orders", ())))
    return DerivedColumn(str(record["name"]), str(record["expression"]), fixed, tuple(map(str, record["numeric"])))


def _values(expression: Expression, table: Table) -> Any:
    if isinstance(expression.tree, ast.Name):  # another name for a column, which keeps its role
        return table.series(table.find(expression.tree.id)).array
    values = expression.evaluate(table)
    return values.to_numpy(dtype=bool) if values.dtype == "boolean" and not values.hasnans else values.array
