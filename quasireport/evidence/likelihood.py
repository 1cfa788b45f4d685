"""The checks and residuals that suit a yes/no response or a count."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, ndtri

from quasireport.arrays import Floats
from quasireport.evidence.diagnostics import FEWEST_DF, THRESHOLDS, allowed_for, judged, shared_checks, skipped
from quasireport.evidence.results.checks import Diagnostic, Diagnostics
from quasireport.families.counts import overdispersion
from quasireport.families.distributions import Poisson
from quasireport.families.likelihood import Solution, maximise
from quasireport.families.projection import Projection
from quasireport.models.model import Model
from quasireport.sample.dependence import Dependence


def diagnose_likelihood(model: Model, found: Solution, plain: Projection, dependence: Dependence) -> Diagnostics:
    """`plain` is the model's design on its working rows."""
    basis, shared = plain.columns.basis, shared_checks(model, plain, dependence)
    own = [_events(found)] if found.distribution.yes_no else [_spread(model, found, basis), _zeros(found, dependence)]
    return replace(shared, checks=(*own, _link_test(found, basis, dependence), *shared.checks))


def _events(found: Solution) -> Diagnostic:
    sample, threshold = found.sample, THRESHOLDS["events_per_coefficient"]
    rarer = sample.row_weights.sum() * min(sample.y_mean, 1 - sample.y_mean)
    size = float(rarer) / max(len(found.params) - 1, 1)
    return Diagnostic(
        check="events_per_coefficient",
        verdict="failed" if size < threshold else "passed",
        remedy="use_fewer_predictors" if size < threshold else "none",
        size=size,
        threshold=threshold,
    )


def _spread(model: Model, found: Solution, basis: Floats) -> Diagnostic:
    if model.fit.df_resid < FEWEST_DF:
        return skipped("overdispersion", "too_few_rows")
    poisson = maximise(found.sample, Poisson(), basis)
    _, statistic, p = overdispersion(poisson, basis)
    entry = judged("overdispersion", statistic, (1,), p, poisson.dispersion, "use_negative_binomial")
    ignored = found.distribution.can_overdisperse and model.covariance.kind == "nonrobust"
    return entry if ignored else allowed_for(entry, "none")


def _zeros(found: Solution, dependence: Dependence) -> Diagnostic:
    """The variance ignores that the model was fitted, so the test errs towards silence."""
    chances, weights = found.distribution.law(found.mean).pmf(0), found.sample.row_weights
    scores = weights * ((found.sample.y == 0) - chances)
    excess = float(scores.sum())
    z = excess / math.sqrt(dependence.design_effect(scores) * weights @ (chances * (1 - chances)) + 0.25)
    return judged("zeros", z * z, (1,), float(2 * ndtr(-abs(z))), excess / weights.sum(), "model_zeros_apart")


def _link_test(found: Solution, basis: Floats, dependence: Dependence) -> Diagnostic:
    """Pregibon's test, by likelihood ratio: whether the square and the cube of η add anything."""
    if found.runaway is not None:
        return skipped("functional_form", "separation")
    if len(basis) - basis.shape[1] < FEWEST_DF:
        return skipped("functional_form", "too_few_rows")
    eta = basis @ found.params
    if not np.ptp(eta) > 1e-9:
        return skipped("functional_form", "no_predictor")
    eta = (eta - eta.mean()) / np.ptp(eta)
    powers = np.column_stack([eta**2, eta**3])
    axes, sizes, _ = np.linalg.svd(powers - basis @ np.linalg.lstsq(basis, powers, rcond=None)[0], full_matrices=False)
    added = axes[:, sizes > 1e-7 * math.sqrt(len(eta))] * math.sqrt(len(eta))
    if (df := added.shape[1]) == 0:
        return skipped("functional_form", "few_fitted_values")
    wider = maximise(found.sample, found.distribution, np.hstack([basis, added]), found)
    gain = max(found.loss - wider.loss, 0.0)
    scores = added * (found.sample.row_weights * (found.sample.y - wider.mean))[:, None]
    statistic = gain / found.dispersion / dependence.design_effect(scores)
    clusters = dependence.clusters
    p = chdtrc(df, statistic) if clusters is None else fdtrc(df, max(clusters.max(), 1), statistic / df)
    return judged("functional_form", statistic, (df,), float(p), gain / found.deviance, "add_curves")


def quantile_residuals(found: Solution) -> Floats:
    """Dunn and Smyth's, which are standard normal if the model is right. The jitter within a step is fixed."""
    y, law, jitter = found.sample.y, found.law, np.random.default_rng(0).random(len(found.eta))
    own = law.pmf(y)
    below, above = law.cdf(y - 1) + jitter * own, law.sf(y) + (1 - jitter) * own
    return np.where(below < above, 1, -1) * ndtri(np.minimum(below, above).clip(min=1e-300))
