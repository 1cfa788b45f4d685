"""A transform applied to one predictor over its observed range."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.nonlinearity import Area, arc_nonlinearity, between
from quasireport.curves.transforms import IDENTITY, Transform


@dataclass(frozen=True)
class Term:
    """f(x + shift) for x in [low, high], which are in the predictor's own units."""

    variable: str
    transform: Transform
    low: float
    high: float
    shift: float
    scale: float
    """What the values are divided by for fitting: f(high) − f(low) when the transform is monotone."""

    def __hash__(self) -> int:
        # Terms are looked up all the time, and these two nearly always tell them apart.
        return hash((self.variable, self.scale))

    @classmethod
    def monotone(cls, variable: str, transform: Transform, low: float, high: float, shift: float) -> "Term":
        rise = transform.increment(np.array([high + shift]), low + shift, high + shift)[0]
        return cls(variable, transform, low, high, shift, float(rise))

    @classmethod
    def of_any_shape(cls, variable: str, transform: Transform, low: float, high: float, shift: float) -> "Term":
        spread = np.ptp(transform(between(low + shift, high + shift)))
        return cls(variable, transform, low, high, shift, float(spread))

    @cached_property
    def name(self) -> str:
        return self.transform.name

    @cached_property
    def curved(self) -> bool:
        return self.transform != IDENTITY

    @property
    def shifted_range(self) -> tuple[float, float]:
        return self.low + self.shift, self.high + self.shift

    @cached_property
    def _area(self) -> Area:
        return self.transform.area(*self.shifted_range)

    @property
    def nonlinearity(self) -> float:
        """NC, the area measure, of a monotone term."""
        return self._area.nonlinearity

    @property
    def bend(self) -> float:
        """Positive when the term changes faster as x grows, negative when it levels off."""
        return self._area.bend

    @cached_property
    def arc_nonlinearity(self) -> float:
        return arc_nonlinearity(self.shape, self.low, self.high) if self.curved else 0.0

    @cached_property
    def offset(self) -> float:
        """The term's value where its shape is zero: value = offset + scale · shape."""
        return float(self.transform(np.array([self.low + self.shift]))[0]) + self.scale / 2

    def shape(self, x: Floats, out: Floats | None = None) -> Floats:
        """The term as it is fitted: moved and stretched to run from −½ to ½, whatever the unit of x."""
        values = self.increment(x)
        values *= 1 / self.scale
        return np.subtract(values, 0.5, out=values if out is None else out)

    def increment(self, x: Floats) -> Floats:
        shift = self.shift
        return self.transform.increment(x + shift if shift else x, self.low + shift, self.high + shift)


def shapes(terms: Sequence[Term], x: Floats) -> Floats:
    """The shapes of several terms of one predictor, as rows."""
    values = np.array([term.increment(x) for term in terms])
    values *= np.array([1 / term.scale for term in terms])[:, None]
    values -= 0.5
    return values
