"""Positive amounts whose spread is in proportion to their mean: Gamma regression with the log link."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from quasireport.arrays import Bools, Floats
from quasireport.families.common.fit import Solution
from quasireport.families.common.means import LOG
from quasireport.families.generalised.family import Generalised


@dataclass(frozen=True)
class Gamma(Generalised):
    """The variance is φ μ², and η = ln μ."""

    name = "gamma"
    variants = ("likelihood",)
    link = LOG
    logs_the_mean = True
    effect_scale = "percent"
    support = "an amount above zero"
    free_dispersion = True
    parameters = 1

    def supports(self, outcomes: Floats) -> Bools:
        return outcomes > 0

    def variance(self, mean: Floats) -> Floats:
        return mean**2

    def information(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        return y / mean - 1, y / mean

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        log_ratio = np.log(y) - eta
        return 2 * (np.expm1(log_ratio.clip(max=300)) - log_ratio)

    def likelihood_loss(self, found: Solution) -> float:
        """With the mean deviance for φ, as in R's AIC."""
        sample = found.sample
        shape = sample.precisions * sample.effective_size / max(found.deviance, 1e-12)
        saturated = shape * (np.log(shape) - 1) - gammaln(shape) - np.log(sample.y)
        return sample.effective_size * (1 - 2 * sample.average(saturated))

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> Any:
        from scipy.stats import gamma

        dispersion = np.maximum(1 + excess / mean**2, 1e-15)
        return gamma(1 / dispersion, scale=dispersion * mean)

    def for_statsmodels(self, families: Any) -> Any:
        return families.Gamma(families.links.Log())
