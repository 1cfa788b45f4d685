"""Whether a response of whole numbers is best taken as a count, and of which distribution."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from quasireport.arrays import Floats, Ints
from quasireport.families.distributions import NegativeBinomial, Poisson
from quasireport.families.likelihood import Solution, left_out, maximise
from quasireport.families.projection import Orthonormal, Projection, paired, ratio, root_weights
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
# The few largest counts are suspected of being gross outliers if they are this many times the next largest.
_SUSPECTS, _GAP = 5, 3
# The chance that a table of honest counts has one that is taken for a gross outlier.
_OUTLIER_LEVEL = 1e-4


def overdispersion(poisson: Solution, basis: Floats) -> tuple[Solution, float, float]:
    """The negative binomial's fit, and its likelihood-ratio test against the Poisson's: the statistic and p."""
    wider = maximise(poisson.sample, NegativeBinomial(), basis)
    statistic = max(poisson.loss - wider.loss, 0.0)
    # The Poisson is on the edge of the negative binomials, which halves the chance of a gain.
    return wider, statistic, float(chdtrc(1, statistic) / 2)


def gross_outliers(sample: Sample) -> Ints:
    """The positions of counts that dwarf the others, and that a negative binomial of the others cannot explain."""
    few = min(_SUSPECTS, len(sample) // 10)
    suspect = sample.y > _GAP * (np.partition(sample.y, -few - 1)[-few - 1] + 1)
    suspects, others = np.flatnonzero(suspect), np.flatnonzero(~suspect)
    if not len(suspects):
        return suspects
    lines = Specification.of_lines(sample.numeric, sample.factors).basis(sample.columns, len(sample))
    found = maximise(sample.take(others), NegativeBinomial(), lines[others])
    # A fit that leaves out the largest counts understates them, so none is expected to be below the average.
    means = found.distribution.mean(lines @ found.params + sample.offset)[suspects].clip(sample.y[others].mean(), 1e12)
    chances = found.distribution.law(means.clip(min=1e-9), means**2).sf(sample.y[suspects] - 1)
    return suspects[chances < _OUTLIER_LEVEL / len(sample)]


def without_gross_outliers(sample: Sample) -> Sample:
    outliers = gross_outliers(sample)
    return sample.take(np.delete(np.arange(len(sample)), outliers)) if len(outliers) else sample


def count_distribution(sample: Sample) -> Poisson:
    """The negative binomial if the counts clearly vary more than a Poisson's, and it describes them."""
    return _CountFit.of(sample).distribution


def predicts_better_as_count(sample: Sample) -> Poisson | None:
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
    distribution: Poisson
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
        poisson = maximise(sample, Poisson(), basis)
        wider, _, p = overdispersion(poisson, basis)
        fits = p < LEVEL and not _overstates_variance(wider) and _sturdy(wider, poisson, basis[:, : lines.width])
        found = wider if fits else poisson
        distribution = NegativeBinomial() if found is wider else Poisson()
        return cls(sample, basis, distribution, _left_out_means(found, basis), min(poisson.loss, wider.loss))


def _overstates_variance(wider: Solution) -> bool:
    """To give many zeros beside a hump of large counts, it claims a long tail. Real effects then pass for noise."""
    weights, squares = wider.sample.row_weights, wider.pearson**2
    share, error = ratio(weights * squares, weights * (1 - len(wider.params) / len(weights)))
    return share + 2 * error < _LEAST_VARIANCE


def _sturdy(wider: Solution, poisson: Solution, lines: Floats) -> bool:
    """A negative binomial heeds large counts little, and so misses them badly where the model's form is off."""
    fits = (maximise(each.sample, each.distribution, lines, each) for each in (wider, poisson))
    y, weights = poisson.sample.y, poisson.sample.row_weights
    ours, theirs = (weights * Poisson().deviances(y, np.log(_left_out_means(fit, lines))) for fit in fits)
    return not _clearly_worse(ours, theirs)


def _clearly_worse(losses: Floats, rival: Floats) -> bool:
    excess, error = ratio(losses - rival, rival)
    return not excess < min(max(_WORSE, _STANDARD_ERRORS * error), _MUCH_WORSE)


def _left_out_means(found: Solution, basis: Floats) -> Floats:
    eta = left_out(found, basis)
    return np.exp(np.clip(eta, found.eta.min(), np.log(max(found.sample.y.max(), 1.0))))
