"""What least squares and robust fits share: a response, on any scale, that is its equation plus an error."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from quasireport.arrays import Floats
from quasireport.families.family import Family, LinearPrediction, Simulator
from quasireport.families.means import MeanFunction
from quasireport.families.projection import Projection, root_weights
from quasireport.families.simulation import WildBootstrap
from quasireport.families.solution import Solution
from quasireport.sample import Sample
from quasireport.sample.dependence import Dependence

LEAST_WEIGHT = 1e-12
"""An ignored row keeps this robustness weight, so that a level whose rows are all outliers can still be estimated."""


@dataclass(frozen=True)
class Linear(Family):
    name = "gaussian"
    additive_errors = True
    free_dispersion = True
    parameters = 1
    residual_checks = ("unequal_variance", "normality", "functional_form", "autocorrelation")

    def left_out(self, found: Solution, basis: Floats) -> Floats:
        """NaN for a row that decides a coefficient alone. Any robustness weights stay as they are."""
        weights = found.robustness_weights
        sample = found.sample.weighted_by(None if weights is None else weights.clip(min=LEAST_WEIGHT))
        errors = Projection.on(replace(sample, y=sample.y - found.eta), basis).loo_residuals
        return sample.y - errors / root_weights(sample)

    def mean_function(self, found: Solution, *, floored: bool = False) -> MeanFunction:
        return MeanFunction.of(found.sample, found.eta, found.robustness_weights, floored=floored)

    def predict(self, rows: LinearPrediction, level: float) -> dict[str, Floats]:
        """Student's interval on the model's scale, taken back. A transformed response also gets its `median`."""
        mean, response = rows.mean, rows.mean.response
        margin = stdtrit(rows.df, (1 + level) / 2) * np.sqrt(rows.eta_variance + rows.dispersion)
        centre = mean.floored(rows.eta)
        ends = [response.original(mean.floored(end)) for end in (centre - margin, centre + margin)]
        values = {"prediction": mean(rows.eta), "lower": np.minimum(*ends), "upper": np.maximum(*ends)}
        return values | ({"median": response.original(centre)} if response.transformed else {})

    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        """On the model's scale."""
        return sample.y - eta, dispersions, np.ones(len(sample))

    def simulator(self, found: Solution, plain: Projection, ties: Dependence) -> Simulator:
        # Residuals are smaller than errors, by as much as each row pulls the fit towards itself.
        residuals = (found.sample.y - found.eta) / np.sqrt(np.where(plain.columns.sole, 1, 1 - plain.columns.leverage))
        return WildBootstrap(found, residuals, np.arange(len(residuals)) if ties.clusters is None else ties.clusters)
