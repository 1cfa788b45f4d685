"""Other models of the same data: the winners by each criterion, the near-ties, and polynomials of other degrees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple, get_args

import numpy as np

from quasireport.comparison import CRITERIA, Comparison
from quasireport.comparison.degrees import DegreeComparison, degrees_of
from quasireport.contest import Contest
from quasireport.contest.front import Front
from quasireport.curves.nonlinearity import TIE
from quasireport.curves.transforms import Power
from quasireport.errors import InputError
from quasireport.evidence.cross_validation import Score, cross_validate
from quasireport.evidence.resampler import Resampler, Resampling
from quasireport.limits import MAX_DEGREE
from quasireport.models.choice import Choice, Criterion
from quasireport.models.model import Model
from quasireport.threads import one_blas_thread
from quasireport.unavailable import Unavailable

Disagreement = Literal["drops_predictors", "keeps_predictors", "accepts_more_curvature", "other_transforms"]
"""Why a criterion's winner is not the chosen model: it charges for each predictor and finds some not worth it; it
keeps some that the choice dropped; it charges nothing for curvature; or it prefers other curves that bend no more."""

FARTHEST_TIE = 10
"""A model with a larger Δ has almost no support (Burnham and Anderson)."""

_NEAR_TIES = 8
# The near-ties are background, and must not hold up the document.
_MOST_TIE_NODES = 50_000
_FURTHER_DEGREES = 2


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


@dataclass(frozen=True, eq=False)
class Rivals:
    own: Model
    """The model under review, as the contest scores it."""
    challengers: tuple[Model, ...]
    choice: Choice | None
    contest: Contest
    ceiling: float | None
    budget: int

    @property
    def _front(self) -> Front:
        return self.contest.front_on(self.own.sample.response)

    @property
    def _searched_by(self) -> tuple[Criterion, float | None] | None:
        rule = self.choice and self.choice.rule
        return (
            (rule.criterion or "r2", rule.max_nonlinearity) if rule and rule.name in ("ceiling", "criterion") else None
        )

    def winners(self) -> tuple[Winner, ...]:
        """One for each criterion that has a meaning here: first under the choice's ceiling, and then without it."""
        # What a screen discarded cannot be searched, so its ceiling always holds.
        screen = self.contest.procedures.screen
        ceilings = [screen] if screen is not None and (self.ceiling or 0) >= screen else [self.ceiling, screen]
        criteria = ["r2"] if math.isnan(self._front.models[-1].aic) else get_args(Criterion)
        return tuple(
            self._winner(criterion, ceiling, *found)
            for ceiling, criterion in product(dict.fromkeys(ceilings), criteria)
            if (found := self._best(criterion, ceiling))
        )

    def _winner(self, criterion: Criterion, ceiling: float | None, best: Model, exact: bool) -> Winner:
        own, counted = self.own, {"aic": "aic", "aicc": "aic", "bic": "bic"}.get(criterion)
        # The search gives each predictor one term, so the model under review or a challenger may beat its best.
        others = [m for m in (own, *self.challengers) if criterion != "r2" and _may_win(m, own, criterion, ceiling)]
        field = Comparison.numbered([best, *others], criterion)
        best = field.named[field.winner()]
        pair = Comparison.numbered([best, own], criterion)
        lead = 0.0 if best.formula == own.formula else np.diff(pair.losses()).item()
        searching = np.diff(pair.own(f"{counted}_search") - pair.own(counted)).item() if counted else math.nan
        reasons = _reasons(own, best, self.contest.sample.predictors)
        return Winner(criterion, ceiling, best, exact, lead, lead + searching, reasons)

    def _best(self, criterion: Criterion, ceiling: float | None) -> tuple[Model, bool] | None:
        """The winner and whether it is proven. None with too few rows, or no model under the ceiling."""
        front, decided = self._front, self._searched_by == (criterion, ceiling)
        if criterion == "r2" and not decided:
            allowed = [model for model in front.models if ceiling is None or model.nonlinearity <= ceiling + TIE]
            return (allowed[-1], front.exact) if allowed else None
        ranking = front.ranking(criterion, ceiling, budget=None if decided else self.budget)
        return (front.models_of(ranking)[0], ranking.exact) if len(ranking.rss) else None

    def near_ties(self) -> NearTies:
        """They play by the rule that chose the model or, if that has no ceiling, bend no more than it does."""
        criterion, ceiling = (
            (self._searched_by[0], self.ceiling) if self._searched_by else ("r2", self.own.nonlinearity)
        )
        ranking = self._front.ranking(criterion, ceiling, _NEAR_TIES, min(self.budget, _MOST_TIE_NODES))
        if not (models := self._front.models_of(ranking)):
            return NearTies(criterion, ceiling, (), (), (), ranking.exact)
        far = Comparison.numbered(models, criterion).weighed()[0] > FARTHEST_TIE
        models = models[: max(int((~far).sum()), 2)]
        deltas, weights = map(tuple, Comparison.numbered(models, criterion).weighed())
        return NearTies(criterion, ceiling, models, deltas, weights, ranking.exact)


def _may_win(model: Model, own: Model, criterion: Criterion, ceiling: float | None) -> bool:
    """Whether it is under the ceiling, and has a figure that can be set against that of the model under review."""
    comparable = criterion in CRITERIA and not math.isnan(own.aic_original)
    same_scale = model.sample.response == own.sample.response
    return (same_scale or comparable) and (ceiling is None or model.nonlinearity <= ceiling + TIE)


def _reasons(chosen: Model, winner: Model, predictors: Sequence[str]) -> dict[Disagreement, tuple[str, ...]]:
    own, other = (m.transforms | {factor.name: "factor" for factor in m.design.factors} for m in (chosen, winner))
    changed = [name for name in predictors if own.get(name) != other.get(name)]
    recurved = tuple(name for name in changed if name in chosen.effects and name in winner.effects)
    bends_more = any(winner.effects[name].nonlinearity > chosen.effects[name].nonlinearity + TIE for name in recurved)
    reasons: dict[Disagreement, tuple[str, ...]] = {
        "drops_predictors": tuple(name for name in changed if name not in other),
        "keeps_predictors": tuple(name for name in changed if name not in own),
        "accepts_more_curvature" if bends_more else "other_transforms": recurved,
    }
    return {reason: names for reason, names in reasons.items() if names}


@one_blas_thread()
def held_out_scores(
    comparison: Comparison, contest: Contest | None, resampling: Resampling, seed: int
) -> list[Score] | Unavailable:
    """Each model's errors in the same folds. One may be the contest's choice, which is made again in each fold."""
    first, *others = sorted(comparison.models, key=lambda model: model.choice is None)
    resampler = Resampler(
        first, contest if first.choice else None, first.sample.dependence, seed, resampling, (*others,)
    )
    if isinstance(found := cross_validate(resampler), Unavailable):
        return found
    given = {score.formula: score for score in found.scores}
    return [found.scores[0] if model is first else given[model.formula] for model in comparison.models]


def find_degrees(model: Model) -> DegreeComparison | None:
    """For a least-squares polynomial in its only predictor: the same from degree 1 to two degrees further."""
    sample, terms = model.sample, [c.term for c in model.design.coefficients if c.variables]
    powers = [term.transform.power for term in terms if term and isinstance(term.transform, Power)]
    polynomial = len(powers) == len(terms) and all(power >= 1 and power % 1 == 0 for power in powers)
    comparable = model.estimator.additive_errors and "aic" in model.estimator.criteria
    if not comparable or len(sample.predictors) != 1 or not (powers and polynomial):
        return None
    try:
        found = degrees_of(sample, sample.predictors[0], min(int(max(powers)) + _FURTHER_DEGREES, MAX_DEGREE))
    except InputError:  # too few rows, or a response that is not a column
        return None
    return found if len(found.models) > 1 else None
