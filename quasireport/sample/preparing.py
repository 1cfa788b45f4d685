"""The analyst's table with its derived columns and its filters. Rows keep their numbers."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from quasireport.arrays import Bools
from quasireport.errors import InputError, prefixed, quoted
from quasireport.expressions import Expression
from quasireport.expressions.grammar import shortened, split_comment
from quasireport.options import FitOptions, PreparationOptions, only
from quasireport.sample.account import DerivedColumn, Preparation, RowFilter
from quasireport.sample.deriving import derive, in_series, numeric_columns, with_numbers
from quasireport.sample.table import Table, level_name
from quasireport.sample.weights import read_frequencies
from quasireport.tables.dates import with_date_order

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
            column, table = derive(name, Expression.parse(text, table), table, series_by, kept, reason)
        derived.append(column)
    for text, reason in map(split_comment, options["where"]):
        with prefixed("In --where:"):
            expression = in_series(Expression.parse(text, table), table, series_by)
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
