"""The kinds of standard error."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from quasireport.arrays import Floats, sums_by
from quasireport.errors import InputError
from quasireport.sample import Sample

# A row with more leverage than this decides a coefficient alone.
_FULL_LEVERAGE = 1 - 1e-13


@dataclass(frozen=True)
class Covariance:
    """'nonrobust', 'HC1', 'HC3', 'cluster', 'survey', 'HAC' with a number of lags, 'AR1' or 'quasi'.

    The last is the usual covariance times the dispersion.
    """

    kind: str = "nonrobust"
    lags: int | None = None

    @classmethod
    def of(cls, sample: Sample, kind: str | None, lags: int | None) -> "Covariance":
        """The kind asked for or, by default, the one that the sample's groups, times or sampling weights call for."""
        groups, times = sample.dependence.groups, sample.dependence.times
        if sample.sampling_weights is not None:
            if kind == "nonrobust":
                raise InputError("The usual standard errors do not hold under sampling weights. Drop --covariance.")
            kind = kind or ("survey" if groups is not None or times is None else "HAC")
        kind = kind or ("cluster" if groups is not None else "nonrobust" if times is None else "HAC")
        if kind == "cluster" and groups is None:
            raise InputError("Clustered standard errors need groups. Name their column with --groups.")
        if kind == "AR1" and (times is None or groups is not None or sample.multiplicity is not None):
            raise InputError("AR1 standard errors need --time, and no groups or sampling weights. Use HAC instead.")
        if kind != "HAC" or times is None:
            if lags is not None:
                raise InputError("Lags apply only to HAC standard errors. Pass --covariance HAC too.")
            return cls(kind)
        length = int(times.max()) + 1 if groups is None else len(groups) // (int(groups.max()) + 1)
        if lags is not None and not 0 <= lags < length:
            raise InputError(f"The number of lags must be a whole number from 0 to {length - 1}, not {lags}.")
        newey_west = min(math.floor(4 * (length / 100) ** (2 / 9)), length - 1)
        return cls(kind, newey_west if lags is None else lags)

    def sandwich(self, sample: Sample, scores: Floats, bread: Floats, leverage: Floats | float = 0.0) -> Floats:
        """For any estimator with these weighted scores by row and this inverse Hessian. Only HC3 needs leverages.

        'survey' is Binder's linearisation for units drawn with replacement, as in R's survey package.
        """
        from statsmodels.stats import sandwich_covariance

        groups, rows, spare = sample.dependence.groups, sample.size, sample.size - len(bread)
        if self.kind == "HAC":
            times = self.arguments(sample)["cov_kwds"].get("time", np.arange(len(sample)))
            return sandwich_covariance.cov_nw_groupsum((scores, bread), self.lags, times, use_correction=False)
        if groups is not None and self.kind in ("cluster", "survey"):
            units, sums = int(groups.max()) + 1, sums_by(groups, scores)
            correction = units / (units - 1) * ((rows - 1) / spare if self.kind == "cluster" else 1)
        else:
            # A row that stands for f independent ones holds the sum of their scores, and f times their leverage.
            copies = np.ones(len(sample)) if sample.frequencies is None else sample.frequencies
            sums = scores / (np.sqrt(copies) * (1 - leverage / copies if self.kind == "HC3" else 1))[:, None]
            correction = {"HC1": rows / spare, "survey": rows / (rows - 1)}.get(self.kind, 1)
        return correction * bread @ (sums.T @ sums) @ bread

    def degrees_of_freedom(self, sample: Sample, coefficients: int, usual: float) -> float:
        """Of the t and F tests. Those of a survey are its sampling units less the coefficients, as in R's svyglm."""
        units = sample.size if (groups := sample.dependence.groups) is None else int(groups.max()) + 1
        return float({"cluster": units - 1, "survey": max(units - coefficients, 1)}.get(self.kind, usual))

    def of_weighted_fit(self, sample: Sample, result: Any) -> tuple[Floats, int | None]:
        """The sandwich of a least-squares fit by statsmodels or, if it has none, NaN and the row that is the cause."""
        model = result.model
        leverage = np.einsum("ij,ji->i", model.wexog, model.pinv_wexog)
        own = leverage if sample.frequencies is None else leverage / sample.frequencies
        if self.kind == "HC3" and own.max() > _FULL_LEVERAGE:
            return result.normalized_cov_params * math.nan, int(sample.rows[own.argmax()])
        return self.sandwich(sample, model.wexog * result.wresid[:, None], result.normalized_cov_params, leverage), None

    def arguments(self, sample: Sample) -> dict[str, Any]:
        """For the `fit` of a statsmodels model of the sample's rows."""
        groups, times, order = sample.dependence.groups, sample.dependence.times, sample.dependence.order
        if self.kind == "cluster":
            return {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
        if self.kind == "survey":  # statsmodels has it only up to a factor for the number of units
            units = np.arange(len(sample)) if groups is None else groups
            return {"cov_type": "cluster", "cov_kwds": {"groups": units, "use_correction": False}}
        if self.kind != "HAC" or times is None or order is None:
            return {"cov_type": "nonrobust" if self.kind == "AR1" else self.kind}
        if groups is None and (np.abs(np.diff(times)) == 1).all():
            return {"cov_type": "HAC", "cov_kwds": {"maxlags": self.lags}}
        if groups is not None:
            # One series of all the groups, with a gap between them that no lag can cross.
            times = np.argsort(order) + groups * (self.lags or 0)
        # Driscoll and Kraay's form sums the scores of each time, and so takes the rows in any order.
        keywords = {"time": times, "maxlags": self.lags, "use_correction": False, "df_correction": False}
        return {"cov_type": "hac-groupsum", "cov_kwds": keywords}


def at_least(matrix: Floats, usual: Floats) -> Floats:
    """A sandwich sees no error in separated rows, whose outcome is certain. So it may only add to the usual one."""
    root = np.linalg.cholesky(usual + 1e-14 * np.diag(usual.diagonal()))
    sizes, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, np.nan_to_num(matrix)).T))
    return (root @ axes * np.maximum(sizes, 1)) @ (root @ axes).T
