"""Each predictor's association with the response, the clear ones first, by how far they set rows apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from scipy.special import fdtrc

from quasireport.arrays import Floats
from quasireport.curves.pieces import AboveZero, Knot, LogKnot
from quasireport.curves.transforms import IDENTITY, LN
from quasireport.errors import InputError
from quasireport.evidence.effect_scales import EffectScale
from quasireport.evidence.results.associations import Association, Change, Increment, Moderation, Shift, WithoutRows
from quasireport.evidence.results.resampled import PredictorStability, Stability
from quasireport.families.covariance import Covariance
from quasireport.families.spanning import Spanning
from quasireport.models.effects import Effect, typical_values
from quasireport.models.margins import Margin, partners_of
from quasireport.models.model import Model
from quasireport.models.ratios import average_at, natural_step
from quasireport.sample import Factor, Numeric
from quasireport.selection.policy import POLICY

# Slopes that differ by a smaller share tell the same story.
_ALIKE = 0.15
# The sides of a turn are described up to these quantiles, and a turn beyond them concerns few rows.
_TAIL = 0.05
_COMMON, _MOST_VALUES = 0.1, 40
# The interquartile range of a normal distribution over its mean difference.
_AS_QUARTILES = 1.2
_LEVEL_TAILS = (0.25, 0.1, 0.05, 0.01, 0.0)


def find_associations(model: Model, scale: EffectScale, stability: Stability | None) -> tuple[Association, ...]:
    drawn = {entry.variable: entry for entry in stability.predictors} if stability else {}
    found = []
    columns: list[Numeric | Factor] = [*model.design.numeric, *model.design.factors]
    for column in columns:
        describer = _Describer(model, scale, column.name, drawn.get(column.name))
        try:
            found.append(describer.factor(column) if isinstance(column, Factor) else describer.numeric(column))
        except InputError:  # a term that depends on other rows has no value at a new one
            found.append(Association(variable=column.name, form="unknown"))
    return tuple(sorted(found, key=lambda entry: (not entry.is_clear, -np.nan_to_num(entry.size))))


def shifts_without(
    model: Model, scale: EffectScale, associations: Sequence[Association], rows: tuple[int, ...], refit: Model | None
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
    estimates = {name: fit.estimate(contrast) for name, contrast in contrasts.items()}
    return WithoutRows(rows, {name: scale.change(e.estimate, e.lower, e.upper) for name, e in estimates.items()})


@dataclass(frozen=True, eq=False)
class _Describer:
    model: Model
    scale: EffectScale
    variable: str
    drawn: PredictorStability | None

    def _contrast(self, start: Any, end: Any, given: dict[str, Any] | None = None) -> Floats:
        first, last = Margin(self.model, self.variable, given or {}).contrasts([start, end])
        return last - first

    def _change(self, contrast: Floats, count: float = 1.0, *, elasticity: bool = False) -> Change:
        found, sample = self.model.fit.estimate(contrast), self.model.sample
        value = 0.0 if found.estimate**2 * len(sample) <= sample.rounding_rss else found.estimate
        lower, upper = (math.nan, math.nan) if self.model.fit.perfect else (found.lower, found.upper)
        return self.scale.change(value / count, lower / count, upper / count, elasticity=elasticity)

    def _typical(self, form: Any, values: Sequence[Any], shown: Sequence[float | str]) -> Association:
        contrast, found = self._contrast(*values), self.model.fit.solution
        means = [average_at(self.model.design, found, self.variable, value).mean for value in values] if found else []
        return Association(
            means=(means[0], means[1]) if means else None,
            variable=self.variable,
            form=form,
            typical=Shift(shown[0], shown[1], self._change(contrast)),
            size=self._size(form, contrast),
            contrast=contrast,
            moderations=tuple(self._moderations(*values)),
        )

    def _size(self, form: str, typical: Floats) -> float:
        """The typical shift or, where many rows share a value, the mean difference between the fits of two rows.

        There the quartiles would overrate a step that few rows take, and underrate a count.
        """
        x = self.model.sample.columns[self.variable]
        values, counts = np.unique(x, return_counts=True)
        if form != "levels" and counts.max() <= _COMMON * len(x):
            return abs(float(typical @ self.model.fit.params))
        if form != "levels" and len(values) > _MOST_VALUES:
            evenly = np.quantile(x, (np.arange(_MOST_VALUES) + 0.5) / _MOST_VALUES, method="nearest")
            values, counts = np.unique(evenly, return_counts=True)
        heights = Margin(self.model, self.variable).contrasts(values) @ self.model.fit.params
        return _AS_QUARTILES * float(counts @ np.abs(heights - heights[:, None]) @ counts / counts.sum() ** 2)

    def _moderations(self, start: Any, end: Any, per: Increment | None = None) -> Iterator[Moderation]:
        for other in partners_of(self.model, self.variable):
            values = typical_values(self.model.design, self.model.sample, other).items()
            changes = {shown: self._between(start, end, per, {other: value}) for shown, value in values}
            ranked = sorted(changes, key=lambda shown: changes[shown].estimate)
            yield Moderation(other, {at: change for at, change in changes.items() if at in (ranked[0], ranked[-1])})

    def factor(self, factor: Factor) -> Association:
        fit, codes = self.model.fit, self.model.sample.columns[self.variable]
        rows = Margin(self.model, self.variable).contrasts(np.arange(len(factor.levels)))
        common = np.flatnonzero(np.bincount(codes, minlength=len(rows)) >= POLICY.rare_level_rows)
        common = common if len(common) > 1 else np.arange(len(rows))
        order = common[np.argsort(rows[common] @ fit.params, kind="stable")]
        ranks = np.repeat(order, np.bincount(codes, minlength=len(rows))[order])
        # Where the middle half of the rows holds levels that are alike, it widens to those that differ.
        pairs = [ranks[np.round(np.array([tail, 1 - tail]) * (len(ranks) - 1)).astype(int)] for tail in _LEVEL_TAILS]
        pairs = [np.sort(pair) if len(rows) == 2 else pair for pair in pairs if pair[0] != pair[1]]
        ends = next((p for p in pairs if self._change(rows[p[1]] - rows[p[0]]).direction != "unclear"), pairs[0])
        found = self._typical("levels", ends.tolist(), [factor.levels[end] for end in ends])
        levels = zip(factor.levels[1:], rows[1:] - rows[0], strict=True)
        return replace(
            found,
            levels=tuple(Shift(factor.reference, level, self._change(contrast)) for level, contrast in levels),
            extremes=Shift(
                factor.levels[order[0]], factor.levels[order[-1]], self._change(rows[order[-1]] - rows[order[0]])
            ),
            rare_levels=len(rows) - len(common),
            p=(p := self._joint_p(rows)),
            levels_differ=not (p if len(common) == len(rows) else self._joint_p(rows[common])) > 0.05,
        )

    def _joint_p(self, levels: Floats) -> float:
        """Wald's F test that these are alike, with the model's own covariance."""
        fit, contrasts = self.model.fit, levels[1:] - levels[0]
        if fit.perfect:
            return math.nan
        values, covariance = contrasts @ fit.params, contrasts @ fit.covariance @ contrasts.T
        if not np.isfinite(covariance).all() or not (rank := int(np.linalg.matrix_rank(covariance, hermitian=True))):
            return math.nan
        statistic = values @ np.linalg.pinv(covariance, hermitian=True) @ values / rank
        return float(fdtrc(rank, min(fit.df_inference, 1e9), statistic))

    def numeric(self, column: Numeric) -> Association:
        model, name = self.model, self.variable
        x, effect, ends = model.sample.columns[name], model.effects.get(name), model.sample.middle(name)
        if effect and (
            inside := [point for point in map(self._turn, effect.turning_points) if ends[0] < point < ends[1]]
        ):
            points = np.array([ends[0], *inside, ends[1]])
            heights = effect.rise(points)
            ends = tuple(np.sort(points[[heights.argmin(), heights.argmax()]]).tolist())
        found = replace(
            self._typical("values", ends, ends), sign_uncertain=bool(self.drawn and self.drawn.sign_uncertain)
        )
        if np.isin(x, (column.low, column.high)).all() or model.no_curve.get(name, "interaction") != "interaction":
            return self._two_values(found)
        parts = (part for c in model.design.coefficients for part in c.product or (c,))
        terms = [effect.single] if effect and effect.single else [p.term for p in parts if name in p.variables]
        transforms = {term.transform if term and not (term.shift and term.curved) else None for term in terms}
        knots = sorted({each.at for each in transforms if isinstance(each, Knot | LogKnot)})
        rest = {each for each in transforms if not isinstance(each, Knot | AboveZero)}
        logged = bool(rest) and all(each == LN or isinstance(each, LogKnot) for each in rest)
        low = column.low
        if effect and effect.after_jump is not None:
            found = replace(found, jump=Shift(low, effect.after_jump, self._between(low, effect.after_jump)))
            low = effect.after_jump
        if low == column.high or transforms == {AboveZero()}:
            return self._two_values(found)
        if (logged := logged and low > 0) or rest <= {IDENTITY}:
            edges = [low, *(knot for knot in knots if low < knot < column.high), column.high]
            found = self._with_rates(found, "pieces" if len(edges) > 2 or found.jump else "line", edges, logged)
            return self._with_selection(found, whole=False) if found.form == "line" else found
        return self._curve(found, effect, x[x >= low])

    def _two_values(self, found: Association) -> Association:
        """The step between them is its only rate, if the bootstrap has an interval for that."""
        assert found.typical is not None
        step = Increment("units", float(found.typical.end) - float(found.typical.start))
        wide = self._with_selection(replace(found, increment=step, rates=(found.typical,)), whole=False)
        return wide if wide.with_selection else found

    def _turn(self, point: float) -> float:
        """A column of whole numbers has nothing between them."""
        return float(round(point)) if self.model.sample.is_whole(self.variable) else point

    def _curve(self, found: Association, effect: Effect | None, x: Floats) -> Association:
        middle = self.model.sample.middle(self.variable)
        if effect is None:
            return self._with_rates(found, "curve", middle)
        rising = [piece.slope.estimate * self.scale.factor > 0 for piece in effect.pieces]
        turns = [(at, up) for at, up in zip(effect.turning_points, rising, strict=False) if at != effect.after_jump]
        found = replace(found, turns={self._turn(at): "peak" if up else "trough" for at, up in turns})
        low, high = np.quantile(x, [_TAIL, 1 - _TAIL], method="nearest").tolist()
        inside = [point for point in found.turns if low < point < high]
        if low < high and (inside or found.jump):
            return self._with_rates(found, "pieces", [low, *inside, high])
        found = self._with_rates(found, "curve", middle)
        if effect.slope is None:
            return self._with_selection(found, whole=False)
        if abs(effect.slope.estimate - (usual := effect.slope_between(*middle).estimate)) <= _ALIKE * abs(usual):
            return self._with_selection(self._with_rates(found, "curve", [effect.low, effect.high]), whole=True)
        end_to_end = self._between(effect.low, effect.high, found.increment)
        return self._with_selection(replace(found, end_to_end=end_to_end), whole=False)

    def _between(
        self, start: Any, end: Any, per: Increment | None = None, given: dict[str, Any] | None = None
    ) -> Change:
        contrast = self._contrast(start, end, given)
        return (
            self._change(contrast, per.between(start, end), elasticity=per.is_elasticity)
            if per
            else self._change(contrast)
        )

    def _with_rates(
        self, found: Association, form: Literal["line", "curve", "pieces"], edges: Sequence[float], logged: bool = False
    ) -> Association:
        increment = self._ratio_step(edges) if logged else self._unit_step(edges)
        rates = tuple(Shift(start, end, self._between(start, end, increment)) for start, end in pairwise(edges))
        if form != "pieces":
            found = replace(found, moderations=tuple(self._moderations(edges[0], edges[1], increment)))
        return replace(found, form=form, increment=increment, rates=rates)

    def _ratio_step(self, edges: Sequence[float]) -> Increment:
        if self.scale.name == "percent":
            return Increment("percent", 1)
        x = self.model.sample.columns[self.variable]
        low, high = np.quantile(x[x >= edges[0]], [_TAIL, 1 - _TAIL])
        return Increment("doubling") if high >= 2 * low else Increment("percent", 10)

    def _unit_step(self, edges: Sequence[float]) -> Increment:
        """A power of ten that fits into the middle half of the values."""
        sample = self.model.sample
        low, high = sample.middle(self.variable)
        percentage = sample.is_percentage(self.variable)
        unit = 0.01 if percentage else 1.0
        params, pieces = self.scale.factor * self.model.fit.params, pairwise(edges) if self.scale.compounds else ()
        slopes = [float(self._contrast(start, end) @ params) * unit / (end - start) for start, end in pieces]
        step = natural_step((high - low) / unit, slopes, sample.columns[self.variable] / unit)
        return Increment("points" if percentage else "units", step)

    def _with_selection(self, found: Association, *, whole: bool) -> Association:
        """With the bootstrap's interval for the slope over the whole range, or for that over the middle."""
        if (drawn := self.drawn) is None or drawn.middle is None:
            return found
        (rate,), effect = found.rates, self.model.effects[self.variable]
        start, end = (effect.low, effect.high) if whole else self.model.sample.middle(self.variable)
        ends = np.array((drawn.lower, drawn.upper) if whole else drawn.middle_interval)
        if np.isnan(ends).any():
            return found
        lower, upper = ends * (end - start) / found.increment.between(start, end)
        wide = self.scale.change(0, lower, upper, elasticity=found.increment.is_elasticity)
        direction = wide.direction if wide.direction == "unclear" else rate.change.direction
        change = Change(rate.change.estimate, wide.lower, wide.upper, direction)
        return replace(found, rates=(rate._replace(change=change),), with_selection=True)
