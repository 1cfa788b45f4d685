"""Whether a response of whole numbers is best taken as a count, and of which distribution."""

import math
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.newton import family_of
from quasireport.families.poisson import Count, NegativeBinomial, Poisson, overdispersion
from quasireport.families.projection import Orthonormal, Projection, paired, ratio, root_weights
from quasireport.families.solution import Solution
from quasireport.families.variance import LEVEL
from quasireport.sample import Sample
from quasireport.sample.outcomes import not_counts
from quasireport.terms.specification import Specification

# In −2 ln likelihood.
_CLEAR = 6.0
# As shares of the leave-one-out error.
_WORSE, _MUCH_WORSE, _STANDARD_ERRORS = 0.03, 0.5, 2.0
# Huge whole numbers are amounts, and so are large ones with a stray zero.
_LARGEST, _LARGE, _FEW_ZEROS = 10_000, 30, 0.05
# As a share of the variance that a negative binomial claims. Its own counts fall clearly short in about 1% of tables.
_LEAST_VARIANCE = 0.8
_ROWS_PER_ROOT = 20
_MOST_ROWS = 20_000


def without_gross_outliers(sample: Sample) -> Sample:
    outliers = Poisson().gross_outliers(sample)
    return sample.take(np.delete(np.arange(len(sample)), outliers)) if len(outliers) else sample


def count_distribution(sample: Sample) -> Count:
    """The negative binomial if the counts clearly vary more than a Poisson's, and it describes them."""
    return _CountFit.of(sample).distribution


def predicts_better_as_count(sample: Sample) -> Count | None:
    """For whole numbers from zero: the distribution, if it is clearly likelier than the normal and errs no more."""
    if sample.y.min() != 0 or not_counts(sample.y).any():
        return None
    y = without_gross_outliers(sample).y
    if y.max() > _LARGEST or (y.mean() > _LARGE and np.mean(y == 0) < _FEW_ZEROS):
        return None
    trial = _CountFit.of(sample)
    rows, root = trial.sample, root_weights(trial.sample)
    plain = Projection(Orthonormal.of(trial.basis, trial.basis * root[:, None], intercept=True), rows.y * root)
    normal = rows.effective_size * math.log(2 * math.pi * math.e * max(plain.rss / rows.effective_size, 1e-300))
    theirs, ours = paired(plain.loo_residuals**2, (root * (rows.y - trial.means)) ** 2)
    better = normal - trial.loss > _CLEAR and not _clearly_worse(ours, theirs)
    return trial.distribution if better else None


class _CountFit(NamedTuple):
    """A count model of every predictor, with its leave-one-out means."""

    sample: Sample
    basis: Floats
    distribution: Count
    means: Floats
    loss: float

    @classmethod
    def of(cls, sample: Sample) -> "_CountFit":
        if len(sample) > _MOST_ROWS:
            sample = sample.take(np.sort(np.random.default_rng(0).permutation(len(sample))[:_MOST_ROWS]))
        sample = without_gross_outliers(sample)
        lines = Specification.of_lines(sample.numeric, sample.factors)
        basis = lines.basis(sample.columns, len(sample))
        # A line on one scale is a curve on another, so each predictor may also bend.
        bent = [
            lines.spans[term].start for term, c in zip(lines.terms, sample.numeric, strict=True) if not c.two_valued
        ]
        if len(sample) >= _ROWS_PER_ROOT * (len(bent) + 1) + lines.width:
            basis = np.hstack([basis, np.sqrt(basis[:, bent] - basis[:, bent].min(axis=0))])
        poisson = Poisson().solve(sample, basis)
        wider, _, p = overdispersion(poisson, basis)
        fits = p < LEVEL and not _overstates_variance(wider) and _sturdy(wider, poisson, basis[:, : lines.width])
        found = wider if fits else poisson
        distribution = NegativeBinomial() if found is wider else Poisson()
        return cls(sample, basis, distribution, _left_out_means(found, basis), min(poisson.loss, wider.loss))


def _overstates_variance(wider: Solution) -> bool:
    """To give many zeros beside a hump of large counts, it claims a long tail. Real effects then pass for noise."""
    weights, squares = wider.sample.row_weights, family_of(wider).pearson(wider) ** 2
    share, error = ratio(weights * squares, weights * (1 - len(wider.params) / len(weights)))
    return share + 2 * error < _LEAST_VARIANCE


def _sturdy(wider: Solution, poisson: Solution, lines: Floats) -> bool:
    """A negative binomial heeds large counts little, and so misses them badly where the model's form is off."""
    fits = (each.family.solve(each.sample, lines, each) for each in (wider, poisson))
    y, weights = poisson.sample.y, poisson.sample.row_weights
    ours, theirs = (weights * Poisson().deviances(y, np.log(_left_out_means(fit, lines))) for fit in fits)
    return not _clearly_worse(ours, theirs)


def _clearly_worse(losses: Floats, rival: Floats) -> bool:
    excess, error = ratio(losses - rival, rival)
    return not excess < min(max(_WORSE, _STANDARD_ERRORS * error), _MUCH_WORSE)


def _left_out_means(found: Solution, basis: Floats) -> Floats:
    eta = found.family.left_out(found, basis)
    return np.exp(np.clip(eta, found.eta.min(), np.log(max(found.sample.y.max(), 1.0))))
