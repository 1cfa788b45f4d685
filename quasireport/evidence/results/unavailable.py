"""Why a part of the evidence is absent."""

from dataclasses import dataclass
from typing import Literal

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
    "grouped",
    "separation",
]

_WORDS: dict[Reason, str] = {
    "quick": "resampling was skipped on request",
    "no_contest": "the model was not chosen in a contest",
    "no_numeric_predictor": "there is no numeric predictor to transform",
    "too_few_rows": "there are too few rows",
    "too_few_groups": "there are too few groups or distinct times",
    "unseen_levels": "most held-out rows have a level or value that the other rows lack",
    "perfect_fit": "the fit is perfect, so its residuals are only rounding",
    "no_predictor": "the model has no predictor",
    "one_predictor": "the model has only one predictor",
    "no_intercept": "the model has no intercept",
    "few_fitted_values": "the model already spans every curve of its fitted values that the test would add",
    "sorted_by_response": "the rows are sorted by the response, so their order is not one of time",
    "grouped": "the rows come in groups and have no order in time",
    "separation": "the outcomes are separated, so the likelihood has no maximum",
}


@dataclass(frozen=True)
class Unavailable:
    """Stands in for a part that does not apply. It is false, so `if evidence.stability:` tells the two apart."""

    reason: Reason

    def __bool__(self) -> bool:
        return False

    def describe(self) -> str:
        return _WORDS[self.reason]
