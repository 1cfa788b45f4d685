"""Whether new errors differ from the reference by more than chance. The fitted rows were a sample too."""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr

from quasireport.arrays import Bools, ratio
from quasireport.models.training import ErrorSummary
from quasireport.monitoring.reference import COVERAGE, ReferencePerformance
from quasireport.sample import Sample

ALPHA = 0.015
"""The level of each of the four checks. They overlap, and together they reject about 5% of the time."""

CheckName = Literal["error", "bias", "coverage", "slopes"]


class PerformanceCheck(NamedTuple):
    name: CheckName
    size: float
    """The error as a multiple of the promised one, the bias in such errors, the coverage, or the changed slopes."""
    p: float
    failed: bool
    grave: bool = False


def check_error(reference: ReferencePerformance, new: ErrorSummary, rows: int) -> PerformanceCheck:
    """An F test, with Box's degrees of freedom for the kurtosis."""
    old, df = reference.training.errors, reference.predictor.df_resid
    # Few rows understate a kurtosis, so the new ones may raise it: at most twofold, or gross errors would pass.
    pooled = (df * old.kurtosis + rows * new.kurtosis) / (df + rows)
    excess = max(min(max(pooled, old.kurtosis), 2 * old.kurtosis), new.least_kurtosis) - 1
    expected = old.variance_ratio * reference.optimism
    times = new.variance_ratio / expected if expected > 0 else math.nan
    p, size = float(fdtrc(2 * rows / max(excess, 0.1), 2 * df / max(excess, 0.1), times)), math.sqrt(times)
    return PerformanceCheck("error", size, p, p < ALPHA and size > 1.05)


def check_bias(reference: ReferencePerformance, new: ErrorSummary, sample: Sample) -> PerformanceCheck:
    """Welch's test of the mean error."""
    old = reference.training.errors
    shift, own, fit = new.mean - old.mean, new.mean_std_error**2, max(new.fit_variance, old.mean_std_error**2)
    if sample.dependence.groups is None and sample.dependence:  # a short series hides its autocorrelation
        own = max(own, old.mean_std_error**2 * reference.rows / sample.size)
    p = welch(shift, (own, new.units - 1), (fit * reference.optimism, reference.df_inference))
    size = shift / (new.expected * math.sqrt(reference.optimism)) if new.expected > 0 else math.nan
    return PerformanceCheck("bias", size, p, p < ALPHA and abs(size) > 0.05)


def check_coverage(reference: ReferencePerformance, covered: Bools, sample: Sample) -> PerformanceCheck:
    """Beta-binomial, since the true coverage of a fitted interval itself varies about the level."""
    from scipy.stats import betabinom

    counts = np.ones(len(covered)) if sample.multiplicity is None else sample.multiplicity
    share, error = ratio(counts * covered, counts, sample.dependence.clusters)
    design_effect = max(error**2 * (len(covered) - 1) / (share * (1 - share)), 1.0) if 0 < share < 1 else 1.0
    rows, df = round(len(covered) / design_effect), reference.predictor.df_resid / design_effect
    p = float(betabinom.cdf(round(share * rows), rows, COVERAGE * df, (1 - COVERAGE) * df))
    return PerformanceCheck("coverage", share, p, p < ALPHA and share < COVERAGE - 0.02)


def welch(difference: float, *parts: tuple[float, float]) -> float:
    """The two-sided p of a difference whose variance is a sum of parts, each with its degrees of freedom."""
    total = sum(variance for variance, _ in parts)
    if not total > 0:
        return math.nan
    df = 1 / max(sum((variance / total) ** 2 / df for variance, df in parts), 1e-12)
    return float(2 * stdtr(df, -abs(difference) / math.sqrt(total)))
