"""From the analyst's data and options to the table of a study. Its rows keep their places, and so their numbers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from quasireport.arrays import Bools
from quasireport.errors import InputError
from quasireport.expressions import Expression
from quasireport.expressions.grammar import shortened, split_comment
from quasireport.options import FitOptions, PreparationOptions, only
from quasireport.sample.deriving import derive, in_series, numeric_columns, with_numbers
from quasireport.sample.preparation import DerivedColumn, Preparation, RowFilter
from quasireport.sample.table import Table
from quasireport.sample.weights import read_frequencies
from quasireport.tables.dates import with_date_order

_DEFINITION = re.compile(r"\s*(?:`([^`]+)`|([^=<>!`]*[^=<>!`\s]))\s*=(?!=)(.*)", re.DOTALL)
_ROWS = re.compile(r"([0-9]{1,12})(?:[-–]([0-9]{1,12}))?")


def prepare(data: Any, options: FitOptions) -> Table:
    """Columns are derived from all rows, in the order given. Then rows are dropped, and then the conditions apply."""
    table = Table(data)
    table.frame = with_date_order(table.frame, options["date_order"])
    kept, none = np.ones(len(table), dtype=bool), np.zeros(len(table), dtype=bool)
    removals: list[tuple[Literal["drop_rows", "where"], str, Bools, Bools, str | None]] = []
    for text, reason in _row_lists(options["drop_rows"]):
        listed = _listed(text, len(table))
        removals.append(("drop_rows", text, kept & listed, none, reason))
        kept &= ~listed
    series_by = options["groups"], options["time"]
    derived: list[DerivedColumn] = []
    for option, name, text, reason in _definitions(options, table):
        if option != "derive" and (table.has(name) or not re.search(r"[-+*/(<>]", name)):
            continue  # a column, or a misspelled one
        with _naming(f"--{option}" if name == text else f"the derived column '{shortened(name)}'"):
            if table.has(name, exactly=True):
                raise InputError("The table has a column of that name already. Choose another name.")
            expression = in_series(Expression.parse(text, table), table, series_by)
            column, table = derive(name, expression, table, numeric_columns(expression, table, kept), reason)
        derived.append(column)
    for text, reason in map(split_comment, options["where"]):
        with _naming("--where"):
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


def weights_column(table: Table, weights: str) -> str:
    """The column that the option names, or that `prepare` made of its expression."""
    return table.find(weights if table.has(weights) else split_comment(weights)[0])


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {place}: {error}") from error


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
    kinds = {"weights": options["weights"], "frequencies": options["frequencies"]}
    for option, weights in (kinds | {"sampling-weights": options["sampling_weights"]}).items():
        if weights is not None and not table.has(weights):
            text, reason = split_comment(weights)
            yield option, text, text, reason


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
