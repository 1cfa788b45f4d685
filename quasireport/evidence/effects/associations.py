"""Each predictor's association with the response, the most important first."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.pieces import Cap, Knot, LogKnot
from quasireport.evidence.effects.contrasts import (
    NEVER_MEET,
    Contrast,
    Given,
    LevelPairs,
    common_levels,
    given_values,
    rounded,
)
from quasireport.evidence.effects.importance import Ties, measure_importance
from quasireport.evidence.resampling.stability import PredictorStability
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.projection import Spanning
from quasireport.models.effects import Effect
from quasireport.models.margins import Grid
from quasireport.models.model import Model
from quasireport.models.peaks import turn_interval
from quasireport.models.scales import Change, Increment
from quasireport.sample import Factor

# A smooth curve is told between these quantiles, and a turn beyond the outer two concerns few rows.
_CUTS = [0.05, 0.35, 0.65, 0.95]


class Shift(NamedTuple):
    """The change from one value or level of a predictor to another. Two levels that never meet have NaNs."""

    start: float | str
    end: float | str
    change: Change


class Moderation(NamedTuple):
    """The typical shift, where another predictor makes it least and greatest."""

    other: str
    changes: dict[float | str, Change]


@dataclass(frozen=True, eq=False, kw_only=True)
class Association:
    variable: str
    importance: float
    """The share of the response's variation, or of the deviance, that the model would not explain without it."""
    tied: tuple[str, ...] = ()
    """The predictors that it moves with, and shares its importance with."""
    typical: Shift | None = None
    """The one contrast that stands for the effect. None for levels that never meet, or beside a term of other rows."""
    increment: Increment | None = None
    """If there is one, the typical change is that for each such step."""
    given: Given = field(default_factory=dict)
    """Other predictors that are set for the contrast, to keep it where the rows are."""
    means: tuple[float, float] | None = None
    """Where effects are ratios, the average prediction at the contrast's two ends."""
    shares: dict[str, list[float]] = field(default_factory=dict)
    """For a response with ordered levels, each level's average probability at those two ends."""
    contrast: Floats | None = field(default=None, repr=False)
    """Gives the typical change from any coefficients of the model's design, before the `EffectScale` is applied."""
    with_selection: bool = False
    """Whether its interval includes the uncertainty of selection."""
    sign_uncertain: bool = False
    """Whether only that uncertainty leaves its direction open."""
    moderations: tuple[Moderation, ...] = ()
    pieces: tuple[Shift, ...] = ()
    """The whole change across each part of a curve."""
    turns: dict[float, Literal["peak", "trough"]] = field(default_factory=dict)
    """Those with many rows and a clear slope on each side."""
    turn_intervals: dict[float, tuple[float, float]] = field(default_factory=dict)
    """The 95% interval for the place of each."""
    levels: tuple[Shift, ...] = ()
    """From the reference to each other level."""
    levels_differ: bool = True
    """By the F test, at 5%, of those with enough rows."""
    p: float = math.nan
    """Of the F test that all levels are alike."""


class WithoutRows(NamedTuple):
    """Each predictor's typical change when the same terms are fitted without some rows."""

    rows: tuple[int, ...]
    changes: dict[str, Change]
    most_moved: str | None
    """The predictor whose effect moves by the most standard errors, if that is more than one."""


def find_associations(
    model: Model, ties: Ties, contrasts: Mapping[str, Contrast], drawn: Mapping[str, PredictorStability]
) -> tuple[Association, ...]:
    associations = []
    for name, importance in measure_importance(model, ties).items():
        found, margin = Association(variable=name, importance=importance, tied=ties[name]), model.margins[name]
        if contrast := contrasts.get(name):
            found = _with_selection(_with_contrast(found, model, contrast), contrast, drawn.get(name))
        if model.design.rowwise and isinstance(margin.column, Factor):
            found = _with_levels(found, LevelPairs(model, margin, found.tied), margin.column)
        elif contrast and name in model.effects and not contrast.increment and margin.two_values is None:
            found = _with_pieces(found, Effect.of(contrast.grid.margin))
        associations.append(found)
    return tuple(sorted(associations, key=lambda entry: -entry.importance))


def shifts_without(
    model: Model, associations: Sequence[Association], rows: tuple[int, ...], refit: Model | None
) -> WithoutRows:
    """`refit` is the model without the rows, if that is at hand. A shift that only they determine is NaN."""
    others, intercept = np.flatnonzero(~np.isin(model.sample.rows, rows)), model.design.has_intercept
    known = {a.variable: a for a in associations if a.contrast is not None}
    contrasts = {name: np.asarray(a.contrast) for name, a in known.items()}
    before = {name: model.fit.estimate(contrast) for name, contrast in contrasts.items()}
    if refit is None:
        spanning = Spanning.of(basis := model.basis()[others], intercept=intercept)
        contrasts = {name: spanning.contrast(contrast) for name, contrast in contrasts.items()}
        fit = model.estimator.fit(model.sample.take(others), basis[:, spanning.kept], Covariance(), intercept=intercept)
    else:
        fit = refit.fit
    changes, moved = {}, {}
    for name, contrast in contrasts.items():
        after, step = fit.estimate(contrast), known[name].increment
        elasticity = bool(step and step.is_elasticity)
        changes[name] = model.effect_scale.change(after.estimate, after.lower, after.upper, elasticity=elasticity)
        if (distance := abs(after.estimate - before[name].estimate)) > before[name].std_error > 0:
            moved[name] = distance / before[name].std_error
    return WithoutRows(rows, changes, max(moved, key=moved.__getitem__, default=None))


def _shift(grid: Grid, start: int = 0, end: int = 1, per: Increment | None = None) -> Shift:
    first, last = (grid.margin.shown(grid.values[place]) for place in (start, end))
    # The pair that stands for a factor is its widest, so its interval must allow for all the pairs.
    return Shift(first, last, grid.change(start, end, per, among=max(len(grid.margin.levels), 2)))


def _with_contrast(found: Association, model: Model, contrast: Contrast) -> Association:
    (grid, per), margin, moderations = contrast, contrast.grid.margin, []
    for other in (other for other in margin.partners if other not in found.tied):
        changes = {at: within.at(grid.values).change(per=per) for at, within in margin.within(other).items()}
        low, *_, high = sorted(changes, key=lambda at: changes[at].estimate)
        moderations.append(Moderation(other, {at: change for at, change in changes.items() if at in (low, high)}))
    steps = per.between(*grid.values) if per else 1.0
    return replace(
        found,
        typical=_shift(grid, per=per),
        increment=per,
        given=given_values(model, margin),
        means=None if model.estimator.additive_errors else tuple(grid.means.values.tolist()),
        shares={level: shares.tolist() for level, shares in grid.level_shares.items()},
        contrast=(grid.rows[1] - grid.rows[0]) * (grid.scale().factor / margin.scale.factor / steps),
        moderations=tuple(moderations),
    )


def _with_selection(found: Association, contrast: Contrast, drawn: PredictorStability | None) -> Association:
    """With the bootstrap's interval, which is for the slope between the same two values."""
    grid, per = contrast
    if not (found.typical and drawn and drawn.middle) or found.given or np.isnan(drawn.middle_interval).any():
        return found
    lower, upper = np.array(drawn.middle_interval) * np.ptp(grid.values) / (per.between(*grid.values) if per else 1)
    wide = grid.scale().change((lower + upper) / 2, lower, upper, elasticity=bool(per and per.is_elasticity))
    usual = found.typical.change
    typical = found.typical._replace(change=wide._replace(estimate=usual.estimate))
    uncertain = wide.direction == "unclear" != usual.direction
    return replace(found, typical=typical, with_selection=True, sign_uncertain=uncertain)


def _with_levels(found: Association, pairs: LevelPairs, factor: Factor) -> Association:
    every, common = pairs.margin.at(pairs.margin.levels), common_levels(pairs.margin)
    levels = []
    for code, level in enumerate(factor.levels[1:], 1):
        grid = pairs.grid(0, code) if pairs.ranges else None
        change = grid.change() if grid else NEVER_MEET if pairs.ranges else every.change(0, code)
        levels.append(Shift(factor.reference, level, change))
    differ = not every.p_alike(common) > 0.05
    return replace(found, levels=tuple(levels), p=every.p_alike(), levels_differ=differ)


def _with_pieces(found: Association, effect: Effect) -> Association:
    """A curve is cut at its knots, jumps and turns or, if it has none, into parts with about equally many rows."""
    margin, name, sample = effect.margin, effect.variable, effect.margin.model.sample
    for other, code in margin.given.items():
        sample = sample.take(np.flatnonzero(sample.columns[other] == code))
    cuts, whole = sample.quantiles(sample.columns[name], _CUTS), sample.is_whole(name)
    terms = (c.term for c in margin.model.design.coefficients if c.term and c.variables == (name,))
    knots = [term.transform.at for term in terms if isinstance(term.transform, Knot | LogKnot | Cap)]
    turns: dict[float, Literal["peak", "trough"]] = {}
    intervals = {}
    for piece, following in pairwise(effect.pieces):
        clear = not any(abs(side.slope.t) <= 2 for side in (piece, following))
        if clear and cuts[0] < piece.high < cuts[-1] and piece.high != effect.after_jump:
            low, high = turn_interval(effect, piece.high)
            if low == effect.low or high == effect.high:  # it may only level off, which a quadratic cannot show
                continue
            at = next((k for k in knots if abs(k - piece.high) < 1e-3 * (cuts[-1] - cuts[0])), piece.high)
            at = rounded(sample, name, round(at) if whole else at)
            turns[at] = "peak" if piece.slope.estimate * margin.scale.factor > 0 else "trough"
            low, high = (np.floor(low), np.ceil(high)) if whole else (low, high)
            intervals[at] = float(min(low, at)), float(max(high, at))
    if corners := [*knots, *turns, *filter(None, [effect.after_jump])]:
        cuts = [*corners, sample.columns[name].min(), sample.columns[name].max()]
    grid = margin.at(sorted({rounded(sample, name, cut) for cut in cuts}))
    pieces = tuple(_shift(grid, *pair) for pair in pairwise(range(len(grid.values))))
    return replace(found, turns=turns, turn_intervals=intervals, pieces=pieces if len(pieces) > 1 else ())
