"""What every format hands to the shared steps, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from quasireport.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000

Row = Sequence[Any]


@dataclass(frozen=True)
class ReadRequest:
    """The keywords of read_table, checked."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    na: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    keep_summaries: bool = False
    as_written: bool = False
    below_limit: float | None = None
    date_order: str | None = None


@dataclass
class RawTable:
    """The cells under the header, not yet interpreted."""

    names: list[str]  # "" where the header is empty
    columns: list[pd.Series]
    facts: dict[str, Any]  # fields of the Reading
    units: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    ragged: dict[int, tuple[int, int]] = field(default_factory=dict)  # line and length of ill-fitting rows
    typed: bool = False  # whether the format itself says what is data, and of which type


def columns_of(rows: Sequence[Row], width: int) -> list[pd.Series]:
    """Rows cut or padded to one width, as columns."""
    check_size(len(rows), width)
    cells = np.empty((len(rows), width), dtype=object)
    if rows:
        cells[:] = [row if len(row) == width else [*row[:width], *[""] * (width - len(row))] for row in rows]
    return [pd.Series(column, dtype=object) for column in cells.T]


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep the columns you need, and clear any cell far outside the table."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table spans {rows:,} rows and {columns:,} columns, and the limit is {MAX_CELLS:,} cells. "
            "Keep the rows and columns you need, and clear any cell far outside the table."
        )


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than {MAX_BYTES / 1e9:g} GB of data, which is the limit. "
            "Keep the rows and columns you need."
        )


def option(keyword: str, value: object) -> str:
    """An option as it is spelled on the command line and in Python, for the remedy in a message."""
    return f"--{keyword.replace('_', '-')} {value!r} ({keyword}={value!r} in Python)"
