"""Other models of the same data, and how they differ from the one under review."""

from typing import Literal, NamedTuple

from quasireport.models.choice import Criterion, Step
from quasireport.models.model import Model

Disagreement = Literal["drops_predictors", "keeps_predictors", "accepts_more_curvature", "other_transforms"]
"""Why a criterion's winner is not the chosen model: it charges for each predictor and finds some not worth it; it
keeps some that the choice dropped; it charges nothing for curvature; or it prefers other curves that bend no more."""


class Winner(NamedTuple):
    """The best model by one criterion."""

    criterion: Criterion
    ceiling: float | None
    """The most nonlinearity that it was allowed."""
    model: Model
    exact: bool
    lead: float
    """How much better than the chosen model it is by its own criterion."""
    search_adjusted_lead: float
    """The same with one more parameter for each curved term. NaN for R² and adjusted R²."""
    reasons: dict[Disagreement, tuple[str, ...]]
    """Each with the predictors that it concerns. There are none when it is the chosen model."""


class NearTies(NamedTuple):
    """The best model under a ceiling, its runner-up, and any others close to it."""

    criterion: Criterion
    ceiling: float | None
    models: tuple[Model, ...]
    deltas: tuple[float, ...]
    """In the criterion if it is AICc or BIC, and otherwise in AIC. NaN where that has no meaning."""
    weights: tuple[float, ...]
    """Akaike weights, shared among these models."""
    exact: bool


class Rung(NamedTuple):
    """The model after one kind of step. Its errors are by leave-one-out, in the response's own units."""

    stage: str
    steps: tuple[Step, ...]
    model: Model
    rmse: float
    mae: float
    deviance: float | None = None
    """The mean, for a yes/no response or a count."""

    def gain_over(self, earlier: "Rung") -> float:
        """The share of the earlier step's loss that this one removes."""
        loss = earlier.deviance or earlier.mae
        return 1 - (self.deviance or self.mae) / loss if loss else 0.0
