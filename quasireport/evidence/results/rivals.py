"""Other readings of the same data: second terms, other criteria, and slopes over parts of a range."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from quasireport.contest.two_terms import TwoTermTest
from quasireport.models.choice import Criterion
from quasireport.models.fitting import Estimate
from quasireport.models.model import Model

Grade = Literal["strong", "small", "few_rows", "no_better_prediction"]
"""How far to believe a significant pair: fully; it explains under 2% of the residual variation; too few rows lie on
one side of its turn; or it does not lower the leave-one-out error."""

Disagreement = Literal["drops_predictors", "keeps_predictors", "accepts_more_curvature", "other_transforms"]
"""Why a criterion's winner is not the chosen model: it charges for each predictor and finds some not worth it; it
keeps some that the choice dropped; it charges nothing for curvature; or it prefers other curves that bend no more."""


class Part(NamedTuple):
    """A stretch of a predictor's range, the rows in it, and the average slope across it."""

    low: float
    high: float
    rows: int
    slope: Estimate


@dataclass(frozen=True, eq=False, kw_only=True)
class SecondTerm:
    """A significant two-term test. `test.model` is the fit with the pair."""

    test: TwoTermTest
    grade: Grade
    share: float
    """Of the best single term's residual variation, that the pair explains."""
    loo_gain: float
    """The share by which the pair lowers the leave-one-out error of the model under review."""
    turning_points: tuple[float, ...]
    shape: Literal["peak", "trough", "monotone"]
    """At the first turning point."""
    sides: tuple[Part, ...]
    """Between the turning points."""

    @property
    def variable(self) -> str:
        return self.test.variable


class Difference(NamedTuple):
    """A predictor's transform in two models. None means dropped, and a factor that is kept has 'factor'."""

    variable: str
    chosen: str | None
    winner: str | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Winner:
    """The best model by one criterion, under the ceiling of the choice if it has one."""

    criterion: Criterion
    model: Model
    exact: bool
    lead: float
    """How much better than the chosen model it is by its own criterion."""
    search_adjusted_lead: float
    """The same with one more parameter for each curved term. NaN for R² and adjusted R²."""
    differences: tuple[Difference, ...]
    reasons: tuple[Disagreement, ...]
    """Both are empty when it is the chosen model."""
