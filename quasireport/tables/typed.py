"""Parquet, Stata, SPSS, SAS and R, whose columns come with names and types."""

import io
import re
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from quasireport.errors import InputError, quoted
from quasireport.tables.grid import RawTable, ReadRequest, check_bytes, check_size, option
from quasireport.tables.header import as_name

STATISTICAL = {
    "spss": (rb"\$FL[23]", "read_sav"),
    "stata": (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "read_dta"),
    "sas": (rb"\0{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    "xport": (rb"HEADER RECORD\*{7}LIB", "read_xport"),
}
"""For each format, how its files begin and pyreadstat's function for it."""
# The whole label, or its first part as in "Refused / no answer". "Refused treatment" is an answer.
_NO_ANSWER = re.compile(
    r"[\W\d]*(refus(ed|al)|declined(?= to)|prefer not|(do|does|did)(n.?t| not) (know|apply|answer)|can.?t choose"
    r"|not (applicable|answered|asked|ascertained|available|stated|known|in universe)|no (answer|response|data)"
    r"|inapplicable|missing( value| data)?|unknown|(legitimate |valid )?skip(ped)?|dk|n/a|iap|niu"
    r"|keine angabe|wei(ß|ss) nicht|verweigert|ne sait pas|no (sabe|contesta)"
    r"|отказ от ответа|затрудняюсь ответить|нет ответа|не знаю|無回答|わからない|非該当|不明)"
    r"(\W*$| ?[/,;:(]| or | to (answer|say|state|respond))",
    re.IGNORECASE,
)


def read_parquet(data: bytes, options: ReadRequest) -> RawTable:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_size(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"It is a damaged Parquet file ({error}). Write it again.") from error
    # A pandas index is stored last, and belongs first. Of one that runs in equal steps, only the ends are stored.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    stored = sorted(zip(table.column_names, table.columns, strict=True), key=lambda pair: pair[0] not in index)
    names = ["" if name.startswith("__index_level_") else as_name(name) for name, _ in stored]
    columns = [_from_arrow(column) for _, column in stored]
    for run in (entry for entry in index if isinstance(entry, dict)):
        values = range(run["start"], run["stop"], run["step"])
        name = "" if run["name"] is None else as_name(run["name"])
        if len(values) == len(table) and (name or values.start) and not (name and name in names):
            names, columns = [name, *names], [pd.Series(values), *columns]
    return RawTable(names, columns, {"format": "parquet"}, typed=True)


def _from_arrow(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # the direct cast is not correctly rounded
    elif pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"))
    elif pa.types.is_nested(column.type):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    series = column.to_pandas()
    return series.astype("boolean") if column.type == pa.bool_() and column.null_count else series


def read_statistical(data: bytes, kind: str, options: ReadRequest) -> RawTable:
    """The format's own codes for missing values arrive as NaN."""
    import pyreadstat

    def read(**keywords: Any) -> Any:
        return getattr(pyreadstat, STATISTICAL[kind][1])(io.BytesIO(data), encoding=options.encoding, **keywords)

    try:
        _, about = read(metadataonly=True)
        check_size(about.number_rows or 0, about.number_columns or 0)
        frame, about = read(dates_as_pandas_datetime=True)
        # pyreadstat turns a duration into a time of day, which wraps around at 24 hours. It is stored as seconds.
        if durations := [name for name in frame if pd.api.types.infer_dtype(frame[name].dropna()) == "time"]:
            stored = read(usecols=durations, disable_datetime_conversion=True)[0][durations]
            frame[durations] = stored / (1000 if kind == "stata" else 1)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(
            f"It is damaged or in another encoding ({error}). Save it again, "
            f"or name the encoding, such as {option('encoding', 'cp1251')}."
        ) from error
    columns, missing = [], {}
    for name, column in frame.items():
        if column.dtype == object and pd.api.types.infer_dtype(column) in ("integer", "integer-na", "empty"):
            column = column.astype(np.float64)
        labels = about.variable_value_labels.get(name, {})
        if not options.as_written and (codes := _missing_codes(column, labels)):
            missing[name] = {str(k): int(n) for k, n in column[column.isin(codes)].map(labels).value_counts().items()}
            column = column.mask(column.isin(codes))
        columns.append(_measured(column, labels, about.variable_measure.get(name)))
    described = [about.column_names_to_labels.get(name) or "" for name in frame]
    facts = {"format": kind, "missing_labels": missing}
    return RawTable(list(frame), columns, facts, ["s" * (name in durations) for name in frame], described, typed=True)


def _missing_codes(column: pd.Series, labels: dict[Any, str]) -> list[Any]:
    """The labelled values that stand for no answer: by their wording, or by lying where no real value does."""
    values = column.dropna().unique().tolist() if labels else []
    real = [value for value in values if value not in labels] if column.dtype.kind in "fi" else []

    def is_apart(value: float) -> bool:
        # A label with a number in it, or the end of a scale about zero, is a value.
        if len(real) < 3 or re.search(r"\d", labels[value]):
            return False
        nines = re.fullmatch(r"9+[5-9]|8{2,}|7{2,}", f"{value:.0f}") and value > 1.5 * max(real)
        return bool(nines) or (value < 0 <= min(real) and -value not in labels)

    return [value for value in values if value in labels and (_NO_ANSWER.match(labels[value]) or is_apart(value))]


def _measured(column: pd.Series, labels: dict[Any, str], measure: str | None) -> pd.Series:
    """A factor if it is declared nominal, or is not declared a scale and has a label for every value."""
    numeric = column.dtype.kind in "fi"
    if (numeric and measure == "scale") or not (labels or (numeric and measure == "nominal")):
        return column
    values = sorted(set(column.dropna()) - {""})
    nominal = numeric and measure == "nominal" and all(value % 1 == 0 for value in values)
    if not values or not (nominal or all(value in labels for value in values)):
        return column
    levels = {value: labels.get(value, as_name(value)) for value in values}
    return pd.Series(pd.Categorical(column.map(levels), list(dict.fromkeys(levels.values())), measure == "ordinal"))


def read_r(data: bytes, options: ReadRequest) -> RawTable:
    """An .rds or .RData file, parsed without running R. Among several data frames, the option `sheet` names one."""
    import rdata

    def sequence(name: bytes, state: Any) -> Any:
        check_size(int(state.value[0]), 1)  # R stores 1:n as three numbers, so a tiny file can exceed the limit
        return rdata.parser.DEFAULT_ALTREP_MAP[name](state)

    sequences = {name: partial(sequence, name) for name in (b"compact_intseq", b"compact_realseq")}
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
