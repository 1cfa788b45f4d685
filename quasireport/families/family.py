"""What a family offers. Later layers ask it for these, and never which family it is."""

from typing import NamedTuple, Protocol

from quasireport.arrays import Floats
from quasireport.families.covariance import Covariance
from quasireport.families.distributions import Distribution
from quasireport.families.fit import Fit
from quasireport.families.likelihood import Solution
from quasireport.families.projection import Projection
from quasireport.sample import Sample
from quasireport.terms.design import Basis


class SolvedRows(Protocol):
    """A sample that remembers its latest fits."""

    @property
    def sample(self) -> Sample: ...

    @property
    def thinned(self) -> "SolvedRows": ...

    def basis(self, design: Basis) -> Floats: ...

    def projection(self, design: Basis) -> Projection: ...

    def solution(self, distribution: Distribution, design: Basis) -> Solution: ...


class QuickFit(NamedTuple):
    """The parts of a `Fit` that a draw or a fold needs."""

    params: Floats
    trust: Floats | None = None
    solution: Solution | None = None


class Family(Protocol):
    @property
    def name(self) -> str:
        """Of the response's distribution."""

    @property
    def loss(self) -> str:
        """What `losses` measures."""

    @property
    def likelihood(self) -> Distribution | None:
        """What a search ranks models by. None for least squares, under any weights."""

    def fit(self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool) -> Fit:
        """By statsmodels. Every figure that is shown comes from here."""

    def errors(self, rows: SolvedRows, design: Basis) -> tuple[Covariance, float]:
        """The standard errors that suit these independent rows, and the p of any test that decided."""

    def estimate(self, rows: SolvedRows, design: Basis) -> QuickFit:
        """For resampling."""

    def baseline(self, sample: Sample) -> float:
        """The best prediction that uses no predictor."""

    def losses(self, errors: Floats, baseline_errors: Floats) -> Floats:
        """What each weighted error on a held-out row costs."""
