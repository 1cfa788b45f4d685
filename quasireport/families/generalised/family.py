"""What generalised linear models share. A subclass states its support, link, variance, deviance and distribution."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtri

from quasireport.arrays import Bools, Floats, r_factor
from quasireport.families.common.autoregression import with_serial_errors
from quasireport.families.common.calibration import Calibration, bins_of, calibration_slope
from quasireport.families.common.checks import FEWEST_DF, Diagnostic, judged, skipped
from quasireport.families.common.covariance import Covariance, at_least
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import Link
from quasireport.families.common.projection import Projection, root_weights
from quasireport.families.common.simulation import ParametricBootstrap
from quasireport.families.common.solving import fine, leverages, working_rows
from quasireport.families.family import CheckedFit, Family, LinearPrediction, Residuals, Simulator
from quasireport.families.generalised import newton
from quasireport.sample import Sample
from quasireport.sample.dependence import Dependence
from quasireport.symbols import quantile

# A larger Pearson residual would cost the last step its digits, so such a row's weight is raised from next to nothing.
_LARGEST_RESIDUAL = 1e6
# A trial step of Newton's method may go anywhere, and its mean must stay finite.
_FINITE = 300.0
# A mean deviance this small is rounding, and so is the likelihood if φ is estimated from it.
_ROUNDING = 1e-22


@dataclass(frozen=True)
class Generalised(Family):
    """Fitted by maximum likelihood or, under separation, by Firth's. With φ fixed, the outcomes are discrete."""

    link: ClassVar[Link]

    loss = "deviance"

    # The distribution

    @abstractmethod
    def variance(self, mean: Floats) -> Floats:
        """The variance function V(μ)."""

    def information(self, mean: Floats) -> Floats:
        """A row's weight in the working least squares. This and `derivatives` are those of the canonical link."""
        return self.variance(mean)

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """Each row's score for η, and its observed information."""
        return y - mean, self.variance(mean)

    @abstractmethod
    def deviances(self, y: Floats, eta: Floats) -> Floats:
        """The unit deviances."""

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> Any:
        """SciPy's distribution of outcomes with this mean, and with the variance V(μ) + `excess`. A family whose
        distribution needs more than that has its own `fitted_law`."""
        raise NotImplementedError

    def for_statsmodels(self, families: Any) -> Any:
        """The same family, from the module `statsmodels.genmod.families`. One that is not there has its own `fit`."""
        raise NotImplementedError

    def starting_means(self, sample: Sample) -> Floats:
        """The outcomes themselves, if the link can take them."""
        return sample.y

    def refined(self, y: Floats, mean: Floats, weights: Floats) -> Self:
        """With its own parameters one step nearer to their likeliest values."""
        return self

    def firth(self, y: Floats, weights: Floats, leverage: Floats) -> tuple[Floats, Floats]:
        """The response and weights whose plain fit is Firth's."""
        return y, weights

    def before_firth(self) -> Self:
        """With its own parameters as Firth's fit should hold them."""
        return self

    def misstates_variance(self, found: Solution, basis: Floats) -> bool:
        return False

    def excess_variance(self, mean: Floats, dispersion: Floats | float) -> Floats:
        return (dispersion - 1) * self.variance(mean)

    def mean(self, eta: Floats) -> Floats:
        """For fitting. Predictions come from the mean function."""
        return self.link.inverse(eta.clip(-_FINITE, _FINITE))

    def fitted_law(self, found: Solution) -> Any:
        mean, precisions = self.mean(found.eta), found.sample.precisions if self.free_dispersion else 1.0
        return self.law(mean, self.excess_variance(mean, found.dispersion / precisions))

    def draw(self, law: Any, random: np.random.Generator) -> Floats:
        return law.rvs(random_state=random)

    def pearson(self, found: Solution, y: Floats | None = None) -> Floats:
        """The Pearson residuals of the rows' own outcomes, or of these."""
        mean = self.mean(found.eta)
        return ((found.sample.y if y is None else y) - mean) / np.sqrt(np.maximum(self.variance(mean), 1e-300))

    def pearson_dispersion(self, found: Solution) -> float:
        sample = found.sample
        squares = float(sample.row_weights @ self.pearson(found) ** 2) * sample.size / sample.effective_size
        return squares / max(sample.size - len(found.params), 1)

    def strata(self, sample: Sample) -> Bools:
        return sample.y > 0

    # Fitting

    def solve(self, sample: Sample, basis: Floats, near: Solution | None = None) -> Solution:
        return newton.maximise(sample, self, basis, near)

    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        found = newton.maximise(sample, self, basis, near, fine(sample))
        params, matrix = _statsmodels_step(found, basis)
        if not found.separated:  # a step would lead away from Firth's estimate
            found = replace(found, params=params, eta=basis @ params + sample.offset)
        scaled = self.free_dispersion or covariance.kind == "quasi"
        matrix, lone_row = matrix * (found.dispersion if scaled else 1), None
        if covariance.kind not in ("nonrobust", "quasi", "AR1"):
            matrix, lone_row = _sandwich(found, basis, covariance, matrix)
        fit = self._fit_of(found, matrix, covariance, lone_row, intercept=intercept)
        return with_serial_errors(fit, found.working(), basis) if covariance.kind == "AR1" else fit

    def _fit_of(
        self, found: Solution, matrix: Floats, covariance: Covariance, lone_row: int | None, *, intercept: bool
    ) -> Fit:
        sample, params, scaled = found.sample, found.params, self.free_dispersion or covariance.kind == "quasi"
        count, spare = len(params) + found.family.parameters, sample.size - len(params)
        r2 = 1 - found.deviance / found.null_deviance if found.null_deviance > 0 else math.nan
        perfect = self.free_dispersion and found.deviance <= _ROUNDING * sample.row_weights.sum()
        loss = math.nan if perfect else found.loss
        return Fit(
            params=params,
            covariance=matrix,
            df_resid=float(spare),
            df_inference=covariance.degrees_of_freedom(sample, len(params), spare if scaled else math.inf),
            variance=found.dispersion,
            rss=found.deviance,
            tss=found.null_deviance,
            r2=max(r2, 0.0) if intercept else r2,
            adj_r2=1 - (1 - r2) * (sample.size - 1) / max(spare, 1),
            aic=loss + 2 * count,
            bic=loss + math.log(sample.effective_size) * count,
            perfect=perfect,
            lone_row=lone_row,
            solution=found,
        )

    def working(self, found: Solution, largest: float = math.inf) -> Sample:
        scores, information = self._scoring_step(found.sample.y, found.eta)
        return working_rows(found, scores, np.maximum(information, 1e-30), largest)

    def _scoring_step(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """Each row's score for η, and its expected information."""
        return self.derivatives(y, mean := self.mean(eta))[0], self.information(mean)

    def left_out(self, found: Solution, basis: Floats) -> Floats:
        """After one step of Newton's method."""
        scores, information = self.derivatives(found.sample.y, self.mean(found.eta))
        leverage = leverages(basis, found.sample.row_weights * information).clip(max=0.99)
        return found.eta - leverage / (1 - leverage) * scores / np.maximum(information, 1e-300)

    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        """The estimates are not refitted, since they may be Firth's."""
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM, GLMResults, GLMResultsWrapper

        weights = sample.weights if sample.frequencies is None else sample.row_weights / sample.frequencies
        model = GLM(
            sample.y, basis, self.for_statsmodels(families),
            exposure=sample.exposure, freq_weights=sample.frequencies, var_weights=weights,
        )  # fmt: skip
        model.mu = model.predict(fit.params)
        model.scale = model.estimate_scale(model.mu)
        information = -model.hessian(fit.params, scale=1.0, observed=False)
        result = GLMResults(model, fit.params, np.linalg.pinv(information, hermitian=True), model.scale)
        result.method, result.fit_history = "IRLS", {"iteration": 0}
        return GLMResultsWrapper(result)

    def formula_errors(self, found: Solution, basis: Floats) -> Covariance:
        """A sandwich where the likelihood misstates the variance, as weights make it do if φ is fixed."""
        weighted = not (self.free_dispersion or np.allclose(found.sample.precisions, 1))
        if not (weighted or self.misstates_variance(found, basis)):
            return Covariance()
        return Covariance("HC1" if leverages(basis, np.ones(len(basis))).max() > 1 - 1e-6 else "HC3")

    def dispersion(self, found: Solution) -> float:
        return max(self.pearson_dispersion(found), 1e-30) if self.free_dispersion else 1.0

    # Losses

    def row_losses(self, sample: Sample, eta: Floats, baseline: Floats | None = None) -> Floats:
        return sample.row_weights * self.deviances(sample.y, eta)

    def baseline(self, sample: Sample) -> float:
        return float(self.solve(sample, np.ones((len(sample), 1))).params[0])

    def null_deviance(self, sample: Sample) -> float:
        """Under the family's own parameters as they are."""
        if sample.exposure is not None:
            return newton.iterate(sample, self, np.ones((len(sample), 1)), hold=True).deviance
        if not np.ptp(sample.y):
            return 0.0
        return float(self.row_losses(sample, self.link.of(np.full(len(sample), sample.y_mean))).sum())

    def likelihood_loss(self, found: Solution) -> float:
        """Right as it is if a model that fits every row has a likelihood of 1."""
        return found.deviance

    def gain(self, before: Solution, after: Solution) -> float:
        """Deviances can be compared only under the same parameters of the family."""
        if before.family != after.family:
            return super().gain(before, after)
        return (before.deviance - after.deviance) / min(before.dispersion, after.dispersion)

    # Prediction

    def linear_predictor(self, sample: Sample, means: Floats) -> Floats:
        return self.link.of(np.maximum(means, sample.y[sample.y > 0].min() / 2))

    def predict(self, rows: LinearPrediction, level: float) -> dict[str, Floats]:
        """Quantiles of the family's distribution, whose variance is raised by that of the fitted mean, μ² var(η)."""
        if self.probability:
            return rows.with_confidence_interval(level)
        mean = rows.mean(rows.eta)
        # SciPy's search for a discrete quantile does not end beyond these means.
        centre = mean if self.free_dispersion else mean.clip(1e-12, 1e12)
        law = self.law(centre, self.excess_variance(mean, rows.dispersion) + rows.eta_variance.clip(max=4) * mean**2)
        shares = (1 - level) / 2, (1 + level) / 2
        lower, upper = (np.where(mean <= centre, quantile(law, p), np.nan) for p in shares)
        return {"prediction": mean, "lower": np.minimum(lower, mean), "upper": np.maximum(upper, mean)}

    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        """On the scale of the mean, since an outcome such as 0 has no value on that of the link."""
        mean = self.mean(eta)
        return sample.y - mean, dispersions * self.variance(mean), self.link.slope(mean)

    # Evidence

    def simulator(self, found: Solution, plain: Projection, dependence: Dependence) -> Simulator:
        return ParametricBootstrap.of(found, self, dependence)

    def residuals(self, found: Solution, plain: Projection, dispersion: float) -> Residuals:
        """Dunn and Smyth's quantile residuals, which are standard normal if the model is right."""
        y, law, jitter = found.sample.y, self.fitted_law(found), np.random.default_rng(0).random(len(found.eta))
        less = np.nextafter(y, -np.inf)
        below, above = ((1 - jitter) * tail(less) + jitter * tail(y) for tail in (law.cdf, law.sf))
        residuals = np.where(below < above, 1, -1) * ndtri(np.minimum(below, above).clip(min=1e-300))
        return Residuals(found.mean, residuals, residuals)

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        return [self._link_test(fit.solution, fit.basis, fit.dependence)]

    def _link_test(self, found: Solution, basis: Floats, dependence: Dependence) -> Diagnostic:
        """Pregibon's test, by likelihood ratio: whether the square and the cube of η add anything."""
        if found.separated:
            return skipped("functional_form", "separation")
        if len(basis) - basis.shape[1] < FEWEST_DF:
            return skipped("functional_form", "too_few_rows")
        eta = basis @ found.params
        if not np.ptp(eta) > 1e-9:
            return skipped("functional_form", "no_predictor")
        eta = (eta - eta.mean()) / np.ptp(eta)
        powers = np.column_stack([eta**2, eta**3])
        axes, sizes, _ = np.linalg.svd(powers - basis @ np.linalg.lstsq(basis, powers)[0], full_matrices=False)
        added = axes[:, sizes > 1e-7 * math.sqrt(len(eta))] * math.sqrt(len(eta))
        if (df := added.shape[1]) == 0:
            return skipped("functional_form", "few_fitted_values")
        sample, wider = found.sample, self.solve(found.sample, np.hstack([basis, added]), found)
        scores = added * (sample.row_weights * self.derivatives(sample.y, self.mean(wider.eta))[0])[:, None]
        gain = max(found.loss - wider.loss, 0.0) * (found.dispersion if self.free_dispersion else 1)
        statistic, clusters = gain / found.dispersion / dependence.design_effect(scores), dependence.clusters
        p = chdtrc(df, statistic) if clusters is None else fdtrc(df, max(clusters.max(), 1), statistic / df)
        return judged("functional_form", statistic, (df,), float(p), gain / found.deviance, "add_curves")

    def calibration(self, sample: Sample, eta: Floats, dispersion: float) -> Calibration:
        means = self.mean(eta)
        return Calibration(
            deviance=float(np.average(self.deviances(sample.y, eta), weights=sample.weights)),
            predicted=float(np.average(means, weights=sample.weights)),
            observed=sample.y_mean,
            slope=calibration_slope(self, sample, eta),
            bins=bins_of(sample, means, dispersion * self.variance(means), self.chance_range),
            **self.calibration_figures(sample, eta, dispersion),
        )

    def calibration_figures(self, sample: Sample, eta: Floats, dispersion: float) -> dict[str, Any]:
        """The fields of `Calibration` that only this family has."""
        return {}

    def chance_range(self, mean: float, variance: float, margins: Floats) -> Floats:
        """Where an observed mean falls, given ±1.96 / √rows. On the scale of its root, which suits rare events too."""
        return (math.sqrt(mean) + margins / 2 * math.sqrt(variance / mean)).clip(min=0) ** 2

    def figures(self, found: Solution) -> dict[str, Any]:
        deviances = {"deviance": found.deviance, "null_deviance": found.null_deviance}
        return {**vars(self), **deviances, "dispersion": found.dispersion}


def softplus(x: Floats) -> Floats:
    """ln(1 + eˣ), several times quicker than `np.logaddexp`."""
    return np.log1p(np.exp(-np.abs(x))) + np.maximum(x, 0)


def _statsmodels_step(found: Solution, basis: Floats) -> tuple[Floats, Floats]:
    """One step of reweighted least squares from the solution: the coefficients, and the inverse information.

    statsmodels gets the working rows rotated, which leaves as few as there are columns.
    """
    from statsmodels.regression.linear_model import OLS

    working = found.working(_LARGEST_RESIDUAL * math.sqrt(found.dispersion))
    factor = r_factor((np.vstack([basis.T, working.y]) * root_weights(working)).T)
    result = OLS(factor[:, -1], factor[:, :-1], hasconst=True).fit()
    return result.params, result.normalized_cov_params


def _sandwich(found: Solution, basis: Floats, covariance: Covariance, usual: Floats) -> tuple[Floats, int | None]:
    """At the fit, the working least squares has the same information and scores, and every kind of sandwich."""
    from statsmodels.regression.linear_model import WLS

    working = found.working()
    with np.errstate(divide="ignore", invalid="ignore"):
        linearised = WLS(working.y, basis, weights=working.weights).fit()
        matrix, lone_row = covariance.of_weighted_fit(found.sample, linearised)
    return at_least(matrix, usual) if found.separated and not lone_row else matrix, lone_row
