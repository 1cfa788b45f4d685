"""How columns and rows are named in sentences, tables, equations and plots."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from quasireport.language import Language, Text, join, name, printable
from quasireport.report.mathematics.nodes import Atom, Math, abbreviation, as_text, indexed
from quasireport.sample import Sample

# An equation cannot break inside a name, so a longer one is shortened or replaced by a symbol.
_LONGEST = 22
_LONGEST_ROW_NAME, _LISTED = 28, 4


class Names:
    def __init__(self, sample: Sample, t: Language) -> None:
        self._sample, self._t = sample, t
        self.columns = [sample.response.name, *sample.predictors]
        heads = {column: _head(self.label(column)) for column in self.columns}
        counts = Counter(heads.values())
        self._short = {column: head for column, head in heads.items() if counts[head] == 1}

    def label(self, column: str) -> str:
        return printable(self._sample.label(column))

    def unit(self, column: str, amount: float = 1) -> str | None:
        calendar = self._sample.table.preparation.calendar
        if calendar and column == calendar.trend:
            return str(self._t("series.year" if calendar.origin is None else "series.day", n=amount))
        return self._sample.unit(column)

    def __call__(self, column: str) -> Text:
        """For a sentence: the label, less a long tail in brackets."""
        return name(self._short.get(column) or self.label(column))

    def list(self, columns: Iterable[str]) -> Text:
        return self._t.list(map(self.brief, columns), _LISTED)

    def lettered(self, column: str) -> bool:
        """Whether an equation shows the column as y or as x with an index."""
        return column in self.columns and not 0 < len(self._short.get(column, "")) <= _LONGEST

    def symbol(self, column: str) -> Math:
        return abbreviation(self._symbol(column), Atom("name", printable(column)))

    def _symbol(self, column: str) -> Math:
        if not self.lettered(column):
            return Atom("name", str(self(column)))
        if position := self.columns.index(column):
            return indexed("x", position)
        return Atom("letter", "Y" if "y" in self._short.values() else "y")

    def brief(self, column: str) -> Text:
        """Where space is short: a long name loses its middle, unless only that tells it from another."""
        short = _without_middle(whole := str(self(column)))
        alike = sum(_without_middle(str(self(other))) == short for other in self.columns) if short != whole else 1
        return name(short if alike == 1 else whole)

    def level(self, column: str, level: object) -> Text:
        """Such as 'site = north'."""
        return self._t("effects.level", factor=self.brief(column), level=level)

    def axis(self, column: str) -> Text:
        """For an axis or a header: the brief name, with its unit."""
        return self.with_unit(column, self.brief(column))

    def with_unit(self, column: str, text: Text) -> Text:
        unit = self.unit(column)
        return self._t("common.with_unit", name=text, unit=unit) if unit else text

    def amount(self, column: str, value: float) -> Text:
        return join([self._t.show(value), self.unit(column) or ""], "\xa0")

    def legend(self, columns: Iterable[str], *, briefly: bool = False) -> Text:
        """What an equation's symbols stand for, and their units. `briefly` leaves shortened names as they are."""
        entries, defined, calendar = [], False, self._sample.table.preparation.calendar
        for column in columns:
            symbol, label, unit = as_text(self.symbol(column)), self.label(column), self.unit(column)
            label = str(symbol) if briefly and not self.lettered(column) else label
            defined |= str(symbol) != label
            if calendar and column == calendar.trend:
                start, defined = datetime.date(1970, 1, 1) + datetime.timedelta(calendar.origin or 0), True
                key = "series.in_years" if calendar.origin is None else "series.in_days"
                entries.append(self._t(key, trend=symbol, dates=name(self.label(calendar.dates)), start=start))
            elif self.lettered(column):
                entries.append(self.with_unit(column, join([symbol, label], ": ")))
            elif unit or str(symbol) != label:  # a shortened name is the start of its label
                entries.append(self.with_unit(column, join([symbol, label.removeprefix(str(symbol))])))
        listed = self._t.clauses(entries)
        return self._t("legend.units", units=listed) if entries and not defined else listed


def _without_middle(label: str) -> str:
    return label if len(label) <= 2 * _LONGEST else f"{label[:_LONGEST]}…{label[1 - _LONGEST :]}"


def _head(label: str) -> str:
    """'Cement' for 'Cement (component 1)(kg in a m^3 mixture)'."""
    head = re.split(r"[(\[（]", label, maxsplit=1)[0].strip()
    return head if len(label) > _LONGEST and len(head) > 2 else label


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
        distinct = (names for names in found if names.nunique() >= 0.9 * len(names))
        return next((x for x in distinct if x[:100].map(str).str.len().median() <= _LONGEST_ROW_NAME), None)

    def __call__(self, row: int) -> str | None:
        """`row` counts from 1. A name that several rows share is followed by that number."""
        if self._names is None or pd.isna(value := self._names.iloc[row - 1]) or not str(value).strip():
            return None
        text = f"{value:.15g}" if isinstance(value, float) else printable(str(value)).strip().removesuffix(" 00:00:00")
        shown = text if len(text) <= _LONGEST_ROW_NAME else text[: _LONGEST_ROW_NAME - 1] + "…"
        return shown if shown == text and (self._names == value).sum() == 1 else f"{shown} ({row})"

    def labels(self, rows: Iterable[int]) -> list[str]:
        """For a plot, where a row without a name shows its number."""
        return [self(row) or str(row) for row in rows]
