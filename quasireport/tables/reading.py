"""The record of how a file was read, which travels with the data frame."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from quasireport.language import Language, Text, as_typed, code, join, name

_KEY = "quasireport.reading"
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
_FORMATS = {"parquet": "Parquet", "stata": "Stata", "spss": "SPSS", "sas": "SAS", "xport": "SAS XPORT", "r": "R"}
_SKIPPED = (
    "title_rows", "header_rows", "units_rows", "totals_rows", "note_rows", "repeated_headers", "empty_rows",
    "empty_columns",
)  # fmt: skip


@dataclass(frozen=True)
class Reading:
    """How a file was read. Fields that do not apply to its format are None, zero or empty."""

    path: str | None  # absolute; None for a stream
    name: str
    sha256: str
    format: str  # text, xlsx, xlsb, xls, ods, parquet, stata, spss, sas, xport or r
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

    def particulars(self, t: Language) -> dict[str, list[Text]]:
        """How it was read, and then what was not taken as written. Each key's heading is `data.KEY` in the locales."""
        separator = _SEPARATORS.get(self.separator or "", "other")
        applies = {
            "text": self.encoding,
            "sheet_of" if self.other_sheets else "sheet": self.sheet is not None,
            f"separator.{separator}": self.separator and self.columns + self.empty_columns > 1,
            "decimal_comma": self.decimal == ",",
            "thousands": self.thousands,
            "no_header": not self.has_header,
        }
        values = {"encoding": self.encoding, "sheet": self.sheet, "mark": self.separator, "group": self.thousands}
        how = [t(f"reading.{key}", n=len(self.other_sheets) + 1, **values) for key in applies if applies[key]]
        share = as_typed(self.options["below_limit"]) if self.limits else None

        def cells(counts: dict[str, dict[str, int]]) -> list[Text]:
            return [t("reading.cells", column=name(c), word=w, count=n) for c in counts for w, n in counts[c].items()]

        found = {
            "read_as": how if self.encoding else [join([_FORMATS.get(self.format, self.format)]), *how],
            "skipped": [t(f"reading.skipped.{key}", n=count) for key, count in self.skipped.items()],
            "missing": [*map(code, self.missing_markers)],
            "missing_labels": cells(self.missing_labels),
            "flags": cells(self.flags),
            "limits": [t("reading.limits", column=name(c), count=n, share=share) for c, n in self.limits.items()],
        }
        return {key: entries for key, entries in found.items() if entries}

    def describe(self, t: Language | None = None) -> str:
        """One line for the terminal, in English unless another language is given."""
        t = t or Language("en")
        listed = {key: join(entries, ", ").quoted() for key, entries in self.particulars(t).items()}
        size = {"rows": t("terminal.rows", n=self.rows), "columns": t("terminal.columns", n=self.columns)}
        opening = t("terminal.read", file=self.name, how=listed.pop("read_as"), **size)
        return f"{t.clauses([opening, *(t(f'terminal.{key}', what=text) for key, text in listed.items())])}."

    def attach(self, frame: pd.DataFrame) -> None:
        # Plain data, because pandas writes attrs to Parquet as JSON.
        frame.attrs[_KEY] = asdict(self)


def reading_of(frame: object) -> Reading | None:
    """How a data frame was read, if it came from read_table."""
    record = getattr(frame, "attrs", {}).get(_KEY)
    return Reading(**record) if record else None
