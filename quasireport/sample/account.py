"""The account of a sample: the columns and rows that it leaves out, and what is suspect in those that it uses."""

from dataclasses import dataclass
from typing import Literal

from quasireport.errors import quoted

LeftOutReason = Literal[
    "row_number", "identifier", "names", "attached", "date", "constant", "empty", "other_rows", "mostly_empty",
    "dispensable", "redundant", "too_many", "excluded", "shares_response", "cut_from_response",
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

    def describe(self) -> str:
        return {
            "identifier": f"it is an identifier. If rows that share one belong together, pass --groups '{self.column}'",
            "attached": f"its numbers have {quoted(self.others)} attached. Remove that or, if it is a garbled sign, "
            "name the file's --encoding",
            "other_rows": "it has values, but none on the rows that have a response",
            "redundant": f"it is determined exactly by {quoted(self.others)}",
            "too_many": f"there are too many coefficients for {self.count:,} rows. Choose the predictors with -x",
            "row_number": "it numbers the rows",
            "names": f"it is text with {self.count:,} different values",
            "date": "it holds dates or times",
            "constant": "it is constant",
            "empty": "it is empty",
            "mostly_empty": f"its {self.count:,} empty cells would cost too many rows",
            "dispensable": f"it adds little, and its {self.count:,} empty cells cost rows. To use it, pass --keep",
            "shares_response": "the response is derived from it, or both from one column. To use it, pass --keep",
            "cut_from_response": "it only says in which range the response lies. To use it, pass --keep",
            "excluded": "it is excluded, or serves to group or order the rows",
        }[self.reason]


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
        if self.kind == "restates_response":
            return (
                f"'{self.column}' all but restates the response (R² {self.value:.4f} alone). "
                "If it is derived from the response, leave it out with --exclude."
            )
        return (
            f"'{self.column}' holds {self.value:g} in {self.count:,} of its cells, far from the other values. "
            f"If that means missing, pass --na={self.value:g}."
        )
