"""Why a part of the evidence is absent."""

from dataclasses import dataclass
from typing import Literal

from quasireport.language import Language, Text

Reason = Literal[
    "quick",
    "no_contest",
    "no_numeric_predictor",
    "too_few_rows",
    "too_few_groups",
    "unseen_levels",
    "perfect_fit",
    "no_predictor",
    "one_predictor",
    "no_intercept",
    "few_fitted_values",
    "sorted_by_response",
    "repeated_rows",
    "weighted_rows",
    "grouped",
    "separation",
]


@dataclass(frozen=True)
class Unavailable:
    """Stands in for a part that does not apply. It is false, so `if evidence.stability:` tells the two apart."""

    reason: Reason

    def __bool__(self) -> bool:
        return False

    def words(self, t: Language) -> Text:
        return t(f"unavailable.{self.reason}")

    def describe(self) -> str:
        return str(self.words(Language("en")))
