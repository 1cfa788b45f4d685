"""The bootstrap: how often each curve is chosen, and intervals for the slopes that include the selection.

The whole procedure runs on each replicate. The family simulates its outcomes from a flexible model. Sampling weights
may depend on the outcomes, so rows that have them get random weights instead: the Bayesian bootstrap.

Each replicate misses the flexible model's slope by some error, which includes the bias of a rule that prefers straight
lines. The model's own slope less those errors gives the basic bootstrap interval. It holds the usual one,
except under separation, where a standard error says little of how small an effect could be.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.evidence.resampling.resampler import Plan, Resampler, complete_rows, generator
from quasireport.evidence.resampling.skew import skew_of, towards_zero
from quasireport.evidence.thresholds import FEWEST_UNITS, LEAST_WIDTH, WIDTH_FOR_FEW_ROWS
from quasireport.families.common.fit import Estimate
from quasireport.families.common.projection import Projection
from quasireport.sample import Response
from quasireport.selection.rows import Rows
from quasireport.selection.stages.fixed import OnScale
from quasireport.selection.working import lending, working_rows
from quasireport.terms.specification import Specification
from quasireport.unavailable import Unavailable

Bend = Literal["levels_off", "straight", "accelerates", "turns", "dropped"]

_POINTS = 17
_BODY = 0.1


class Shape(NamedTuple):
    """How one numeric predictor enters a fit."""

    transform: str | None
    bend: Bend
    slope: float
    middle_slope: float


DROPPED = Shape(None, "dropped", 0.0, 0.0)


class Draw(NamedTuple):
    response: Response
    design: Specification
    shapes: dict[str, Shape]
    """On the scale of the model under review, whatever scale the draw chose."""
    exact: bool
    same_family: bool


def shapes_of(design: Specification, params: Floats, rows: Rows, grids: Mapping[str, Floats]) -> dict[str, Shape]:
    """A grid runs evenly across the predictor's range, and then has the two values of its contrast."""
    shapes = {}
    for name in design.curves.keys() & grids.keys():
        sweep, x = design.sweep(name, rows.sample.columns, rows.sample.multiplicity), grids[name]
        curve = sweep.basis(x) @ params[sweep.columns]
        steps, rise = np.diff(curve[:-2]), curve[-3] - curve[0]
        bend: Bend = "accelerates" if (curve[:-2].mean() - curve[0] - rise / 2) * rise < 0 else "levels_off"
        if sweep.single:
            bend = "straight" if not sweep.single.curved else "accelerates" if sweep.single.bend >= 0 else "levels_off"
        elif steps.min() < 0 < steps.max():
            bend = "turns"
        shapes[name] = Shape(sweep.name, bend, rise / (x[-3] - x[0]), (curve[-1] - curve[-2]) / (x[-1] - x[-2]))
    return shapes


class Bootstrap:
    """A replicate may choose another scale or family. Its terms are refitted with the model's own, for its slopes."""

    def __init__(self, resampler: Resampler, ends: Mapping[str, Floats] | None = None) -> None:
        """`ends` are the two values of each predictor's contrast. The default is its middle half."""
        # New rows remember no other work, which could otherwise change the pilots.
        procedure, rows, response = resampler.procedure, resampler.rows.borrowing(), resampler.model.sample.response
        self.procedure, self.response, self.units = procedure, response, resampler.units
        self.effort, self.seed = resampler.draw_effort, resampler.seed
        start = replace(OnScale(response)(procedure.run(rows, resampler.fold_effort)), family=procedure.family)
        if resampler.holds_weights:  # a sign leaves a residual's size, and so its weight, as it is
            rows = Rows(rows.sample, start.rows.robustness) if len(start.rows) == len(rows) else rows
        flexible, scaled = procedure.rival(start, "flexible"), rows.on_scale(response)
        fit = procedure.family.estimate(scaled, flexible.design)
        self.original = rows if fit.family.searched_directly else lending(rows, working_rows(rows, fit))
        self.simulate = fit.family.simulator(fit, Projection.of(scaled.sample, flexible.design), resampler.ties)
        numeric = resampler.sample.numeric
        self.ends = {column.name: np.array(resampler.sample.middle(column.name)) for column in numeric}
        self.ends |= ends or {}
        self.grids = {c.name: np.append(np.linspace(c.low, c.high, _POINTS), self.ends[c.name]) for c in numeric}
        self.truth = shapes_of(flexible.specification, fit.params, scaled, self.grids)
        """The flexible model's, which is what each replicate estimates."""
        self.skews: dict[str, float] = {}
        """Of the flexible model's likelihood, in which a predictor that another could replace has little."""
        for name in self.truth.keys() & resampler.model.effects.keys():
            sweep = flexible.specification.sweep(name, scaled.sample.columns, scaled.sample.multiplicity)
            contrast = np.diff(sweep.basis(self.ends[name]), axis=0)[0]
            self.skews[name] = skew_of(fit, scaled.basis(flexible.design), sweep.columns, contrast)

    def rows(self, index: int) -> Rows:
        random, sample = generator(self.seed, "draw", index), self.original.sample
        if sample.sampling_weights is None:
            return self.original.redrawn(self.simulate(random))
        factors = random.exponential(size=self.units.max() + 1)[self.units]
        factors /= sample.average(factors)
        sample = replace(sample.weighted_by(factors), sampling_weights=factors * sample.sampling_weights)
        return Rows(sample).borrowing()

    def draw(self, index: int) -> Draw | None:
        """None if the procedure finds no model."""
        rows = self.rows(index)
        try:
            selection = self.procedure.run(rows, self.effort)
            design, rows = selection.specification, complete_rows(rows.on_scale(self.response), selection.design)
            shapes = shapes_of(design, self.procedure.family.estimate(rows, design).params, rows, self.grids)
        except InputError:
            return None
        same_family = selection.family.name == self.procedure.family.name
        return Draw(selection.rows.sample.response, design, shapes, selection.exact, same_family)


class Share(NamedTuple):
    """How often a transform was chosen. A transform of None means that the predictor was dropped."""

    transform: str | None
    bend: Bend
    share: float


@dataclass(frozen=True, kw_only=True)
class PredictorStability:
    variable: str
    transform: str | None
    """In the model under review, which may have dropped the predictor."""
    bend: Bend
    transforms: tuple[Share, ...]
    """Most frequent first, without those that were never chosen."""
    bends: dict[Bend, float]
    slope: Estimate | None
    """k with its usual interval. None when the predictor was dropped or its curve turns."""
    lower: float
    upper: float
    """The 95% interval for k that includes the uncertainty of selection. NaN when the curve turns."""
    middle: Estimate | None
    """The slope between the two values of its contrast, with its usual interval. None when it was dropped."""
    middle_interval: tuple[float, float]
    """The same with the uncertainty of selection."""

    @property
    def share(self) -> float:
        """How often the model's own transform was chosen."""
        return sum(entry.share for entry in self.transforms if entry.transform == self.transform)


@dataclass(frozen=True, eq=False, kw_only=True)
class Stability:
    plan: Plan
    draws: int
    failed: int
    """Draws in which the procedure found no model. They are left out."""
    same_model: float
    """The share of draws that chose exactly the model under review."""
    same_scale: float
    predictors: tuple[PredictorStability, ...]
    factors: dict[str, float]
    """How often each factor was kept."""
    interactions: tuple[tuple[Any, ...], ...]
    """For each of the model's own: its two variables, and how often they interacted."""
    slope_draws: Floats
    """k under the rule, one row a usable draw and one column a predictor: 0 where dropped."""

    @property
    def transforms(self) -> pd.DataFrame:
        """By variable and transform: the direction of bend, and the share of draws."""
        rows = [(entry.variable, *share) for entry in self.predictors for share in entry.transforms]
        return pd.DataFrame(rows, columns=["variable", *Share._fields])

    @property
    def bends(self) -> pd.DataFrame:
        """By variable: the share of draws for each direction of bend."""
        return pd.DataFrame([entry.bends for entry in self.predictors], index=self._variables)

    @property
    def slopes(self) -> pd.DataFrame:
        """By variable: k, its usual 95% interval, and the one that includes selection."""
        rows = [
            (*((e.slope.estimate, e.slope.lower, e.slope.upper) if e.slope else [None] * 3), e.lower, e.upper)
            for e in self.predictors
        ]
        columns = ["slope", "usual_lower", "usual_upper", "selection_lower", "selection_upper"]
        return pd.DataFrame(rows, index=self._variables, columns=columns, dtype=float)

    @property
    def _variables(self) -> pd.Index:
        return pd.Index([entry.variable for entry in self.predictors], name="variable")


def measure_stability(resampler: Resampler, ends: Mapping[str, Floats]) -> Stability | Unavailable:
    model, design, sample = resampler.model, resampler.model.design, resampler.sample
    assert isinstance(design, Specification)
    too_few = Unavailable("too_few_rows" if resampler.unit == "rows" else "too_few_groups")
    if resampler.units.max() + 1 < FEWEST_UNITS:
        return too_few
    bootstrap = Bootstrap(resampler, ends)
    attempts = resampler.run(bootstrap.draw, range(resampler.options.draws), "draws")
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
        predictors=tuple(_predictor(resampler, bootstrap, name, own.get(name, DROPPED), draws) for name in names),
        factors={f.name: float(np.mean([f in draw.design.factors for draw in draws])) for f in sample.factors},
        interactions=tuple((*pair, pairs[frozenset(pair)] / len(draws)) for pair in model.interactions),
        slope_draws=np.array([[draw.shapes.get(name, DROPPED).slope for name in names] for draw in draws]),
    )


def _predictor(
    resampler: Resampler, bootstrap: Bootstrap, name: str, own: Shape, draws: Sequence[Draw]
) -> PredictorStability:
    truth = bootstrap.truth.get(name, DROPPED)
    shapes, effect = [draw.shapes.get(name, DROPPED) for draw in draws], resampler.model.effects.get(name)
    votes = Counter(shape.transform for shape in shapes)
    bends = Counter(shape.bend for shape in shapes)
    usual_bend = {t: Counter(s.bend for s in shapes if s.transform == t).most_common(1)[0][0] for t in votes}
    middle = effect.slope_between(*bootstrap.ends[name]) if effect else None
    slope = effect.slope if effect else None
    # Terms that were chosen under another link make a curve that no analysis would report under this one.
    alike = [shape for shape, draw in zip(shapes, draws, strict=True) if draw.same_family] or shapes
    interval = partial(_interval, resampler, bootstrap.skews.get(name, 0.0))
    whole = interval(slope, [shape.slope - truth.slope for shape in alike])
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
        middle_interval=interval(middle, [shape.middle_slope - truth.middle_slope for shape in alike]),
    )


def _interval(resampler: Resampler, skew: float, usual: Estimate | None, errors: list[float]) -> tuple[float, float]:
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
    margins, drawn = [estimate - least, estimate + least], estimate - shrinking * (middle + widening * reach)
    ends = [towards_zero(estimate, end, skew) for end in (*margins, *drawn)]
    ends += [] if resampler.model.solution.separated else margins
    return float(min(ends)), float(max(ends))
