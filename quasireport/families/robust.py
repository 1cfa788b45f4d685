"""Fits that outliers cannot overturn, by statsmodels: MM (high breakdown) and Huber."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError, unknown
from quasireport.families.least_squares import Covariance, Fit

RobustMethod = Literal["mm", "huber"]

DOWN_WEIGHTED = 0.5
"""A row counts as down-weighted when it keeps less than this share of its weight."""

# The high-breakdown start needs only the bulk of the data, and its cost grows with the rows.
_ROWS_FOR_START = 400
# The leverage of a row whose level has fewer than four rows in the sample.
_UNLIKE = 0.3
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
        warnings.simplefilter("ignore")  # trial subsets may be singular, and most rows may fit exactly
        norm = norms.HuberT() if method == "huber" else norms.TukeyBiweight()
        model = RLM(endog, exog, M=norm)
        if method == "huber":
            result = model.fit(maxiter=200)
        else:
            start, scale = _high_breakdown_start(endog, exog)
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


def _high_breakdown_start(y: Floats, basis: Floats) -> tuple[Floats, float]:
    """An S-estimate and its scale, from statsmodels' deterministic starts and some seeded ones."""
    from statsmodels.robust.resistant_linear_model import RLMDetS
    from statsmodels.robust.scale import MScale

    rows = _rows_for_start(basis)
    endog, exog = y[rows], basis[rows]
    half = max(len(rows) // 2 + 1, basis.shape[1] + 1)
    # Trial subsets come from robust distances, which columns that are mostly one value do not have.
    varied = np.flatnonzero(np.median(np.abs(exog - np.median(exog, axis=0)), axis=0) > 0)
    estimator = RLMDetS(endog, exog, col_indices=varied, include_endog=True)
    extra = _trimmed_starts(endog, exog, half)
    try:
        result = estimator.fit(half, maxiter=30, maxiter_step=2, start_params_extra=extra)
    except (np.linalg.LinAlgError, ValueError, ZeroDivisionError):
        result = None
    params = result.params if result is not None and np.isfinite(result.params).all() else extra[0]
    # As in R's lmrob, the scale counts the coefficients' degrees of freedom, or few rows would look too precise.
    bias = estimator.mscale.scale_bias * (1 - basis.shape[1] / len(y))
    scale = float(np.nan_to_num(MScale(estimator.norm, bias)(y - basis @ params)))
    return params + _for_lost_levels(y - basis @ params, basis, scale), scale


def _for_lost_levels(residuals: Floats, basis: Floats, scale: float) -> Floats:
    """The S-estimate may give up on every row of a small level. This moves such a level to its own median."""
    fitting = basis[np.abs(residuals) <= 3 * max(scale, _LEAST_SCALE)]
    sizes, directions = np.linalg.eigh(fitting.T @ fitting)
    free = directions[:, sizes < 1e-12 * sizes[-1]]
    lost = np.flatnonzero(np.abs(basis @ free).sum(axis=1) > 1e-6)
    columns, targets = basis[lost] @ free, residuals[lost]
    move, root = np.zeros(free.shape[1]), np.ones(len(lost))
    for _ in range(30 if len(lost) else 0):  # least absolute deviations, by reweighting
        move = np.linalg.lstsq(columns * root[:, None], targets * root, rcond=None)[0]
        root = np.maximum(np.abs(targets - columns @ move), max(scale, _LEAST_SCALE) / 10) ** -0.5
    return free @ move


def _rows_for_start(basis: Floats) -> Ints:
    """A seeded sample, and the rows that it cannot predict, such as those of a rare level."""
    size = max(_ROWS_FOR_START, 20 * basis.shape[1])
    order = np.random.default_rng(0).permutation(len(basis))
    sampled, others = order[:size], order[size:]
    gram = basis[sampled].T @ basis[sampled]
    inverse = np.linalg.inv(gram + 1e-9 * np.trace(gram) * np.eye(len(gram)))
    unlike = np.einsum("ij,ij->i", basis @ inverse, basis) > _UNLIKE
    return np.sort(np.concatenate([sampled, others[unlike[others]][:size]]))


def _trimmed_starts(y: Floats, basis: Floats, half: int) -> list[Floats]:
    """Starts that need no distances between rows, and so cope with factors: the best few of many small subsets."""
    rng, width = np.random.default_rng(0), basis.shape[1]
    # Among many coefficients hardly any subset is free of outliers, so few are worth trying.
    subsets = [rng.permutation(len(y))[: width + 2] for _ in range(120 if width <= 20 else 5)]
    tried = []
    for rows in [np.arange(len(y)), *subsets]:
        params = np.zeros(width)
        for _ in range(3):  # each pass refits the better half
            params = params + np.linalg.lstsq(basis[rows], y[rows] - basis[rows] @ params, rcond=None)[0]
            sizes = np.abs(y - basis @ params)
            rows = np.argsort(sizes, kind="stable")[:half]
        tried.append((float(sizes[rows] @ sizes[rows]), params))
    return [params for _, params in sorted(tried, key=lambda entry: entry[0])[:4]]
