"""Other models of the same data: the winners by each criterion, the near-ties, and polynomials of other degrees."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, get_args

import numpy as np

from quasireport.comparison import Comparison
from quasireport.comparison.degrees import DegreeComparison, degrees_of
from quasireport.contest import Contest
from quasireport.contest.front import Front
from quasireport.contest.shortlist import AcrossScales, Shortlist
from quasireport.curves.nonlinearity import TIE
from quasireport.curves.transforms import Power
from quasireport.errors import InputError
from quasireport.evidence.resampling.cross_validation import Score, cross_validate
from quasireport.evidence.resampling.resampler import Resampler, Resampling
from quasireport.evidence.thresholds import FARTHEST_TIE
from quasireport.limits import MAX_DEGREE
from quasireport.models.choice import Choice, Criterion
from quasireport.models.model import Model
from quasireport.threads import one_blas_thread
from quasireport.unavailable import Unavailable

_NEAR_TIES = 8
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


class NearTies(NamedTuple):
    """The best model under a ceiling, its runner-up, and any others close to it."""

    criterion: Criterion
    ceiling: float | None
    models: tuple[Model, ...]
    deltas: tuple[float, ...]
    """In the criterion if it is AICc or BIC, and otherwise in AIC. NaN where that has no meaning."""
    weights: tuple[float, ...]
    """Akaike weights, shared among all the models that were compared."""
    exact: bool


@dataclass(frozen=True, eq=False)
class Rivals:
    """The shortlist's models, and the paper's best under any ceiling."""

    shortlist: Shortlist
    choice: Choice | None
    ceiling: float | None

    @property
    def _own(self) -> Model:
        return self.shortlist.chosen.model

    @property
    def _front(self) -> Front:
        return self.shortlist.contest.front_on(self._own.sample.response)

    def winners(self) -> tuple[Winner, ...]:
        """One for each criterion that has a meaning here: first under the choice's ceiling, and then without it."""
        # What a screen discarded cannot be searched, so its ceiling always holds.
        screen = self.shortlist.contest.procedures.screen
        ceilings = [screen] if screen is not None and (self.ceiling or 0) >= screen else [self.ceiling, screen]
        criteria = ["r2"] if math.isnan(self._front.models[-1].aic) else get_args(Criterion)
        found = (self._winner(criterion, ceiling) for ceiling, criterion in product(dict.fromkeys(ceilings), criteria))
        return tuple(filter(None, found))

    def _winner(self, criterion: Criterion, ceiling: float | None) -> Winner | None:
        own, ranking = self._own, self._front.briefly(criterion, ceiling)
        # The model under review comes first, and so wins a tie.
        compared = AcrossScales(
            dict(enumerate([own, *self.shortlist.comparison.models, *self._front.models_of(ranking)]))
        )
        allowed = np.array([_may_win(model, own, criterion, ceiling) for model in compared.models])
        losses = compared.losses(criterion)
        if not np.isfinite(losses[allowed]).any():
            return None
        place = int(np.where(allowed, losses.round(10), np.inf).argmin())
        return Winner(criterion, ceiling, compared.models[place], ranking.exact, losses[0] - losses[place])

    def near_ties(self) -> NearTies:
        """Under one of the paper's rules, those that play by it. Otherwise the shortlist's best by AIC."""
        rule, exact = self.choice and self.choice.rule, False
        if rule and rule.name in ("ceiling", "criterion"):
            criterion, ceiling = rule.criterion or "r2", self.ceiling
            ranking = self._front.briefly(criterion, ceiling, _NEAR_TIES)
            compared, exact = Comparison.numbered(self._front.models_of(ranking), criterion), ranking.exact
        else:
            criterion, ceiling = "r2" if math.isnan(self._own.aic) else "aic", None
            compared = replace(self.shortlist.comparison, criterion=criterion).ranked()
        if not compared.models:
            return NearTies(criterion, ceiling, (), (), (), exact)
        close = min(max(int((~(compared.weighed()[0] > FARTHEST_TIE)).sum()), 2), _NEAR_TIES)
        deltas, weights = (tuple(figures[:close]) for figures in compared.weighed())
        return NearTies(criterion, ceiling, compared.models[:close], deltas, weights, exact)


def _may_win(model: Model, own: Model, criterion: Criterion, ceiling: float | None) -> bool:
    """Whether it is under the ceiling, and has a figure that can be set against that of the model under review."""
    comparable = criterion != "adj-r2" or model.sample.response == own.sample.response
    return comparable and (ceiling is None or model.nonlinearity <= ceiling + TIE)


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
