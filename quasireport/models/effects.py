"""A numeric predictor's fitted curve: its nonlinearity, its slope, and where it turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.nonlinearity import arc_nonlinearity, area_by_quadrature
from quasireport.curves.pieces import AboveZero
from quasireport.curves.shape import slope_range_by_differences, turning_points
from quasireport.curves.term import Term
from quasireport.families.common.fit import Estimate
from quasireport.models.margins import Grid, Margin
from quasireport.sample import Numeric
from quasireport.terms.design import Sweep


class Piece(NamedTuple):
    """A stretch of the range over which the curve keeps its direction."""

    low: float
    high: float
    nonlinearity: float
    slope: Estimate


class Part(NamedTuple):
    """A stretch of a predictor's range, the rows in it, and the average slope across it."""

    low: float
    high: float
    rows: int
    slope: Estimate


@dataclass(frozen=True, eq=False)
class Effect:
    """How the fitted response changes with one predictor over [low, high], on the model's scale."""

    variable: str
    low: float
    high: float
    margin: Margin
    sweep: Sweep

    @classmethod
    def of(cls, margin: Margin) -> "Effect":
        column = margin.column
        assert isinstance(column, Numeric) and isinstance(margin.sweep, Sweep)
        return cls(column.name, column.low, column.high, margin, margin.sweep)

    @cached_property
    def after_jump(self) -> float | None:
        """If the curve jumps at `low`, the least value seen beyond that."""
        terms = (c.term for c in self.margin.model.design.coefficients if c.variables == (self.variable,))
        jumps, x = any(term and term.transform == AboveZero() for term in terms), self.margin.observed
        return float(x[x > 0].min()) if jumps else None

    @property
    def single(self) -> Term | None:
        """The curve's one monotone term, if it has just that. Its shape is then known exactly, before any fit."""
        return self.sweep.single

    @property
    def transform(self) -> str:
        """The transform's name, or several joined by ' + '."""
        return self.sweep.name

    def rise(self, x: Floats) -> Floats:
        """The curve, measured from its value at `low`."""
        return (self.sweep.basis(x) - self._start) @ self.margin.model.fit.params[self.sweep.columns]

    def slope_between(self, start: float, end: float) -> Estimate:
        """The average change in the response per unit of the predictor, from `start` to `end`."""
        return self.margin.at([start, end]).slope()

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

    def parts(self, edges: Sequence[float] = ()) -> tuple[Part, ...]:
        """Between these edges, or else those of the `pieces`."""
        edges = edges or (self.low, *self.turning_points, self.high)
        counts = np.histogram(self.margin.observed, edges, weights=self.margin.model.sample.frequencies)[0]
        stretches = zip(pairwise(edges), counts.tolist(), strict=True)
        return tuple(Part(a, b, round(rows), self.slope_between(a, b)) for (a, b), rows in stretches)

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
    def ends(self) -> Grid:
        return self.margin.at([self.low, self.high])

    @property
    def original_slope(self) -> float:
        """k for an average row's prediction, in the response's own units."""
        return self.ends.slope(own_units=True).estimate if self.slope else math.nan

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
