"""The 95% interval for the place where a curve turns."""

import numpy as np

from quasireport.errors import InputError
from quasireport.families.projection import Spanning
from quasireport.models.effects import Effect

_PLACES = 1000


def turn_interval(effect: Effect, at: float) -> tuple[float, float]:
    """By Fieller's method: the places around the turn at which the slope could be zero, within the range."""
    fit, step = effect.margin.model.fit, 1e-6 * (effect.high - effect.low)
    if fit.perfect:
        return at, at
    ends, bends = [], np.zeros(2)
    for edge in (effect.low, effect.high):
        # Closer together near the turn, so that a narrow interval is found as exactly as a wide one.
        x = at + (edge - at) * np.linspace(0.003, 0.999, _PLACES) ** 2
        slopes = (effect.margin.at(x + step).rows - effect.margin.at(x - step).rows) / (2 * step)
        slopes, sizes = slopes / np.abs(slopes).max(), np.abs(slopes).max()
        clear = np.abs(slopes @ fit.params) > fit.margins_of_error(slopes)
        ends.append(float(x[clear.argmax()]) if clear.any() else edge)
        bends += np.sign(edge - at) * sizes * (slopes[[0, 10]] @ fit.params)
    if abs(bends[0]) > abs(bends[1]) / 2:  # the slope jumps
        ends += _of_corner(effect, at, bends[0])
    return max(min(ends), effect.low), min(max(ends), effect.high)


def _of_corner(effect: Effect, at: float, bend: float) -> list[float]:
    """By Muggeo's method: moving a knot a little is like adding a step there, whose size one more fit estimates."""
    model, x = effect.margin.model, effect.margin.observed
    basis, intercept = np.column_stack([model.basis(), x > at]), model.design.has_intercept
    # No rows could place it more exactly than between the values on its two sides.
    neighbours = [x[x < at].max(), x[x > at].min()]
    if len(model.sample) <= basis.shape[1] or len(Spanning.of(basis, intercept=intercept).kept) < basis.shape[1]:
        return neighbours
    try:
        fit = model.estimator.fit(model.sample, basis, model.covariance, intercept=intercept)
    except InputError:
        return [effect.low, effect.high]
    jump = fit.estimate(np.eye(basis.shape[1])[-1])
    return [*neighbours, at - jump.lower / bend, at - jump.upper / bend]
