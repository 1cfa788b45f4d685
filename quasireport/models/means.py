"""From a fitted value on the model's scale to the mean of the response, within bounds that stop it exploding."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.distributions import Distribution
from quasireport.families.family import QuickFit
from quasireport.families.fit import Fit
from quasireport.families.likelihood import Solution
from quasireport.families.projection import Projection
from quasireport.sample.sample import Columns, Response, Sample
from quasireport.terms.specification import Specification

Projector = Callable[[Sample, Specification], Projection]

# How far past the responses seen any prediction may go, as a share of their range.
MARGIN = 0.05
# A model whose errors are r times smaller than those of straight lines may go (0.6 r)^0.4 times as far as they do.
_TRUST, _TRUST_POWER = 0.6, 0.4
# How far past the fitted rows, on a link's scale, a prediction may go.
_FURTHER = 1.0


@dataclass(frozen=True)
class Retransformation:
    """Undoing a transform gives the median. The mean is `factor` times that, plus `offset`."""

    response: Response
    factor: float = 1.0
    offset: float = 0.0
    bounds: "Bounds | None" = None

    distribution = None

    @classmethod
    def of(cls, sample: Sample, fitted: Floats, robustness: Floats | None = None) -> "Retransformation":
        """The predictions then add up to the observed total. Under a square root, the difference is a constant."""
        response = sample.response
        if not response.transformed:
            return cls(response)
        with np.errstate(all="ignore"):
            medians = response.transform.inverse(fitted)
        weights = np.isfinite(medians) * (1.0 if robustness is None else robustness)
        observed = float(np.average(sample.observed + response.shift, weights=weights))
        median = float(np.average(np.where(weights > 0, medians, 0), weights=weights))
        if response.transform.power == 0.5:
            return cls(response, offset=max(observed - median, 0.0))
        return cls(response, factor=observed / median)

    def mean(self, values: Floats) -> Floats:
        if not self.response.transformed:
            return values
        return self.factor * self.response.transform.inverse(values) + (self.offset - self.response.shift)

    def bounded(self, values: Floats, columns: Columns) -> Floats:
        """The equation's values for these rows, held within any bounds."""
        if self.bounds is None:
            return values
        lowest, highest = self.bounds.around(columns, len(values))
        ends = self._value_for(np.maximum(lowest, floor_for(self.response, self.bounds.low))), self._value_for(highest)
        return np.clip(values, np.minimum(*ends), np.maximum(*ends))

    def _value_for(self, means: Floats) -> Floats:
        """The inverse of `mean`. A mean too low for any value gives the end of the transform's range."""
        if not self.response.transformed:
            return means
        with np.errstate(divide="ignore"):
            return self.response.transform(np.maximum(means + self.response.shift - self.offset, 0) / self.factor)


@dataclass(frozen=True, eq=False)
class Bounds:
    """A prediction may leave the range of the responses seen only about as far as straight lines would take it."""

    lines: Specification
    """The model's own predictors, straight."""
    params: Floats
    low: float
    high: float
    """Of the responses seen."""
    reach: float

    @classmethod
    def of(cls, sample: Sample, design: Specification, means: Floats, project: Projector = Projection.of) -> "Bounds":
        lines = Specification.of_lines(design.numeric, design.factors)
        params = project(sample.on_scale(Response(sample.response.name)), lines).params
        low, high = float(sample.observed.min()), float(sample.observed.max())
        straight = lines.basis(sample.columns, len(sample)) @ params
        theirs, ours = (np.linalg.norm((sample.observed - values) / (high - low)) for values in (straight, means))
        return cls(lines, params, low, high, float(max(_TRUST * theirs / max(ours, 1e-12), 1.0) ** _TRUST_POWER))

    def around(self, columns: Columns, rows: int) -> tuple[Floats, Floats]:
        straight, span = self.lines.basis(columns, rows) @ self.params, (1 + MARGIN) * (self.high - self.low)
        # A little further, so that rounding never holds back a model that is itself straight.
        reach = self.reach * (1 + 1e-6)
        lowest = self.high - np.maximum(span, self.high - straight) * reach
        return lowest, self.low + np.maximum(span, straight - self.low) * reach


def floor_for(response: Response, least: float) -> float:
    """A response that was never negative is not predicted below half its least value. A logarithm needs no help."""
    return least / 2 if least >= 0 and response.transform.power != 0 else -np.inf


@dataclass(frozen=True, eq=False)
class InverseLink:
    """No prediction is much surer than the rows can justify, and no rate goes further than straight lines take it."""

    distribution: Distribution
    low: float = -np.inf
    high: float = np.inf
    bounds: Bounds | None = None
    """Of a count's rate."""

    @classmethod
    def bounded_by(cls, found: Solution, design: Specification) -> "InverseLink":
        sample, eta = found.sample, found.eta - found.sample.offset
        exposure = 1.0 if sample.exposure is None else sample.exposure
        one_event = -float(np.log(np.mean(exposure) * len(sample)))
        low, high = min(eta.min(), one_event) - _FURTHER, max(eta.max(), -one_event) + _FURTHER
        if found.distribution.yes_no:
            return cls(found.distribution, low, high)
        rates = replace(sample, y=sample.y / exposure, observed=sample.y / exposure)
        bounds = Bounds.of(rates, design, found.mean / exposure) if np.ptp(rates.y) else None
        return cls(found.distribution, low, 700.0, bounds)

    def mean(self, values: Floats) -> Floats:
        return self.distribution.mean(values)

    def bounded(self, values: Floats, columns: Columns) -> Floats:
        high = np.log(self.bounds.around(columns, len(values))[1]) if self.bounds else self.high
        return np.clip(values, self.low, high)


MeanFunction = Retransformation | InverseLink
"""What turns the model's equation into its predictions."""


def mean_function(
    sample: Sample,
    fitted: Floats,
    fit: Fit | QuickFit,
    bounded: Specification | None,
    project: Projector = Projection.of,
) -> MeanFunction:
    """`bounded` is the model's design, if its predictions are to have bounds. `project` may know the rows already."""
    if found := fit.solution:
        return InverseLink.bounded_by(found, bounded) if bounded else InverseLink(found.distribution)
    back = Retransformation.of(sample, fitted, fit.trust)
    return replace(back, bounds=Bounds.of(sample, bounded, back.mean(fitted), project)) if bounded else back
