"""The record of how a model was chosen."""

import math
from dataclasses import dataclass, field
from typing import Literal

from quasireport.sample import Response
from quasireport.terms.design import Basis

Criterion = Literal["r2", "adj-r2", "aic", "aicc", "bic"]
RuleName = Literal["recommendation", "ceiling", "criterion", "analyst"]


@dataclass(frozen=True)
class Rule:
    """What was asked for."""

    name: RuleName
    criterion: Criterion | None = None
    max_nonlinearity: float | None = None


@dataclass(frozen=True, eq=False)
class Step:
    """What one stage decided, and why. Each stage lists its own outcomes."""

    stage: str
    outcome: str
    design: Basis = field(repr=False)
    response: Response = field(repr=False)
    """The model as the stage left it."""
    variables: tuple[str, ...] = ()
    value: float = math.nan
    proven: bool | None = None
    """Whether the stage's search ran to its end. None if it has no search that could prove its result."""
    r2_gap: float = 0.0
    """If it did not, a proven limit on the R² that it could still have gained."""
    spent: float = 0.0
    """Degrees of freedom that its choices used up, beyond the coefficients. Prediction intervals allow for them."""


@dataclass(frozen=True, eq=False)
class Choice:
    rule: Rule
    trace: tuple[Step, ...] = ()

    @property
    def exact(self) -> bool:
        """Whether every search that seeks a proof found one."""
        return all(step.proven is not False for step in self.trace)

    @property
    def r2_gap(self) -> float:
        return max((step.r2_gap for step in self.trace), default=0.0)

    @property
    def second_terms(self) -> tuple[str, ...]:
        """Predictors that the closed test gave two terms, one at a time."""
        return tuple(name for step in self.trace if step.stage == "second_terms" for name in step.variables)

    def describe(self) -> str:
        rule = self.rule
        ceiling = "" if rule.max_nonlinearity is None else f" with nonlinearity at most {rule.max_nonlinearity:g}"
        criterion = {"r2": "R²", "adj-r2": "adjusted R²", "aicc": "AICc"}.get(rule.criterion or "r2")
        text = {"recommendation": "the recommendation", "analyst": "the analyst's own pick"}.get(
            rule.name, f"the best {criterion or str(rule.criterion).upper()}{ceiling}"
        )
        return text + (f", then two terms for {', '.join(self.second_terms)}" if self.second_terms else "")
