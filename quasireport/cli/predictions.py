"""Predictions beside the rows that they are for, as CSV."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quasireport.cli.text import tell
from quasireport.models.prediction import Predictor
from quasireport.sample import Table
from quasireport.tables import read_table
from quasireport.tables.source import load

# A spreadsheet runs a cell that starts with one of these signs, unless it is a number or only signs.
_FORMULA = r"^[\s\p{Z}]*[-+=@－＋＝＠]"
_HARMLESS = r"^ *([-+]+|[=@]|[-+] ?\p{Sc}?[.,]?\d[\d.,'\p{Zs}]*([eE][-+]?\d+)?[%\p{Sc}]?) *$"


def read_new_rows(data: str, predictor: Predictor, options: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells as written, and as the model needs them. A column that is only passed through can cause no error."""
    source = load(data)
    cells = read_table(source, keep_summaries=True, as_written=True, **options)
    table, numeric = Table(cells), [*(column.name for column in predictor.design.numeric), predictor.weights_name]
    numeric += predictor.companions.values()
    numeric += [name for column in predictor.derived for name in (column.name, *column.numeric)]
    numbers = {table.find(name) for name in numeric if name and table.has(name)}
    words = [name for name in table.names if name not in numbers]
    return cells, read_table(source, keep_summaries=True, text_columns=words, **options)


def predictions_csv(cells: pd.DataFrame, predictions: pd.DataFrame) -> bytes:
    """The input's cells as they were written, then the predictions. Whatever changes is told on standard error."""
    names = list(cells.columns)
    for position, name in enumerate(cells.columns):
        while names[position] in predictions.columns or names.count(names[position]) > 1:
            names[position] += " (input)"
        if names[position] != name:
            tell(f"The input's column '{name}' is written as '{names[position]}'.")
    empty = int(predictions["prediction"].isna().sum())
    outside = predictions["flag"].str.contains("outside the fitted range", regex=False)
    beyond = int((outside & predictions["prediction"].notna()).sum())
    if empty or beyond:
        tell(f"Of {len(cells):,} rows, {empty:,} have no prediction and {beyond:,} lie outside the fitted range.")
    if new := int(predictions["flag"].str.contains("new group", regex=False).sum()):
        tell(f"Of {len(cells):,} rows, {new:,} are in no group that the model knows, and so have wider intervals.")

    # Arrow writes numbers an order of magnitude faster than pandas does, but its own writer quotes all text.
    header = _fields(pd.Series([*names, *predictions.columns]), "the header").to_pylist()
    columns = [_fields(column, f"'{name}'") for frame in (cells, predictions) for name, column in frame.items()]
    lines = pc.binary_join_element_wise(*columns, _text(","), null_handling="replace")
    return "\n".join([",".join(header), *lines.to_pylist(), ""]).encode()


def _fields(column: pd.Series, place: str) -> pa.Array:
    if column.dtype.kind in "fiu":
        return pa.array(column, from_pandas=True).cast(pa.large_string())
    if column.dtype == object:  # a workbook stores 3 as 3.0
        column = column.map(_without_point, na_action="ignore")
    text = pa.array(column.astype("string"), from_pandas=True).cast(pa.large_string())
    run = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS))
    if count := pc.sum(run).as_py():
        tell(f"Cells in {place} that start with an added ' so that a spreadsheet keeps them as text: {count:,}.")
        text = pc.if_else(run, pc.binary_join_element_wise(_text("'"), text, _text("")), text)
    # Some spreadsheets also split at semicolons and tabs.
    if pc.any(splits := pc.match_substring_regex(text, '[",;\t\r\n]')).as_py():
        quoted = pc.binary_join_element_wise(_text(""), pc.replace_substring(text, '"', '""'), _text(""), _text('"'))
        text = pc.if_else(splits, quoted, text)
    return text


def _without_point(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())
