"""Fits that outliers cannot overturn, by statsmodels: MM (high breakdown) and Huber."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError, unknown
from quasireport.families.least_squares import Covariance, Fit
from quasireport.families.s_estimate import s_estimate

RobustMethod = Literal["mm", "huber"]

DOWN_WEIGHTED = 0.5
"""A row counts as down-weighted when it keeps less than this share of its weight."""

# A floor on the scale leaves the weights defined when most rows fit exactly.
_LEAST_SCALE = 1e-9


@dataclass(frozen=True, eq=False)
class RobustFit:
    method: RobustMethod
    fit: Fit
    weights: Floats
    """For each row, from 0 (ignored) to 1 (fully trusted)."""
    result: Any
    """The statsmodels result, on the design's basis."""

    @property
    def down_weighted(self) -> Bools:
        return self.weights < DOWN_WEIGHTED


def parse_robust(method: str | None, covariance: Covariance) -> RobustMethod | None:
    if method is None:
        return None
    if str(method).lower() not in ("mm", "huber"):
        raise unknown("robust method", method, ["mm", "huber"])
    if covariance.kind != "nonrobust":
        raise InputError(f"A robust fit has its own standard errors. Drop --covariance {covariance.kind}.")
    return cast(RobustMethod, method.lower())


def fit_robustly(y: Floats, basis: Floats, weights: Floats | None, method: RobustMethod, *, centred: bool) -> RobustFit:
    """`centred` says that the design has a constant, so that R² is measured from the mean."""
    from statsmodels.robust import norms
    from statsmodels.robust.robust_linear_model import RLM

    prior = np.ones(len(y)) if weights is None else weights
    # statsmodels' tolerances are absolute, so the response goes in without a unit or a level.
    root = np.sqrt(prior)
    constant = np.linalg.lstsq(basis, np.ones(len(y)), rcond=None)[0] if centred else np.zeros(basis.shape[1])
    origin = float(np.median(y)) if centred else 0.0
    unit = float(np.median(np.abs(y - origin) * root) or np.mean(np.abs(y - origin) * root))
    endog, exog = (y - origin) * root / unit, basis * root[:, None]
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # most rows may fit exactly
        norm = norms.HuberT() if method == "huber" else norms.TukeyBiweight()
        model = RLM(endog, exog, M=norm)
        if method == "huber":
            result = model.fit(maxiter=200)
        else:
            start, scale = s_estimate(endog, exog)
            result = model.fit(
                start_params=start, start_scale=max(scale, _LEAST_SCALE), update_scale=False, maxiter=200
            )
        scale = max(float(result.scale), _LEAST_SCALE)
        trust = np.asarray(norm.weights(result.resid / scale))
        covariance = np.nan_to_num(result.bcov_scaled) * unit**2
    kept = trust * prior
    rss = float(kept @ (result.resid * unit / root) ** 2)
    total = float(kept @ (y - (np.average(y, weights=kept) if centred else 0.0)) ** 2)
    if total <= 1e-12 * unit**2:
        raise InputError(
            "Most rows have the same response, so a robust fit takes all the others for outliers. Drop --robust."
        )
    r2 = 1 - rss / total
    fit = Fit(
        params=result.params * unit + constant * origin,
        covariance=covariance,
        df_resid=float(result.df_resid),
        variance=(scale * unit) ** 2,
        rss=rss,
        r2=r2,
        adj_r2=1 - (1 - r2) * (len(y) - centred) / float(result.df_resid),
        centred=centred,
        perfect=scale <= _LEAST_SCALE,
    )
    return RobustFit(method, fit, trust, result)
