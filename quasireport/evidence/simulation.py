"""New yes/no responses and counts, drawn from a fit: the parametric bootstrap."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from quasireport.arrays import Floats, Ints
from quasireport.families.likelihood import Solution
from quasireport.sample.dependence import Dependence
from quasireport.selection.correlation import Correlation

_HIGHEST = 0.95


@dataclass(frozen=True, eq=False)
class Simulation:
    """Each row keeps its fitted mean and any overdispersion. The rows of a cluster share part of a normal score."""

    fit: Solution
    clusters: Ints | None = None
    shared: float = 0.0

    @classmethod
    def of(cls, fit: Solution, ties: Dependence) -> "Simulation":
        if (clusters := ties.clusters) is None:
            return cls(fit)
        seen = Correlation.of(fit.pearson, Dependence(clusters), len(fit.params)).intraclass[0]
        # Cutting normal scores into outcomes weakens their correlation, by about this share.
        scores = np.random.default_rng(0).standard_normal(len(clusters))
        residuals = (cls(fit)._at(scores) - fit.mean) / np.sqrt(fit.distribution.variance(fit.mean) + 1e-300)
        kept = float((residuals @ scores) ** 2 / ((residuals @ residuals) * (scores @ scores) + 1e-300))
        return cls(fit, clusters, min(seen / max(kept, 0.05), _HIGHEST))

    def _at(self, scores: Floats) -> Floats:
        return self.fit.law.ppf(ndtr(scores).clip(1e-12, 1 - 1e-12))

    def __call__(self, random: np.random.Generator) -> Floats:
        fit, rows = self.fit, len(self.fit.eta)
        if self.clusters is not None:
            common = random.standard_normal(self.clusters.max() + 1)[self.clusters]
            return self._at(np.sqrt(self.shared) * common + np.sqrt(1 - self.shared) * random.standard_normal(rows))
        if fit.distribution.yes_no:
            return (random.random(rows) < fit.mean).astype(np.float64)
        return fit.law.rvs(random_state=random).astype(np.float64)
