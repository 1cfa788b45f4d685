"""What a family owns. The later layers ask it for these, and never which family it is.

A family is a frozen dataclass, whose fields are the parameters that it has beside the coefficients: a negative
binomial's θ, say. A fit returns the family with those filled in, and they are saved with the model. An
array is held as a tuple, since families are compared and hashed.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np
from scipy.special import ndtri

from quasireport.arrays import Bools, Floats, Ints
from quasireport.families.common.calibration import Calibration
from quasireport.families.common.checks import Check, Diagnostic, Remedy, allowed_for
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import Link, MeanFunction
from quasireport.families.common.projection import Projection
from quasireport.sample import Response, Sample, Table
from quasireport.sample.dependence import Dependence
from quasireport.sample.response import read_measurement
from quasireport.sample.sample import Outcome
from quasireport.terms.design import Basis, Design

if TYPE_CHECKING:
    from quasireport.families.mixed.effects import GroupTable, LevelEffects
    from quasireport.families.mixed.family import SharedErrors

EffectScaleName = Literal["difference", "percent", "odds_ratio", "rate_ratio", "hazard_ratio", "points"]
Simulator = Callable[[np.random.Generator], Sample]
"""Gives the fitted rows with new outcomes. It can be pickled, since bootstrap replicates may run elsewhere."""


class SolvedRows(Protocol):
    """A sample that remembers its latest fits."""

    @property
    def sample(self) -> Sample: ...

    @property
    def robustness(self) -> Floats | None: ...

    @property
    def thinned(self) -> "SolvedRows": ...

    def basis(self, design: Basis) -> Floats: ...

    def projection(self, design: Basis) -> Projection: ...

    def solution(self, family: "Family", design: Basis) -> Solution: ...


class LinearPrediction(NamedTuple):
    """What a model's coefficients say of new rows. A family turns it into predictions and their intervals."""

    eta: Floats
    """With the logarithm of any exposure."""
    eta_variance: Floats
    dispersion: Floats | float
    """φ, over each row's precision weight. Under additive errors it is the variance of the error."""
    df: float
    mean: MeanFunction
    table: Table
    companions: Mapping[str, Floats]
    """The new rows, and those of their companion columns that a prediction needs."""
    basis: Sequence[Floats] = ()
    covariance: Floats | None = None
    """The rows' columns of the basis, and the covariance of their coefficients, for a family with random effects."""

    def with_confidence_interval(self, level: float) -> dict[str, Floats]:
        """Wald's, on the scale of the linear predictor."""
        eta, margin = self.eta, ndtri((1 + level) / 2) * np.sqrt(self.eta_variance)
        return {"prediction": self.mean(eta), "lower": self.mean(eta - margin), "upper": self.mean(eta + margin)}


class CheckedFit(NamedTuple):
    """What a family's checks look at."""

    solution: Solution
    design: Design
    basis: Floats
    covariance: Covariance
    dependence: Dependence

    def if_usual_errors(self, check: Diagnostic, remedy: Remedy = "none") -> Diagnostic:
        """A failure of something that only the usual standard errors assume is allowed for by any other kind."""
        return check if self.covariance.kind == "nonrobust" else allowed_for(check, remedy)


class Residuals(NamedTuple):
    """What the diagnostic plots show of each row."""

    fitted: Floats
    residual: Floats
    studentised: Floats


@dataclass(frozen=True)
class Family(ABC):
    name: ClassVar[str]
    """As `--family` takes it."""
    outcome_options: ClassVar[tuple[str, ...]] = ()
    """The options that say how to read its outcome. One that names a column gives the sample a companion."""
    needed_to_predict: ClassVar[tuple[str, ...]] = ()
    """The companions that `predict` reads from new rows. `validate` reads them all."""
    support: ClassVar[str] = "a number"
    remedy: ClassVar[str] = "For a measurement, pass --family gaussian."
    """What an outcome must be, and what to do about one that is not."""
    variants: ClassVar[tuple[str, ...]] = ()
    """The locales' tables `[as.NAME]` that reword the document for this family. A later one overrides an earlier."""
    link: ClassVar[Link | None] = None
    logs_the_mean: ClassVar[bool] = False
    """Whether the linear predictor is the logarithm of the response's mean, which nothing then bounds."""
    additive_errors: ClassVar[bool] = False
    """Whether the response is the linear predictor plus an error. It may then be transformed, each row has a residual
    on the equation's scale, and a search by least squares is exact. Other families are searched on working rows."""
    free_dispersion: ClassVar[bool] = False
    """Whether φ is estimated, as a variance is. It then scales the standard errors, and weights are precisions."""
    resists_outliers: ClassVar[bool] = False
    """Whether the fit gives each row a robustness weight, and makes no claim about the rows that it ignores."""
    criteria: ClassVar[tuple[str, ...]] = ("r2", "adj-r2", "aic", "aicc", "bic")
    """Those that its models can be ranked by."""
    row_sandwich: ClassVar[bool] = True
    """Whether it takes HC1 and HC3 standard errors."""
    spare_rows: ClassVar[int] = 0
    """How many rows a search needs for each coefficient, beyond the one that determines it."""
    probability: ClassVar[bool] = False
    """Whether a prediction lies between 0 and 1, and is shown in per cent. Its interval is then for the mean."""
    symbol: ClassVar[str] = ""
    """What the printed equation says of the response on its left side, as P does in P(y). Nothing, for its mean."""
    effect_scale: ClassVar[EffectScaleName] = "difference"
    """How a change in the linear predictor is reported. A difference may become a percentage under a transform."""
    loss: ClassVar[str]
    """What `row_losses` measures."""
    shown_loss: ClassVar[tuple[str, float]] = ("deviance", 1.0)
    """The usual measure of a mean deviance: the key of its column in the locales, and its size as a share of that."""
    parameters: ClassVar[int] = 0
    """How many it estimates beside the coefficients."""
    residual_checks: ClassVar[tuple[Check, ...]] = ("autocorrelation",)
    """The tests of least-squares residuals that also hold for its working rows."""
    remedies: ClassVar[dict[Remedy, Remedy]] = {}
    """What it advises in place of those remedies of the residual checks that it cannot follow."""

    # The outcome

    def read_outcome(self, table: Table, response: Response, options: Mapping[str, Any]) -> Outcome:
        """The response in every row of the table, and the columns that its `outcome_options` name."""
        return read_measurement(table, response)

    def new_outcomes(self, table: Table, response: Response, companions: Mapping[str, str]) -> tuple[Floats, Any]:
        """The response of new rows, as a sample holds it, and which cells hold something else. None stands for none."""
        name = table.find(response.name)
        return response.outcomes.coded(table, name) if response.outcomes else table.numbers(name)

    def read_companion(self, role: str, table: Table, name: str) -> Floats:
        """A companion column of new rows, with NaN where it cannot be used."""
        values = table.numbers(table.find(name))[0]
        return np.where(np.isfinite(values) & (values >= 0), values, np.nan)

    def configured(self, sample: Sample, options: Mapping[str, Any]) -> Self:
        """With the fields that the options and the rows settle before any fit, such as a horizon."""
        return self

    def prepared(self, sample: Sample) -> Sample:
        """The rows of a study or of a validation as this family needs them. It refuses those that it cannot use."""
        return sample

    def outcomes(self, sample: Sample, predictions: Floats) -> tuple[Floats, Floats]:
        """What happened in each row, and what these predictions expect of it, on one scale."""
        return sample.observed, predictions

    def observations(self, sample: Sample) -> int:
        """The n of BIC and AICc."""
        return sample.effective_size

    def supports(self, outcomes: Floats) -> Bools:
        """Which outcomes are possible."""
        return np.isfinite(outcomes)

    def at_bounds(self, sample: Sample) -> tuple[Bools, Bools]:
        """The rows with the least possible outcome, and with the greatest. Only these can be separated."""
        events = sample.y > 0 if (rare := self.strata(sample)) is None else rare
        return ~events, events & bool(sample.response.outcomes)

    def strata(self, sample: Sample) -> Bools | None:
        """The rows, such as those with a rare event, that cross-validation shares out evenly among its folds."""
        return None

    def gross_outliers(self, sample: Sample) -> Ints:
        """The positions of outcomes so far off that the recommendation is chosen without them."""
        return np.empty(0, dtype=np.int64)

    # Fitting

    @abstractmethod
    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        """By statsmodels. Every figure that is shown comes from here. `near` is a solution to start from."""

    def fit_rotated(self, sample: Sample, rotated: Callable[[], Floats]) -> Fit | None:
        """The same with the usual errors, from the R factor of the columns and the response, if that is enough."""
        return None

    @property
    def plain(self) -> "Family":
        """The family that fits the same model with every row counted in full."""
        return self

    def keeps_its_weights(self, sample: Sample) -> bool:
        """Whether every reasonable model of these rows has much the same `search_weights`."""
        return False

    def search_weights(self, rows: SolvedRows, design: Basis) -> Floats | None:
        """The robustness weights under which `plain` searches for terms. None counts every row in full."""
        return None

    @abstractmethod
    def solve(self, sample: Sample, basis: Floats, near: Solution | None = None) -> Solution:
        """Quickly, for searches, bootstrap replicates and folds. `near` is a fit of the same rows to start from."""

    def estimate(self, rows: SolvedRows, design: Basis) -> Solution:
        """The same, on rows that may remember it."""
        return rows.solution(self, design)

    def working(self, found: Solution, largest: float = math.inf) -> Sample:
        """The least-squares problem that the fit solves. No row's Pearson residual counts as more than `largest`."""
        return found.sample

    @abstractmethod
    def left_out(self, found: Solution, basis: Floats) -> Floats:
        """Each row's linear predictor when it is left out of the fit."""

    @abstractmethod
    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        """A finished fit as statsmodels' own result, on the basis."""

    # Standard errors

    def errors(self, rows: SolvedRows, design: Basis) -> tuple[Covariance, float]:
        """The standard errors that suit a chosen model of independent rows, and the p of any test that decided."""
        if rows.sample.sampling_weights is not None:
            return Covariance("survey"), math.nan
        return self.formula_errors(self.estimate(rows, design), rows.basis(design)), math.nan

    def formula_errors(self, found: Solution, basis: Floats) -> Covariance:
        """Those of an analyst's own formula, if no kind was asked for and there are no sampling weights."""
        return Covariance()

    def dispersion(self, found: Solution) -> float:
        """φ, by which the variance of an outcome exceeds the family's variance function."""
        return 1.0

    def overdispersion(self, found: Solution) -> float:
        """How many times the variance that the likelihood assumes the outcomes have. QAIC divides by it."""
        return 1.0

    # Losses

    @abstractmethod
    def row_losses(self, sample: Sample, eta: Floats, baseline: Floats | None = None) -> Floats:
        """The weighted loss of each row's prediction. `baseline` has the predictions that use no predictor."""

    def loss_weights(self, sample: Sample) -> Floats:
        """What the sum of `row_losses` is divided by the sum of, for an average loss."""
        return sample.row_weights

    @abstractmethod
    def baseline(self, sample: Sample) -> float:
        """The best linear predictor that uses no predictor, without any exposure."""

    def scoring(self, found: Solution) -> "Family":
        """The family whose `row_losses` set another fit's linear predictor against those of this one."""
        return self

    def null_losses(self, sample: Sample, baseline: Floats) -> Floats:
        """Those of the predictions that use no predictor."""
        return self.row_losses(sample, baseline, baseline)

    def null_deviance(self, sample: Sample) -> float:
        """The total loss of the baseline."""
        return float(self.row_losses(sample, np.full(len(sample), self.baseline(sample)) + sample.offset).sum())

    def likelihood_loss(self, found: Solution) -> float:
        """−2 times the log-likelihood."""
        return math.nan

    def unexplained(self, found: Solution, null_deviance: float) -> float:
        """1 − R²."""
        return found.deviance / max(null_deviance, 1e-300)

    def gain(self, before: Solution, after: Solution) -> float:
        """The evidence for the second fit over the first, on the scale of a χ² statistic."""
        return before.loss - after.loss

    # Prediction

    def mean_function(self, found: Solution, *, floored: bool = False) -> MeanFunction:
        """If `floored`, a response that was never negative is never predicted below zero."""
        return MeanFunction(found.sample.response, self.link)

    @abstractmethod
    def linear_predictor(self, sample: Sample, means: Floats) -> Floats:
        """Another model's predictions on this family's scale. None is taken below what that scale can hold."""

    @abstractmethod
    def predict(self, rows: LinearPrediction, level: float) -> dict[str, Floats]:
        """`prediction`, which is `rows.mean(rows.eta)`, its interval `lower` to `upper`, and any further columns."""

    @abstractmethod
    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row: its error, the variance that is expected of that, and the slope of its prediction in η."""

    def level_shares(self, eta: Floats) -> dict[str, Floats]:
        """For a response with ordered levels, the probability of each."""
        return {}

    # Evidence

    @abstractmethod
    def simulator(self, found: Solution, plain: Projection, dependence: Dependence) -> Simulator:
        """For the bootstrap. `plain` is the same design under least squares."""

    @abstractmethod
    def residuals(self, found: Solution, plain: Projection, dispersion: float) -> Residuals:
        """`plain` is the same design on the working rows."""

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        """Those of its own assumptions, which come before its `residual_checks`."""
        return []

    def calibration(self, sample: Sample, eta: Floats, dispersion: float) -> Calibration | None:
        """Predictions against outcomes on any rows, for a family whose residuals do not show that."""
        return None

    # Random effects

    @property
    def searched_directly(self) -> bool:
        """Whether least squares on the rows themselves ranks its models. If not, it does on a fit's working rows."""
        return self.additive_errors

    @property
    def shared_errors(self) -> "SharedErrors | None":
        """The correlation that a fit gives the rows of a group. Whitened for it, they are its working rows."""
        return None

    @property
    def levels(self) -> "tuple[LevelEffects, ...]":
        """The fitted effects of the groups, the innermost first."""
        return ()

    @property
    def group_table(self) -> "GroupTable | None":
        """What a prediction needs of them."""
        return None

    def given_own_group(
        self, found: Solution, new: Sample, eta: Floats, *, floored: bool
    ) -> tuple[Floats, Floats] | None:
        """Each new row's linear predictor and prediction, from the equation and the other rows of its group."""
        return None

    # What is shown and saved

    @property
    def options(self) -> dict[str, str | None]:
        """The keywords that ask for this family."""
        return {"family": self.name, "robust": None}

    def record(self) -> dict[str, Any]:
        """As plain data. Its sentences may use the same names."""
        return {"name": self.name, **vars(self)}

    def restored(self, record: dict[str, Any]) -> Self:
        """With the parameters of a record. A damaged one raises ValueError or TypeError."""
        values: dict[str, Any] = {name: _parameter(name, record[name], like) for name, like in vars(self).items()}
        return replace(self, **values)

    def figures(self, found: Solution) -> dict[str, Any]:
        """What a saved model lists of a fit, beside the figures that every family has."""
        return {}


def _parameter(name: str, saved: Any, like: Any) -> Any:
    """Of the kind of the field's default: a positive number, a text, or a tuple of any numbers or texts."""
    if isinstance(like, tuple):
        return tuple(each if isinstance(each, str) else float(each) for each in saved)
    if isinstance(like, str):
        return str(saved)
    if not float(saved) > 0:
        raise ValueError(f"{name} is not above zero")
    return float(saved)
