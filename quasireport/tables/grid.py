"""What every format hands to the shared steps, and the limits on its size."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from quasireport.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000

Row = Sequence[Any]


@dataclass(frozen=True)
class ReadRequest:
    """The keywords of read_table, checked."""

    sheet: str | int | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    header_row: int | None
    na: Sequence[str]
    text_columns: Sequence[str]
    keep_summaries: bool
    as_written: bool
    below_limit: float | None
    date_order: str | None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not '{self.decimal}'.")
        if self.separator is not None and not re.fullmatch(r"[\t -!#-~]", self.separator):
            raise InputError(f"The separator is one ASCII character or 'tab', such as {option('separator', ';')}.")
        if self.below_limit is not None and not 0 <= self.below_limit <= 1:
            raise InputError(f"The share of a detection limit is from 0 to 1, such as {option('below_limit', 0.5)}.")
        if self.header_row is not None and not (isinstance(self.header_row, int) and self.header_row >= 0):
            raise InputError(f"The header row counts from 1, or is 0 for none; not '{self.header_row}'.")


@dataclass
class RawTable:
    """The cells under the header, not yet interpreted."""

    names: list[str]  # "" where the header is empty
    columns: list[pd.Series]
    facts: dict[str, Any]  # fields of the Reading
    units: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    ragged: dict[int, tuple[int, int]] = field(default_factory=dict)  # line and length of ill-fitting rows
    start: int = 0  # the position of the first row of data, counted from the top of the file
    typed: bool = False  # whether the format itself says what is data, and of which type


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
