"""How the predictors of the new rows differ from those that were fitted."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from quasireport.models.training import level_shares, moments
from quasireport.monitoring.new_rows import NewRows
from quasireport.monitoring.reference import ReferencePerformance

# A drift is named when it is both plain and large enough to matter: in standard deviations, or as a share of the rows.
_ALPHA, _SHIFT, _SHARE = 0.003, 0.25, 0.1


class Drift(NamedTuple):
    """A numeric predictor's mean or, for a factor, the share of the level that moved most."""

    variable: str
    level: str | None
    fitted: float
    """NaN if the saved result does not say, as is the shift."""
    new: float
    shift: float
    """In standard deviations of the fitted rows."""
    outside: int
    """Rows outside the fitted range, or with a level that was not seen."""
    drifted: bool


def measure_drift(reference: ReferencePerformance, rows: NewRows) -> Iterator[Drift]:
    sample, training = rows.sample, reference.training
    chance = 1 / sample.effective_size + 1 / reference.rows
    for column in sample.numeric:
        old, deviation = training.numeric[column.name]
        new = moments(sample, sample.columns[column.name])[0]
        shift = (new - old) / deviation if deviation > 0 else math.nan
        drifted = abs(shift) > _SHIFT and chdtrc(1, shift**2 / chance) < _ALPHA
        yield Drift(column.name, None, old, new, shift, rows.outside[column.name], bool(drifted))
    for factor in sample.factors:
        now = level_shares(sample, factor)
        then = np.array(training.shares[factor.name])
        level = int(np.argmax(np.where(np.isnan(then), now, np.abs(now - then))))
        pooled = (now * sample.size + then * reference.rows) / (sample.size + reference.rows)
        with np.errstate(all="ignore"):
            p = chdtrc(len(now) - 1, np.nansum((now - then) ** 2 / pooled) / chance)
            shift = float((now[level] - then[level]) / np.sqrt(then[level] * (1 - then[level])))
        drifted = np.abs(now - then).sum() / 2 > _SHARE and p < _ALPHA
        unseen = rows.removed.get(f"unseen level: {factor.name}", 0)
        yield Drift(factor.name, factor.levels[level], then[level], now[level], shift, unseen, bool(drifted))
