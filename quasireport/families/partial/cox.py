"""Times to an event, some of them censored: Cox's proportional hazards model, with Efron's rule for ties.

The intercept is the logarithm of the baseline's cumulative hazard by the horizon. So exp(η) is a row's cumulative
hazard by then, and its risk of the event is 1 − exp(−exp(η)).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import ndtri

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError
from quasireport.families.common.calibration import Calibration, calibration_slope
from quasireport.families.common.checks import Diagnostic
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import Link
from quasireport.families.common.projection import Projection
from quasireport.families.family import CheckedFit, Residuals, Simulator
from quasireport.families.partial import survival
from quasireport.families.partial.family import PartialLikelihood
from quasireport.families.partial.risk_sets import Hazards, RiskSets
from quasireport.sample import Response, Sample, Table
from quasireport.sample.dependence import Dependence
from quasireport.sample.outcomes import Status
from quasireport.sample.sample import Companion, Outcome

# statsmodels loops over the event times in Python, and beyond this many one step takes longer than a whole search.
_MOST_TIMES_FOR_STATSMODELS = 300
_CONCORDANCES: WeakKeyDictionary[Solution, float] = WeakKeyDictionary()


def _log_hazard(risk: Floats) -> Floats:
    return np.log(-np.log1p(-np.clip(risk, 1e-300, 1 - 1e-16)))


def _risk(eta: Floats) -> Floats:
    return 1 - np.exp(-np.exp(eta))


def _risk_slope(risk: Floats) -> Floats:
    return (1 - risk) * np.exp(_log_hazard(risk))


@dataclass(frozen=True)
class Cox(PartialLikelihood):
    horizon: float = 1.0
    event: str = ""
    censored: tuple[str, ...] = ()
    """The values of the status that mean the event, and that do not."""

    name = "cox"
    variants = ("likelihood", "partial", "censored")
    link = Link("cloglog", _log_hazard, _risk, _risk_slope)
    effect_scale = "hazard_ratio"
    probability = True
    symbol = "P"
    shown_loss = ("unexplained", 1.0)
    outcome_options = ("status", "event", "horizon")
    support = "a time from 0"
    remedy = "Give the time since the start of follow-up."
    unidentified = "Leave out the rows that were censored before the first event, or merge their level with another."

    # The outcome

    def read_outcome(self, table: Table, response: Response, options: Mapping[str, Any]) -> Outcome:
        if not options["status"]:
            raise InputError(
                f"A Cox model needs to know which times of '{response.name}' ended in the event. Name that column "
                "with --status. If they all did, pass --derive ended=1 --status ended."
            )
        name = table.find(options["status"])
        status = Companion(name, Status.of(table, name, options["event"]).coded(table, name))
        return super().read_outcome(table, response, options)._replace(companions={"status": status})

    def read_companion(self, role: str, table: Table, name: str) -> Floats:
        return Status(self.event, self.censored).coded(table, table.find(name))

    def supports(self, outcomes: Floats) -> Bools:
        return outcomes >= 0

    def configured(self, sample: Sample, options: Mapping[str, Any]) -> Self:
        """The horizon is by default the median time, or that of the events if it is later, cut to two digits."""
        name, sets = sample.companions["status"].name, self.sets(sample)
        status = Status.of(sample.table.filtered(), name, options["event"])
        if sets.observed.sum() < 2 or not sets.times[-1] > 0:
            raise InputError(
                f"'{name}' is '{status.event}' in {sets.observed.sum():.0f} of the rows used, and a Cox model needs "
                "two events after time 0. Name the event with --event, or add rows."
            )
        first, last, horizon = sets.times[sets.times > 0][0], sample.y.max(), options["horizon"]
        if horizon is None:
            usual = max(sample.median_response, sample.take(np.flatnonzero(sets.observed)).median_response, first)
            unit = 10.0 ** (math.floor(math.log10(usual)) - 1)
            horizon = rounded if (rounded := float(f"{math.floor(usual / unit + 1e-9) * unit:.2g}")) >= first else usual
        if not first <= horizon <= last:
            raise InputError(
                f"The horizon must lie between the first event and the end of follow-up, which are at {first:g} and "
                f"{last:g} in the units of '{sample.response.name}', and is {horizon:g}. Choose another --horizon."
            )
        return replace(self, horizon=float(horizon), **status._asdict())

    def outcomes(self, sample: Sample, predictions: Floats) -> tuple[Floats, Floats]:
        """A row that was censored before the horizon has no outcome there, so every row has a pseudo-value."""
        return self.sets(sample).pseudo_values(self.horizon), predictions

    def prepared(self, sample: Sample) -> Sample:
        if self.event and sample.y.max() < self.horizon:
            raise InputError(
                f"Follow-up in these rows ends at {sample.y.max():g}, so they cannot test a risk by {self.horizon:g}. "
                "Wait for longer follow-up, or fit the model again with a shorter --horizon."
            )
        return sample

    # Fitting

    def find_sets(self, sample: Sample) -> RiskSets:
        return RiskSets(sample.y, sample.companions["status"].values, sample.row_weights, sample.frequencies)

    def _passed(self, sets: RiskSets) -> int:
        """The event times up to the horizon. Rows that have none so early, as a fold may, count their first."""
        if not len(sets.times):
            raise InputError("None of these rows has the event. Add rows that have it.")
        return max(sets.passed(self.horizon), 1)

    def intercept(self, likelihood: Hazards, eta: Floats) -> float:
        return float(likelihood.baseline[self._passed(likelihood.sets) - 1])

    def intercept_errors(self, likelihood: Hazards, columns: Floats) -> tuple[Floats, Floats, float]:
        return likelihood.baseline_errors(columns, self._passed(likelihood.sets))

    def working_weights(self, likelihood: Hazards) -> Floats:
        """The expected events alone would give an early event an endless residual. With a third of the observed ones,
        the squared residuals of a group of rows also follow its deviance to the third order."""
        return (2 * likelihood.expected + likelihood.sets.observed) / 3

    def proportional_hazards(self, sample: Sample, columns: Floats) -> Any:
        quick = len(self.sets(sample).times) <= _MOST_TIMES_FOR_STATSMODELS
        return self._statsmodels(sample, columns) if quick and sample.weights is None else None

    def _statsmodels(self, sample: Sample, columns: Floats) -> Any:
        from statsmodels.duration.hazard_regression import PHReg

        return PHReg(sample.y, columns, self.sets(sample).observed, ties="efron")

    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        """`predict(pred_type="lhr")` gives η. It takes no weights, so its residuals and baseline ignore any."""
        from statsmodels.duration.hazard_regression import PHRegResults

        result = PHRegResults(self._statsmodels(sample, basis), fit.params, fit.covariance)
        result.model.groups, result._cache = None, {"llf": len(fit.params) - 1 - fit.aic / 2}
        return result

    # Losses

    def explained(self, gain: float, sample: Sample) -> float:
        """O'Quigley, Xu and Stare's explained randomness (2005). Unlike a share of the deviance, it does not fall as
        the risk sets grow."""
        return -math.expm1(-gain / self.sets(sample).events.sum())

    def row_losses(self, sample: Sample, eta: Floats, baseline: Floats | None = None) -> Floats:
        """They add up to the events times 1 − R², and each has its row's share in that, to the first order."""
        sets = self.sets(sample)
        if not len(sets.times):
            return np.zeros(len(sample))
        gains, events = 2 * (sets.at(eta).contributions - sets.null_contributions), self.loss_weights(sample)
        each = max(gains.sum() / events.sum(), -50.0)
        return (events * (1 + each) - gains) * math.exp(-each)

    def loss_weights(self, sample: Sample) -> Floats:
        return sample.row_weights * self.sets(sample).observed

    def null_deviance(self, sample: Sample) -> float:
        return float(self.loss_weights(sample).sum()) or math.nan

    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        """Censoring makes pseudo-values vary more than outcomes would, by as much in every row."""
        observed, risk = self.outcomes(sample, _risk(eta))
        overall = np.average(observed, weights=sample.weights)
        spread = np.average((observed - overall) ** 2, weights=sample.weights)
        return observed - risk, risk * (1 - risk) + max(spread - overall * (1 - overall), 0), _risk_slope(risk)

    # Evidence

    def simulator(self, found: Solution, plain: Projection, dependence: Dependence) -> Simulator:
        return survival.CensoredBootstrap.of(found, self.likelihood(found), dependence)

    def residuals(self, found: Solution, plain: Projection, dispersion: float) -> Residuals:
        """Quantile residuals, positive for an early event. A censored row is given a random rest of its time."""
        likelihood, rest = self.likelihood(found), np.random.default_rng(0).exponential(size=len(found.eta))
        hazards = likelihood.expected + rest * (1 - likelihood.sets.observed)
        residuals = ndtri(np.exp(-hazards).clip(1e-300, 1 - 1e-16))
        return Residuals(found.mean, residuals, residuals)

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        found = fit.solution
        hazards = survival.check_proportional_hazards(found, self.likelihood(found), fit.design, fit.dependence)
        at_horizon = survival.check_calibration(found.sample, found.mean, self.horizon, fit.dependence)
        return [hazards, *super().checks(fit), at_horizon]

    def calibration(self, sample: Sample, eta: Floats, dispersion: float) -> Calibration | None:
        if not len((sets := self.sets(sample)).times):
            return None
        return Calibration(
            deviance=math.nan,
            predicted=float(np.average(risks := _risk(eta), weights=sample.weights)),
            observed=sets.risk_by(self.horizon)[0],
            slope=calibration_slope(self, sample, eta),
            bins=survival.bins_at(sample, risks, self.horizon),
            auc=sets.concordance(eta),
            curves=survival.curves_by_risk(sample, risks),
        )

    @property
    def options(self) -> dict[str, Any]:
        return super().options | ({"event": self.event, "horizon": self.horizon} if self.event else {})

    def figures(self, found: Solution) -> dict[str, Any]:
        sets, sample = self.sets(found.sample), found.sample
        events = int(sets.observed.sum() if sample.frequencies is None else sets.observed @ sample.frequencies)
        return {**vars(self), "events": events, "concordance": _concordance(found, sets)}


def _concordance(found: Solution, sets: RiskSets) -> float:
    """A document asks for it several times, and it takes many passes over the rows."""
    if found not in _CONCORDANCES:
        _CONCORDANCES[found] = sets.concordance(found.eta)
    return _CONCORDANCES[found]
