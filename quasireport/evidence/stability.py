"""How often each transform is chosen, and intervals for the slopes that include the uncertainty of selection.

The rule prefers straight lines, so its slope is biased when the truth bends, and the rule's own draws share that bias.
The most accurate model has no such preference. The interval is therefore the shortest that holds three: the usual one,
the percentile interval of the rule's draws, and that of the most accurate model's. It covers whenever one of them does.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import get_args

import numpy as np
from scipy.special import ndtri, stdtrit

from quasireport.arrays import Floats
from quasireport.curves.term import Term
from quasireport.evidence.bootstrap import Draw, run_draws
from quasireport.evidence.refitting import is_picked
from quasireport.evidence.results.resampled import Bend, HeldFixed, PredictorStability, Share, Stability
from quasireport.evidence.results.unavailable import Unavailable
from quasireport.evidence.study import FEWEST_UNITS, Study
from quasireport.options.groups import FEWEST_DRAWS
from quasireport.terms.specification import Specification


def measure_stability(study: Study) -> Stability | Unavailable:
    contest, model = study.contest, study.model
    if contest is None or not isinstance(model.design, Specification):
        return Unavailable("no_contest")
    if not contest.sample.numeric:
        return Unavailable("no_numeric_predictor")
    if model.fit.perfect:
        return Unavailable("perfect_fit")
    too_few = Unavailable("too_few_rows" if study.units.kind == "rows" else "too_few_groups")
    if study.units.count < FEWEST_UNITS:
        return too_few
    attempts = run_draws(study)
    draws = [draw for draw in attempts if draw is not None]
    if len(draws) < len(attempts) / 2:
        return too_few

    predictors = tuple(_predictor(study, index, draws) for index in range(len(contest.sample.numeric)))
    kept = np.array([draw.selection.blocks for draw in draws])
    held: dict[HeldFixed, bool] = {
        "pick": is_picked(model),
        "second_terms": not model.design.one_term_each or contest.settings.two_terms,
        "robustness_weights": contest.sample.robustness is not None,
        "screening": any(entry.reason == "above_ceiling" for entry in contest.candidates.exclusions),
    }
    unproven = sum(not draw.exact for draw in draws)
    return Stability(
        plan=study.plan(tuple(step for step in held if held[step]), study.draw_budget, unproven, pooled=True),
        rule=study.rule,
        draws=len(attempts),
        failed=len(attempts) - len(draws),
        incomplete=sum(draw.incomplete for draw in draws),
        same_model=_same_model(study, predictors, draws),
        predictors=predictors,
        factors={factor.name: float(kept[:, index].mean()) for index, factor in enumerate(contest.sample.factors)},
        slope_draws=np.array([np.where(draw.lost, np.nan, draw.slopes) for draw in draws]),
    )


def _predictor(study: Study, index: int, draws: Sequence[Draw]) -> PredictorStability:
    assert study.contest is not None
    name, terms = study.contest.sample.numeric[index].name, (*study.contest.candidates.terms, None)
    usable = [draw for draw in draws if not draw.lost[index]]
    effect = study.model.effects.get(name)
    paired = effect is not None and len(effect.sweep.columns) > 1
    votes = Counter(terms[draw.selection.choice[index]] for draw in usable if not paired)
    shares = tuple(Share(term and term.name, _bend(term), count / len(usable)) for term, count in votes.most_common())
    slope = effect.slope if effect else None
    ends = [math.nan]
    if len(usable) >= FEWEST_DRAWS // 2 and not (effect and effect.turning_points):
        slopes = np.array([(draw.slopes[index], draw.accurate_slopes[index]) for draw in usable])
        ends = [*_percentile_ends(slopes, _widening(study)).ravel(), *((slope.lower, slope.upper) if slope else (0,))]
    return PredictorStability(
        variable=name,
        transform=effect.transform if effect else None,
        bend="dropped" if effect is None else None if effect.single is None else _bend(effect.single),
        transforms=shares,
        bends={bend: math.fsum(entry.share for entry in shares if entry.bend == bend) for bend in get_args(Bend)},
        slope=slope,
        lower=float(min(ends)),
        upper=float(max(ends)),
        lost=len(draws) - len(usable),
    )


def _bend(term: Term | None) -> Bend:
    if term is None:
        return "dropped"
    return "straight" if not term.curved else "accelerates" if term.bend >= 0 else "levels_off"


def _percentile_ends(slopes: Floats, widening: float) -> Floats:
    low, middle, high = np.quantile(slopes, [0.025, 0.5, 0.975], axis=0, method="weibull")
    return middle + widening * (np.array([low, high]) - middle)


def _widening(study: Study) -> float:
    """Percentiles take the spread as known and ignore what the fit used up, as z does and t does not."""
    rows, units, df = len(study.model.sample), int(study.cells.unit.max()) + 1, study.model.fit.df_resid
    shrinkage = (units - 1) / units * df / (rows - 1)
    return float(stdtrit(min(df, units - 1), 0.975) / ndtri(0.975) / math.sqrt(shrinkage))


def _same_model(study: Study, predictors: Sequence[PredictorStability], draws: Sequence[Draw]) -> float:
    """Predictors with two terms are held fixed, so they always agree."""
    assert study.contest is not None
    names = np.array([*(term.name for term in study.contest.candidates.terms), None])
    agree = names[np.array([draw.selection.choice for draw in draws])] == [entry.transform for entry in predictors]
    agree |= [entry.bend is None for entry in predictors]
    own = [factor in study.model.design.factors for factor in study.contest.sample.factors]
    return float(np.mean(agree.all(axis=1) & [draw.selection.blocks.tolist() == own for draw in draws]))
