"""The record of what the analyst did to the table before any fit: columns derived, and rows left out."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from quasireport.arrays import Ints
from quasireport.expressions import Expression


@dataclass(frozen=True, eq=False)
class DerivedColumn:
    name: str
    text: str
    """The expression as the analyst wrote it."""
    expression: Expression
    """With its statistics fixed, and its lags tied to the study's groups and times."""
    numeric: tuple[str, ...]
    """The columns that it reads as numbers."""
    reason: str | None = None

    @property
    def definition(self) -> str:
        return self.text if self.name == self.text else f"{self.name} = {self.text}"


@dataclass(frozen=True)
class RowFilter:
    """`removed` counts the rows that no earlier filter had. For `undefined` of them the condition had no value."""

    option: Literal["drop_rows", "where"]
    text: str
    removed: int
    undefined: int = 0
    reason: str | None = None

    def describe(self) -> str:
        undefined = f", which is undefined for {self.undefined:,} of them" if self.undefined else ""
        return f'{self.removed:,} by --{self.option.replace("_", "-")} "{self.text}"{undefined}'


@dataclass(frozen=True, eq=False)
class Preparation:
    derived: tuple[DerivedColumn, ...] = ()
    filters: tuple[RowFilter, ...] = ()
    kept: Ints | None = None
    """The positions of the rows that pass the filters. None without filters."""
    options: dict[str, Any] = field(default_factory=dict)
    """The keywords that repeat it."""
    series_by: tuple[str | None, str | None] = (None, None)
    """The groups and the times within which a lag counts rows."""
    frequencies_name: str | None = None
    sampling_weights_name: str | None = None

    @property
    def rows_removed(self) -> int:
        return sum(entry.removed for entry in self.filters)

    @cached_property
    def sources(self) -> dict[str, set[str]]:
        """The columns that each derived one is made from, at any remove. A lag is another row's value."""
        made_from: dict[str, set[str]] = {}
        for column in self.derived:
            own = column.expression.columns_of_own_row
            made_from[column.name] = own.union(*(made_from.get(name, ()) for name in own))
        return made_from

    def sharing_values_with(self, response: str) -> set[str]:
        """The columns that the response is made from, and those made from either."""
        own = {response} | self.sources.get(response, set())
        return own | {name for name, sources in self.sources.items() if sources & own}
