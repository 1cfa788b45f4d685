"""The three meanings of a weight: a precision, a frequency, and a survey's sampling weight."""

from dataclasses import replace

import numpy as np

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError
from quasireport.sample.roles import read_numbers
from quasireport.sample.sample import Sample
from quasireport.sample.table import Table

# Beyond this total, floats no longer count single rows.
_LARGEST_TOTAL = 1e15


def read_weights(table: Table, name: str) -> Floats:
    weights = read_numbers(table, name, "weights column")
    if (weights < 0).any():
        row = table.row_numbers[(weights < 0).argmax()]
        raise InputError(f"The weight '{name}' is negative in row {row}. Weights must be zero or more.")
    return weights


def read_frequencies(table: Table, name: str, kept: Bools) -> Floats:
    """The rows that each line stands for. A line with no frequency counts as one, which is then reported as missing."""
    values = read_numbers(table, name, "frequency column")
    whole = values.round()
    with np.errstate(invalid="ignore"):
        usable = (whole >= 0) & (np.abs(values - whole) < 1e-6)
    if (bad := kept & np.isfinite(values) & ~usable).any():
        raise InputError(
            f"The frequency '{name}' must be a whole number from 0, and is {values[bad][0]:g} in row "
            f"{bad.argmax() + 1}. Correct it or, for a survey's weights, pass --sampling-weights."
        )
    frequencies = np.where(usable, whole, 1.0)
    if not 0 < (total := frequencies.sum()) <= _LARGEST_TOTAL:
        raise InputError(f"The frequencies in '{name}' add up to {total:g}. The total must be from 1 to 10^15.")
    return frequencies


def with_frequencies(sample: Sample, frequencies: Floats | None) -> Sample:
    return replace(sample.weighted_by(frequencies), frequencies=frequencies)


def with_sampling_weights(sample: Sample, weights: Floats) -> Sample:
    """The weights are rescaled to add up to the effective sample size, so that their own scale means nothing.

    A weighted likelihood then holds about as much information as the sample does: this is Rao and Scott's first-order
    correction. The design effect is that of the slope of a predictor which has no effect. It is Kish's if the weights
    are unrelated to the response, and unlike his it also holds in a case-control study. The response enters by its
    ranks, so that neither its scale nor an outlier matters.
    """
    weights = weights / weights.max()
    totals = weights if sample.frequencies is None else weights * sample.frequencies
    ranks = np.unique(sample.observed, return_inverse=True)[1]
    shares = np.bincount(ranks, totals) / totals.sum()
    squares = totals * (shares.cumsum() - shares / 2 - 0.5)[ranks] ** 2
    effective = totals.sum() * squares.sum() / (squares @ weights) if squares.any() else totals.sum()
    weights = weights * max(round(effective), 2) / totals.sum()
    return replace(sample.weighted_by(weights), sampling_weights=weights)


def as_sampled(sample: Sample) -> Sample:
    """A table too large to expand, as a weighted sample of its expanded rows. Any other sample is returned as it is."""
    if sample.frequencies is None or sample.multiplicity is None:
        return sample
    plain = replace(sample, weights=sample.precisions, frequencies=None, sampling_weights=None)
    return with_sampling_weights(plain, sample.multiplicity)
