"""Leave-one-out errors of models as they stand, in closed form and with no choice repeated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.distributions import Distribution
from quasireport.families.likelihood import left_out, maximise
from quasireport.families.projection import Projection, paired, ratio, root_weights
from quasireport.models.means import Retransformation
from quasireport.models.model import Model


class LeftOutGain(NamedTuple):
    formula: str
    gain: float
    """The loss that it saves, as a share of the loss of a constant."""
    std_error: float


def leave_one_out(model: Model, challengers: Sequence[Model]) -> tuple[LeftOutGain, list[LeftOutGain]]:
    """The model's gain over a constant, and each challenger's over the model."""
    if found := model.fit.solution:
        return _by_deviance(model, challengers, found.distribution)
    return _by_squares(model, challengers)


def _by_deviance(
    model: Model, challengers: Sequence[Model], family: Distribution
) -> tuple[LeftOutGain, list[LeftOutGain]]:
    sample = model.sample

    def losses(basis: Floats) -> Floats:
        return sample.row_weights * family.deviances(sample.y, left_out(maximise(sample, family, basis), basis))

    own, null = losses(model.basis()), losses(np.ones((len(sample), 1)))
    gains = [LeftOutGain(rival.formula, *ratio(own - losses(rival.basis()), null)) for rival in challengers]
    return LeftOutGain(model.formula, *ratio(null - own, null)), gains


def _by_squares(model: Model, challengers: Sequence[Model]) -> tuple[LeftOutGain, list[LeftOutGain]]:
    trust = model.robust.weights.clip(min=1e-12) if model.robust else None
    sample = model.sample.weighted_by(trust)
    own, root = Projection.of(sample, model.design).loo_residuals ** 2, root_weights(sample)
    null: Floats = (root * (sample.y - sample.y_mean) / (1 - root**2 / (root @ root)))[~np.isnan(own)] ** 2
    gains = []
    for rival in challengers:
        rival_sample = rival.sample.weighted_by(trust)
        predicted = rival_sample.y - Projection.of(rival_sample, rival.design).loo_residuals / root
        if rival_sample.response != sample.response:
            means = Retransformation.of(rival_sample, rival.fitted).mean(predicted)
            predicted = sample.response.modelled(np.maximum(means, sample.observed.min()))
        ours, theirs = paired(own, (root * (sample.y - predicted)) ** 2)
        if np.isfinite(theirs).all():
            gains.append(LeftOutGain(rival.formula, *ratio(ours - theirs, null)))
    return LeftOutGain(model.formula, *ratio(null - own[~np.isnan(own)], null)), gains
