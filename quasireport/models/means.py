"""The former names of the mean function, until its last callers have moved."""

import numpy as np

from quasireport.families.means import MeanFunction as Retransformation
from quasireport.sample import Response

__all__ = ["MARGIN", "Retransformation", "floor_for"]

MARGIN = 0.05


def floor_for(response: Response, least: float) -> float:
    return least / 2 if least >= 0 and response.transform.power != 0 else -np.inf
