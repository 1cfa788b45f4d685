"""Curves that one slope does not describe: slopes over parts of a range, and how far to believe a second term."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.nonlinearity import TIE
from quasireport.evidence.thresholds import FEWEST_ON_A_SIDE, SMALL_SHARE, STEEP
from quasireport.models.effects import Effect, Part
from quasireport.models.model import Model
from quasireport.selection.rows import Rows
from quasireport.selection.scoring import paired_gain
from quasireport.selection.stages.two_terms import TwoTermTest

Grade = Literal["strong", "small", "few_rows", "no_better_prediction"]
"""How far to believe a significant pair: fully; it explains under 2% of the residual variation; too few rows or
values lie on one side of its turn; or it does not lower the leave-one-out error."""

_PARTS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class SecondTerm:
    """A significant two-term test. `test.model` is the fit with the pair."""

    test: TwoTermTest
    grade: Grade
    share: float
    """Of the best single term's residual variation, that the pair explains."""
    loo_gain: float
    """The share by which the pair lowers the leave-one-out error of the model under review."""
    turning_points: tuple[float, ...]
    shape: Literal["peak", "trough", "monotone"]
    """At the first turning point."""
    sides: tuple[Part, ...]
    """Between the turning points."""

    @property
    def variable(self) -> str:
        return self.test.variable


def slopes_by_part(model: Model) -> dict[str, tuple[Part, ...]]:
    """For each curve with nonlinearity above 0.3, its slopes between its turning points or over thirds of the rows."""
    found = {}
    for name, effect in model.effects.items():
        x = model.sample.columns[name]
        if effect.nonlinearity > STEEP + TIE and len(edges := _edges(effect, x)) > 2:
            found[name] = effect.parts(edges)
    return found


def _edges(effect: Effect, x: Floats) -> list[float]:
    cuts: Sequence[float] = effect.turning_points
    if not cuts:
        fractions = np.arange(1, _PARTS) / _PARTS
        inner = x[(x > effect.low) & (x < effect.high)]
        cuts = effect.margin.model.sample.quantiles(x, fractions.tolist())
        if len({effect.low, *cuts, effect.high}) <= _PARTS and len(inner):  # many rows share one value
            cuts = np.quantile(np.unique(inner), fractions, method="nearest").tolist()
    return sorted({effect.low, *cuts, effect.high})


def grade_second_terms(tests: Iterable[TwoTermTest], rows: Rows) -> tuple[SecondTerm, ...]:
    return tuple(_graded(test, rows) for test in tests if test.significant)


def _graded(test: TwoTermTest, rows: Rows) -> SecondTerm:
    sample, effect = rows.sample, test.effect
    base, pair = rows.projection(test.base), rows.projection(test.design)
    loo_gain = paired_gain(base.loo_residuals**2, pair.loo_residuals**2).share
    explained = test.r2_gain * rows.weighted.y_variation
    share = explained / (explained + pair.rss)
    x = sample.columns[test.variable]
    sides = effect.parts()
    thin = min(side.rows for side in sides) < max(FEWEST_ON_A_SIDE, sample.size / 100)
    doubts: dict[Grade, bool] = {
        "no_better_prediction": not loo_gain > 0,
        "few_rows": thin or _turns_between_values(effect, x, sides),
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


def _turns_between_values(effect: Effect, x: Floats, sides: Sequence[Part]) -> bool:
    """Whether an end of the curve turns only in the gap before its last observed value, as with whole years.

    Such a turn is real only if the fit clearly goes that way from one observed value to the next.
    """
    values = np.unique(x)
    for side, (a, b) in ((sides[0], values[:2]), (sides[-1], values[-2:])):
        lone = np.count_nonzero((values >= side.low) & (values <= side.high)) == 1
        if lone and not np.sign(side.slope.estimate) * effect.slope_between(a, b).t > 2:
            return True
    return False
