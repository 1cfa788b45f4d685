"""From a fitted value on the model's scale to the mean of the response, within bounds that stop it exploding."""

from dataclasses import dataclass

import numpy as np

from quasireport.arrays import Bools, Floats
from quasireport.families.projection import Projection
from quasireport.sample.sample import Columns, Response, Sample
from quasireport.terms.specification import Specification

# How far past the responses seen any prediction may go, as a share of their range.
MARGIN = 0.05
# A model whose errors are r times smaller than those of straight lines may go (0.6 r)^0.4 times as far as they do.
_TRUST, _TRUST_POWER = 0.6, 0.4


@dataclass(frozen=True)
class Retransformation:
    """Undoing a transform gives the median. The mean is `factor` times that, plus `offset`."""

    response: Response
    factor: float = 1.0
    offset: float = 0.0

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

    def value_for(self, means: Floats) -> Floats:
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
    def of(cls, sample: Sample, design: Specification, means: Floats) -> "Bounds":
        lines = Specification.of_lines(design.numeric, design.factors)
        params = Projection.of(sample.on_scale(Response(sample.response.name)), lines).params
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
class MeanFunction:
    """What turns the model's equation into its predictions."""

    retransformation: Retransformation
    bounds: Bounds | None = None

    @classmethod
    def of(
        cls, sample: Sample, fitted: Floats, robustness: Floats | None, bounded: Specification | None
    ) -> "MeanFunction":
        """`bounded` is the model's design, if its predictions are to have bounds."""
        back = Retransformation.of(sample, fitted, robustness)
        return cls(back, Bounds.of(sample, bounded, back.mean(fitted)) if bounded else None)

    def bounded(self, values: Floats, columns: Columns) -> tuple[Floats, Bools]:
        """The equation's values for these rows, held within the bounds, and which ones were moved."""
        if self.bounds is None:
            return values, np.zeros(len(values), dtype=bool)
        back = self.retransformation
        lowest, highest = self.bounds.around(columns, len(values))
        ends = back.value_for(np.maximum(lowest, floor_for(back.response, self.bounds.low))), back.value_for(highest)
        held = np.clip(values, np.minimum(*ends), np.maximum(*ends))
        return held, np.abs(held - values) > 0
