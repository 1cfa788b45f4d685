"""R's .rds and .RData files: from bytes to a grid. rdata parses them, and runs no R."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import rdata

from quasireport.errors import InputError, quoted
from quasireport.tables.grid import RawTable, ReadRequest, check_size, option
from quasireport.tables.header import as_name


def read_r(data: bytes, options: ReadRequest) -> RawTable:
    """In a workspace of several data frames, the option `sheet` names one."""
    sequences = {name: partial(_sequence, name) for name in (b"compact_intseq", b"compact_realseq")}
    try:
        with warnings.catch_warnings(action="ignore"):  # rdata remarks on each class that it leaves as plain values
            warnings.filterwarnings("error", "Exception while decoding")
            parsed = rdata.parser.parse_data(data, altrep_constructor_dict=rdata.parser.DEFAULT_ALTREP_MAP | sequences)
            encoding = options.encoding or parsed.extra.encoding or "utf-8"
            found = rdata.conversion.convert(parsed, _CLASSES, default_encoding=encoding)
    except InputError:
        raise
    except UserWarning as error:
        raise InputError(f"Its text is not UTF-8. Name the encoding, as in {option('encoding', 'cp1252')}.") from error
    except Exception as error:  # rdata has no errors of its own
        raise InputError(f"It is damaged, or holds more of R than a table ({error}). Save one with saveRDS.") from error
    objects = found if isinstance(found, dict) else {"": found}
    grids = {str(name): grid for name, grid in objects.items() if isinstance(grid, RawTable)}
    if not grids:
        raise InputError("It holds no data frame. In R, save as.data.frame() of the table.")
    name, *others = grids if options.sheet is None else [str(options.sheet)]
    if others or name not in grids:
        first = next(iter(grids))
        raise InputError(f"It holds the data frames {quoted(grids)}. Name one, such as {option('sheet', first)}.")
    return grids[name]


def _sequence(name: bytes, state: Any) -> Any:
    """R stores 1:n as three numbers, so a tiny file can stand for a column beyond the limit."""
    check_size(int(state.value[0]), 1)
    return rdata.parser.DEFAULT_ALTREP_MAP[name](state)


def _data_frame(columns: dict[str, Any], attributes: dict[str, Any]) -> RawTable:
    names, rows = attributes["names"], attributes["row.names"]
    grid = RawTable([*map(as_name, names)], [_column(columns[name]) for name in names], {"format": "r"}, typed=True)
    if rows.dtype.kind == "U" and not np.char.isdecimal(rows).all():  # the row names come first, as in write.csv
        grid.names, grid.columns = ["", *grid.names], [pd.Series(rows), *grid.columns]
    if len({*map(len, grid.columns)}) > 1:
        raise InputError("A column holds a matrix or another table. In R, give each of its parts a column.")
    check_size(max(map(len, grid.columns), default=0), len(grid.columns))
    return grid


def _column(values: Any) -> pd.Series:
    if isinstance(values, list | dict):
        return pd.Series(map(str, values))
    column = pd.Series(values.ravel() if np.ndim(values) > 1 else values)
    return column.astype("boolean") if values.dtype == bool and column.hasnans else column


def _factor(codes: Any, attributes: dict[str, Any]) -> pd.Categorical:
    levels = ["NA" if level is None else level for level in attributes["levels"].tolist()]
    return pd.Categorical.from_codes(np.ma.filled(codes, 0) - 1, levels, ordered="ordered" in attributes["class"])


def _times(unit: Any, values: Any, attributes: dict[str, Any]) -> pd.Series:
    times, zone = pd.to_datetime(pd.Series(values), unit=unit).dt.round("us"), attributes.get("tzone", [""])[0]
    return times.dt.tz_localize("UTC").dt.tz_convert(str(zone)) if zone else times


_CLASSES: Any = {
    "data.frame": _data_frame,
    "factor": _factor,
    "Date": partial(_times, "D"),
    "POSIXct": partial(_times, "s"),
    "integer64": lambda bits, _: np.ma.masked_equal(np.asarray(bits).view(np.int64), np.iinfo(np.int64).min),
}
