"""What the document calls a row."""

from functools import cached_property

import pandas as pd

from quasireport.language import printable
from quasireport.sample import Sample

_LONGEST = 28


class RowNames:
    """Rows are called by `column`, or else by the table's own names, or else by their numbers."""

    def __init__(self, sample: Sample, column: str | None) -> None:
        self._sample, self._asked = sample, column and sample.table.find(column)

    @cached_property
    def _names(self) -> pd.Series | None:
        table = self._sample.table
        if self._asked:
            return table.series(self._asked)
        reasons = ("names", "identifier")
        found = [table.series(e.column) for reason in reasons for e in self._sample.left_out if e.reason == reason]
        if pd.api.types.is_string_dtype(table.frame.index):
            found.append(table.frame.index.to_series())
        # Free text and the codes of groups are left out too, but name no row.
        return next(
            (x for x in found if x.nunique() >= 0.9 * len(x) and x[:100].map(str).str.len().median() <= _LONGEST), None
        )

    def __call__(self, row: int) -> str | None:
        """`row` counts from 1. A name that several rows share is followed by that number."""
        if self._names is None or pd.isna(value := self._names.iloc[row - 1]) or not str(value).strip():
            return None
        text = f"{value:.15g}" if isinstance(value, float) else printable(str(value)).strip().removesuffix(" 00:00:00")
        shown = text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
        return shown if shown == text and (self._names == value).sum() == 1 else f"{shown} ({row})"
