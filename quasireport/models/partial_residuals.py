"""What the rows show of one predictor's effect, placed beside the average predictions on a grid."""

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.models.margins import Grid

_MOST_GROUPS = 14


def single_rows(grid: Grid, rows: Ints, *, own_units: bool) -> Floats:
    """Each row's residual, added to the curve at its value. In their own units, a lone predictor's are the data."""
    margin, mean, x = grid.margin, grid.margin.model.mean, grid.margin.observed[rows]
    values, places = np.unique(np.append(x, grid.values[0]), return_inverse=True)  # a spline needs some value
    eta = margin.at(values).equation.values[places[:-1]] + margin.model.residuals[rows]
    if not own_units:
        return eta
    # The average of the rows' predictions lies above the prediction for their average.
    gap = mean.linear_predictor(grid.means.values) - grid.equation.values
    fitted = margin.model.fitted[rows]
    eta += fitted - mean.floored(fitted)  # a row is missed from its floored prediction
    with np.errstate(over="ignore"):
        return mean.response.original(eta + np.interp(x, grid.values, gap))


def on_curve(grid: Grid, x: Floats) -> Floats:
    return np.interp(x, grid.values, grid.means.values)


def grouped_rows(grid: Grid) -> tuple[Floats, Floats]:
    """For runs of neighbouring rows: the mean x, and the curve there, moved by their observed against expected mean."""
    model, sample, x = grid.margin.model, grid.margin.model.sample, grid.margin.observed
    count = min(max(sample.size // 20, 3), _MOST_GROUPS)
    shares = np.arange(1, count) / count
    shares = (1 - np.cos(np.pi * shares)) / 2 if count == _MOST_GROUPS else shares  # finer in the tails
    groups = np.unique(np.searchsorted(sample.quantiles(x, shares.tolist()), x), return_inverse=True)[1]
    totals = np.bincount(groups, weights := sample.row_weights * sample.size / sample.row_weights.sum())

    outcomes = model.estimator.outcomes(sample, model.fitted_means)

    def average(values: Floats, prior: float = 0.0) -> Floats:
        return (np.bincount(groups, weights * values) + prior * sample.average(outcomes[0])) / (totals + prior)

    # A tenth of an average row keeps a group without events off the end of the scale.
    means = average(on_curve(grid, x)), *(average(values, 0.1) for values in outcomes)
    curve, observed, expected = map(model.mean.linear_predictor, means)
    return average(x), model.mean(curve + observed - expected)
