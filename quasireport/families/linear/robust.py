"""Fits that outliers cannot overturn, by statsmodels: MM (high breakdown) and Huber."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import ndtri

from quasireport.arrays import Floats, r_factor
from quasireport.errors import InputError
from quasireport.families.common.checks import Remedy
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import LEAST_WEIGHT, Fit, Robustness, Solution
from quasireport.families.common.projection import Projection, Spanning, root_weights
from quasireport.families.common.solving import projected
from quasireport.families.family import Residuals, SolvedRows
from quasireport.families.linear.least_squares import LeastSquares, Linear
from quasireport.families.linear.s_estimate import s_estimate
from quasireport.sample import Sample
from quasireport.terms.design import Basis

# No held-out row costs more than this multiple of the median cost of predicting the median.
_CAP = 3.0
# A floor on the scale leaves the weights defined when most rows fit exactly.
_LEAST_SCALE = 1e-9
_MOST_STEPS = 200
# With so many rows, every reasonable model finds much the same outliers.
_MANY_ROWS = 500


@dataclass(frozen=True)
class Robust(Linear):
    """An M-estimator: 'huber', or 'mm' with its high-breakdown start."""

    method: str

    variants = ("robust",)
    resists_outliers = True
    criteria = ("r2",)
    row_sandwich = False
    # With few rows, some transform fits half of them closely by chance, and the rest would pass for outliers.
    spare_rows = 3
    remedies: ClassVar[dict[Remedy, Remedy]] = {
        "use_hc3": "distrust_standard_errors",
        "transform_response": "distrust_standard_errors",
        "use_robust_fit": "distrust_prediction_intervals",
    }
    loss = "absolute"

    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        fit = _fitted(sample, basis, self.method, None, intercept=intercept)
        if covariance.kind == "nonrobust" or fit.perfect:
            return fit
        # The sandwich of the estimating equations, at the fitted scale.
        root, norm = root_weights(sample) / math.sqrt(fit.variance), _norm(self.method)
        x, residuals = basis * root[:, None], (sample.y - basis @ fit.params) * root
        bread = np.linalg.pinv(x.T @ (x * norm.psi_deriv(residuals)[:, None]), hermitian=True)
        matrix = covariance.sandwich(sample, x * norm.psi(residuals)[:, None], bread)
        df = covariance.degrees_of_freedom(sample, len(fit.params), fit.df_resid)
        return replace(fit, covariance=matrix, df_inference=df)

    @property
    def plain(self) -> LeastSquares:
        return LeastSquares()

    def keeps_its_weights(self, sample: Sample) -> bool:
        return len(sample) >= _MANY_ROWS

    def search_weights(self, rows: SolvedRows, design: Basis) -> Floats | None:
        """MM's whatever the method, because Huber's leave a gross outlier its pull."""
        weights = Robust("mm").estimate(rows, design).robustness_weights
        return None if weights is None else weights.clip(min=LEAST_WEIGHT)

    def solve(self, sample: Sample, basis: Floats, near: Solution | None = None) -> Solution:
        return self._solved(sample, basis, None)

    def estimate(self, rows: SolvedRows, design: Basis) -> Solution:
        """Many rows that have been weighed already need no new search for their outliers."""
        if rows.robustness is None or not self.keeps_its_weights(rows.sample):
            return super().estimate(rows, design)
        return self._solved(rows.sample, rows.basis(design), rows.robustness)

    def _solved(self, sample: Sample, basis: Floats, near: Floats | None) -> Solution:
        intercept = bool((basis[:, 0] == 1).all())
        kept, params = Spanning.of(basis, intercept=intercept).kept, np.zeros(basis.shape[1])
        fit = _fitted(sample, basis[:, kept], self.method, near, intercept=intercept)
        params[kept] = fit.params
        return Solution(sample, self, params, basis @ params, robustness_weights=fit.robustness_weights)

    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        """The result's `weights` are the robustness weights."""
        from statsmodels.robust.robust_linear_model import RLM, RLMResults, RLMResultsWrapper

        norm = _norm(self.method)
        model, scale = RLM(sample.y, basis, M=norm), np.sqrt(fit.variance)
        standardised = (sample.y - basis @ fit.params) * root_weights(sample) / scale
        model.weights = norm.weights(standardised)
        with np.errstate(all="ignore"):  # for a covariance that the fit's own replaces
            result = RLMResults(model, fit.params, model.normalized_cov_params, scale)
        result._cache.update(sresid=standardised, bcov_scaled=fit.covariance)
        result.fit_history = {"iteration": 0}
        result.fit_options = {"norm": type(norm).__name__, "scale_est": "fixed", "cov": result.cov}
        return RLMResultsWrapper(result)

    def row_losses(self, sample: Sample, eta: Floats, baseline: Floats | None = None) -> Floats:
        """Absolute errors, capped so that held-out outliers do not decide a comparison."""
        root = root_weights(sample)
        plain = root * np.abs(sample.y - (self.baseline(sample) if baseline is None else baseline))
        return np.minimum(root * np.abs(sample.y - eta), _CAP * (np.median(plain) or plain.mean()))

    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        """None counts as more than three standard deviations."""
        errors, variances, slopes = super().prediction_errors(sample, eta, dispersions)
        return errors.clip(-3 * np.sqrt(variances), 3 * np.sqrt(variances)), variances, slopes

    def loss_weights(self, sample: Sample) -> Floats:
        return root_weights(sample)

    def residuals(self, found: Solution, plain: Projection, dispersion: float) -> Residuals:
        residuals = (found.sample.y - found.eta) * root_weights(found.sample)
        return Residuals(found.eta, residuals, residuals / math.sqrt(dispersion))

    @property
    def options(self) -> dict[str, str | None]:
        return {"family": self.name, "robust": self.method}

    def baseline(self, sample: Sample) -> float:
        return float(np.median(sample.y))


def _norm(method: str) -> Any:
    from statsmodels.robust import norms

    return norms.HuberT() if method == "huber" else norms.TukeyBiweight()


def _m_estimate(y: Floats, orthonormal: Floats, method: str, near: Floats | None) -> tuple[Floats, float]:
    """By reweighted least squares. MM keeps the scale of its start, and Huber's follows the residuals."""
    params, scale = (y @ orthonormal, math.nan) if method == "huber" else s_estimate(y, orthonormal, near)
    # The coefficients' standard errors are about the scale.
    norm, tolerance = _norm(method), max(1e-8, 1e-9 * len(y)) if near is None else 1e-3
    for _ in range(_MOST_STEPS):
        residuals = y - orthonormal @ params
        scale = max(float(np.median(np.abs(residuals)) / ndtri(0.75)) if method == "huber" else scale, _LEAST_SCALE)
        params = params + (step := projected(orthonormal, norm.weights(residuals / scale), residuals))
        if np.abs(step).max() < tolerance * scale:
            break
    return params, scale


def _by_statsmodels(y: Floats, orthonormal: Floats, method: str, params: Floats, scale: float) -> Any:
    """Its figures at the estimate. Its own iterations would decompose the whole design anew at every step."""
    from statsmodels.robust.robust_linear_model import RLM, RLMResults

    class OfOrthonormalColumns(RLM):  # type: ignore[misc]
        def _initialize(self) -> None:
            self.nobs, self.df_model, self.df_resid = len(y), len(params) - 1, len(y) - len(params)
            self.normalized_cov_params = np.eye(len(params))

    model = OfOrthonormalColumns(y, orthonormal, M=_norm(method), hasconst=True)
    model.weights = model.M.weights((y - orthonormal @ params) / scale)
    return RLMResults(model, params, model.normalized_cov_params, scale)


def _fitted(sample: Sample, basis: Floats, method: str, near: Floats | None, *, intercept: bool) -> Fit:
    y, prior, root = sample.y, sample.row_weights, root_weights(sample)
    to_basis = dtrtri(r_factor(exog := basis * root[:, None]))[0]
    orthonormal = (to_basis.T @ exog.T).T
    constant = np.eye(basis.shape[1])[0]
    if not (basis[:, 0] == 1).all():
        constant = np.linalg.lstsq(basis, np.ones(len(y)), rcond=None)[0]
    centred = intercept or bool(np.allclose(basis @ constant, 1))
    # The floor on the scale is absolute, so the response goes in without a unit or a level.
    origin = float(np.median(y)) if centred else 0.0
    unit = float(np.median(np.abs(y - origin) * root) or np.mean(np.abs(y - origin) * root))
    endog = (y - origin) * root / unit
    with np.errstate(all="ignore"):  # most rows may fit exactly
        result = _by_statsmodels(endog, orthonormal, method, *_m_estimate(endog, orthonormal, method, near))
        scale, weights = float(result.scale), np.asarray(result.weights)
        covariance = to_basis @ np.nan_to_num(result.bcov_scaled) @ to_basis.T * unit**2
    kept = weights * prior
    rss = float(kept @ (result.resid * unit / root) ** 2)
    total = float(kept @ (y - (np.average(y, weights=kept) if centred else 0.0)) ** 2)
    if total <= 1e-12 * unit**2:
        raise InputError(
            "Most rows have the same response, so a robust fit takes all the others for outliers. Drop --robust."
        )
    r2 = 1 - rss / total
    return Fit(
        params=to_basis @ result.params * unit + constant * origin,
        covariance=covariance,
        df_resid=float(result.df_resid),
        df_inference=float(result.df_resid),
        variance=(scale * unit) ** 2,
        rss=rss,
        tss=float(kept @ (y - np.average(y, weights=kept)) ** 2),
        r2=r2,
        adj_r2=1 - (1 - r2) * (len(y) - centred) / float(result.df_resid),
        centred=centred,
        perfect=scale <= _LEAST_SCALE,
        robustness=Robustness(method, weights),
    )
