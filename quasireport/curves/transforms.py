"""The elementary transforms: each one's values, slope, domain, area measure and spelling as Python."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from quasireport.arrays import Bools, Floats
from quasireport.curves.nonlinearity import Area, Curve, area_by_quadrature, bend_from_curvature
from quasireport.curves.shape import discontinuity, slope_range_by_differences

Obstacle = Literal["needs_positive", "needs_non_negative", "pole", "not_finite", "not_monotone", "jump"]

# Below this width, relative to the distance from zero, f(x) − f(a) would lose digits.
_NARROW = 1e-3


def shortest(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _one_sided(bend: float) -> Area:
    return Area(abs(bend), bend)


def _cubic_area(start: float) -> Area:
    """Of x³ from `start` to `start` + 1, where it lies u (1 − u) (u − c) below its chord, and so may cross it at c."""
    c, rise = -1 - 3 * start, 1 + 3 * start * (1 + start)
    first, whole = (2 * u * u * (u * (1 + c) / 3 - u * u / 4 - c / 2) / rise for u in (min(max(c, 0), 1), 1))
    return Area(abs(first) + abs(whole - first), whole)


class Transform(ABC):
    """A function of one predictor."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def __call__(self, x: Floats) -> Floats: ...

    @abstractmethod
    def expression(self, x: str, numpy: str) -> str:
        """Python for the transform, given the text of its argument and the name of NumPy."""

    @property
    def is_arithmetic(self) -> bool:
        """Whether the expression uses an operator, as opposed to being one call."""
        return True

    def on_range(self, low: float, high: float) -> "Transform":
        """The transform for a predictor with this range."""
        return self

    def increment(self, x: Floats, low: float, high: float) -> Floats:
        """f(x) − f(low), for a predictor with this range."""
        return self(x) - self(np.array([low]))[0]

    def reaches(self, x: Floats, low: float) -> Bools | bool:
        """Whether each x lies on the same unbroken branch as `low`. Values may still be undefined there."""
        return True

    def slope_range(self, low: float, high: float) -> tuple[float, float]:
        """The least and greatest derivative on the range."""
        return slope_range_by_differences(self, low, high)

    def area(self, low: float, high: float) -> Area:
        return area_by_quadrature(self, low, high)

    def obstacle(self, low: float, high: float) -> Obstacle | None:
        """Why the transform is not finite, continuous and strictly monotone on the range, if it is not."""
        if broken := discontinuity(self, low, high):
            return broken
        # Even steps, because the finest ones may be lost in rounding.
        steps = np.diff(self(np.linspace(low, high, 1025)))
        return None if (steps > 0).all() or (steps < 0).all() else "not_monotone"


@dataclass(frozen=True)
class Power(Transform):
    """x to a power. As in the Box–Cox family, power 0 stands for ln x."""

    power: float

    @property
    def name(self) -> str:
        return {1.0: "x", 0.5: "sqrt", 0.0: "ln"}.get(self.power) or f"x^{shortest(self.power)}"

    def __call__(self, x: Floats) -> Floats:
        match self.power:
            # The catalogue's powers by multiplication, several times faster than the general routine.
            case 0:
                return np.log(x)
            case 3:
                return x * x * x
            case -2:
                return 1 / (x * x)
            case -0.5:
                return 1 / np.sqrt(x)
        return x**self.power

    def inverse(self, values: Floats) -> Floats:
        """The x ≥ 0 with these values. Values past the end of the transform's range give that end."""
        if self.power == 1:
            return values
        return np.exp(values) if self.power == 0 else np.maximum(values, 0) ** (1 / self.power)

    def expression(self, x: str, numpy: str) -> str:
        named = {1.0: x, 0.5: f"{numpy}.sqrt({x})", 0.0: f"{numpy}.log({x})"}
        # A float exponent, because integer powers of an integer column overflow in silence.
        return named.get(self.power) or f"{x} ** {float(self.power)!r}"

    @property
    def is_arithmetic(self) -> bool:
        return self.power not in (0, 0.5, 1)

    def derivative(self, x: Floats) -> Floats:
        return (self.power or 1) * x ** (self.power - 1)

    def increment(self, x: Floats, low: float, high: float) -> Floats:
        if self.power == 1:
            return x - low
        if high - low > _NARROW * abs(low):
            return super().increment(x, low, high)
        log_ratio = np.log1p((x - low) / low)
        if self.power == 0:
            return log_ratio
        start = np.float64(low) ** self.power
        # The logarithm fails only where x has left the sign of the range, far from any cancellation.
        return np.where(np.isfinite(log_ratio), start * np.expm1(self.power * log_ratio), self(x) - start)

    def reaches(self, x: Floats, low: float) -> Bools | bool:
        return self.power > 0 or (x > 0 if low > 0 else x < 0)

    def slope_range(self, low: float, high: float) -> tuple[float, float]:
        slopes = self.derivative(np.array([low, high, min(max(0.0, low), high)]))
        return float(slopes.min()), float(slopes.max())

    def obstacle(self, low: float, high: float) -> Obstacle | None:
        whole = self.power != 0 and self.power == round(self.power)
        if not whole and self.power <= 0 and low <= 0:
            return "needs_positive"
        if not whole and low < 0:
            return "needs_non_negative"
        if self.power < 0 and low <= 0 <= high:
            return "pole"
        if self.power % 2 == 0 and low < 0 < high:
            return "not_monotone"
        return None

    def area(self, low: float, high: float) -> Area:
        if self.power == 1:
            return Area(0.0, 0.0)
        if low < 0 < high:
            return _cubic_area(low / (high - low)) if self.power == 3 else super().area(low, high)
        if low < 0:
            return _one_sided(-self.area(-high, -low).bend)
        p = self.power
        if low == 0:
            return _one_sided((p - 1) / (p + 1))
        width = (high - low) / low
        span = math.log1p(width)
        if span * max(1, abs(p)) < 0.7:
            rise = math.expm1(p * span) / p if p else span
            return _one_sided(
                bend_from_curvature(lambda u: (1 + width * u) ** (p - 2)) * (p - 1) * width * width / rise
            )
        # In terms of t = x / high, or t = x / low for a negative power, so that nothing overflows.
        span = span if p < 0 else -span
        mean = (math.expm1((p + 1) * span) / (p + 1) if p != -1 else span) / math.expm1(span)
        share = (mean - 1) / math.expm1(p * span) if p else 1 / -math.expm1(-span) - 1 / span
        return _one_sided(1 - 2 * share if p < 0 else 2 * share - 1)


@dataclass(frozen=True)
class Logarithm(Power):
    """To base 2 or 10, as the left side of a formula may be. It has the shape of ln x."""

    power: float = 0.0
    base: int = 10

    @property
    def name(self) -> str:
        return f"log{self.base}"

    def __call__(self, x: Floats) -> Floats:
        return np.log(x) / math.log(self.base)

    def inverse(self, values: Floats) -> Floats:
        return np.exp(values * math.log(self.base))

    def derivative(self, x: Floats) -> Floats:
        return 1 / (x * math.log(self.base))

    def increment(self, x: Floats, low: float, high: float) -> Floats:
        return Power(0.0).increment(x, low, high) / math.log(self.base)

    def expression(self, x: str, numpy: str) -> str:
        return f"{numpy}.{self.name}({x})"


class _Growth(Transform):
    """What the two exponential transforms share: f(x) = f(low) · exp(per_unit · (x − low))."""

    @property
    @abstractmethod
    def per_unit(self) -> float: ...

    def slope_range(self, low: float, high: float) -> tuple[float, float]:
        slopes = self.per_unit * self(np.array([low, high]))
        return float(slopes.min()), float(slopes.max())

    def increment(self, x: Floats, low: float, high: float) -> Floats:
        if self.per_unit * (high - low) > _NARROW:
            return super().increment(x, low, high)
        return self(np.array([low]))[0] * np.expm1(self.per_unit * (x - low))

    def obstacle(self, low: float, high: float) -> Obstacle | None:
        return None

    def area(self, low: float, high: float) -> Area:
        rate = self.per_unit * (high - low)
        if abs(rate) < 1:
            return _one_sided(bend_from_curvature(lambda u: math.exp(rate * u)) * rate * rate / math.expm1(rate))
        return _one_sided(1 / math.tanh(rate / 2) - 2 / rate)


@dataclass(frozen=True)
class Exponential(_Growth):
    """exp(rate · u), where u runs from 0 to 1 over the predictor's range. It has no unit and no origin."""

    rate: float
    low: float = 0.0
    high: float = 1.0

    is_arithmetic = False

    @property
    def name(self) -> str:
        return f"exp({shortest(self.rate)}u)"

    @property
    def per_unit(self) -> float:
        return self.rate / (self.high - self.low)

    def __call__(self, x: Floats) -> Floats:
        return np.exp(self.per_unit * (x - self.low))

    def on_range(self, low: float, high: float) -> "Exponential":
        return replace(self, low=low, high=high)

    def expression(self, x: str, numpy: str) -> str:
        moved = f"({x} {'-' if self.low > 0 else '+'} {abs(self.low)!r})" if self.low else x
        return f"{numpy}.exp({self.rate!r} * {moved} / {float(f'{self.high - self.low:.15g}')!r})"


@dataclass(frozen=True)
class Doubling(_Growth):
    """2^(rate · x), which depends on the unit of x."""

    rate: float

    @property
    def name(self) -> str:
        return f"2^({shortest(self.rate)}x)"

    @property
    def per_unit(self) -> float:
        return self.rate * math.log(2)

    def __call__(self, x: Floats) -> Floats:
        return np.exp2(self.rate * x)

    def expression(self, x: str, numpy: str) -> str:
        return f"2.0 ** ({self.rate!r} * {x})"


@dataclass(frozen=True)
class RepeatedPower(Transform):
    """x^p · ln x, the partner of x^p in a second-degree fractional polynomial. Power 0 gives (ln x)²."""

    power: float

    @property
    def name(self) -> str:
        return f"{Power(self.power).name}*ln"

    def __call__(self, x: Floats) -> Floats:
        return Power(self.power)(x) * np.log(x)

    def expression(self, x: str, numpy: str) -> str:
        return f"{Power(self.power).expression(x, numpy)} * {numpy}.log({x})"


@dataclass(frozen=True)
class Custom(Transform):
    """An analyst's own function, which takes an array and returns one of the same length."""

    label: str
    function: Curve

    is_arithmetic = False

    @property
    def name(self) -> str:
        return self.label

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(self.function(x), dtype=np.float64)

    def expression(self, x: str, numpy: str) -> str:
        from_numpy = getattr(np, self.label, None) is self.function
        return f"{numpy}.{self.label}({x})" if from_numpy else f"{self.label}({x})"


IDENTITY = Power(1.0)
LN = Power(0.0)
