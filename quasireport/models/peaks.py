"""The 95% interval for the place where a curve turns."""

from collections.abc import Callable

import numpy as np

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.common.fit import Fit
from quasireport.families.common.projection import Spanning
from quasireport.models.effects import Effect
from quasireport.terms.specification import Specification

_PLACES, _SPLINE_KNOTS = 1000, 6


def turn_interval(effect: Effect, at: float) -> tuple[float, float]:
    """The model's own, stretched to hold a spline's if a search chose the curve's shape, which then may be wrong."""
    margin, model, step = effect.margin, effect.margin.model, 1e-6 * (effect.high - effect.low)
    if model.fit.perfect:
        return at, at

    def slopes(x: Floats) -> Floats:
        return (margin.at(x + step).rows - margin.at(x - step).rows) / (2 * step)

    offsets = step * np.array([10, 100])
    near, far = (slopes(at + offsets) - slopes(at - offsets)) @ model.fit.params
    ends = _fieller(effect, at, np.sign(far), model.fit, slopes)
    if abs(near) > abs(far) / 2:  # the slope jumps
        ends += _of_corner(effect, at, near)
    if isinstance(model.design, Specification) and not margin.given:
        ends += _of_spline(effect, at, np.sign(far))
    return max(min(ends), effect.low), min(max(ends), effect.high)


def _fieller(effect: Effect, at: float, bend: float, fit: Fit, slopes: Callable[[Floats], Floats]) -> list[float]:
    """On each side, the nearest place where the slope clearly has that side's sign, or else the end of the range."""
    ends = []
    for edge in (effect.low, effect.high):
        # Closer together near the turn, so that a narrow interval is found as exactly as a wide one.
        x = at + (edge - at) * np.linspace(0.003, 0.999, _PLACES) ** 2
        rows = slopes(x) * bend * (edge - at)
        clear = rows @ fit.params > fit.margins_of_error(rows)
        ends.append(float(x[clear.argmax()]) if clear.any() else edge)
    return ends


def _refit(effect: Effect, basis: Floats) -> Fit | None:
    model, intercept = effect.margin.model, effect.margin.model.design.has_intercept
    if len(basis) <= basis.shape[1] or len(Spanning.of(basis, intercept=intercept).kept) < basis.shape[1]:
        return None
    try:
        return model.estimator.fit(model.sample, basis, model.covariance, intercept=intercept)
    except InputError:
        return None


def _of_corner(effect: Effect, at: float, bend: float) -> list[float]:
    """By Muggeo's method: moving a knot a little is like adding a step there, whose size one more fit estimates."""
    x = effect.margin.observed
    # No rows could place it more exactly than between the values on its two sides.
    ends = [x[x < at].max(), x[x > at].min()]
    if fit := _refit(effect, np.column_stack([effect.margin.model.basis(), x > at])):
        jump = fit.estimate(np.eye(len(fit.params))[-1])
        ends += [at - jump.lower / bend, at - jump.upper / bend]
    return ends


def _of_spline(effect: Effect, at: float, bend: float) -> list[float]:
    """With a natural cubic spline in place of all the predictor's terms."""
    from scipy.interpolate import CubicSpline

    x, basis = effect.margin.observed, effect.margin.model.basis()
    knots = np.unique(np.quantile(np.unique(x), np.linspace(0, 1, _SPLINE_KNOTS), method="nearest"))
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    others = np.delete(basis, effect.sweep.columns, axis=1)
    if (fit := _refit(effect, np.column_stack([others, spline(x)]))) is None:
        return []
    return _fieller(effect, at, bend, fit, lambda x: np.pad(spline(x, 1), ((0, 0), (others.shape[1], 0))))
