"""Probabilities and expected counts against the outcomes, on any rows."""

import math
from dataclasses import replace

import numpy as np

from quasireport.arrays import Floats
from quasireport.evidence.results.outcomes import Bin, Calibration
from quasireport.families.distributions import Distribution
from quasireport.families.likelihood import maximise
from quasireport.sample import Sample

_MOST_BINS, _ROWS_PER_BIN = 10, 20


def calibrate(sample: Sample, family: Distribution, eta: Floats, dispersion: float = 1.0) -> Calibration:
    """`eta` holds the predictions for the sample's rows on the link's scale, with any exposure."""
    y, weights, means = sample.y, sample.row_weights, family.mean(eta)

    def average(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    own, slope = eta - sample.offset, math.nan
    if np.ptp(own) > 1e-9 and np.ptp(y) > 0:
        line = maximise(sample, family, np.column_stack([np.ones(len(y)), own - own.mean()]))
        slope = float(line.params[1]) if line.runaway is None else math.nan
    found = Calibration(
        deviance=average(family.deviances(y, eta)),
        predicted=average(means),
        observed=average(y),
        slope=slope,
        bins=_bins(y, means, dispersion * family.variance(means), weights, family.yes_no),
    )
    if family.yes_no:
        return replace(found, log_loss=found.deviance / 2, auc=_auc(y, eta, weights), brier=average((y - means) ** 2))
    zeros = family.law(means).pmf(0)
    return replace(found, zeros=average(1.0 * (y == 0)), expected_zeros=average(zeros))


def _auc(y: Floats, eta: Floats, weights: Floats) -> float:
    """Ties count a half."""
    ranks = np.unique(eta.round(10), return_inverse=True)[1]
    events, others = np.bincount(ranks, weights * y), np.bincount(ranks, weights * (1 - y))
    pairs = events.sum() * others.sum()
    return float(events @ (others.cumsum() - others / 2) / pairs) if pairs else math.nan


def _bins(y: Floats, means: Floats, variances: Floats, weights: Floats, yes_no: bool) -> tuple[Bin, ...]:
    """Of about equal size. Equal predictions stay together."""
    count = max(min(_MOST_BINS, len(y) // _ROWS_PER_BIN), 2)
    codes = np.searchsorted(np.quantile(means, np.arange(1, count) / count), means)
    bins = []
    for code in np.unique(codes):
        own = codes == code
        predicted, observed, variance = (float(np.average(x[own], weights=weights[own])) for x in (means, y, variances))
        # On a scale that steadies the variance, so that the range holds for rare events too.
        margins = np.array([-0.98, 0.98]) / math.sqrt(weights[own].sum())
        if yes_no:
            ends = (np.sin(np.clip(math.asin(math.sqrt(predicted)) + margins, 0, math.pi / 2)) ** 2).tolist()
        else:
            ends = ((math.sqrt(predicted) + margins * math.sqrt(variance / predicted)).clip(min=0) ** 2).tolist()
        bins.append(Bin(int(own.sum()), predicted, observed, *ends))
    return tuple(bins)
