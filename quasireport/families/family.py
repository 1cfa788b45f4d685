"""What a family offers."""

from typing import Protocol

from quasireport.arrays import Floats
from quasireport.families.covariance import Covariance
from quasireport.families.fit import Fit
from quasireport.families.projection import Projection
from quasireport.sample import Sample


class Family(Protocol):
    @property
    def name(self) -> str:
        """Of the response's distribution."""

    @property
    def loss(self) -> str:
        """What `losses` measures."""

    def fit(self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool) -> Fit:
        """By statsmodels. Every figure that is shown comes from here."""

    def estimate(self, sample: Sample, plain: Projection) -> tuple[Floats, Floats | None]:
        """For resampling: the coefficients and any robustness weights, given the design's least-squares fit."""

    def baseline(self, sample: Sample) -> float:
        """The best prediction that uses no predictor."""

    def losses(self, errors: Floats, baseline_errors: Floats) -> Floats:
        """What each weighted error on a held-out row costs."""
