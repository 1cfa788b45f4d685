"""Each predictor's association with the response, the clear ones first, by how far they set rows apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.pieces import AboveZero, Knot, LogKnot
from quasireport.curves.transforms import IDENTITY, LN
from quasireport.evidence.stability import PredictorStability, Stability
from quasireport.families.covariance import Covariance
from quasireport.families.projection import Spanning
from quasireport.models.effects import Effect
from quasireport.models.margins import Grid, Margin, distribution
from quasireport.models.model import Model
from quasireport.models.scales import Change, Increment
from quasireport.sample import Factor, Numeric
from quasireport.selection.policy import POLICY
from quasireport.unavailable import Unavailable

# Slopes that differ by a smaller share tell the same story.
_ALIKE = 0.15
# The sides of a turn are described up to these quantiles, and a turn beyond them concerns few rows.
_TAILS = (0.05, 0.95)
# A value is common if this share of the rows have it. A mean difference is then taken over so many quantiles.
_COMMON, _MOST_VALUES = 0.1, 40
# The interquartile range of a normal distribution over its mean difference.
_AS_QUARTILES = 1.2


class Shift(NamedTuple):
    """From one value or level of a predictor to another: the whole change or, as a rate, that per increment."""

    start: float | str
    end: float | str
    change: Change


class Moderation(NamedTuple):
    """The only rate or else the typical shift, where another predictor makes it least and greatest."""

    other: str
    changes: dict[float | str, Change]

    @property
    def spread(self) -> float:
        estimates = [change.estimate for change in self.changes.values()]
        return max(estimates) - min(estimates)


@dataclass(frozen=True, eq=False, kw_only=True)
class Association:
    variable: str
    form: Literal["line", "curve", "pieces", "values", "levels", "unknown"]
    """`rates` has one rate for the whole range, one for the middle of a curve, or one for each piece. Two values have
    one only for an interval with selection. A factor has none, nor has a term that depends on other rows."""
    typical: Shift | None = None
    """Between the lowest and the highest fit among the middle half of the rows."""
    means: tuple[float, float] | None = None
    """Where effects are ratios, the average prediction at the two ends of that shift."""
    size: float = 0.0
    """For ranking: how far the predictor typically sets two rows apart, on the model's scale."""
    contrast: Floats | None = field(default=None, repr=False)
    """Gives the typical shift from any coefficients of the model's design, before the `EffectScale` is applied."""
    increment: Increment = field(default_factory=lambda: Increment("units"))
    rates: tuple[Shift, ...] = ()
    with_selection: bool = False
    """Whether the interval of the only rate includes the uncertainty of selection."""
    sign_uncertain: bool = False
    """Whether the finding of that name concerns it."""
    end_to_end: Change | None = None
    """The slope k, per increment, where it differs from the rate over the middle."""
    jump: Shift | None = None
    turns: dict[float, Literal["peak", "trough"]] = field(default_factory=dict)
    levels: tuple[Shift, ...] = ()
    """From the reference to each other level."""
    extremes: Shift | None = None
    """From the level with the lowest fit to that with the highest."""
    rare_levels: int = 0
    """How many have too few rows to count there."""
    levels_differ: bool = True
    """By the F test of the others, at 5%."""
    p: float = math.nan
    """Of the F test that all levels are alike."""
    moderations: tuple[Moderation, ...] = ()

    @property
    def is_clear(self) -> bool:
        """Whether the typical shift stands out from chance, in this model."""
        return self.levels_differ and self.typical is not None and self.typical.change.direction != "unclear"

    @property
    def is_disputed(self) -> bool:
        """Whether the interval that includes selection leaves its direction open all the same."""
        open_rate = self.with_selection and self.rates[0].change.direction == "unclear"
        return self.is_clear and (open_rate or self.sign_uncertain)


class WithoutRows(NamedTuple):
    """Each predictor's typical shift when the same terms are fitted without some rows."""

    rows: tuple[int, ...]
    changes: dict[str, Change]


def find_associations(model: Model, stability: Stability | Unavailable) -> tuple[Association, ...]:
    if not model.design.rowwise:  # a term that depends on other rows has no value at a new one
        return tuple(Association(variable=name, form="unknown") for name in model.margins)
    drawn = {entry.variable: entry for entry in stability.predictors} if isinstance(stability, Stability) else {}
    found = [
        _factor(margin, margin.column)
        if isinstance(margin.column, Factor)
        else _Number(model, margin, margin.column, model.effects.get(name), drawn.get(name)).describe()
        for name, margin in model.margins.items()
    ]
    return tuple(sorted(found, key=lambda entry: (not entry.is_clear, -np.nan_to_num(entry.size))))


def shifts_without(
    model: Model, associations: Sequence[Association], rows: tuple[int, ...], refit: Model | None
) -> WithoutRows:
    """`refit` is the model without the rows, if that is at hand. A shift that only they determine is NaN."""
    others, intercept = np.flatnonzero(~np.isin(model.sample.rows, rows)), model.design.has_intercept
    contrasts = {a.variable: a.contrast for a in associations if a.contrast is not None}
    if refit is None:
        spanning = Spanning.of(basis := model.basis()[others], intercept=intercept)
        contrasts = {name: spanning.contrast(contrast) for name, contrast in contrasts.items()}
        fit = model.estimator.fit(model.sample.take(others), basis[:, spanning.kept], Covariance(), intercept=intercept)
    else:
        fit = refit.fit
    estimates, own = {name: fit.estimate(contrast) for name, contrast in contrasts.items()}, model.effect_scale
    return WithoutRows(rows, {name: own.change(e.estimate, e.lower, e.upper) for name, e in estimates.items()})


def _typical(grid: Grid, form: Any, shown: Sequence[float | str]) -> Association:
    """The shift between the two values of a grid."""
    margin = grid.margin
    return Association(
        variable=margin.column.name,
        form=form,
        typical=Shift(shown[0], shown[1], grid.change()),
        means=tuple(grid.means.values.tolist()) if not margin.model.estimator.additive_errors else None,
        size=_size(grid),
        contrast=(grid.rows[1] - grid.rows[0]) * (grid.scale().factor / margin.scale.factor),
        moderations=_moderations(grid),
    )


def _size(typical: Grid) -> float:
    """The typical shift or, where many rows share a value, the mean difference between the fits of two rows.

    There the quartiles would overrate a step that few rows take, and underrate a count.
    """
    margin, sample = typical.margin, typical.margin.model.sample
    values, counts = distribution(margin.observed, sample.multiplicity)[:2]
    if isinstance(margin.column, Numeric) and counts.max() <= _COMMON:
        return float(np.ptp(typical.heights))
    if isinstance(margin.column, Numeric) and len(values) > _MOST_VALUES:
        evenly = sample.quantiles(margin.observed, ((np.arange(_MOST_VALUES) + 0.5) / _MOST_VALUES).tolist())
        values, counts = np.array(evenly), np.full(_MOST_VALUES, 1 / _MOST_VALUES)
    heights = margin.at(values).heights
    return _AS_QUARTILES * float(counts @ np.abs(heights - heights[:, None]) @ counts)


def _moderations(grid: Grid, per: Increment | None = None) -> tuple[Moderation, ...]:
    found = []
    for other in grid.margin.partners:
        changes = {at: margin.at(grid.values).change(per=per) for at, margin in grid.margin.within(other).items()}
        ranked = sorted(changes, key=lambda at: changes[at].estimate)
        found.append(Moderation(other, {at: change for at, change in changes.items() if at in (ranked[0], ranked[-1])}))
    return tuple(found)


def _factor(margin: Margin, factor: Factor) -> Association:
    sample, codes = margin.model.sample, np.arange(len(factor.levels))
    grid, counts = margin.at(codes), np.bincount(margin.observed, sample.frequencies, len(codes))
    common = np.flatnonzero(counts >= POLICY.rare_level_rows)
    common = common if len(common) > 1 else codes
    order = common[np.argsort(grid.heights[common], kind="stable")]
    # Where the middle half of the rows holds levels that are alike, it widens to those that differ.
    rows = np.bincount(margin.observed, sample.multiplicity, len(codes))[order].cumsum()
    ranks = np.round([np.array([tail, 1 - tail]) * (rows[-1] - 1) for tail in (0.25, 0.1, 0.05, 0.01, 0)])
    pairs = [pair for pair in order[rows[:-1].searchsorted(ranks, "right")] if pair[0] != pair[1]] or [order[[0, -1]]]
    ends = codes if len(codes) == 2 else next((p for p in pairs if grid.change(*p).direction != "unclear"), pairs[0])

    def shift(start: int, end: int) -> Shift:
        return Shift(factor.levels[start], factor.levels[end], grid.change(start, end))

    return replace(
        _typical(margin.at(ends), "levels", [factor.levels[end] for end in ends]),
        levels=tuple(shift(0, code) for code in codes[1:]),
        extremes=shift(order[0], order[-1]),
        rare_levels=len(codes) - len(common),
        p=(p := grid.p_alike()),
        levels_differ=not (p if len(common) == len(codes) else grid.p_alike(common)) > 0.05,
    )


@dataclass(frozen=True, eq=False)
class _Number:
    """Chooses the stretches of a numeric predictor's range, and the step, that describe its curve."""

    model: Model
    margin: Margin
    column: Numeric
    effect: Effect | None
    drawn: PredictorStability | None

    def describe(self) -> Association:
        model, column, effect = self.model, self.column, self.effect
        ends = list(middle := model.sample.middle(column.name))
        if inside := [turn for turn in self._turns() if ends[0] < turn < ends[1]]:
            grid = self.margin.at([ends[0], *inside, ends[1]])
            ends = sorted(grid.values[[grid.heights.argmin(), grid.heights.argmax()]].tolist())
        found = _typical(self.margin.at(ends), "values", ends)
        found = replace(found, sign_uncertain=bool(self.drawn and self.drawn.sign_uncertain))
        if self.margin.two_values is not None or model.no_curve.get(column.name, "interaction") != "interaction":
            return self._two_values(found)
        parts = (part for c in model.design.coefficients for part in c.product or (c,))
        terms = [effect.single] if effect and effect.single else [p.term for p in parts if column.name in p.variables]
        transforms = {term.transform if term and not (term.shift and term.curved) else None for term in terms}
        knots = sorted({each.at for each in transforms if isinstance(each, Knot | LogKnot)})
        rest = {each for each in transforms if not isinstance(each, Knot | AboveZero)}
        low = column.low
        if effect and effect.after_jump is not None:
            low = effect.after_jump
            found = replace(found, jump=Shift(column.low, low, self.margin.at([column.low, low]).change()))
        if low == column.high or transforms == {AboveZero()}:
            return self._two_values(found)
        logged = bool(rest) and low > 0 and all(each == LN or isinstance(each, LogKnot) for each in rest)
        if not (logged or rest <= {IDENTITY}):
            return self._curve(found, low, middle)
        edges = [low, *(knot for knot in knots if low < knot < column.high), column.high]
        if len(edges) > 2 or found.jump:
            return self._with_rates(found, "pieces", edges, logged)
        return self._with_selection(self._with_rates(found, "line", middle, logged), middle)

    def _turns(self) -> dict[float, Any]:
        """Each peak and trough of the response. A column of whole numbers turns at one of them."""
        pieces = self.effect.pieces[:-1] if self.effect else ()
        whole, sign = pieces and self.model.sample.is_whole(self.column.name), self.margin.scale.factor
        return {
            float(round(piece.high)) if whole else piece.high: "peak" if piece.slope.estimate * sign > 0 else "trough"
            for piece in pieces
        }

    def _tails(self, low: float) -> list[float]:
        """Those of the values from `low` up."""
        x, weights = self.margin.observed, self.model.sample.multiplicity
        if weights is None:
            return np.quantile(x[x >= low], _TAILS, method="nearest").tolist()
        return np.quantile(x, _TAILS, method="inverted_cdf", weights=weights * (x >= low)).tolist()

    def _two_values(self, found: Association) -> Association:
        """The step between them is its only rate, if the bootstrap has an interval for that."""
        assert found.typical is not None
        start, end = float(found.typical.start), float(found.typical.end)
        stepped = replace(found, increment=Increment("units", end - start), rates=(found.typical,))
        wide = self._with_selection(stepped, self.model.sample.middle(self.column.name))
        return wide if wide.with_selection else found

    def _curve(self, found: Association, low: float, middle: Sequence[float]) -> Association:
        if (effect := self.effect) is None:
            return self._with_rates(found, "curve", middle)
        found = replace(found, turns={at: kind for at, kind in self._turns().items() if at != effect.after_jump})
        low, high = self._tails(low)
        inside, whole = [point for point in found.turns if low < point < high], (effect.low, effect.high)
        if low < high and (inside or found.jump):
            return self._with_rates(found, "pieces", [low, *inside, high])
        usual = effect.slope_between(*middle).estimate
        if effect.slope and abs(effect.slope.estimate - usual) <= _ALIKE * abs(usual):
            return self._with_selection(self._with_rates(found, "curve", whole), whole)
        found = self._with_rates(found, "curve", middle)
        end_to_end = self.margin.at(whole).change(per=found.increment) if effect.slope else None
        return self._with_selection(replace(found, end_to_end=end_to_end), middle)

    def _with_rates(self, found: Association, form: Any, edges: Sequence[float], logged: bool = False) -> Association:
        grid = self.margin.at(edges)
        if not logged:
            per = grid.step
        elif self.margin.scale.name == "percent":
            per = Increment("percent", 1)
        else:
            low, high = self._tails(float(found.jump.end) if found.jump else self.column.low)
            per = Increment("doubling") if high >= 2 * low else Increment("percent", 10)
        # A line's rate is measured across the middle half, and holds for the whole range.
        ends = pairwise((self.column.low, self.column.high) if form == "line" else edges)
        rates = tuple(Shift(start, end, grid.change(i, i + 1, per)) for i, (start, end) in enumerate(ends))
        moderations = found.moderations if form == "pieces" else _moderations(grid, per)
        return replace(found, form=form, increment=per, rates=rates, moderations=moderations)

    def _with_selection(self, found: Association, ends: Sequence[float]) -> Association:
        """With the bootstrap's interval for the slope between these ends: those of the range, or of its middle."""
        if (drawn := self.drawn) is None or drawn.middle is None:
            return found
        whole = found.form == "curve" and tuple(ends) == (self.column.low, self.column.high)
        slopes = np.array((drawn.lower, drawn.upper) if whole else drawn.middle_interval)
        if np.isnan(slopes).any():
            return found
        (rate,), per = found.rates, found.increment
        lower, upper = slopes * (ends[1] - ends[0]) / per.between(*ends)
        wide = self.margin.at(ends).scale().change(0, lower, upper, elasticity=per.is_elasticity)
        direction = wide.direction if wide.direction == "unclear" else rate.change.direction
        change = wide._replace(estimate=rate.change.estimate, direction=direction)
        return replace(found, rates=(rate._replace(change=change),), with_selection=True)
