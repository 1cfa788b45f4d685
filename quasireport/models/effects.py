"""A numeric predictor's fitted curve: its nonlinearity, its slope, and where it turns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.nonlinearity import arc_nonlinearity, area_by_quadrature
from quasireport.curves.pieces import AboveZero
from quasireport.curves.shape import slope_range_by_differences, turning_points
from quasireport.curves.term import Term
from quasireport.families.fit import Estimate, Fit
from quasireport.sample import Sample
from quasireport.terms.design import Design, NoCurve, Sweep


class Piece(NamedTuple):
    """A stretch of the range over which the curve keeps its direction."""

    low: float
    high: float
    nonlinearity: float
    slope: Estimate


@dataclass(frozen=True, eq=False)
class Effect:
    """How the fitted response changes with one predictor over [low, high], on the model's scale."""

    variable: str
    low: float
    high: float
    sweep: Sweep
    fit: Fit
    after_jump: float | None = None
    """If the curve jumps at `low`, the least value seen beyond that."""

    @property
    def single(self) -> Term | None:
        """The curve's one monotone term, if it has just that. Its shape is then known exactly, before any fit."""
        return self.sweep.single

    @property
    def transform(self) -> str:
        """The transform's name, or several joined by ' + '."""
        return self.sweep.name

    def moved(self, x: Floats) -> Floats:
        """How far the predictor's columns of the basis move from `low` to each x."""
        return self.sweep.basis(x) - self._start

    def contrasts(self, x: Floats) -> Floats:
        """One row for each x: the linear function of the coefficients that gives the rise from `low` to x."""
        rows = np.zeros((len(x), len(self.fit.params)))
        rows[:, self.sweep.columns] = self.moved(x)
        return rows

    def rise(self, x: Floats) -> Floats:
        """The curve, measured from its value at `low`."""
        return self.moved(x) @ self.fit.params[self.sweep.columns]

    def slope_between(self, start: float, end: float) -> Estimate:
        """The average change in the response per unit of the predictor, from `start` to `end`."""
        first, last = self.contrasts(np.array([start, end], dtype=np.float64))
        return self.fit.estimate((last - first) / (end - start))

    @cached_property
    def _start(self) -> Floats:
        return self.sweep.basis(np.array([self.low]))

    @cached_property
    def turning_points(self) -> tuple[float, ...]:
        if self.single:
            return ()
        if self.after_jump is None:
            return turning_points(self.rise, self.low, self.high)
        points = turning_points(self.rise, self.after_jump, self.high)
        jump, onward = self.rise(np.array([self.after_jump, (*points, self.high)[0]]))
        return (self.after_jump, *points) if jump * (onward - jump) < 0 else points

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        edges = (self.low, *self.turning_points, self.high)
        return tuple(Piece(a, b, self._area(a, b), self.slope_between(a, b)) for a, b in pairwise(edges))

    def _area(self, start: float, end: float) -> float:
        if self.single:
            return self.single.nonlinearity
        return 0.0 if self._flat else area_by_quadrature(self.rise, start, end).nonlinearity

    @cached_property
    def _flat(self) -> bool:
        return not self.rise(np.linspace(self.low, self.high, 17)).any()

    @property
    def slope(self) -> Estimate | None:
        """k, the chord's slope. A curve that turns has none: see `pieces`."""
        return None if self.turning_points else self.pieces[0].slope

    @property
    def nonlinearity(self) -> float:
        if self.single:
            return self.single.nonlinearity
        return 1.0 if self.turning_points else self.pieces[0].nonlinearity

    @property
    def arc_nonlinearity(self) -> float:
        if self.single:
            return self.single.arc_nonlinearity
        if self.turning_points or self._flat:
            return self.nonlinearity
        return arc_nonlinearity(self.rise, self.low, self.high)

    @cached_property
    def local_slopes(self) -> tuple[float, float]:
        """The least and the greatest slope of the tangent. √x at zero makes one of them infinite."""
        if self.single is None:
            return slope_range_by_differences(self.rise, self.after_jump or self.low, self.high)
        coefficient = self.rise(np.array([self.high]))[0] / self.single.scale
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = coefficient * np.array(self.single.transform.slope_range(*self.single.shifted_range))
        return float(ends.min()), float(ends.max())


def find_effects(design: Design, sample: Sample, fit: Fit, sweeps: Mapping[str, Sweep | NoCurve]) -> dict[str, Effect]:
    jumps = {c.term.variable for c in design.coefficients if c.term and c.term.transform == AboveZero()}
    after = {name: float(sample.columns[name][sample.columns[name] > 0].min()) for name in jumps}
    return {
        column.name: Effect(column.name, column.low, column.high, sweep, fit, after.get(column.name))
        for column in design.numeric
        if isinstance(sweep := sweeps[column.name], Sweep)
    }


class ConditionalEffect(NamedTuple):
    """A predictor's curve at one level or value of a variable that it interacts with."""

    effect: Effect
    other: str
    at: str | float


def condition_on(other: str, effect: Effect, design: Design, sample: Sample) -> Iterator[ConditionalEffect]:
    for shown, value in typical_values(design, sample, other).items():
        sweep = design.sweep(effect.variable, {**sample.columns, other: np.array([value])})
        assert isinstance(sweep, Sweep)
        yield ConditionalEffect(replace(effect, sweep=sweep), other, shown)


def typical_values(design: Design, sample: Sample, variable: str) -> dict[str | float, Any]:
    """Every level with its code, or the two ends of a number's middle half."""
    factor = next((factor for factor in design.factors if factor.name == variable), None)
    if factor is None:
        return {value: value for value in sample.middle(variable)}
    return {level: code for code, level in enumerate(factor.levels)}
