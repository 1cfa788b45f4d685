"""Which models are special cases of others, and whether what the larger ones add is more than chance.

The test is Wald's F with the larger model's standard errors, which with the usual ones is the analysis of variance.
A likelihood with the usual errors has the likelihood-ratio test, and F is then χ² over its degrees of freedom.
If it estimates a dispersion, χ² is the fall in deviance over the larger model's dispersion, as in R's `anova`.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import null_space, qr, solve_triangular
from scipy.special import chdtrc, fdtrc

from quasireport.arrays import Floats
from quasireport.families.common.fit import Fit
from quasireport.models.model import Model
from quasireport.threads import one_blas_thread

# What may be left of a column, as a share of its length, once another model's columns have explained it.
_SPANNED = 1e-7


def kind_of_test(model: Model) -> str:
    if model.covariance.kind != "nonrobust":
        return "robust"
    return "usual" if model.estimator.additive_errors else "ratio"


@one_blas_thread()
def nested_tests(models: Mapping[Any, Model]) -> pd.DataFrame:
    """A model is nested in another that spans its columns, however either is spelled."""
    random, rows = np.random.default_rng(0), []
    # One random mixture of a model's columns lies in a space only if they all do.
    probes = {name: model.basis() @ random.normal(size=len(model.fit.params)) for name, model in models.items()}
    for larger, model in models.items():
        q, r = qr(model.basis(), mode="economic")
        for smaller, other in models.items():
            probe, added = probes[smaller], len(model.fit.params) - len(other.fit.params)
            if added <= 0 or other.sample.response != model.sample.response:
                continue
            if np.linalg.norm(probe - q @ (q.T @ probe)) >= _SPANNED * np.linalg.norm(probe):
                continue
            df = model.fit.df_inference
            if kind_of_test(model) != "ratio":
                restrictions = null_space(solve_triangular(r, q.T @ other.basis()).T).T
                f = _wald(model.fit, restrictions, df := model.fit.joint_degrees_of_freedom(restrictions))
            elif math.isinf(df) or other.estimator != model.estimator:
                # The log-likelihoods, since deviances under two Tweedie powers differ in unit.
                f = max(other.aic - model.aic + 2 * added, 0.0) / added
            else:
                f = max(other.fit.rss - model.fit.rss, 0.0) / model.fit.variance / added
            p = chdtrc(added, f * added) if math.isinf(df) else fdtrc(added, df, f)
            rows.append((smaller, larger, f, added, df, float(p)))
    return pd.DataFrame(rows, columns=["smaller", "larger", "f", "df", "df_resid", "p"])


def _wald(fit: Fit, restrictions: Floats, df: float) -> float:
    excess, covariance = restrictions @ fit.params, restrictions @ fit.covariance @ restrictions.T
    # Clustered errors cannot test more restrictions than there are groups, nor the groups' own effects.
    if len(excess) > min(df, np.linalg.matrix_rank(covariance, rtol=1e-11, hermitian=True)):
        return math.nan
    return float(excess @ np.linalg.solve(covariance, excess)) / len(excess)
