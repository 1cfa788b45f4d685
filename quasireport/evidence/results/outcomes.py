"""How well probabilities and expected counts agree with what happened."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd


class Bin(NamedTuple):
    """Rows with similar predictions."""

    rows: int
    predicted: float
    observed: float
    lower: float
    upper: float
    """Where the observed mean should fall 95% of the time, if the predictions are right."""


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
    """The chance that a row with the event gets a higher probability than a row without it."""
    brier: float = math.nan
    zeros: float = math.nan
    expected_zeros: float = math.nan
    """As shares of the rows."""

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.bins, columns=list(Bin._fields))
