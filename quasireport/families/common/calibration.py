"""How well predictions agree with what happened, on any rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from quasireport.arrays import Floats
from quasireport.sample import Sample

if TYPE_CHECKING:
    from quasireport.families.family import Family

_MOST_BINS, _ROWS_PER_BIN = 10, 20


class Bin(NamedTuple):
    """Rows with similar predictions."""

    rows: int
    predicted: float
    observed: float
    lower: float
    upper: float
    """Where the observed mean should fall 95% of the time, if the predictions are right."""


class SurvivalCurve(NamedTuple):
    """The share of a group of rows that is without the event from each time on."""

    rows: int
    times: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """A figure that does not apply to the family is NaN."""

    deviance: float
    """For one row, on average. For a yes/no response it is twice the log loss."""
    predicted: float
    observed: float
    """The means over all rows."""
    slope: float
    """Of the outcome on the predictions, on the link's scale. Below 1, they are too extreme."""
    bins: tuple[Bin, ...]
    log_loss: float = math.nan
    auc: float = math.nan
    """The chance that a row with the event gets a higher probability than a row without it. For times to an
    event it is Harrell's concordance, and in matched sets the two rows are of one set."""
    brier: float = math.nan
    zeros: float = math.nan
    expected_zeros: float = math.nan
    """As shares of the rows."""
    curves: tuple[SurvivalCurve, ...] = ()
    """For times to an event, by rising predicted risk."""

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.bins, columns=list(Bin._fields))


def bins_of(
    sample: Sample, means: Floats, variances: Floats, chance_range: Callable[[float, float, Floats], Floats]
) -> tuple[Bin, ...]:
    """Of about equal size. Equal predictions stay together."""
    count, weights = max(min(_MOST_BINS, len(sample) // _ROWS_PER_BIN), 2), sample.row_weights
    codes = np.searchsorted(np.quantile(means, np.arange(1, count) / count), means)
    bins = []
    for code in np.unique(codes):
        own = codes == code
        predicted, observed, variance = (np.average(x[own], weights=weights[own]) for x in (means, sample.y, variances))
        ends = chance_range(predicted, variance, np.array([-1.96, 1.96]) / math.sqrt(weights[own].sum()))
        bins.append(Bin(int(own.sum()), float(predicted), float(observed), *ends.tolist()))
    return tuple(bins)


def calibration_slope(family: "Family", sample: Sample, eta: Floats) -> float:
    centred = eta - sample.offset - np.mean(eta - sample.offset)
    if not (np.ptp(centred) > 1e-9 and np.ptp(sample.y) > 0):
        return math.nan
    line = family.solve(sample, np.column_stack([np.ones(len(sample)), centred]))
    return math.nan if line.separated else float(line.params[1])
