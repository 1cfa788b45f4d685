"""The account of a sample: the columns and rows that it leaves out, and what is suspect in those that it uses."""

from dataclasses import dataclass
from typing import Literal

from quasireport.language import Language, Text, as_typed, name

LeftOutReason = Literal[
    "row_number", "identifier", "names", "attached", "date", "constant", "empty", "other_rows", "mostly_empty",
    "dispensable", "redundant", "too_many", "excluded", "shares_response", "cut_from_response", "rescaled_response",
    "makes_weights",
]  # fmt: skip
RemovalReason = Literal["missing", "infinite", "zero_weight"]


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

    def describe(self) -> str:
        """With the option that would change it."""
        remedy = {
            "identifier": f" (--groups '{self.column}')",
            "attached": ". Remove that or, if it is a garbled sign, name the file's --encoding",
            "too_many": ". Choose the predictors with -x",
            "makes_weights": ". To use it, pass --keep",
            **dict.fromkeys(
                ("dispensable", "shares_response", "cut_from_response", "rescaled_response"), ". To use it, pass --keep"
            ),
        }
        return self.words(Language("en")).clause() + remedy.get(self.reason, "")


@dataclass(frozen=True)
class RemovedRows:
    """Rows that one column costs. A row can be counted under several columns."""

    column: str
    reason: RemovalReason
    count: int
    written_na: bool = False
    """Whether the file has NA among the levels, where it may have been meant as one."""

    def describe(self) -> str:
        if self.written_na:
            return f"{self.count:,} missing in '{self.column}' (if NA is a level, pass --categorical '{self.column}')"
        return f"{self.count:,} {self.reason.replace('zero_weight', 'zero')} in '{self.column}'"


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

    def describe(self) -> str:
        """In the words of the finding that it becomes."""
        t, values = Language("en"), {"names": name(self.column), "exact": as_typed(self.value), "na": self.option}
        return t.sentences(*(t(f"finding.{self.kind}.{part}", **values) for part in ("title", "body"))).quoted()

    @property
    def option(self) -> str:
        """What declares a code to mean missing."""
        return f"--na={self.value:g}"
