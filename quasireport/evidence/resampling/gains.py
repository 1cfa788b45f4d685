"""What acting on the rows with the highest probabilities would catch, and what it would cost."""

from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.sample import Sample


class Cutoff(NamedTuple):
    """The rows whose probability is at least `threshold`. The other figures are shares."""

    flagged: float
    threshold: float
    caught: float
    """Of all the events."""
    false_alarms: float
    """Of the flagged rows, those without the event."""


def measure_gains(sample: Sample, probabilities: Floats) -> tuple[Cutoff, ...]:
    """For each whole per cent of the rows. Rows of equal probability share their events evenly."""
    values, places = np.unique(-probabilities.round(12), return_inverse=True)
    rows, events = (np.append(0, np.bincount(places, sample.row_weights * y).cumsum()) for y in (1, sample.observed))
    if not events[-1]:
        return ()
    shares = np.arange(1, 101) / 100
    flagged = shares * rows[-1]
    caught, thresholds = np.interp(flagged, rows, events), -values[rows[1:-1].searchsorted(flagged)]
    return tuple(
        map(Cutoff._make, np.transpose([shares, thresholds, caught / events[-1], 1 - caught / flagged]).tolist())
    )
