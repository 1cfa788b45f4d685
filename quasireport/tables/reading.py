"""The record of how a file was read, which travels with the data frame."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

_KEY = "quasireport.reading"
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}
_FORMATS = {"parquet": "Parquet", "stata": "Stata", "spss": "SPSS"}
_SKIPPED = {
    "title_rows": "title row",
    "header_rows": "further header row",
    "units_rows": "units row",
    "totals_rows": "totals row",
    "note_rows": "note",
    "repeated_headers": "repeated header",
    "empty_rows": "empty row",
    "empty_columns": "empty column",
}


@dataclass(frozen=True)
class Reading:
    """How a file was read. Fields that do not apply to its format are None, zero or empty."""

    path: str | None  # absolute; None for a stream
    name: str
    sha256: str
    format: str  # text, xlsx, xlsb, xls, ods, parquet, stata or spss
    rows: int = 0
    columns: int = 0
    encoding: str | None = None
    separator: str | None = None  # " " stands for any run of spaces
    decimal: str | None = None
    thousands: str | None = None
    sheet: str | None = None
    other_sheets: list[str] = field(default_factory=list)
    has_header: bool = True
    title_rows: int = 0
    header_rows: int = 0  # besides the names and the units
    units_rows: int = 0
    totals_rows: int = 0
    note_rows: int = 0  # comments among the rows and footnotes under them
    repeated_headers: int = 0
    empty_rows: int = 0
    empty_columns: int = 0
    units: dict[str, str] = field(default_factory=dict)  # from a units row, or a currency sign in the cells
    labels: dict[str, str] = field(default_factory=dict)  # variable labels, or a header's row of descriptions
    percentages: list[str] = field(default_factory=list)  # columns written as 12%, and read as 0.12
    missing_markers: list[str] = field(default_factory=list)  # those met, apart from empty cells
    missing_labels: dict[str, dict[str, int]] = field(default_factory=dict)  # by column, cells such as Refused
    na_levels: dict[str, int] = field(default_factory=dict)  # by column of text, the cells NA taken as missing
    flags: dict[str, dict[str, int]] = field(default_factory=dict)  # by column, numbers read without a flag such as p
    limits: dict[str, int] = field(default_factory=dict)  # by column, cells such as <2.17 that were given a value
    options: dict[str, Any] = field(default_factory=dict)  # the keywords that read_table was given

    @property
    def skipped(self) -> dict[str, int]:
        """The counts above zero of what was not read as data, by field name."""
        return {name: getattr(self, name) for name in _SKIPPED if getattr(self, name)}

    def describe(self) -> str:
        """One English line for the terminal."""
        how = [self.encoding + " text" if self.encoding else _FORMATS.get(self.format, self.format)]
        if self.sheet is not None:
            others = f" of {len(self.other_sheets) + 1}" if self.other_sheets else ""
            how.append(f"sheet '{self.sheet}'{others}")
        if self.separator and self.columns + self.empty_columns > 1:
            how.append("separated by " + _SEPARATORS.get(self.separator, f"'{self.separator}'"))
        if self.decimal == ",":
            how.append("decimal comma")
        if self.thousands:
            how.append(f"'{self.thousands}' between thousands")
        if not self.has_header:
            how.append("no header")
        size = f"{_counted(self.rows, 'row')}, {_counted(self.columns, 'column')}"
        parts = [f"Read {self.name}: {size} ({', '.join(how)})"]
        if self.skipped:
            parts.append("skipped " + ", ".join(_counted(n, _SKIPPED[key]) for key, n in self.skipped.items()))
        if self.missing_markers:
            parts.append("took " + ", ".join(f"'{marker}'" for marker in self.missing_markers) + " as missing")
        if self.missing_labels:
            parts.append(f"took labelled values as missing: {_by_column(self.missing_labels)}")
        if self.flags:
            parts.append(f"read numbers without their flags: {_by_column(self.flags)}")
        if self.limits:
            counts = ", ".join(f"{count:,} in '{name}'" for name, count in self.limits.items())
            share = self.options["below_limit"]
            parts.append(f"put {share:g} of a lower detection limit, or an upper one itself, for {counts}")
        return "; ".join(parts) + "."

    def attach(self, frame: pd.DataFrame) -> None:
        # Plain data, because pandas writes attrs to Parquet as JSON.
        frame.attrs[_KEY] = asdict(self)


def reading_of(frame: object) -> Reading | None:
    """How a data frame was read, if it came from read_table."""
    record = getattr(frame, "attrs", {}).get(_KEY)
    return Reading(**record) if record else None


def _by_column(counts: dict[str, dict[str, int]]) -> str:
    return ", ".join(f"{count:,} '{word}' in '{name}'" for name in counts for word, count in counts[name].items())


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
