"""Leave-one-out errors of models as they stand, in closed form and with no choice repeated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.evidence.cross_validation import on_scale_of
from quasireport.families.least_squares import LeastSquares
from quasireport.families.linear import LEAST_WEIGHT
from quasireport.families.projection import ratio
from quasireport.models.model import Model
from quasireport.sample import Sample


class LeftOutGain(NamedTuple):
    formula: str
    gain: float
    """The loss that it saves, as a share of the loss of a constant."""
    std_error: float


def leave_one_out(model: Model, challengers: Sequence[Model]) -> tuple[LeftOutGain, list[LeftOutGain]]:
    """The model's gain over a constant, and each challenger's over the model."""
    family, sample, weights = model.estimator, model.sample, model.solution.robustness_weights
    # A robust fit's weights stay as they are, so its rows are scored as weighted least squares scores them.
    if weights is not None:
        family, sample = LeastSquares(), sample.weighted_by(weights.clip(min=LEAST_WEIGHT))

    def left_out(rows: Sample, basis: Floats) -> Floats:
        found = family.solve(replace(rows, weights=sample.weights), basis)
        return found.family.left_out(found, basis)

    own = family.row_losses(sample, left_out(sample, model.basis()))
    judged = ~np.isnan(own)
    null, gains = family.row_losses(sample, left_out(sample, np.ones((len(sample), 1))))[judged], []
    for rival in challengers:
        eta = left_out(rival.sample, rival.basis())
        eta = eta if rival.sample.response == sample.response else on_scale_of(sample, family, rival.mean(eta))
        if np.isfinite(saved := (own - family.row_losses(sample, eta))[judged]).all():
            gains.append(LeftOutGain(rival.formula, *ratio(saved, null)))
    return LeftOutGain(model.formula, *ratio(null - own[judged], null)), gains
