"""How often each curve is chosen, and intervals for the slopes that include the uncertainty of selection.

Each draw misses the flexible model's slope by some error, which includes the bias of a rule that prefers straight
lines. The model's own slope less those errors gives the basic bootstrap interval. It always holds the usual one.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import get_args

import numpy as np
from scipy.special import ndtri, stdtrit

from quasireport.evidence.bootstrap import DROPPED, Bootstrap, Draw, Shape, shapes_of
from quasireport.evidence.resampler import Resampler
from quasireport.evidence.results.resampled import Bend, PredictorStability, Share, Stability
from quasireport.evidence.results.unavailable import Unavailable
from quasireport.evidence.thresholds import FEWEST_UNITS, LEAST_WIDTH, WIDTH_FOR_FEW_ROWS
from quasireport.families.fit import Estimate
from quasireport.terms.specification import Specification

_BODY = 0.1


def measure_stability(resampler: Resampler) -> Stability | Unavailable:
    model, design, sample = resampler.model, resampler.model.design, resampler.sample
    assert isinstance(design, Specification)
    too_few = Unavailable("too_few_rows" if resampler.unit == "rows" else "too_few_groups")
    if resampler.units.max() + 1 < FEWEST_UNITS:
        return too_few
    bootstrap = Bootstrap.of(resampler)
    attempts = bootstrap.run(resampler)
    draws = [draw for draw in attempts if draw is not None]
    if len(draws) < len(attempts) / 2:
        return too_few

    own = shapes_of(design, model.fit.params, resampler.rows, bootstrap.grids)
    names = [column.name for column in sample.numeric]
    pairs = Counter(frozenset(pair.variables) for draw in draws for pair in draw.design.interactions)
    same = [
        draw.response == model.sample.response and draw.design.spans.keys() == design.spans.keys() for draw in draws
    ]
    return Stability(
        plan=resampler.plan(resampler.draw_effort, [draw.exact for draw in draws]),
        draws=len(attempts),
        failed=len(attempts) - len(draws),
        same_model=float(np.mean(same)),
        same_scale=float(np.mean([draw.response == model.sample.response for draw in draws])),
        predictors=tuple(
            _predictor(resampler, name, own.get(name, DROPPED), bootstrap.truth.get(name, DROPPED), draws)
            for name in names
        ),
        factors={f.name: float(np.mean([f in draw.design.factors for draw in draws])) for f in sample.factors},
        interactions=tuple((*pair, pairs[frozenset(pair)] / len(draws)) for pair in model.interactions),
        slope_draws=np.array([[draw.shapes.get(name, DROPPED).slope for name in names] for draw in draws]),
    )


def _predictor(resampler: Resampler, name: str, own: Shape, truth: Shape, draws: Sequence[Draw]) -> PredictorStability:
    shapes, effect = [draw.shapes.get(name, DROPPED) for draw in draws], resampler.model.effects.get(name)
    votes = Counter(shape.transform for shape in shapes)
    bends = Counter(shape.bend for shape in shapes)
    usual_bend = {t: Counter(s.bend for s in shapes if s.transform == t).most_common(1)[0][0] for t in votes}
    middle = effect.slope_between(*resampler.sample.middle(name)) if effect else None
    slope = effect.slope if effect else None
    whole = _interval(resampler, slope, [shape.slope - truth.slope for shape in shapes])
    return PredictorStability(
        variable=name,
        transform=own.transform,
        bend=own.bend,
        transforms=tuple(Share(t, usual_bend[t], count / len(draws)) for t, count in votes.most_common()),
        bends={bend: bends[bend] / len(draws) for bend in get_args(Bend)},
        slope=slope,
        lower=math.nan if effect and not slope else whole[0],
        upper=math.nan if effect and not slope else whole[1],
        middle=middle,
        middle_interval=_interval(resampler, middle, [shape.middle_slope - truth.middle_slope for shape in shapes]),
    )


def _interval(resampler: Resampler, usual: Estimate | None, errors: list[float]) -> tuple[float, float]:
    """`usual` is None for a predictor that was dropped, whose slope is then taken to be zero."""
    middle = np.median(errors)
    # The few draws that take some far curve make long tails, so the tails go no further than the body suggests.
    tails, body = (np.quantile(errors, [share, 1 - share]) - middle for share in (0.025, _BODY))
    reach = np.sign(tails) * np.minimum(np.abs(tails), np.abs(body) * ndtri(0.025) / ndtri(_BODY))
    # Percentile intervals treat the variance as known, so they are widened by the ratio of t to z.
    units = int(resampler.units.max()) + 1
    widening = stdtrit(min(resampler.model.fit.df_resid, units - 1), 0.975) / ndtri(0.975)
    widening *= math.sqrt(units / (units - 1)) if resampler.ties else 1
    shrinking = math.sqrt(resampler.rows.sample.effective_size / resampler.sample.effective_size)
    floor = LEAST_WIDTH + WIDTH_FOR_FEW_ROWS / resampler.model.fit.df_resid
    estimate, least = (usual.estimate, floor * (usual.upper - usual.estimate)) if usual else (0.0, 0.0)
    ends = [estimate - least, estimate + least, *(estimate - shrinking * (middle + widening * reach))]
    return float(min(ends)), float(max(ends))
