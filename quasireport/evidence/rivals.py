"""Other models of the same data: the winners by each criterion, the near-ties, and polynomials of other degrees."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import get_args

from quasireport.contest import Contest
from quasireport.contest.frames import ranking_frame
from quasireport.contest.front import Front
from quasireport.curves.nonlinearity import TIE
from quasireport.curves.transforms import Power
from quasireport.errors import InputError
from quasireport.evidence.results.rivals import Difference, Disagreement, NearTies, Winner
from quasireport.formulas.degrees import DegreeComparison, degrees_of
from quasireport.limits import MAX_DEGREE
from quasireport.models.choice import Choice, Criterion
from quasireport.models.model import Model

_NEAR_TIES = 8
_FARTHEST_TIE = 10
# The near-ties are background, and must not hold up the document.
_MOST_TIE_NODES = 50_000
_FURTHER_DEGREES = 2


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
        return tuple(winner for ceiling in dict.fromkeys(ceilings) for winner in self._winners(ceiling))

    def _winners(self, ceiling: float | None) -> Iterator[Winner]:
        own = self.own
        for criterion in get_args(Criterion):
            if criterion != "r2" and math.isnan(self._front.models[-1].aic):
                break
            if (found := self._best(criterion, ceiling)) is None:
                continue
            best, exact = found
            if criterion != "r2":
                # The search gives each predictor one term, so the model under review or a challenger may beat its best.
                others = [m for m in (own, *self.challengers) if ceiling is None or m.nonlinearity <= ceiling + TIE]
                best = min([best, *others], key=partial(_loss, criterion, own))
            lead = 0.0 if best.formula == own.formula else _loss(criterion, own, own) - _loss(criterion, own, best)
            charge = (best.aic_search - best.aic - own.aic_search + own.aic) / 2
            cost = {"aic": 2.0, "aicc": 2.0, "bic": math.log(len(own.sample))}.get(criterion, math.nan)
            differences = _differences(own, best, self.contest.sample.predictors)
            yield Winner(
                criterion=criterion,
                ceiling=ceiling,
                model=best,
                exact=exact,
                lead=lead,
                search_adjusted_lead=lead - cost * charge,
                differences=differences,
                reasons=_reasons(differences, own, best),
            )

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
        far = ranking_frame(models, criterion)["delta"] > _FARTHEST_TIE
        models = models[: max(int((~far).sum()), 2)]
        deltas, weights = (tuple(ranking_frame(models, criterion)[key]) for key in ("delta", "weight"))
        return NearTies(criterion, ceiling, models, deltas, weights, ranking.exact)


def _loss(criterion: Criterion, own: Model, model: Model) -> float:
    """The criterion on the scale of `own`'s response, signed so that less is better. Infinite if it has no meaning."""
    same = model.sample.response == own.sample.response
    if criterion in ("r2", "adj-r2"):
        value = -(model.centred_r2 if criterion == "r2" else model.centred_adj_r2) if same else math.nan
    else:
        value = getattr(model, criterion) - (0 if same else 2 * (model.sample.log_jacobian - own.sample.log_jacobian))
    return math.inf if math.isnan(value) else value


def _differences(chosen: Model, winner: Model, predictors: Sequence[str]) -> tuple[Difference, ...]:
    own, other = (m.transforms | {factor.name: "factor" for factor in m.design.factors} for m in (chosen, winner))
    pairs = (Difference(name, own.get(name), other.get(name)) for name in predictors)
    return tuple(pair for pair in pairs if pair.chosen != pair.winner)


def _reasons(differences: Sequence[Difference], chosen: Model, winner: Model) -> tuple[Disagreement, ...]:
    recurved = [name for name, *_ in differences if name in chosen.effects and name in winner.effects]
    bends_more = any(winner.effects[name].nonlinearity > chosen.effects[name].nonlinearity + TIE for name in recurved)
    reasons: dict[Disagreement, bool] = {
        "drops_predictors": any(entry.winner is None for entry in differences),
        "keeps_predictors": any(entry.chosen is None for entry in differences),
        "accepts_more_curvature": bends_more,
        "other_transforms": bool(recurved) and not bends_more,
    }
    return tuple(reason for reason, holds in reasons.items() if holds)


def find_degrees(model: Model) -> DegreeComparison | None:
    """For a least-squares polynomial in its only predictor: the same from degree 1 to two degrees further."""
    sample, terms = model.sample, [c.term for c in model.design.coefficients if c.variables]
    powers = [term.transform.power for term in terms if term and isinstance(term.transform, Power)]
    polynomial = len(powers) == len(terms) and all(power >= 1 and power % 1 == 0 for power in powers)
    if model.robust or model.link or len(sample.predictors) != 1 or not (powers and polynomial):
        return None
    try:
        found = degrees_of(sample, sample.predictors[0], min(int(max(powers)) + _FURTHER_DEGREES, MAX_DEGREE))
    except InputError:  # too few rows, or a response that is not a column
        return None
    return found if len(found.models) > 1 else None
