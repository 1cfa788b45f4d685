"""Whether a response of whole numbers is best taken as a count, and of which distribution."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, ratio
from quasireport.families.common.checks import LEVEL
from quasireport.families.common.fit import Solution
from quasireport.families.common.projection import Projection, root_weights
from quasireport.families.family import Family
from quasireport.families.generalised.newton import family_of
from quasireport.families.generalised.poisson import Count, NegativeBinomial, Poisson, overdispersion
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.sample import Sample
from quasireport.sample.outcomes import not_counts
from quasireport.terms.specification import Specification

_ROWS_PER_ROOT = 20
_MOST_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class CountRules:
    """The part of the selection's policy that chooses the family."""

    count_lead: float = 6.0
    """A count must lead the normal by this much in −2 ln likelihood."""
    largest_count: float = 10_000
    """Larger whole numbers are amounts."""
    large_mean: float = 30
    """With a larger mean, whole numbers are amounts too, unless zeros are common."""
    common_zeros: float = 0.05
    """The share of the rows from which zeros are common."""
    least_variance: float = 0.8
    """Counts must have this share of the variance that a negative binomial claims. 1% of its own tables fail."""
    count_error: float = 0.03
    """A count may raise the leave-one-out error of least squares by this share, and a negative binomial a Poisson's."""
    count_standard_errors: float = 2.0
    """Either may raise that error further, if by less than this many standard errors."""
    count_error_limit: float = 0.5
    """Neither may raise it by more than this share."""


def best_family(sample: Sample, among: Collection[Family], rules: CountRules) -> Family:
    """Of one family, of the two counts, or of those and least squares, which stays unless a count predicts better."""
    if len(among) == 1:
        return next(iter(among))
    if LeastSquares() not in among:
        return _CountFit.of(sample, rules).distribution
    return _predicts_better_as_count(sample, rules) or LeastSquares()


def are_counts(sample: Sample) -> bool:
    """Whole numbers with no zero are as often measurements, and a logarithm serves both."""
    return sample.y.min() == 0 and not not_counts(sample.y).any()


def _without_gross_outliers(sample: Sample) -> Sample:
    outliers = Poisson().gross_outliers(sample)
    return sample.take(np.delete(np.arange(len(sample)), outliers)) if len(outliers) else sample


def _predicts_better_as_count(sample: Sample, rules: CountRules) -> Count | None:
    """For whole numbers from zero: the distribution, if it is clearly likelier than the normal and errs no more."""
    if not are_counts(sample):
        return None
    y = _without_gross_outliers(sample).y
    if y.max() > rules.largest_count or (y.mean() > rules.large_mean and np.mean(y == 0) < rules.common_zeros):
        return None
    trial = _CountFit.of(sample, rules)
    rows, root = trial.sample, root_weights(trial.sample)
    plain = Projection.on(rows, trial.basis, intercept=True)
    normal = rows.effective_size * math.log(2 * math.pi * math.e * max(plain.rss / rows.effective_size, 1e-300))
    theirs, ours = _paired(plain.loo_residuals**2, (root * (rows.y - trial.means)) ** 2)
    better = normal - trial.loss > rules.count_lead and not _clearly_worse(ours, theirs, rules)
    return trial.distribution if better else None


class _CountFit(NamedTuple):
    """A count model of every predictor, with its leave-one-out means.

    It is a negative binomial if the counts clearly vary more than a Poisson's, and it describes them.
    """

    sample: Sample
    basis: Floats
    distribution: Count
    means: Floats
    loss: float

    @classmethod
    def of(cls, sample: Sample, rules: CountRules) -> "_CountFit":
        if len(sample) > _MOST_ROWS:
            sample = sample.take(np.sort(np.random.default_rng(0).permutation(len(sample))[:_MOST_ROWS]))
        sample = _without_gross_outliers(sample)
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
        fits = p < LEVEL and not _overstates_variance(wider, rules)
        found = wider if fits and _predicts_as_well(wider, poisson, basis[:, : lines.width], rules) else poisson
        distribution = NegativeBinomial() if found is wider else Poisson()
        return cls(sample, basis, distribution, _left_out_means(found, basis), min(poisson.loss, wider.loss))


def _overstates_variance(wider: Solution, rules: CountRules) -> bool:
    """To give many zeros beside a hump of large counts, it claims a long tail. Real effects then pass for noise."""
    weights, squares = wider.sample.row_weights, family_of(wider).pearson(wider) ** 2
    share, error = ratio(weights * squares, weights * (1 - len(wider.params) / len(weights)))
    return share + 2 * error < rules.least_variance


def _predicts_as_well(wider: Solution, poisson: Solution, lines: Floats, rules: CountRules) -> bool:
    """A negative binomial heeds large counts little, and so misses them badly where the model's form is off."""
    fits = (each.family.solve(each.sample, lines, each) for each in (wider, poisson))
    y, weights = poisson.sample.y, poisson.sample.row_weights
    ours, theirs = (weights * Poisson().deviances(y, np.log(_left_out_means(fit, lines))) for fit in fits)
    return not _clearly_worse(ours, theirs, rules)


def _paired(base: Floats, rival: Floats) -> tuple[Floats, Floats]:
    """Two fits' leave-one-out losses on the rows that `base` can predict. Where `rival` cannot, infinity."""
    judged = ~np.isnan(base)
    return base[judged], np.where(np.isnan(rival), np.inf, rival)[judged]


def _clearly_worse(losses: Floats, rival: Floats, rules: CountRules) -> bool:
    excess, error = ratio(losses - rival, rival)
    return not excess < min(max(rules.count_error, rules.count_standard_errors * error), rules.count_error_limit)


def _left_out_means(found: Solution, basis: Floats) -> Floats:
    eta = found.family.left_out(found, basis)
    return np.exp(np.clip(eta, found.eta.min(), np.log(max(found.sample.y.max(), 1.0))))
