"""What the families that rest on a partial likelihood share: Cox's model, and the conditional logistic one.

Such a likelihood sets a row against the others of its set, and so says nothing of an intercept. The design keeps one
all the same. It is worked out from the other coefficients, and gives the linear predictor the level at which it
predicts.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy.linalg import block_diag

from quasireport.arrays import Bools, Floats, sums_by
from quasireport.errors import InputError
from quasireport.families.common.checks import Diagnostic, events_per_coefficient
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import Link
from quasireport.families.common.solving import ROUGH, fine, leverages, step_size, working_rows
from quasireport.families.family import CheckedFit, Family, LinearPrediction
from quasireport.families.partial.matched_sets import MatchedSets
from quasireport.families.partial.risk_sets import RiskSets
from quasireport.sample import Sample

Sets = RiskSets | MatchedSets
_SETS: WeakKeyDictionary[Sample, Sets] = WeakKeyDictionary()

_MOST_STEPS, _MOST_HALVINGS = 60, 30
# For each event. A ridge this small gives a redundant column, such as a level that a fold lacks, no coefficient.
_RIDGE = 1e-12
# For each event. A smaller rise in the log-likelihood is none.
_FLAT = 1e-9


@dataclass(frozen=True)
class PartialLikelihood(Family):
    """Under separation, a prior that is worth one event keeps the estimates finite."""

    link: ClassVar[Link]
    unidentified: ClassVar[str]
    """What to do about a term whose effect cannot be estimated."""

    loss = "deviance"
    parameters = -1  # the likelihood does not estimate the intercept
    residual_checks = ()

    @abstractmethod
    def find_sets(self, sample: Sample) -> Sets:
        """The sets of rows within which the likelihood compares."""

    def sets(self, sample: Sample) -> Any:
        """The same, kept for as long as the sample is."""
        if sample not in _SETS:
            _SETS[sample] = self.find_sets(sample)
        return _SETS[sample]

    @abstractmethod
    def intercept(self, likelihood: Any, eta: Floats) -> float:
        """What to add to a linear predictor that has none."""

    @abstractmethod
    def intercept_errors(self, likelihood: Any, columns: Floats) -> tuple[Floats, Floats, float]:
        """Its gradient in the coefficients and, with those held, each row's influence on it and its variance."""

    @abstractmethod
    def working_weights(self, likelihood: Any) -> Floats:
        """Weights under which least squares has about the likelihood's information."""

    @abstractmethod
    def proportional_hazards(self, sample: Sample, columns: Floats) -> Any:
        """statsmodels' `PHReg` of these rows, or None if it has another likelihood or would be slow."""

    def likelihood(self, found: Solution) -> Any:
        return self.sets(found.sample).at(found.eta)

    def observations(self, sample: Sample) -> int:
        """The events, as in R."""
        sets = self.sets(sample)
        events = sets.observed @ (sets.weights if sample.multiplicity is None else sample.multiplicity)
        return max(round(float(events)), 2)

    def strata(self, sample: Sample) -> Bools:
        return self.sets(sample).observed > 0

    # Fitting

    def solve(self, sample: Sample, basis: Floats, near: Solution | None = None, tolerance: float = ROUGH) -> Solution:
        sets, columns = self.sets(sample), np.ascontiguousarray(basis[:, 1:])
        start = _start(sets, columns, near.eta) if near and not near.separated else np.zeros(columns.shape[1])
        slopes, direction = _maximise(sets, columns, start, tolerance)
        if direction is not None and start.any():  # a start from another model can be so far off that rows vanish
            return self.solve(sample, basis, None, tolerance)
        if direction is not None:
            slopes = _maximise(sets, columns, start, tolerance, _prior(sets, columns))[0]
            direction = np.r_[0, direction]
        return replace(self._with_intercept(sample, columns, slopes), separation=direction)

    def _with_intercept(self, sample: Sample, columns: Floats, slopes: Floats) -> Solution:
        intercept = self.intercept(self.sets(sample).at(eta := columns @ slopes), eta)
        return Solution(sample, self, np.append(intercept, slopes), eta + intercept)

    def _information(self, found: Solution, columns: Floats) -> Floats:
        prior = _prior(self.sets(found.sample), columns) if found.separated else 0.0
        return self.likelihood(found).information(columns) + prior

    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        if not intercept:
            raise InputError(f"The {self.name} family has no intercept to remove. Drop the 0 or -1 from the formula.")
        columns, sets = basis[:, 1:], self.sets(sample)
        self.require_information(sample, columns)
        found = self.solve(sample, basis, near, fine(sample))
        if columns.size and not found.separated and (model := self.proportional_hazards(sample, columns)):
            slopes = found.params[1:]
            bread = np.linalg.inv(-model.hessian(slopes))
            found = self._with_intercept(sample, columns, slopes + bread @ model.score(slopes))
        else:
            bread = np.linalg.inv(self._information(found, columns))
        count, events = columns.shape[1], self.observations(sample)
        unexplained, spare = found.deviance / found.null_deviance, sample.size - basis.shape[1]
        gain = 2 * (self.likelihood(found).log_likelihood - sets.at(0 * found.eta).log_likelihood)
        return Fit(
            params=found.params,
            covariance=self._covariance(found, basis, bread, covariance),
            df_resid=float(spare),
            df_inference=covariance.degrees_of_freedom(sample, count, math.inf),
            variance=1.0,
            rss=found.deviance,
            tss=found.null_deviance,
            r2=max(1 - unexplained, 0.0),
            adj_r2=self.explained(gain - count, sample),
            aic=found.loss + 2 * count,
            bic=found.loss + math.log(events) * count,
            solution=found,
        )

    @abstractmethod
    def explained(self, gain: float, sample: Sample) -> float:
        """The R² of a model with this likelihood-ratio statistic."""

    def require_information(self, sample: Sample, columns: Floats) -> None:
        sets = self.sets(sample)
        sizes = np.linalg.eigvalsh(sets.at(np.zeros(len(sample))).information(columns))
        if not sizes.min(initial=math.inf) > 10 * _RIDGE * (sets.weights @ sets.observed):
            raise InputError(
                f"A term does not vary among the rows that the {self.name} family compares, or other terms determine "
                f"it there, so its effect cannot be estimated. {self.unidentified}"
            )

    def _covariance(self, found: Solution, basis: Floats, bread: Floats, covariance: Covariance) -> Floats:
        """Of the intercept and the other coefficients together."""
        likelihood, columns = self.likelihood(found), basis[:, 1:]
        gradient, influence, variance = self.intercept_errors(likelihood, columns)
        moves = np.eye(basis.shape[1])
        moves[0, 1:] = gradient
        usual = block_diag(variance, bread) if columns.size else np.array([[variance]])
        if covariance.kind == "nonrobust":
            return moves @ usual @ moves.T
        leverage = leverages(basis, found.working().row_weights).clip(max=0.9) if covariance.kind == "HC3" else 0.0
        influences = np.column_stack([influence, likelihood.scores(columns) @ bread])
        sandwich = covariance.sandwich(found.sample, influences, np.eye(len(moves)), leverage)
        # A sandwich sees no error in rows whose outcome is certain, so the usual variance in that direction is added.
        if found.separation is not None:
            pull = np.linalg.solve(bread, direction := found.separation[1:])
            sandwich[1:, 1:] += np.outer(direction, direction) / (direction @ pull)
        return moves @ sandwich @ moves.T

    def working(self, found: Solution, largest: float = math.inf) -> Sample:
        likelihood = self.likelihood(found)
        scores = likelihood.sets.observed - likelihood.expected
        return working_rows(found, scores, np.maximum(self.working_weights(likelihood), 1e-12), largest)

    def left_out(self, found: Solution, basis: Floats) -> Floats:
        """After one step of Newton's method."""
        columns = basis[:, 1:] - basis[:, 1:].mean(axis=0)
        moves = self.likelihood(found).scores(columns) @ np.linalg.pinv(self._information(found, columns))
        if (sets := found.sample.dependence.sets) is not None:
            moves = sums_by(sets, moves)[sets]
        return found.eta - np.einsum("ij,ij->i", columns, moves)

    def formula_errors(self, found: Solution, basis: Floats) -> Covariance:
        return Covariance("nonrobust" if np.allclose(found.sample.precisions, 1) else "HC1")

    # Losses and prediction

    def baseline(self, sample: Sample) -> float:
        return 0.0

    def likelihood_loss(self, found: Solution) -> float:
        return -2 * self.likelihood(found).log_likelihood

    def linear_predictor(self, sample: Sample, means: Floats) -> Floats:
        return self.link.of(means)

    def predict(self, rows: LinearPrediction, level: float) -> dict[str, Floats]:
        return rows.with_confidence_interval(level)

    # Evidence

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        return [events_per_coefficient(self.observations(fit.solution.sample), fit.basis.shape[1] - 1)]


def _prior(sets: Sets, columns: Floats) -> Floats:
    """The precision of the unit-information prior: what one event says of the coefficients where they are zero."""
    return sets.at(np.zeros(len(columns))).information(columns) / (sets.weights @ sets.observed)


def _solved(sets: Sets, information: Floats, right: Floats) -> Floats:
    ridge = _RIDGE * (sets.weights @ sets.observed + 1) + 1e-13 * information.diagonal()
    return np.asarray(np.linalg.solve(information + np.diag(ridge), right), np.float64)


def _start(sets: Sets, columns: Floats, eta: Floats) -> Floats:
    """One step of Newton's method from another model's linear predictor."""
    likelihood = sets.at(eta)
    information = likelihood.information(np.column_stack([columns, eta - eta.mean()]))
    gradient = (sets.weights * (sets.observed - likelihood.expected)) @ columns
    return _solved(sets, information[:-1, :-1], information[:-1, -1] + gradient)


def _maximise(
    sets: Sets, columns: Floats, slopes: Floats, tolerance: float, prior: Floats | None = None
) -> tuple[Floats, Floats | None]:
    """By Newton's method. If the likeliest coefficients are infinite, also the direction in which they grow."""
    prior = np.zeros((len(slopes),) * 2) if prior is None else prior
    likelihood, events = sets.at(columns @ slopes), sets.weights @ sets.observed
    information, size = prior, math.inf
    for _ in range(_MOST_STEPS):
        gradient = (sets.weights * (sets.observed - likelihood.expected)) @ columns - prior @ slopes
        # The information is most of a step's work, and a short step hardly changes it.
        if not tolerance <= size < 20 * tolerance:
            information = likelihood.information(columns) + prior
        step = _solved(sets, information, gradient)
        eta, move = columns @ slopes, columns @ step
        size = step_size(move - move.mean(), eta - eta.mean())
        flat = not step @ gradient > _FLAT * events
        if size < tolerance or (flat and size < ROUGH):
            return slopes + step, None
        if flat:
            break
        before = likelihood.log_likelihood - slopes @ prior @ slopes / 2
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            likelihood, trial = sets.at(eta + share * move), slopes + share * step
            if likelihood.log_likelihood - trial @ prior @ trial / 2 >= before:
                break
        slopes = trial
    return slopes, step
