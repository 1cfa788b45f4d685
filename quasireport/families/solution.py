"""The coefficients of one design on some rows, and what follows from them without any standard error."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.sample import Sample

if TYPE_CHECKING:
    from quasireport.families.family import Family


@dataclass(frozen=True, eq=False)
class Solution:
    """It asks its family for each figure, once."""

    sample: Sample
    family: "Family"
    """With its own parameters as they were fitted."""
    params: Floats
    eta: Floats
    """The linear predictor, with the logarithm of any exposure."""
    separation: Floats | None = None
    """If the likeliest coefficients are infinite, the direction in which they grow. `params` is then Firth's."""
    robustness_weights: Floats | None = None

    @property
    def separated(self) -> bool:
        return self.separation is not None

    @property
    def down_weighted(self) -> Ints:
        """The positions of the rows that count for less than half, the least first."""
        weights = np.ones(0) if self.robustness_weights is None else self.robustness_weights
        return np.argsort(weights, kind="stable")[: np.count_nonzero(weights < 0.5)]

    @cached_property
    def mean(self) -> Floats:
        """In the response's own units."""
        with np.errstate(all="ignore"):
            return self.family.mean_function(self)(self.eta)

    @cached_property
    def deviance(self) -> float:
        return float(self.family.row_losses(self.sample, self.eta).sum())

    @cached_property
    def null_deviance(self) -> float:
        return self.family.null_deviance(self.sample)

    @cached_property
    def loss(self) -> float:
        """−2 times the log-likelihood."""
        return self.family.likelihood_loss(self)

    @cached_property
    def dispersion(self) -> float:
        return self.family.dispersion(self)

    def working(self, largest: float = math.inf) -> Sample:
        return self.family.working(self, largest)
