"""Parquet, Stata and SPSS, whose columns come with names and types: from bytes to a grid."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from quasireport.errors import InputError
from quasireport.tables.grid import Grid, ReadRequest, check_bytes, check_size, option
from quasireport.tables.header import as_name


def read_parquet(data: bytes, options: ReadRequest) -> Grid:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_size(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"It is a damaged Parquet file ({error}). Write it again.") from error
    # A pandas index is stored last, and belongs first. One that only counts the rows is not stored.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    stored = sorted(zip(table.column_names, table.columns, strict=True), key=lambda pair: pair[0] not in index)
    names = ["" if name.startswith("__index_level_") else as_name(name) for name, _ in stored]
    return Grid(names, [_from_arrow(column) for _, column in stored], {"format": "parquet"}, typed=True)


def _from_arrow(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # the direct cast is not correctly rounded
    elif pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"))
    elif pa.types.is_nested(column.type):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    series = column.to_pandas()
    return series.astype("boolean") if column.type == pa.bool_() and column.null_count else series


def read_statistical(data: bytes, options: ReadRequest) -> Grid:
    """Stata and SPSS. Their own codes for missing values arrive as NaN."""
    import pyreadstat

    kind, read = ("spss", pyreadstat.read_sav) if data.startswith(b"$FL") else ("stata", pyreadstat.read_dta)
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, encoding=options.encoding)
        check_size(about.number_rows or 0, about.number_columns or 0)
        frame, about = read(io.BytesIO(data), encoding=options.encoding, dates_as_pandas_datetime=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(
            f"It is damaged or in another encoding ({error}). Save it again, "
            f"or name the encoding, such as {option('encoding', 'cp1251')}."
        ) from error
    columns = [_labelled(frame[name], about.variable_value_labels.get(name, {})) for name in frame]
    labels = {name: label for name, label in about.column_names_to_labels.items() if label and label != name}
    return Grid(list(frame), columns, {"format": kind, "labels": labels}, typed=True)


def _labelled(column: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """A factor if every value has a label. A scale with labels only at its ends stays numeric."""
    if column.dtype == object and pd.api.types.infer_dtype(column) in ("integer", "integer-na", "empty"):
        column = column.astype(np.float64)
    values = sorted(set(column.dropna()) - {""}) if labels else []
    if not values or not all(value in labels for value in values):
        return column
    levels = list(dict.fromkeys(labels[value] for value in values))
    return pd.Series(pd.Categorical(column.map({value: labels[value] for value in values}), levels))
