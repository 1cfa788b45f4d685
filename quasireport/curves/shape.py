"""What a fine grid shows of any curve: where it breaks, where it turns, and how steep it gets."""

import math
from typing import Literal

import numpy as np

from quasireport.curves.nonlinearity import Curve, fine_grid


def discontinuity(curve: Curve, low: float, high: float) -> Literal["not_finite", "jump"] | None:
    """Halve every step of the grid again and again, following the larger change. Only a jump keeps its size."""
    grid = fine_grid(low, high)
    values = curve(grid)
    left, right, at_left, at_right = grid[:-1], grid[1:], values[:-1], values[1:]
    for _ in range(24):
        middle = (left + right) / 2
        centre = curve(middle)
        if not (np.isfinite(centre).all() and np.isfinite(values).all()):
            return "not_finite"
        first = np.abs(centre - at_left) > np.abs(at_right - centre)
        left, at_left = np.where(first, left, middle), np.where(first, at_left, centre)
        right, at_right = np.where(first, middle, right), np.where(first, centre, at_right)
    remaining = np.abs(at_right - at_left)
    return "jump" if ((remaining > 1e-5 * np.ptp(values)) & (remaining > 0.2 * np.abs(np.diff(values)))).any() else None


def slope_range_by_differences(curve: Curve, low: float, high: float) -> tuple[float, float]:
    grid = np.linspace(low, high, 20001)
    slopes = np.gradient(curve(grid), (high - low) / 20000, edge_order=2)
    return float(slopes.min()), float(slopes.max())


def turning_points(curve: Curve, low: float, high: float) -> tuple[float, ...]:
    """Where the curve changes direction, strictly inside the range."""
    grid = fine_grid(low, high)
    values = curve(grid)
    # A high polynomial is computed with visible rounding. Steps far too small to matter show how much.
    inner = np.linspace(low, high, 66)[1:-1]
    step = np.maximum(1e-12 * (high - low), np.spacing(np.abs(inner)))
    noise = np.abs(curve(inner + step) - curve(inner)).max()
    least = max(1e-9 * np.ptp(values), 8 * noise)

    points, heights = [], values.tolist()
    direction, extreme = 0.0, 0
    for index, height in enumerate(heights):
        change = height - heights[extreme]
        if change * direction > 0:
            extreme = index
        elif abs(change) > least:
            if direction:
                points.append(_refine(curve, grid[extreme - 1], grid[extreme + 1], direction))
            direction, extreme = math.copysign(1, change), index
    return tuple(0.0 if abs(point) < 1e-7 * (high - low) else point for point in points)


def _refine(curve: Curve, left: float, right: float, direction: float) -> float:
    """The peak (direction 1) or trough (−1) between two points."""
    for _ in range(4):
        x = np.linspace(left, right, 65)
        best = int(np.clip((direction * curve(x)).argmax(), 1, 63))
        left, right = x[best - 1], x[best + 1]
    return float(left + right) / 2
