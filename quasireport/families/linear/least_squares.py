"""A response, on any scale, that is its equation plus an error, and its fit by least squares."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import stdtrit

from quasireport.arrays import Floats, r_factor
from quasireport.families.common.autoregression import with_serial_errors
from quasireport.families.common.checks import LEVEL, breusch_pagan
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import MeanFunction
from quasireport.families.common.projection import Projection, root_weights
from quasireport.families.common.simulation import WildBootstrap
from quasireport.families.family import Family, LinearPrediction, Residuals, Simulator, SolvedRows
from quasireport.sample import Sample
from quasireport.sample.dependence import Dependence
from quasireport.terms.design import Basis


@dataclass(frozen=True)
class Linear(Family):
    """What least squares and robust fits share."""

    name = "gaussian"
    additive_errors = True
    free_dispersion = True
    parameters = 1
    residual_checks = ("unequal_variance", "normality", "functional_form", "autocorrelation")

    def left_out(self, found: Solution, basis: Floats) -> Floats:
        """NaN for a row that decides a coefficient alone. Any robustness weights stay as they are."""
        sample = found.weighted
        errors = Projection.on(replace(sample, y=sample.y - found.eta), basis).loo_residuals
        return sample.y - errors / root_weights(sample)

    def mean_function(self, found: Solution, *, floored: bool = False) -> MeanFunction:
        return MeanFunction.of(found.sample, found.eta, found.robustness_weights, floored=floored)

    def linear_predictor(self, sample: Sample, means: Floats) -> Floats:
        return sample.response.modelled(means.clip(min=sample.observed.min())) if sample.response.transformed else means

    def predict(self, rows: LinearPrediction, level: float) -> dict[str, Floats]:
        """Student's interval on the model's scale, taken back. A transformed response also gets its `median`."""
        return self.predict_with(rows, stdtrit(rows.df, (1 + level) / 2))

    def predict_with(self, rows: LinearPrediction, critical: Floats) -> dict[str, Floats]:
        mean, response = rows.mean, rows.mean.response
        margin = critical * np.sqrt(rows.eta_variance + rows.dispersion)
        centre = mean.floored(rows.eta)
        ends = [response.original(mean.floored(end)) for end in (centre - margin, centre + margin)]
        values = {"prediction": mean(rows.eta), "lower": np.minimum(*ends), "upper": np.maximum(*ends)}
        return values | ({"median": response.original(centre)} if response.transformed else {})

    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        """On the model's scale."""
        return sample.y - eta, dispersions, np.ones(len(sample))

    def simulator(self, found: Solution, plain: Projection, dependence: Dependence) -> Simulator:
        # Residuals are smaller than errors, by as much as each row pulls the fit towards itself.
        residuals = (found.sample.y - found.eta) / np.sqrt(np.where(plain.columns.sole, 1, 1 - plain.columns.leverage))
        return WildBootstrap(
            found, residuals, np.arange(len(residuals)) if dependence.clusters is None else dependence.clusters
        )


@dataclass(frozen=True)
class LeastSquares(Linear):
    """Independent errors about the model, with variances in inverse proportion to the weights."""

    loss = "squared"

    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        # Taking out the mean keeps the digits of a response that sits far from zero.
        origin = sample.y_mean if intercept else 0.0
        model = _statsmodels_model(sample.y - origin, basis, sample.weights, intercept or None)
        with np.errstate(divide="ignore", invalid="ignore"):
            fit = _fit_of(sample, result := model.fit(), origin)
            if covariance.kind == "nonrobust":
                return fit
            if covariance.kind == "AR1":
                return with_serial_errors(fit, sample, basis)
            matrix, lone_row = covariance.of_weighted_fit(sample, result)
        df = covariance.degrees_of_freedom(sample, len(fit.params), fit.df_resid)
        return replace(fit, covariance=matrix, df_inference=df, lone_row=lone_row)

    def fit_rotated(self, sample: Sample, rotated: Callable[[], Floats]) -> Fit:
        """Rotating the rows changes no coefficient and no sum of squares, and leaves as few as there are columns."""
        from statsmodels.regression.linear_model import OLS, OLSResults

        # A triangular design needs no singular values. With many levels those take seconds.
        width = (factor := r_factor(rotated())).shape[1] - 1
        inverse = dtrtri(factor[:width, :width])[0]
        model = OLS(factor[:, -1], factor[:, :-1], hasconst=True)
        model.df_model = width - 1.0
        model.normalized_cov_params = inverse @ inverse.T
        with np.errstate(divide="ignore", invalid="ignore"):
            result = OLSResults(model, inverse @ factor[:width, -1], model.normalized_cov_params)
            return _fit_of(sample, result, sample.y_mean)

    def errors(self, rows: SolvedRows, design: Basis) -> tuple[Covariance, float]:
        """HC3 where the variance is not constant, and the usual ones elsewhere."""
        if rows.sample.sampling_weights is not None:
            return Covariance("survey"), math.nan
        tested = rows.thinned if len(rows.sample) > 200_000 else rows
        plain = tested.projection(design)
        if (test := breusch_pagan(plain.columns.basis, plain.residuals, tested.sample.multiplicity)) is None:
            return Covariance(), math.nan
        unequal = test.p < LEVEL and plain.rss > 1e-12 * rows.sample.y_variation
        # HC3 does not exist where a row decides a coefficient alone.
        return Covariance("nonrobust" if not unequal else "HC1" if plain.columns.sole.any() else "HC3"), test.p

    def solve(self, sample: Sample, basis: Floats, near: Solution | None = None) -> Solution:
        params = Projection.on(sample, basis).params
        return Solution(sample, self, params, basis @ params)

    def estimate(self, rows: SolvedRows, design: Basis) -> Solution:
        found = rows.projection(design)
        return Solution(rows.sample, self, found.params, found.columns.basis @ found.params)

    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        model = _statsmodels_model(sample.y, basis, sample.weights, fit.centred)
        # statsmodels would take frequencies and sampling weights for precisions, and count the lines as rows.
        model.nobs, model.df_resid = float(sample.size), fit.df_resid
        result = model.fit(use_t=True, **covariance.arguments(sample))
        if sample.multiplicity is not None:
            result._cache.update(nobs=model.nobs, scale=fit.variance, llf=len(fit.params) - fit.aic / 2)
        return result

    def row_losses(self, sample: Sample, eta: Floats, baseline: Floats | None = None) -> Floats:
        return sample.row_weights * (sample.y - eta) ** 2

    def baseline(self, sample: Sample) -> float:
        return sample.y_mean

    def residuals(self, found: Solution, plain: Projection, dispersion: float) -> Residuals:
        """Each is studentised by the variance of the other rows."""
        df, counts = plain.df_resid, found.sample.multiplicity
        counts = np.ones(1) if counts is None else counts / counts.mean()  # they say nothing of an error's size
        with np.errstate(all="ignore"):
            internal = plain.loo_residuals * np.sqrt((1 - plain.columns.leverage) * df / plain.rss / counts)
            external = internal * np.sqrt((df - 1 or np.nan) / np.maximum(df - internal**2, 1e-15))
        return Residuals(found.eta, plain.residuals / np.sqrt(counts), external)


def _statsmodels_model(y: Floats, basis: Any, weights: Floats | None, constant: bool | None) -> Any:
    from statsmodels.regression.linear_model import OLS, WLS

    return OLS(y, basis, hasconst=constant) if weights is None else WLS(y, basis, weights, hasconst=constant)


def _fit_of(sample: Sample, result: Any, origin: float) -> Fit:
    """What depends on the number of rows is counted here, since statsmodels takes every weight for a precision."""
    rss, width, centred = float(result.ssr), round(result.df_model) + result.model.k_constant, result.model.k_constant
    perfect, rows, spare = rss <= sample.rounding_rss, sample.effective_size, np.float64(sample.size - width)
    # On a perfect fit the likelihood is rounding noise.
    loss = math.nan if perfect else rows * math.log(2 * math.pi * math.e * rss / rows) - sample.log_weights
    variance = float(rss / rows * sample.size / spare)
    unexplained = np.divide(rss, sample.y_variation if centred else result.uncentered_tss)
    params = result.params.copy()
    params[0] += origin
    return Fit(
        params=params,
        covariance=variance * result.normalized_cov_params,
        df_resid=float(spare),
        df_inference=float(spare),
        variance=variance,
        rss=rss,
        tss=sample.y_variation,
        r2=max(1 - float(unexplained), 0.0),
        adj_r2=float(1 - unexplained * (sample.size - centred) / spare),
        aic=loss + 2 * width,
        bic=loss + math.log(rows) * width,
        centred=bool(centred),
        perfect=perfect,
    )
