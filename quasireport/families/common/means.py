"""The mean function: all that stands between a model's linear predictor and its prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from quasireport.arrays import Floats
from quasireport.sample import Response, Sample


class Link(NamedTuple):
    name: str
    of: Callable[[Floats], Floats]
    """From the mean μ to the linear predictor η."""
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """dμ/dη, at a given mean."""


def _logistic_slope(mean: Floats) -> Floats:
    return mean * (1 - mean)


LOGIT = Link("logit", logit, expit, _logistic_slope)
LOG = Link("ln", np.log, np.exp, np.asarray)


@dataclass(frozen=True)
class MeanFunction:
    """prediction = factor × inverse(max(η, floor)) + offset − shift.

    The inverse is that of the link or of the response's transform, and the shift is the response's. Each part is
    written in the printed equation, so nothing may be added here that the equation does not show.
    """

    response: Response
    link: Link | None = None
    factor: float = 1.0
    offset: float = 0.0
    """Undoing a transform gives the median, and these two turn it into the mean."""
    floor: float | None = None

    @classmethod
    def of(
        cls, sample: Sample, fitted: Floats, robustness_weights: Floats | None = None, *, floored: bool = False
    ) -> "MeanFunction":
        """For a fit to the response on its own scale. The predictions of its rows add up to the observed total.

        If `floored`, a response that was never negative is never predicted below zero.
        """
        response, power = sample.response, sample.response.transform.power
        floor = 0.0 if floored and power > 0 and sample.y.min() >= 0 else None
        if not response.transformed:
            return cls(response, floor=floor)
        with np.errstate(all="ignore"):
            medians = response.transform.inverse(fitted)
        weights = np.isfinite(medians) * (1.0 if robustness_weights is None else robustness_weights)
        weights = weights if sample.multiplicity is None else weights * sample.multiplicity
        observed = float(np.average(sample.observed + response.shift, weights=weights))
        median = float(np.average(np.where(weights > 0, medians, 0), weights=weights))
        if power == 0.5:  # the mean of a square is the square of the mean plus a constant, the variance
            return cls(response, offset=max(observed - median, 0.0), floor=floor)
        return cls(response, factor=observed / median, floor=floor)

    def __call__(self, eta: Floats) -> Floats:
        """In the response's own units. The logarithm of any exposure is part of η."""
        if self.link:
            return self.link.inverse(eta)
        if not self.response.transformed:
            return self.floored(eta)
        return self.factor * self.response.transform.inverse(self.floored(eta)) + (self.offset - self.response.shift)

    @property
    def is_linear(self) -> bool:
        """Whether the prediction is η itself, above any floor."""
        return self.link is None and not self.response.transformed

    def slope(self, eta: Floats) -> Floats:
        """The derivative in η, without regard to any floor."""
        if self.link:
            return self.link.slope(self.link.inverse(eta))
        with np.errstate(divide="ignore"):
            return self.factor / self.response.transform.derivative(self.response.transform.inverse(eta))

    def linear_predictor(self, means: Floats) -> Floats:
        """The η that gives these predictions."""
        if self.link or self.is_linear:
            return self.link.of(means) if self.link else means
        return self.response.transform(np.maximum(means + self.response.shift - self.offset, 0) / self.factor)

    def floored(self, eta: Floats) -> Floats:
        return eta if self.floor is None else np.maximum(eta, self.floor)
