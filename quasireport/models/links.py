"""Predictions through a link: a probability, or an expected count."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from quasireport.arrays import Floats, variances_of
from quasireport.families.distributions import Distribution
from quasireport.families.likelihood import Solution
from quasireport.models.means import Bounds
from quasireport.models.prediction import Flags, Predictor, require_level
from quasireport.sample import Sample, Table
from quasireport.sample.outcomes import not_counts
from quasireport.sample.sample import Columns
from quasireport.terms.specification import Specification

# How far past the fitted rows, on the link's scale, a prediction may go.
_FURTHER = 1.0


@dataclass(frozen=True, eq=False)
class LinkBounds:
    """No prediction is much surer than the rows can justify, and no rate goes further than straight lines take it."""

    low: float
    high: float
    rates: Bounds | None = None

    @classmethod
    def of(cls, found: Solution, design: Specification) -> "LinkBounds":
        sample, eta = found.sample, found.eta - found.sample.offset
        exposure = 1.0 if sample.exposure is None else sample.exposure
        one_event = -float(np.log(np.mean(exposure) * len(sample)))
        low, high = min(eta.min(), one_event) - _FURTHER, max(eta.max(), -one_event) + _FURTHER
        if found.distribution.yes_no:
            return cls(low, high)
        rates = replace(sample, y=sample.y / exposure, observed=sample.y / exposure)
        return cls(low, 700.0, Bounds.of(rates, design, found.mean / exposure) if np.ptp(rates.y) else None)

    def hold(self, eta: Floats, columns: Columns) -> Floats:
        return np.clip(eta, self.low, np.log(self.rates.around(columns, len(eta))[1]) if self.rates else self.high)


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkPredictor(Predictor):
    """Its `variance` is the dispersion."""

    distribution: Distribution
    bounds: LinkBounds | None = None

    @classmethod
    def of(cls, linear: Predictor, found: Solution, bounded: Specification | None) -> "LinkPredictor":
        """`linear` predicts on the link's scale. `bounded` is its design, if the predictions are to have bounds."""
        bounds = LinkBounds.of(found, bounded) if bounded else None
        return cls(**vars(linear), distribution=found.distribution, bounds=bounds)

    @property
    def likelihood(self) -> Distribution:
        return self.distribution

    def modelled(self, outcomes: Floats) -> Floats:
        return np.where(not_counts(outcomes), np.nan, outcomes)

    def predict(self, data: Any, *, level: float = 0.95) -> pd.DataFrame:
        """`prediction`, `lower`, `upper` and `flag`.

        A count's interval is for a new count. A probability's is a confidence interval for the probability itself, as
        the last column, `interval`, says.
        """
        require_level(level)
        table, family = self.table(data, *filter(None, [self.exposure_name])), self.distribution
        flags = Flags(len(table))
        with np.errstate(all="ignore"):
            columns = self._read(table, flags)
            basis = self.design.basis(columns, len(table))
            equation, spread = basis @ self.params, variances_of(basis, self.covariance)
            flags.refuse(~np.isfinite(equation) & ~flags.refused, "outside the domain of the model")
            eta = self.bounds.hold(equation, columns) if self.bounds else equation
            flags.note((eta != equation) & ~flags.refused, "held at a bound, unlike the equation")
            mean = family.mean(eta) * self._exposure(table, flags)
            if family.yes_no:
                margin = ndtri((1 + level) / 2) * np.sqrt(spread)
                ends = [family.mean(eta - margin), family.mean(eta + margin)]
            else:
                law = family.law(mean.clip(1e-12, 1e12), (self.variance - 1) * mean + np.minimum(spread, 4) * mean**2)
                ends = [np.where(mean < 1e12, law.ppf(share), np.nan) for share in ((1 - level) / 2, (1 + level) / 2)]
                ends = [np.minimum(ends[0], mean), np.maximum(ends[1], mean)]
        values = np.where(flags.refused, np.nan, [mean, *ends])
        result = pd.DataFrame(values.T, columns=["prediction", "lower", "upper"]).assign(flag=flags.texts())
        if self.response.outcomes:
            result["interval"] = f"for the probability of {self.response.outcomes.event}"
        return result.set_axis(table.frame.index)

    def eta(self, sample: Sample) -> Floats:
        """The predictions for a sample's rows on the link's scale, with any exposure."""
        eta = self.design.basis(sample.columns, len(sample)) @ self.params
        return (self.bounds.hold(eta, sample.columns) if self.bounds else eta) + sample.offset

    def errors(self, sample: Sample) -> tuple[Floats, Floats, Floats]:
        """On the scale of the mean, since no outcome has a value on that of the link."""
        basis, family = self.design.basis(sample.columns, len(sample)), self.distribution
        mean = family.mean(self.eta(sample))
        slope = np.sqrt(family.variance(mean) * family.information(mean))
        return sample.y - mean, self.variance * family.variance(mean), basis * slope[:, None]

    def _exposure(self, table: Table, flags: Flags) -> Floats | float:
        if self.exposure_name is None:
            return 1.0
        exposure = table.numbers(table.find(self.exposure_name))[0]
        flags.refuse(~(np.isfinite(exposure) & (exposure >= 0)), f"no usable exposure: {self.exposure_name}")
        return np.where(flags.refused, 1.0, exposure)
