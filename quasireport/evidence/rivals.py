"""Other readings of the data: second terms, the winners by each criterion, and slopes over parts of a range."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from quasireport.arrays import Floats
from quasireport.contest import Contest
from quasireport.contest.two_terms import TwoTermTest
from quasireport.curves.nonlinearity import TIE
from quasireport.evidence.projection import Projection, paired_loo_squares
from quasireport.evidence.results.rivals import Difference, Disagreement, Grade, Part, SecondTerm, Winner
from quasireport.models.choice import Criterion
from quasireport.models.effects import Effect
from quasireport.models.model import Model
from quasireport.search import best_models

STEEP = 0.3
"""Above this nonlinearity, one slope is no fair summary of a curve."""
SMALL_SHARE = 0.02
FEWEST_ON_A_SIDE = 5

_PARTS = 3
# Each criterion's figure on a model, and 1 if more is better.
_FIGURES: dict[Criterion, tuple[str, int]] = {
    "r2": ("r2", 1),
    "adj-r2": ("adj_r2", 1),
    "aic": ("aic", -1),
    "aicc": ("aicc", -1),
    "bic": ("bic", -1),
}


def slopes_by_part(model: Model) -> dict[str, tuple[Part, ...]]:
    """For each curve with nonlinearity above 0.3, its slopes between its turning points or over thirds of the rows."""
    found = {}
    for name, effect in model.effects.items():
        x = model.sample.columns[name]
        if effect.nonlinearity > STEEP + TIE and len(edges := _edges(effect, x)) > 2:
            found[name] = _parts(effect, x, edges)
    return found


def _edges(effect: Effect, x: Floats) -> list[float]:
    cuts: Sequence[float] = effect.turning_points
    if not cuts:
        fractions = np.arange(1, _PARTS) / _PARTS
        inner = x[(x > effect.low) & (x < effect.high)]
        cuts = np.quantile(x, fractions, method="nearest").tolist()
        if len({effect.low, *cuts, effect.high}) <= _PARTS and len(inner):  # many rows share one value
            cuts = np.quantile(np.unique(inner), fractions, method="nearest").tolist()
    return sorted({effect.low, *cuts, effect.high})


def _parts(effect: Effect, x: Floats, edges: Sequence[float]) -> tuple[Part, ...]:
    counts = np.histogram(x, edges)[0].tolist()
    return tuple(Part(a, b, n, effect.slope_between(a, b)) for (a, b), n in zip(pairwise(edges), counts, strict=True))


def grade_second_terms(tests: Iterable[TwoTermTest]) -> tuple[SecondTerm, ...]:
    significant = [test for test in tests if test.significant]
    if not significant:
        return ()
    base = Projection.of(significant[0].base.sample, significant[0].base.design)
    return tuple(_graded(test, base) for test in significant)


def _graded(test: TwoTermTest, base: Projection) -> SecondTerm:
    sample, effect = test.base.sample, test.effect
    pair = Projection.of(sample, test.model.design)
    before, after = paired_loo_squares(base, pair)
    loo_gain = float(1 - after.sum() / before.sum())
    explained = test.r2_gain * sample.y_variation
    share = explained / (explained + pair.rss)
    sides = _parts(effect, sample.columns[test.variable], [effect.low, *effect.turning_points, effect.high])
    doubts: dict[Grade, bool] = {
        "no_better_prediction": not loo_gain > 0,
        "few_rows": min(side.rows for side in sides) < max(FEWEST_ON_A_SIDE, len(sample) / 100),
        "small": share < SMALL_SHARE,
    }
    return SecondTerm(
        test=test,
        grade=next((doubt for doubt, holds in doubts.items() if holds), "strong"),
        share=share,
        loo_gain=loo_gain,
        turning_points=effect.turning_points,
        shape="monotone" if len(sides) == 1 else "peak" if sides[0].slope.estimate > 0 else "trough",
        sides=sides,
    )


def find_winners(contest: Contest, model: Model, budget: int) -> tuple[Winner, ...]:
    """One for each criterion that has a meaning here. `budget` limits the searches that the choice did not need."""
    ceiling = model.choice.max_nonlinearity if model.choice else None
    ceiling = contest.settings.max_nonlinearity if ceiling is None else ceiling
    # A robust fit's R² is on other weights than the contest's, so the model is judged as the contest would fit it.
    weighted = replace(model.sample, robustness=contest.sample.robustness)
    own = Model.fitted_to(weighted, model.design, model.covariance) if model.robust else model
    winners = []
    for criterion, (figure, sign) in _FIGURES.items():
        if criterion != "r2" and (contest.settings.robust or contest.front_models[-1].fit.perfect):
            break
        if (found := _search(contest, model, criterion, ceiling, budget)) is None:
            continue
        best, exact = found
        lead = sign * (getattr(best, figure) - getattr(own, figure))
        charge = (best.aic_search - best.aic - own.aic_search + own.aic) / 2
        cost = {"aic": 2.0, "aicc": 2.0, "bic": math.log(len(contest.sample))}.get(criterion, math.nan)
        differences = _differences(own, best, contest.sample.predictors)
        winners.append(
            Winner(
                criterion=criterion,
                model=best,
                exact=exact,
                lead=lead,
                search_adjusted_lead=lead - cost * charge,
                differences=differences,
                reasons=_reasons(differences, own, best),
            )
        )
    return tuple(winners)


def _search(
    contest: Contest, model: Model, criterion: Criterion, ceiling: float | None, budget: int
) -> tuple[Model, bool] | None:
    """The winner and whether it is proven. None with too few rows for the criterion, or no model under the ceiling."""
    if criterion == "r2" and ceiling is None:
        return contest.front_models[-1], contest.exact
    if model.choice and model.choice.rule in ("ceiling", "criterion") and criterion == (model.choice.criterion or "r2"):
        ranking = contest.ranking(criterion, ceiling)
    else:
        budget = min(budget, contest.settings.budget)
        ranking = best_models(contest.problem, criterion, ceiling=ceiling, keep=contest.keep, budget=budget)
    if len(ranking.rss) == 0:
        return None
    terms = [contest.candidates.terms[index] for index in ranking.choices[0] if index >= 0]
    return contest.model_of(terms, list(compress(contest.sample.factors, ranking.blocks[0]))), ranking.exact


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
