"""What a cell holds: a number, nothing, or text."""

import numpy as np
import pandas as pd

from quasireport.arrays import Bools, Floats

MARKERS = ["", "na", "?", "n/a", "nan", "#n/a", "#div/0!"]


def missing_cells(column: pd.Series) -> Bools:
    if column.dtype.kind != "O":
        return column.isna().to_numpy()
    return (column.isna() | column.astype(str).str.strip().str.lower().isin(MARKERS)).to_numpy()


def parse_numbers(column: pd.Series) -> tuple[Floats, Bools]:
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return values, np.isnan(values) & ~missing_cells(column)
