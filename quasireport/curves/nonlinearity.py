"""How far a monotone curve is from its chord, by area and by arc length.

Both measures first rescale the curve to run from (0, 0) to (1, 1), so neither depends on a coefficient or a unit.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats

Curve = Callable[[Floats], Floats]

TIE = 1e-9
"""Values of nonlinearity that differ by less than this are equal."""

_ROOT2 = math.sqrt(2)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
_KERNEL = list(zip(_NODES.tolist(), (_WEIGHTS * _NODES * (1 - _NODES)).tolist(), strict=True))


class Area(NamedTuple):
    """The area between curve and chord, over the area of the chord's triangle."""

    nonlinearity: float
    bend: float
    """The same with a sign: positive where the rescaled curve lies below its chord."""


def graded_fractions(segments: int) -> Floats:
    """Points of [0, 1] that crowd towards both ends, where powers and logarithms bend most."""
    fractions = 1 / (1 + np.exp(-1.5 * np.sinh(np.linspace(-3.7, 3.7, segments + 1))))
    fractions[0], fractions[-1] = 0.0, 1.0
    return fractions


_ARC_FRACTIONS = graded_fractions(384)
_FINE_FRACTIONS = np.union1d(graded_fractions(512), np.linspace(0, 1, 2049))


def fine_grid(low: float, high: float) -> Floats:
    """Distinct points of [low, high], close enough to show the shape of any reasonable curve."""
    return np.unique(between(low, high))


def between(low: float, high: float, fractions: Floats = _FINE_FRACTIONS) -> Floats:
    points = np.minimum(low + (high - low) * fractions, high)
    points[-1] = high
    return points


def bend_from_curvature(second_derivative: Callable[[float], float]) -> float:
    """The signed area of a gently bent curve on the unit square, from its second derivative.

    Integrating by parts twice gives ∫ g''(u) u (1 − u) du. Nothing is subtracted, so a curve that is all but
    straight keeps its digits.
    """
    return sum(weight * second_derivative(node) for node, weight in _KERNEL)


def area_by_quadrature(curve: Curve, low: float, high: float) -> Area:
    """The area measure of any monotone curve, which may cross its chord."""
    start, end = curve(np.array([low, high]))

    def below_chord(x: Floats) -> Floats:
        return (x - low) / (high - low) - (curve(x) - start) / (end - start)

    edges = fine_grid(low, high)
    gaps = below_chord(edges)
    # The gap vanishes at a crossing, so placing one by interpolation costs only the fourth power of the step.
    before = np.flatnonzero(gaps[:-1] * gaps[1:] < 0)
    crossings = edges[before] + np.diff(edges)[before] * gaps[before] / (gaps[before] - gaps[before + 1])
    edges = np.union1d(edges, crossings)
    widths = np.diff(edges)
    points = edges[:-1, None] + widths[:, None] * _NODES
    panels = below_chord(points.ravel()).reshape(points.shape) @ _WEIGHTS * (2 * widths / (high - low))
    return Area(float(np.abs(panels).sum()), float(panels.sum()))


def arc_nonlinearity(curve: Curve, low: float, high: float) -> float:
    """(ℓ − √2) / (2 − √2), where ℓ is the length of the monotone curve rescaled to the unit square."""
    x = between(low, high, _ARC_FRACTIONS)
    y = curve(x)
    steps = (x[1:] - x[:-1]) / (high - low) + 1j * ((y[1:] - y[:-1]) / (y[-1] - y[0]))
    # A polyline falls short of the curve by the square of its step, so two step sizes give the limit.
    length = (4 * np.abs(steps).sum() - np.abs(steps[::2] + steps[1::2]).sum()) / 3
    return max(float(length) - _ROOT2, 0.0) / (2 - _ROOT2)
