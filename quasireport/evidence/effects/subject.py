"""The effect of the predictor that a study is about: crude, adjusted, and in other models of the same rows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quasireport.contest.shortlist import Shortlist
from quasireport.errors import InputError
from quasireport.evidence.effects.associations import Association
from quasireport.evidence.effects.confounding import (
    Overlap,
    Sensitivity,
    e_value,
    find_overlap,
    robustness_value,
    without,
)
from quasireport.evidence.resampling.stability import PredictorStability
from quasireport.evidence.thresholds import SUPPORTED
from quasireport.families.common.covariance import Covariance
from quasireport.models.margins import Averages, Grid, Margin
from quasireport.models.model import Model
from quasireport.models.scales import Change, EffectScale, Increment


@dataclass(frozen=True, eq=False)
class SubjectEffect:
    """The change from one value of the subject to another, averaged over the rows.

    A factor of several levels stands by its widest gap, with Tukey's interval, as it does in every other table.
    """

    model: Model
    association: Association
    shortlist: Shortlist | None
    drawn: PredictorStability | None = None
    """The subject in the bootstrap, if that was run."""

    @property
    def variable(self) -> str:
        return self.association.variable

    @property
    def adjusters(self) -> list[str]:
        return [name for name in self.model.sample.predictors if name in self.model.margins and name != self.variable]

    @property
    def margin(self) -> Margin:
        return self.model.margins[self.variable]

    @cached_property
    def ends(self) -> tuple[float | str, ...]:
        typical = self.association.typical
        return typical[:2] if typical else tuple(map(self.margin.shown, self.margin.levels[:2]))

    @property
    def increment(self) -> Increment | None:
        """The step that the effect is told for, if the model makes it alike for every such step."""
        return self.association.increment if self.model.mean.is_linear or "difference" not in self.measures else None

    def grid(self, model: Model) -> Grid:
        margin = model.margins[self.variable]
        codes = {margin.shown(code): code for code in margin.levels}
        return margin.at([codes.get(end, end) for end in self.ends])

    @cached_property
    def measures(self) -> tuple[str, ...]:
        """The first one leads. Matched sets have no level of risk, and so no difference in it."""
        scale, sample = self.model.effect_scale, self.model.sample
        own = (scale.name,) if scale.name in ("odds_ratio", "hazard_ratio") else ()
        has_ratio = self.model.estimator.probability or (scale.compounds and not own)
        return own if sample.dependence.sets is not None else ("difference", *["ratio"] * has_ratio, *own)

    def change(self, model: Model, measure: str | None = None, widening: tuple[float, float] = (1, 1)) -> Change:
        grid, among, measure = self.grid(model), max(len(self.margin.levels), 2), measure or self.measures[0]
        figures = grid.means if measure in ("difference", "ratio") else grid.equation
        if measure == "ratio":
            figures = Averages(np.log(figures.values), figures.gradients / figures.values[:, None], model.fit)
        found = figures.difference(per=self.increment.between(*grid.values) if self.increment else 1.0, among=among)
        reach = math.nan if model.fit.perfect else found.upper - found.estimate
        ends = found.estimate - widening[0] * reach, found.estimate + widening[1] * reach
        return EffectScale(measure).change(found.estimate, *ends)

    @cached_property
    def crude_model(self) -> Model:
        return without(self.model, self.adjusters)

    @cached_property
    def crude(self) -> dict[str, Change]:
        """By measure, with no adjuster."""
        return {measure: self.change(self.crude_model, measure) for measure in self.measures}

    @cached_property
    def adjusted(self) -> dict[str, Change]:
        return {measure: self.change(self.model, measure, self._widening) for measure in self.measures}

    @property
    def with_selection(self) -> bool:
        """Whether the interval allows for the choice of the subject's own curve. Levels have no curve to choose."""
        return self.association.with_selection and not self.margin.levels

    @property
    def _widening(self) -> tuple[float, float]:
        """How many times as far as the usual ends those of the bootstrap's interval lie from the estimate."""
        if not (self.with_selection and self.drawn and (usual := self.drawn.middle)):
            return 1.0, 1.0
        below, above = np.abs(np.array(self.drawn.middle_interval) - usual.estimate) / (usual.upper - usual.estimate)
        return (below, above) if self.margin.scale.factor > 0 else (above, below)

    @property
    def leading(self) -> Change:
        return self.adjusted[self.measures[0]]

    @cached_property
    def left_out(self) -> dict[str, Change]:
        """Without each adjuster in turn."""
        return {name: self.change(without(self.model, [name])) for name in self.adjusters}

    @cached_property
    def rivals(self) -> dict[int, Change]:
        """By number, in each model of the shortlist, with the kind of fit and of errors that this one has."""
        return dict(self._rivals())

    def _rivals(self) -> Iterator[tuple[int, Change]]:
        own = self.model
        for rival, roles, *_, number in self.shortlist.entries if self.shortlist else ():
            margin = rival.margins.get(self.variable)
            # A challenger may lack the subject, or take a number for a factor.
            if not (margin and rival.design.rowwise and type(margin.column) is type(self.margin.column)):
                continue
            with suppress(InputError):
                if "chosen" not in roles and (rival.covariance != own.covariance or own.fit.robustness):
                    rival = Model.fitted_to(rival.sample, rival.design, own.covariance, own.estimator)
                yield number, self.leading if "chosen" in roles else self.change(rival)

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest estimate, among the shortlist and the models that lack an adjuster."""
        estimates = [change.estimate for change in (self.leading, *self.rivals.values(), *self.left_out.values())]
        return float(np.nanmin(estimates)), float(np.nanmax(estimates))

    def is_far(self, other: Change) -> bool:
        """Whether an estimate is more than about a standard error from the adjusted one."""
        estimate, lower, upper, _ = self.leading
        return other.estimate < (estimate + lower) / 2 or other.estimate > (estimate + upper) / 2

    @property
    def dissenting(self) -> list[int]:
        """The models of the shortlist that fit about as well, and whose estimate `is_far`."""
        if not self.shortlist:
            return []
        aic = self.shortlist.comparison.comparable("aic")
        close = aic - aic[self.shortlist.chosen.number - 1] <= SUPPORTED
        return [number for number, change in self.rivals.items() if self.is_far(change) and close[number - 1]]

    @cached_property
    def overlap(self) -> Overlap:
        return find_overlap(self.grid(self.model))

    @cached_property
    def sensitivity(self) -> Sensitivity:
        model, clear = self.model, self.leading.direction != "unclear"
        if model.estimator.additive_errors:
            # The bias that a confounder can cause is bounded in usual standard errors, whatever the intervals use.
            usual = Model.fitted_to(model.sample, model.design, Covariance(), model.estimator)
            t, own_t = (abs(self.grid(each).difference().t) for each in (usual, model))
            df = np.asarray(usual.fit.degrees_of_freedom(np.diff(self.grid(usual).rows, axis=0))).item()
            interval = robustness_value(min(t, own_t), df, for_interval=True) if clear else 0.0
            return Sensitivity("robustness_value", robustness_value(t, df), interval)
        estimate, *ends = self.adjusted.get("ratio", self.adjusted[self.measures[-1]])[:3]
        # The root of an odds ratio is near the risk ratio of a common outcome, as a level's upper side is.
        power = 0.5 if self.measures == ("difference", "odds_ratio") else 1
        nearest = min(map(e_value, np.power(ends, power))) if clear and not ends[0] <= 1 <= ends[1] else 1.0
        return Sensitivity("e_value", e_value(estimate**power), float(nearest))

    def record(self) -> dict[str, Any]:
        """JSON's `effect`. The further measures stand under their names, beside the leading one."""
        record: dict[str, Any] = {"variable": self.variable, "start": self.ends[0], "end": self.ends[1]}
        record |= {"per": self.increment and self.increment._asdict(), "measure": self.measures[0]}
        for key, changes in (("crude", self.crude), ("adjusted", self.adjusted)):
            record[key] = _figures(changes[self.measures[0]]) | {
                name: _figures(changes[name]) for name in self.measures[1:]
            }
        return record | {
            "with_selection": self.with_selection,
            "adjusters": self.adjusters,
            "range": self.range,
            "shortlist": [{"number": number, **_figures(change)} for number, change in self.rivals.items()],
            "without": [{"adjuster": name, **_figures(change)} for name, change in self.left_out.items()],
            "overlap": self.overlap._asdict(),
            "sensitivity": self.sensitivity._asdict(),
        }


def _figures(change: Change) -> dict[str, Any]:
    return {"estimate": change.estimate, "lower": change.lower, "upper": change.upper}
