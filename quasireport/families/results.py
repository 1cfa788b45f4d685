"""A finished fit as statsmodels' own result, on the basis. `models.results` takes it to the analyst's units."""

from typing import Any

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.fit import Fit
from quasireport.families.projection import root_weights
from quasireport.sample import Sample


def glm_result(sample: Sample, basis: Floats, fit: Fit, family: Any) -> Any:
    """`family` is statsmodels' own. The estimates are not refitted, since they may be Firth's."""
    from statsmodels.genmod.generalized_linear_model import GLM, GLMResults, GLMResultsWrapper

    weights = sample.weights if sample.frequencies is None else sample.row_weights / sample.frequencies
    model = GLM(sample.y, basis, family, exposure=sample.exposure, freq_weights=sample.frequencies, var_weights=weights)
    model.mu = model.predict(fit.params)
    model.scale = model.estimate_scale(model.mu)
    information = -model.hessian(fit.params, scale=1.0, observed=False)
    result = GLMResults(model, fit.params, np.linalg.pinv(information, hermitian=True), model.scale)
    result.method, result.fit_history = "IRLS", {"iteration": 0}
    return GLMResultsWrapper(result)


def robust_result(sample: Sample, basis: Floats, fit: Fit, norm: Any) -> Any:
    """`norm` is statsmodels' criterion function. The result's `weights` are the robustness weights."""
    from statsmodels.robust.robust_linear_model import RLM, RLMResults, RLMResultsWrapper

    model, scale = RLM(sample.y, basis, M=norm), np.sqrt(fit.variance)
    standardised = (sample.y - basis @ fit.params) * root_weights(sample) / scale
    model.weights = norm.weights(standardised)
    with np.errstate(all="ignore"):  # for a covariance that the fit's own replaces
        result = RLMResults(model, fit.params, model.normalized_cov_params, scale)
    result._cache.update(sresid=standardised, bcov_scaled=fit.covariance)
    result.fit_history = {"iteration": 0}
    result.fit_options = {"norm": type(norm).__name__, "scale_est": "fixed", "cov": result.cov}
    return RLMResultsWrapper(result)
