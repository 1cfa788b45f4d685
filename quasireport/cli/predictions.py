"""Predictions beside the rows that they are for, as CSV."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from quasireport.cli.text import tell

# What a spreadsheet would run. Negative numbers, and levels such as + or -ve, are left as they are.
_FORMULA = r"^(?s:[=@].|[-+].*[(|!=])"


def predictions_csv(data: pd.DataFrame, predictions: pd.DataFrame) -> bytes:
    """Also says on standard error how many rows were flagged."""
    names = list(data.columns)
    for position, name in enumerate(data.columns):
        while names[position] in predictions.columns or names.count(names[position]) > 1:
            names[position] += " (input)"
        if names[position] != name:
            tell(f"The input's column '{name}' is written as '{names[position]}'.")
    empty = int(predictions["prediction"].isna().sum())
    outside = predictions["flag"].str.contains("outside the fitted range", regex=False)
    beyond = int((outside & predictions["prediction"].notna()).sum())
    if empty or beyond:
        tell(f"Of {len(data):,} rows, {empty:,} have no prediction and {beyond:,} lie outside the fitted range.")

    flags = predictions["flag"].mask(predictions["flag"] == "")
    columns = [column for frame in (data, predictions.assign(flag=flags)) for _, column in frame.items()]
    table = pa.table([_arrow(column) for column in columns], names=[*names, *predictions.columns])
    # Arrow writes numbers an order of magnitude faster than pandas does.
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, sink)
    return sink.getvalue().to_pybytes()


def _arrow(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "fiu":
        return pa.array(column, from_pandas=True)
    text = pa.array(column.astype("string"), from_pandas=True)
    if count := pc.sum(pc.match_substring_regex(text, _FORMULA)).as_py():
        tell(f"In '{column.name}', {count:,} cells start with an added ' so that a spreadsheet keeps them as text.")
        return pc.replace_substring_regex(text, _FORMULA, "'\\0", max_replacements=1)
    return text
