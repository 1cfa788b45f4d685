"""The account of a sample: the columns derived, the columns and rows left out, and what is suspect in the rest."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from quasireport.arrays import Ints
from quasireport.expressions import Expression
from quasireport.language import Language, Text, as_typed, name

if TYPE_CHECKING:
    from quasireport.sample.calendar import Calendar

LeftOutReason = Literal[
    "row_number", "identifier", "names", "attached", "date", "constant", "empty", "other_rows", "mostly_empty",
    "dispensable", "redundant", "too_many", "excluded", "shares_response", "cut_from_response", "rescaled_response",
    "makes_weights", "matched_on",
]  # fmt: skip
RemovalReason = Literal["missing", "infinite", "zero_weight"]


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

    def describe(self, t: Language | None = None) -> str:
        t, option = t or Language("en"), f'--{self.option.replace("_", "-")} "{self.text}"'
        key = "undefined" if self.undefined else "filter"
        return str(t(f"terminal.cause.{key}", count=self.removed, option=option, undefined=self.undefined))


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
    calendar: "Calendar | None" = None
    """The trend and the seasons, if a contest derived them from its dates."""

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


@dataclass(frozen=True)
class LeftOut:
    """A column that is not a predictor. `count` is of its levels, its empty cells or the rows, by the reason."""

    column: str
    reason: LeftOutReason
    count: int = 0
    others: tuple[str, ...] = ()
    """The predictors that determine a redundant column, or the signs attached to numbers."""

    def words(self, t: Language) -> Text:
        return t(f"left_out.{self.reason}", count=self.count, others=t.list(map(name, self.others), 12))

    def describe(self, t: Language | None = None) -> str:
        """With the option that would change it."""
        t = t or Language("en")
        kept = ("makes_weights", "dispensable", "shares_response", "cut_from_response", "rescaled_response")
        remedy = {"attached": "encoding", "too_many": "predictors", **dict.fromkeys(kept, "keep")}.get(self.reason)
        said = t.sentences(self.words(t), t(f"terminal.remedy.{remedy}") if remedy else None).clause()
        option = {"identifier": "groups", "date": "time"}.get(self.reason)
        return f"{said} (--{option} '{self.column}')" if option else said


@dataclass(frozen=True)
class RemovedRows:
    """Rows that one column costs. A row can be counted under several columns."""

    column: str
    reason: RemovalReason
    count: int
    written_na: bool = False
    """Whether the file has NA among the levels, where it may have been meant as one."""

    def describe(self, t: Language | None = None) -> str:
        key = f"terminal.cause.{'written_na' if self.written_na else self.reason}"
        return str((t or Language("en"))(key, count=self.count, column=self.column))


@dataclass(frozen=True)
class Notice:
    """Something suspect about a column that was used all the same.

    `restates_response`: alone, it explains the share `value` of the response's variance.
    `missing_code`: `count` cells hold `value`, which looks like a code for a missing value.
    """

    column: str
    kind: Literal["restates_response", "missing_code"]
    value: float
    count: int = 0

    def describe(self, t: Language | None = None) -> str:
        """In the words of the finding that it becomes."""
        t, values = t or Language("en"), {"names": name(self.column), "exact": as_typed(self.value), "na": self.option}
        return t.sentences(*(t(f"finding.{self.kind}.{part}", **values) for part in ("title", "body"))).quoted()

    @property
    def option(self) -> str:
        """What declares a code to mean missing."""
        return f"--na={self.value:g}"
