"""The record of how a model was chosen."""

import math
from dataclasses import dataclass, field
from typing import Literal

from quasireport.language import Language, Text, significant
from quasireport.sample import Response
from quasireport.terms.design import Basis

Criterion = Literal["r2", "adj-r2", "aic", "aicc", "bic"]
RuleName = Literal["recommendation", "length", "ceiling", "criterion", "analyst"]


@dataclass(frozen=True)
class Rule:
    """What was asked for."""

    name: RuleName
    criterion: Criterion | None = None
    max_nonlinearity: float | None = None
    max_terms: int | None = None
    terms: int | None = None

    @property
    def recommends(self) -> bool:
        """Whether it follows the recommendation, at its own length or at another."""
        return self.name in ("recommendation", "length")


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

    def words(self, t: Language, names: Text) -> Text:
        """`names` lists the predictors with second terms."""
        rule = self.rule
        key = "criterion" if rule.criterion not in (None, "r2") else "r2"
        key = rule.name if rule.name in ("analyst", "recommendation") else key
        key = "adjustment" if any(step.stage == "confounding" for step in self.trace) else key
        if rule.name == "length":
            return t(f"length.{'exactly' if rule.terms else 'at_most'}", terms=rule.terms or rule.max_terms)
        criterion = t("criterion.adjusted" if rule.criterion == "adj-r2" else f"criterion.{rule.criterion or 'r2'}")
        ceiling = None if rule.max_nonlinearity is None else significant(rule.max_nonlinearity, 6, trim=True)
        return t.sentences(
            t(f"rule.{key}{'' if ceiling is None else '_ceiling'}", criterion=criterion, ceiling=ceiling),
            t("rule.second_terms", names=names) if self.second_terms else None,
        )

    def describe(self) -> str:
        t = Language("en")
        return str(self.words(t, t.list(self.second_terms)))
