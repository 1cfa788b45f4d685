"""The kinds of standard error."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.sample import Sample


@dataclass(frozen=True)
class Covariance:
    """'nonrobust', 'HC1', 'HC3', 'cluster', or 'HAC' with a number of lags."""

    kind: str = "nonrobust"
    lags: int | None = None

    @classmethod
    def of(cls, sample: Sample, kind: str | None, lags: int | None) -> "Covariance":
        """The kind asked for or, by default, the one that the sample's groups or times call for."""
        groups, times = sample.dependence.groups, sample.dependence.times
        kind = kind or ("cluster" if groups is not None else "nonrobust" if times is None else "HAC")
        if kind == "cluster" and groups is None:
            raise InputError("Clustered standard errors need groups. Name their column with --groups.")
        if kind != "HAC" or times is None:
            if lags is not None:
                raise InputError("Lags apply only to HAC standard errors. Pass --covariance HAC too.")
            return cls(kind)
        length = int(times.max()) + 1 if groups is None else len(groups) // (int(groups.max()) + 1)
        if lags is not None and not 0 <= lags < length:
            raise InputError(f"The number of lags must be a whole number from 0 to {length - 1}, not {lags}.")
        newey_west = min(math.floor(4 * (length / 100) ** (2 / 9)), length - 1)
        return cls(kind, newey_west if lags is None else lags)

    def sandwich(self, sample: Sample, scores: Floats, bread: Floats) -> Floats:
        """Clustered or HAC, for any estimator with these scores by row and this inverse Hessian."""
        from statsmodels.stats import sandwich_covariance

        keywords = self.arguments(sample)["cov_kwds"]
        if self.kind == "cluster":
            return sandwich_covariance.cov_cluster((scores, bread), keywords["groups"])
        times = keywords.get("time", np.arange(len(sample)))
        return sandwich_covariance.cov_nw_groupsum((scores, bread), self.lags, times, use_correction=False)

    def arguments(self, sample: Sample) -> dict[str, Any]:
        """For the `fit` of a statsmodels model of the sample's rows."""
        groups, times, order = sample.dependence.groups, sample.dependence.times, sample.dependence.order
        if self.kind == "cluster":
            return {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
        if self.kind != "HAC" or times is None or order is None:
            return {"cov_type": self.kind}
        if groups is None and (np.abs(np.diff(times)) == 1).all():
            return {"cov_type": "HAC", "cov_kwds": {"maxlags": self.lags}}
        if groups is not None:
            # One series of all the groups, with a gap between them that no lag can cross.
            times = np.argsort(order) + groups * (self.lags or 0)
        # Driscoll and Kraay's form sums the scores of each time, and so takes the rows in any order.
        keywords = {"time": times, "maxlags": self.lags, "use_correction": False, "df_correction": False}
        return {"cov_type": "hac-groupsum", "cov_kwds": keywords}
