"""Leave-one-out errors of models as they stand, in closed form and with no choice repeated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.least_squares import LeastSquares
from quasireport.families.linear import LEAST_WEIGHT
from quasireport.families.projection import paired, ratio
from quasireport.models.model import Model
from quasireport.sample import Sample


class LeftOutGain(NamedTuple):
    formula: str
    gain: float
    """The loss that it saves, as a share of the loss of a constant."""
    std_error: float


def leave_one_out(model: Model, challengers: Sequence[Model]) -> tuple[LeftOutGain, list[LeftOutGain]]:
    """The model's gain over a constant, and each challenger's over the model."""
    family, sample, response = model.estimator, model.sample, model.sample.response
    weights = model.solution.robustness_weights
    # A robust fit's weights stay as they are, so its rows are scored as weighted least squares scores them.
    if weights is not None:
        family, sample = LeastSquares(), sample.weighted_by(weights.clip(min=LEAST_WEIGHT))

    def left_out(rows: Sample, basis: Floats) -> Floats:
        found = family.solve(rows, basis)
        return found.family.left_out(found, basis)

    own = family.row_losses(sample, left_out(sample, model.basis()))
    null, gains = family.row_losses(sample, left_out(sample, np.ones((len(sample), 1))))[~np.isnan(own)], []
    for rival in challengers:
        predicted = left_out(replace(rival.sample, weights=sample.weights), rival.basis())
        if rival.sample.response != response:
            predicted = response.modelled(np.maximum(rival.mean(predicted), sample.observed.min()))
        ours, theirs = paired(own, family.row_losses(sample, predicted))
        if np.isfinite(theirs).all():
            gains.append(LeftOutGain(rival.formula, *ratio(ours - theirs, null)))
    return LeftOutGain(model.formula, *ratio(null - own[~np.isnan(own)], null)), gains
