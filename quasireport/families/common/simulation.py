"""New outcomes for the fitted rows. The predictors stay as they are, so no replicate extrapolates or loses a level."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr

from quasireport.arrays import Floats, Ints
from quasireport.families.common.correlation import intraclass_correlation
from quasireport.families.common.fit import Solution
from quasireport.sample import Sample
from quasireport.sample.dependence import Dependence

if TYPE_CHECKING:
    from quasireport.families.generalised.family import Generalised

_HIGHEST_CORRELATION = 0.95


@dataclass(frozen=True, eq=False)
class WildBootstrap:
    """The fit plus its residuals, each with a random sign. That keeps any unequal variance, and one sign for a whole
    cluster keeps the dependence within it."""

    fit: Solution
    residuals: Floats
    clusters: Ints

    def __call__(self, random: np.random.Generator) -> Sample:
        signs = random.choice((-1.0, 1.0), self.clusters.max() + 1)
        return _with_outcomes(self.fit.sample, self.fit.eta + signs[self.clusters] * self.residuals)


@dataclass(frozen=True, eq=False)
class ParametricBootstrap:
    """Outcomes from each row's fitted distribution. The rows of a cluster share part of a normal score (a copula)."""

    sample: Sample
    law: Any
    """SciPy's distribution of the rows' outcomes."""
    draw: Callable[[Any, np.random.Generator], Floats]
    clusters: Ints | None = None
    correlation: float = 0.0

    @classmethod
    def of(cls, fit: Solution, family: "Generalised", dependence: Dependence) -> "ParametricBootstrap":
        independent = cls(fit.sample, family.fitted_law(fit), family.draw)
        if (clusters := dependence.clusters) is None:
            return independent
        seen = intraclass_correlation(family.pearson(fit), clusters)
        # Cutting normal scores into outcomes weakens their correlation, by about this share.
        scores = np.random.default_rng(0).standard_normal(len(clusters))
        residuals = family.pearson(fit, independent._at(scores))
        kept = float((residuals @ scores) ** 2 / ((residuals @ residuals) * (scores @ scores) + 1e-300))
        return replace(independent, clusters=clusters, correlation=min(seen / max(kept, 0.05), _HIGHEST_CORRELATION))

    def _at(self, scores: Floats) -> Floats:
        return self.law.ppf(ndtr(scores).clip(1e-12, 1 - 1e-12))

    def __call__(self, random: np.random.Generator) -> Sample:
        if self.clusters is None:
            return _with_outcomes(self.sample, self.draw(self.law, random).astype(np.float64))
        return _with_outcomes(self.sample, self._at(correlated_scores(self.clusters, self.correlation, random)))


def correlated_scores(clusters: Ints, correlation: float, random: np.random.Generator) -> Floats:
    """A standard normal score for each row, with this correlation within a cluster."""
    common = np.sqrt(correlation) * random.standard_normal(clusters.max() + 1)[clusters]
    return common + np.sqrt(1 - correlation) * random.standard_normal(len(clusters))


def _with_outcomes(sample: Sample, y: Floats) -> Sample:
    with np.errstate(all="ignore"):
        return replace(sample, y=y, observed=sample.response.original(y))
