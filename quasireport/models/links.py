"""Predictions through a link: a probability, or an expected count."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from quasireport.arrays import Floats, variances_of
from quasireport.models.means import InverseLink
from quasireport.models.prediction import Flags, Predictor, require_level
from quasireport.sample import Sample, Table
from quasireport.sample.outcomes import not_counts


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkPredictor(Predictor):
    """Its `variance` is the dispersion."""

    means: InverseLink

    def modelled(self, outcomes: Floats) -> Floats:
        return np.where(not_counts(outcomes), np.nan, outcomes)

    def predict(self, data: Any, *, level: float = 0.95) -> pd.DataFrame:
        """`prediction`, `lower`, `upper` and `flag`.

        A count's interval is for a new count. A probability's is a confidence interval for the probability itself, as
        the last column, `interval`, says.
        """
        require_level(level)
        table, family = self.table(data, *filter(None, [self.exposure_name])), self.means.distribution
        flags = Flags(len(table))
        with np.errstate(all="ignore"):
            columns = self._read(table, flags)
            basis = self.design.basis(columns, len(table))
            equation, spread = basis @ self.params, variances_of(basis, self.covariance)
            flags.refuse(~np.isfinite(equation) & ~flags.refused, "outside the domain of the model")
            eta = self.means.bounded(equation, columns)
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
        return self.means.bounded(eta, sample.columns) + sample.offset

    def errors(self, sample: Sample) -> tuple[Floats, Floats, Floats]:
        """On the scale of the mean, since no outcome has a value on that of the link."""
        basis, family = self.design.basis(sample.columns, len(sample)), self.means.distribution
        mean = family.mean(self.eta(sample))
        slope = np.sqrt(family.variance(mean) * family.information(mean))
        return sample.y - mean, self.variance * family.variance(mean), basis * slope[:, None]

    def _exposure(self, table: Table, flags: Flags) -> Floats | float:
        if self.exposure_name is None:
            return 1.0
        exposure = table.numbers(table.find(self.exposure_name))[0]
        flags.refuse(~(np.isfinite(exposure) & (exposure >= 0)), f"no usable exposure: {self.exposure_name}")
        return np.where(flags.refused, 1.0, exposure)
