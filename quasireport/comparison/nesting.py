"""Which models are special cases of others, and whether what the larger ones add is more than chance."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space, qr, solve_triangular
from scipy.special import chdtrc, fdtrc

from quasireport.arrays import Floats
from quasireport.models.model import Model

# What may be left of a column, as a share of its length, once another model's columns have explained it.
_SPANNED = 1e-7


class NestedTest(NamedTuple):
    """Wald's F test, with the larger model's standard errors. With the usual ones it is the analysis of variance.

    A yes/no response or a count with the usual errors has the likelihood-ratio test, and `f` is χ² / `df`.
    """

    smaller: int
    larger: int
    """Positions among the models."""
    f: float
    df: int
    df_resid: float
    p: float


def nested_tests(models: Sequence[Model]) -> Iterator[NestedTest]:
    """A model is nested in another that spans its columns, however either is spelled."""
    random = np.random.default_rng(0)
    # One random mixture of a model's columns lies in a space only if they all do.
    probes = np.transpose([model.basis() @ random.normal(size=len(model.fit.params)) for model in models])
    probes /= np.linalg.norm(probes, axis=0)
    for larger, model in enumerate(models):
        narrower = [
            position
            for position, other in enumerate(models)
            if len(other.fit.params) < len(model.fit.params) and other.sample.response == model.sample.response
        ]
        if not narrower:
            continue
        q, r = qr(model.basis(), mode="economic")
        left = np.linalg.norm(probes[:, narrower] - q @ (q.T @ probes[:, narrower]), axis=0)
        for smaller in np.array(narrower)[left < _SPANNED].tolist():
            if model.link and model.covariance.kind == "nonrobust":
                yield NestedTest(smaller, larger, *_likelihood_ratio(models[smaller], model))
            else:
                within = solve_triangular(r, q.T @ models[smaller].basis())
                yield NestedTest(smaller, larger, *_wald(model, null_space(within.T).T))


def _likelihood_ratio(smaller: Model, larger: Model) -> tuple[float, int, float, float]:
    count = len(larger.fit.params) - len(smaller.fit.params)
    statistic = max(smaller.aic - larger.aic + 2 * count, 0.0)
    return statistic / count, count, math.inf, float(chdtrc(count, statistic))


def _wald(model: Model, restrictions: Floats) -> tuple[float, int, float, float]:
    fit, count = model.fit, len(restrictions)
    excess, covariance = restrictions @ fit.params, restrictions @ fit.covariance @ restrictions.T
    # Clustered errors cannot test more restrictions than there are groups, nor the groups' own effects.
    if count > fit.df_inference or np.linalg.matrix_rank(covariance, rtol=1e-11, hermitian=True) < count:
        return math.nan, count, fit.df_inference, math.nan
    f = float(excess @ np.linalg.solve(covariance, excess)) / count
    p = chdtrc(count, f * count) if math.isinf(fit.df_inference) else fdtrc(count, fit.df_inference, f)
    return f, count, fit.df_inference, float(p)
