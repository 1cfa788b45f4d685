"""The record of how a model was chosen."""

from dataclasses import dataclass
from typing import Literal

Criterion = Literal["r2", "adj-r2", "aic", "aicc", "bic"]
Rule = Literal["one_standard_error", "ceiling", "criterion", "analyst"]


@dataclass(frozen=True)
class Choice:
    rule: Rule
    criterion: Criterion | None = None
    max_nonlinearity: float | None = None
    exact: bool = True
    """Whether the search behind the rule ran to its end."""
    r2_gap: float = 0.0
    """If it did not, a proven limit on the R² that it could still have gained."""
    second_terms: tuple[str, ...] = ()
    """Predictors that were then given two terms, one at a time. That step is not a proven joint optimum."""

    def describe(self) -> str:
        ceiling = "" if self.max_nonlinearity is None else f" with nonlinearity at most {self.max_nonlinearity:g}"
        criterion = {"r2": "R²", "adj-r2": "adjusted R²", "aicc": "AICc"}.get(self.criterion or "r2")
        text = {
            "one_standard_error": "the least nonlinear model within one standard error of the best leave-one-out error",
            "analyst": "the analyst's own pick",
        }.get(self.rule, f"the best {criterion or str(self.criterion).upper()}{ceiling}")
        return text + (f", then two terms for {', '.join(self.second_terms)}" if self.second_terms else "")
