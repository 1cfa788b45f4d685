"""The rows that decide the model: single ones, and small groups that mask each other.

Rows mask each other when they lie together, away from the rest, so that each holds the fit where the others want it.
The groups tried are therefore the few lowest and highest rows of each predictor, and each row of high leverage with
its nearest neighbours. They depend on the predictors alone: among groups picked for their residuals, some would
always look decisive. Closed forms screen the groups, and a refit or a new search confirms each one that is reported.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from quasireport.arrays import Floats, Ints
from quasireport.contest.front import Front
from quasireport.evidence.checks.influence import Decides, DecisiveRows, Points, Reversal, largest, outlier_limit
from quasireport.evidence.resampling.resampler import Resampler
from quasireport.evidence.thresholds import (
    CLEAR_LEAD,
    COOKS_LIMIT,
    LARGEST_GROUP,
    LEAD_LEFT,
    NOTICEABLE_DISTANCE,
    OTHER_BEND,
    ROWS_PER_MEMBER,
)
from quasireport.families.common.checks import LEVEL
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Estimate
from quasireport.families.common.projection import Projection
from quasireport.models.effects import Effect
from quasireport.models.model import Model
from quasireport.selection.rows import Memo, Rows
from quasireport.terms.specification import Specification

_SEEDS = 8
_SEARCHES = 4


def find_decisive_rows(resampler: Resampler, plain: Projection, points: Points) -> tuple[DecisiveRows, ...]:
    deletion, model = _RowDeletion(resampler, plain, points), resampler.model
    found = [entry] if (entry := deletion.carriers_of_curvature()) else []
    for group in deletion.suspects():
        rows = set(model.sample.rows[group].tolist())
        # Rows that are named already are named again only for turning a curve.
        repeated = any(rows & set(earlier.rows) for earlier in found)
        turned = any(earlier.decides == "direction" for earlier in found)
        if not (repeated and turned) and (entry := deletion.examine(group, direction_only=repeated)):
            found.append(entry)
    return tuple(found)


class _RowDeletion:
    def __init__(self, resampler: Resampler, plain: Projection, points: Points) -> None:
        self.resampler, self.plain, self.points = resampler, plain, points
        self.model, self.contest, self.sample = resampler.model, resampler.contest, resampler.model.sample
        self.effort = resampler.fold_effort
        self.most = max(1, min(LARGEST_GROUP, len(self.sample) // ROWS_PER_MEMBER, plain.df_resid - 2))
        self._rows = Memo()

    @cached_property
    def groups(self) -> list[Ints]:
        """One array for each size from 2 upwards that has any, with a group in each row."""
        found = {tuple(sorted(group.tolist())) for group in self._neighbours()}
        by_size = [sorted(group for group in found if len(group) == size) for size in range(2, self.most + 1)]
        return [np.array(groups) for groups in by_size if groups]

    def _neighbours(self) -> Iterator[Ints]:
        for column in self.sample.numeric:
            for x in (self.sample.columns[column.name], -self.sample.columns[column.name]):
                tail = largest(x, self.most + 1)
                # Rows with equal values go together or not at all.
                yield from (tail[:size] for size in range(2, len(tail)) if x[tail[size - 1]] > x[tail[size]])
        basis = self.plain.columns.vectors
        for seed in largest(np.where(self.plain.columns.sole, 0, self.plain.columns.leverage), _SEEDS):
            nearest = largest(2 * (basis @ basis[seed]) - self.plain.columns.leverage, self.most)
            yield from (nearest[:size] for size in range(2, len(nearest) + 1))

    def carriers_of_curvature(self) -> DecisiveRows | None:
        """The smallest group without which the most accurate model is hardly ahead of the linear one."""
        contest = self.contest
        if contest is None or not isinstance(self.model.design, Specification):  # no curve was searched for
            return None
        # The closed forms below are those of least squares, and a lead needs an AIC.
        if not self.model.estimator.additive_errors or math.isnan(self.model.aic):
            return None
        if self.resampler.dependence and not self.model.nonlinearity:  # among such rows, a lead in AIC is no evidence
            return None
        front = contest.front_on(self.sample.response)
        best, linear = front.models[-1], front.linear
        lead = linear.aic - best.aic
        # Where the choice is linear, only curvature that survives the charge for choosing it needs explaining.
        if not (lead if self.model.nonlinearity else linear.aic - best.aic_search) >= CLEAR_LEAD:
            return None
        for group in self._lead_breakers(linear, best, LEAD_LEFT * lead)[:_SEARCHES]:
            again = Front(self._without(group).on_scale(self.sample.response), contest.procedures, self.effort)
            left = again.linear.aic - again.models_of(again.ranking("r2", None))[0].aic
            if not left > LEAD_LEFT * lead:
                entry = self._entry(group, "curvature", self._refit(group))
                variables = self._most_extreme(group, best)
                return replace(
                    entry,
                    variables=variables,
                    masked=len(group) > 1,
                    choice_without=self._choice_without(group),
                    lead=lead,
                    lead_without=left if math.isfinite(left) else 0.0,
                    shared_value=self._shared_value(group, variables),
                )
        return None

    def _lead_breakers(self, linear: Model, best: Model, limit: float) -> list[Ints]:
        """Groups that bring this model's lead under the limit, small ones first. Another model may still keep it."""
        straight, curved = (Projection.of(model.sample, model.design) for model in (linear, best))
        support = straight.residuals * straight.loo_residuals / straight.rss
        support -= curved.residuals * curved.loo_residuals / curved.rss
        breakers: list[Ints] = []
        for groups in (largest(support, _SEEDS)[:, None], *self.groups):
            if straight.df_resid - groups.shape[1] >= 2:
                one, other = straight.without(groups), curved.without(groups)
                left = (self.sample.effective_size - groups.shape[1]) * np.log(one.rss / other.rss)
                usable = one.estimable & self.plain.without(groups).estimable & (left <= limit)
                breakers += list(groups[usable][np.argsort(left[usable], kind="stable")][: _SEARCHES // 2])
        return breakers

    def suspects(self) -> Iterator[Ints]:
        """The group that pulls hardest against the other rows, then the worst of the rows that stand out alone."""
        cooks = self.points.cooks_distance
        if self.plain.df_resid < 2:
            return
        worst = largest(cooks, 1)
        pulling = self._pulling_group(worst)
        if pulling is not None:
            yield pulling
        elif cooks[worst[0]] > COOKS_LIMIT:
            yield worst
        flagged = np.flatnonzero((cooks > COOKS_LIMIT) | (np.abs(self.points.studentised) > outlier_limit(self.plain)))
        if len(flagged):
            group = np.sort(flagged[largest(cooks[flagged], self.most)])
            deleted = self.plain.without(group[None])
            if deleted.estimable[0] and deleted.distance[0] > NOTICEABLE_DISTANCE:
                yield group

    def _pulling_group(self, worst: Ints) -> Ints | None:
        """Of the groups with a Cook's distance above 1, the one that the other rows predict worst, if clearly badly."""
        tried = len(self.sample) + sum(map(len, self.groups))
        least, found = LEVEL / tried, None
        for groups in (worst[:, None], *self.groups):
            size, deleted = groups.shape[1], self.plain.without(groups)
            df = self.plain.df_resid - size
            p = fdtrc(size, df, np.maximum(self.plain.rss / deleted.rss - 1, 0) * df / size)
            p[~(deleted.estimable & (deleted.distance > COOKS_LIMIT))] = 1
            # A larger group replaces a smaller one only if its p-value is far smaller.
            if p.min() < least:
                least, found = p.min() * LEVEL, groups[p.argmin()]
        return found

    def examine(self, group: Ints, *, direction_only: bool) -> DecisiveRows | None:
        entry = self._entry(group, "coefficients", self._refit(group))
        moves = entry.distance > COOKS_LIMIT
        if moves and entry.reversals:
            variables = tuple(reversal.variable for reversal in entry.reversals)
            entry = replace(entry, decides="direction", variables=variables, choice_without=self._choice_without(group))
        elif direction_only or (self.model.estimator.resists_outliers and not moves):
            return None
        else:
            other = self._choice_without(group)
            changed = _changed_predictors(self.model, other) if other else ()
            if not (changed or moves):
                return None
            entry = replace(entry, choice_without=other)
            entry = replace(entry, decides="choice", variables=changed) if changed else entry
        return replace(entry, shared_value=self._shared_value(group, entry.variables))

    def _entry(self, group: Ints, decides: Decides, without: Model) -> DecisiveRows:
        shift = self.plain.columns.triangle @ (without.fit.params - self.model.fit.params)
        distance = float(shift @ shift) * self.plain.df_resid / (len(shift) * self.plain.rss)
        pairs = [(effect, without.effects[name]) for name, effect in self.model.effects.items()]
        change = {old.variable: float(np.ptp(old.rise(_grid(old)) - new.rise(_grid(old)))) for old, new in pairs}
        return DecisiveRows(
            rows=self.sample.lines(group),
            decides=decides,
            variables=tuple(sorted(change, key=lambda name: -change[name])[:1]),
            masked=len(group) > 1 and distance > COOKS_LIMIT >= self.points.cooks_distance[group].max(),
            distance=distance,
            without=without,
            reversals=tuple(reversal for pair in pairs if (reversal := _reversal(*pair))),
        )

    def _refit(self, group: Ints) -> Model:
        """The model's own terms, without the rows."""
        model, others = self.model, np.delete(np.arange(len(self.sample)), group)
        sample, basis = self.sample.take(others), self.plain.columns.basis[others]
        for covariance in (model.covariance, Covariance()):
            fit = model.estimator.fit(sample, basis, covariance, intercept=model.design.has_intercept)
            # HC3 errors do not exist once a remaining row decides a coefficient alone.
            if not fit.lone_row:
                break
        return Model(sample, model.design, covariance, fit, model.estimator)

    def _without(self, group: Ints) -> Rows:
        others = np.delete(np.arange(len(self.sample)), group)
        return self._rows.get_or_make(group.tobytes(), lambda: Rows(self.resampler.sample.take(others)))

    def _choice_without(self, group: Ints) -> Model | None:
        procedure = self.resampler.procedure
        # A contest needs two spare rows, and AICc three.
        if procedure.rule.name == "analyst" or not self.contest or self.contest.linear.fit.df_resid - len(group) < 3:
            return None
        return replace(procedure, covariance=Covariance()).fit(procedure.run(self._without(group), self.effort))

    def _most_extreme(self, group: Ints, best: Model) -> tuple[str, ...]:
        """Of the best model's curved predictors, the one in which the rows lie farthest out."""
        assert isinstance(best.design, Specification)
        shapes = {t.variable: t.shape(best.sample.columns[t.variable]) for t in best.design.terms if t.curved}
        distance = {name: np.abs(x[group] - x.mean()).min() / x.std() for name, x in shapes.items()}
        return tuple(sorted(distance, key=lambda name: -distance[name])[:1])

    def _shared_value(self, group: Ints, variables: tuple[str, ...]) -> float | None:
        if len(group) < 2 or not variables or variables[0] not in (column.name for column in self.sample.numeric):
            return None
        x = self.sample.columns[variables[0]]
        return float(x[group[0]]) if np.array_equal(np.flatnonzero(x == x[group[0]]), group) else None


def _grid(effect: Effect) -> Floats:
    return np.linspace(effect.low, effect.high, 3)


def _reversal(before: Effect, after: Effect) -> Reversal | None:
    """A change of sign, in a bend or a slope that stands two standard errors from zero in either fit."""
    low, middle, high = before.margin.at(_grid(before)).rows
    bends, slopes = (
        [effect.margin.model.fit.estimate(contrast) for effect in (before, after)]
        for contrast in ((low + high) / 2 - middle, (high - low) / (before.high - before.low))
    )
    # One monotone term bends the other way only when its slope does. A peak that becomes a trough needs no test.
    if not before.single and _changes_sign(bends, clear=bool(before.turning_points and after.turning_points)):
        return Reversal(before.variable, "bend", bends[0].estimate, bends[1].estimate)
    return Reversal(before.variable, "slope", slopes[0].estimate, slopes[1].estimate) if _changes_sign(slopes) else None


def _changes_sign(estimates: list[Estimate], *, clear: bool = False) -> bool:
    old, new = estimates
    return old.estimate * new.estimate < 0 and (clear or not (abs(old.t) <= 2 and abs(new.t) <= 2))


def _changed_predictors(model: Model, other: Model) -> tuple[str, ...]:
    """Those that one model has and the other lacks, or that bend markedly otherwise, the largest change first."""
    old, new = _bends(model), _bends(other)
    change = {name: abs(old[name] - new[name]) if name in old and name in new else 2.0 for name in old | new}
    return tuple(sorted((name for name in change if change[name] >= OTHER_BEND), key=lambda name: -change[name]))


def _bends(model: Model) -> dict[str, float]:
    # A curve of several terms gets a bend of 1, which no single term has.
    bends = {name: effect.single.bend if effect.single else 1.0 for name, effect in model.effects.items()}
    return bends | {factor.name: 0.0 for factor in model.design.factors}
