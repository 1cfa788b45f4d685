"""Deriving columns and filtering rows, for a study and again for new rows. Rows keep their numbers."""

import ast
import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from quasireport.arrays import Bools
from quasireport.errors import InputError, prefixed, quoted
from quasireport.expressions import Expression
from quasireport.expressions.functions import DATE_PARTS
from quasireport.expressions.grammar import called, shortened, split_comment
from quasireport.options import FitOptions, PreparationOptions, only
from quasireport.sample.account import DerivedColumn, Preparation, RowFilter
from quasireport.sample.table import Table, level_name
from quasireport.sample.weights import read_frequencies
from quasireport.tables import is_code
from quasireport.tables.dates import DATE_ORDER_KEY, with_date_order

_DEFINITION = re.compile(r"\s*(?:`([^`]+)`|([^=<>!`]*[^=<>!`\s]))\s*=(?!=)(.*)", re.DOTALL)
_ROWS = re.compile(r"([0-9]{1,12})(?:[-–]([0-9]{1,12}))?")


def prepare(data: Any, options: FitOptions) -> Table:
    """Columns are derived from all rows, in the order given. Then rows are dropped, and then the conditions apply."""
    table = Table(data)
    table.frame = with_date_order(table.frame, options["date_order"])
    for name, order in (options["order"] or {}).items():
        table = _with_order(table, table.find(name), order)
    kept, none = np.ones(len(table), dtype=bool), np.zeros(len(table), dtype=bool)
    removals: list[tuple[Literal["drop_rows", "where"], str, Bools, Bools, str | None]] = []
    for text, reason in _row_lists(options["drop_rows"]):
        listed = _listed(text, len(table))
        removals.append(("drop_rows", text, kept & listed, none, reason))
        kept &= ~listed
    series_by = options["groups"], options["time"]
    derived: list[DerivedColumn] = []
    for option, name, text, reason in _definitions(options, table):
        if option != "derive" and (table.has(name) or not re.search(r"[-+*/(<>]|^\d+$", name)):
            continue  # a column, or a misspelled one
        with prefixed(f"In --{option}:" if name == text else f"In the derived column '{shortened(name)}':"):
            if table.has(name, exactly=True):
                raise InputError("The table has a column of that name already. Choose another name.")
            column, table = _derive(name, Expression.parse(text, table), table, series_by, kept, reason)
        derived.append(column)
    for text, reason in map(split_comment, options["where"]):
        with prefixed("In --where:"):
            expression = _in_series(Expression.parse(text, table), table, series_by)
            holds = expression.truth(with_numbers(table, numeric_columns(expression, table, kept)))
        removals.append(("where", text, kept & (holds != 1), kept & np.isnan(holds), reason))
        kept &= holds == 1
    frequencies, sampling = (
        None if text is None else weights_column(table, text)
        for text in (options["frequencies"], options["sampling_weights"])
    )
    table.frequencies = None if frequencies is None else read_frequencies(table, frequencies, kept)
    table.preparation = Preparation(
        derived=tuple(derived),
        filters=tuple(
            RowFilter(option, text, table.count(removed), table.count(undefined), reason)
            for option, text, removed, undefined, reason in removals
        ),
        kept=np.flatnonzero(kept) if removals else None,
        options={**only(PreparationOptions, options)},
        series_by=series_by,
        frequencies_name=frequencies,
        sampling_weights_name=sampling,
    )
    return table


def _with_order(table: Table, name: str, order: str | Sequence[object]) -> Table:
    """With the column as an ordered category. In text, quotes protect a level that holds a comma."""
    given = [*map(level_name, next(csv.reader([order], skipinitialspace=True)) if isinstance(order, str) else order)]
    levels = table.levels(name)
    if len(set(given)) < len(given):
        raise InputError(f"The order of '{name}' names a level twice. List each level once.")
    if absent := [level for level in levels.names if level not in given]:
        raise InputError(f"The order of '{name}' leaves out {quoted(absent)}. List every level, or pass it to --na.")
    ranked = sorted(range(len(levels.names)), key=lambda code: given.index(levels.names[code]))
    codes, values = np.append(np.argsort(ranked), -1)[levels.codes], [levels.values[code] for code in ranked]
    return table.with_column(name, pd.Categorical.from_codes(codes, pd.Index(values), ordered=True))


def weights_column(table: Table, weights: str) -> str:
    """The column that the option names, or that `prepare` made of its expression."""
    return table.find(weights if table.has(weights) else split_comment(weights)[0])


def _definitions(options: FitOptions, table: Table) -> Iterator[tuple[str, str, str, str | None]]:
    """The option, the name, the expression and the reason. Weights that are no column are named by their text."""
    given = options["derive"]
    if isinstance(given, Mapping):
        yield from (("derive", str(name).strip(), *split_comment(text)) for name, text in given.items())
    else:
        for text in given:
            if not (found := _DEFINITION.fullmatch(text)):
                raise InputError(f"--derive needs a name and an expression, as in ratio=cost/fuel, not '{text}'.")
            yield "derive", (found[1] or found[2]).strip(), *split_comment(found[3])
    for option in ("weights", "frequencies", "sampling_weights", "trials"):
        if (weights := options[option]) is not None and not table.has(weights):
            text, reason = split_comment(weights)
            yield option.replace("_", "-"), text, text, reason


def _row_lists(given: Sequence[str | int]) -> Iterator[tuple[str, str | None]]:
    """Bare numbers, as a Python list has them, make one list."""
    if numbers := [str(item) for item in given if not isinstance(item, str)]:
        yield ",".join(numbers), None
    yield from (split_comment(item) for item in given if isinstance(item, str))


def _listed(text: str, rows: int) -> Bools:
    listed = np.zeros(rows, dtype=bool)
    for part in re.split(r"[,;\s]+", re.sub(r"\s*([-–])\s*", r"\1", text).strip(", ")):
        found = _ROWS.fullmatch(part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= rows:
            raise InputError(
                f"In --drop-rows '{shortened(text)}', '{shortened(part)}' names no row. The table's rows are numbered "
                f"from 1 to {rows:,}. List them as 7,19,30-35, and put any reason after a #."
            )
        listed[first - 1 : last] = True
    return listed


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


def _derive(
    name: str, expression: Expression, table: Table, series_by: Sequence[str | None], rows: Any, reason: str | None
) -> tuple[DerivedColumn, Table]:
    expression = _in_series(expression, table, series_by)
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
    given = (options := table.preparation.options).get("derive") or {}
    derive = (
        {**given, **texts} if isinstance(given, Mapping) else [*given, *map("`{}`={}".format, texts, texts.values())]
    )
    table.preparation = replace(table.preparation, options=options | {"derive": derive})
    return table


def _with_one_more(table: Table, name: str, text: str, expression: Expression) -> Table:
    preparation, frequencies = table.preparation, table.frequencies
    rows = slice(None) if preparation.kept is None else preparation.kept
    column, table = _derive(name, expression, table, preparation.series_by, rows, None)
    if called(expression.tree) in DATE_PARTS:  # so that the level is called 2, and not 2.0
        table = table.with_column(name, (part := table.series(name)).astype("Int64" if part.hasnans else np.int64))
    table.preparation = replace(preparation, derived=(*preparation.derived, replace(column, text=text)))
    table.frequencies = frequencies
    return table


def _in_series(expression: Expression, table: Table, series_by: Sequence[str | None]) -> Expression:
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
