"""Yes/no responses: logistic regression."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quasireport.arrays import Bools, Floats
from quasireport.families.common.checks import Diagnostic, events_per_coefficient
from quasireport.families.common.fit import Solution
from quasireport.families.common.means import LOGIT
from quasireport.families.family import CheckedFit
from quasireport.families.generalised.family import Generalised, softplus
from quasireport.sample import Response, Sample, Table
from quasireport.sample.outcomes import find_outcomes
from quasireport.sample.sample import Outcome


@dataclass(frozen=True)
class Logistic(Generalised):
    """What yes/no responses and shares have in common: η = ln(μ / (1 − μ)), and a variance of μ (1 − μ)."""

    link = LOGIT
    probability = True

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (softplus(eta) - y * eta)

    def starting_means(self, sample: Sample) -> Floats:
        return (sample.y + 0.5) / 2

    def firth(self, y: Floats, weights: Floats, leverage: Floats) -> tuple[Floats, Floats]:
        """A row gains half its leverage of each outcome."""
        return (weights * y + leverage / 2) / (weights + leverage), weights + leverage

    def for_statsmodels(self, families: Any) -> Any:
        return families.Binomial()

    def chance_range(self, mean: float, variance: float, margins: Floats) -> Floats:
        """On the arcsine scale."""
        return np.sin(np.clip(math.asin(math.sqrt(mean)) + margins / 2, 0, math.pi / 2)) ** 2


@dataclass(frozen=True)
class Binomial(Logistic):
    """One trial a row."""

    name = "binomial"
    variants = ("likelihood", "yes_no")
    symbol = "P"
    effect_scale = "odds_ratio"
    shown_loss = ("log_loss", 0.5)
    support = "one of two outcomes"
    outcome_options = ("event",)

    def read_outcome(self, table: Table, response: Response, options: Mapping[str, Any]) -> Outcome:
        """Unless this family was asked for, a response with more than two values is read as numbers."""
        outcomes = find_outcomes(table, response.name, options["event"], required=options["family"] is not None)
        if outcomes is None:
            return super().read_outcome(table, response, options)
        return Outcome(replace(response, outcomes=outcomes), outcomes.coded(table, response.name)[0])

    def supports(self, outcomes: Floats) -> Bools:
        return (outcomes == 0) | (outcomes == 1)

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> Any:
        from scipy.stats import bernoulli

        return bernoulli(mean)

    def draw(self, law: Any, random: np.random.Generator) -> Floats:
        return random.random(len(chances := law.args[0])) < chances

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        return [check_rarer_outcome(fit.solution), *super().checks(fit)]

    def calibration_figures(self, sample: Sample, eta: Floats, dispersion: float) -> dict[str, float]:
        y, weights = sample.y, sample.row_weights
        return {
            "log_loss": float(np.average(self.deviances(y, eta), weights=weights)) / 2,
            "auc": _auc(y, eta, weights),
            "brier": float(np.average((y - self.mean(eta)) ** 2, weights=weights)),
        }


def check_rarer_outcome(found: Solution) -> Diagnostic:
    rarer = found.sample.row_weights.sum() * min(found.sample.y_mean, 1 - found.sample.y_mean)
    return events_per_coefficient(rarer, len(found.params) - 1)


def _auc(y: Floats, eta: Floats, weights: Floats) -> float:
    """Ties count a half."""
    ranks = np.unique(eta.round(10), return_inverse=True)[1]
    events, others = np.bincount(ranks, weights * y), np.bincount(ranks, weights * (1 - y))
    pairs = events.sum() * others.sum()
    return float(events @ (others.cumsum() - others / 2) / pairs) if pairs else math.nan
