"""Transforms that depend on a value of the data: a knot, a cap, a shift, or zero."""

from dataclasses import dataclass

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.nonlinearity import Area
from quasireport.curves.transforms import LN, Obstacle, Transform, shortest


@dataclass(frozen=True)
class Knot(Transform):
    """max(x − at, 0). Beside x, it breaks the line there."""

    at: float

    is_arithmetic = False

    @property
    def name(self) -> str:
        return f"knot({shortest(self.at)})"

    def __call__(self, x: Floats) -> Floats:
        return np.maximum(x - self.at, 0)

    def increment(self, x: Floats, low: float, high: float) -> Floats:
        return np.maximum(x - max(self.at, low), min(self.at - low, 0))

    def expression(self, x: str, numpy: str) -> str:
        return f"{numpy}.maximum({x} {'+' if self.at < 0 else '-'} {abs(self.at)!r}, 0)"


@dataclass(frozen=True)
class LogKnot(Transform):
    """ln max(x, at). Beside ln x, it breaks that line there. Beside `AboveZero`, it is ln x of the positive values."""

    at: float

    is_arithmetic = False

    @property
    def name(self) -> str:
        return f"lnknot({shortest(self.at)})"

    def __call__(self, x: Floats) -> Floats:
        return np.log(np.maximum(x, self.at))

    def increment(self, x: Floats, low: float, high: float) -> Floats:
        return self(x) - np.log(max(low, self.at))

    def expression(self, x: str, numpy: str) -> str:
        return f"{numpy}.log({numpy}.maximum({x}, {self.at!r}))"


@dataclass(frozen=True)
class Cap(Transform):
    """min(x, at): a line that levels off."""

    at: float

    is_arithmetic = False

    @property
    def name(self) -> str:
        return f"cap({shortest(self.at)})"

    def __call__(self, x: Floats) -> Floats:
        return np.minimum(x, self.at)

    def increment(self, x: Floats, low: float, high: float) -> Floats:
        return self(x) - min(low, self.at)

    def expression(self, x: str, numpy: str) -> str:
        return f"{numpy}.minimum({x}, {self.at!r})"

    def slope_range(self, low: float, high: float) -> tuple[float, float]:
        return float(high <= self.at), 1.0

    def area(self, low: float, high: float) -> Area:
        flat = max(high - self.at, 0) / (high - low)
        return Area(flat, -flat)

    def obstacle(self, low: float, high: float) -> Obstacle | None:
        return None if low < self.at else "not_monotone"


@dataclass(frozen=True)
class AboveZero(Transform):
    """1 where x > 0, and 0 elsewhere: a jump at zero."""

    name = "x>0"

    def __call__(self, x: Floats) -> Floats:
        return (x > 0).astype(np.float64)

    def expression(self, x: str, numpy: str) -> str:
        return f"1.0 * ({x} > 0)"

    def obstacle(self, low: float, high: float) -> Obstacle | None:
        return "not_monotone"


@dataclass(frozen=True)
class ShiftedLog(Transform):
    """ln(x + by), for a column with zeros."""

    by: float

    is_arithmetic = False

    @property
    def name(self) -> str:
        return f"ln(x+{shortest(self.by)})"

    def __call__(self, x: Floats) -> Floats:
        return np.log(x + self.by)

    def expression(self, x: str, numpy: str) -> str:
        return f"{numpy}.log({x} + {self.by!r})"

    def slope_range(self, low: float, high: float) -> tuple[float, float]:
        return LN.slope_range(low + self.by, high + self.by)

    def area(self, low: float, high: float) -> Area:
        return LN.area(low + self.by, high + self.by)

    def obstacle(self, low: float, high: float) -> Obstacle | None:
        return LN.obstacle(low + self.by, high + self.by)
