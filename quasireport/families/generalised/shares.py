"""Shares from 0 to 1, with the logit link: events out of trials, and shares that have no trials behind them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, entr, gammaln

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError
from quasireport.families.common.checks import FEWEST_DF, LEVEL, THRESHOLDS, Diagnostic, judged, skipped
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Solution
from quasireport.families.common.projection import Projection
from quasireport.families.family import CheckedFit, Residuals
from quasireport.families.generalised.binomial import Binomial, Logistic, check_rarer_outcome
from quasireport.sample import Response, Sample, Table
from quasireport.sample.outcomes import listed_rows, not_counts
from quasireport.sample.preparing import weights_column
from quasireport.sample.response import read_measurement
from quasireport.sample.roles import read_numbers
from quasireport.sample.sample import Companion, Outcome

# A Beta distribution needs a variance below that of a single trial.
_MOST_VARIANCE = 0.999


@dataclass(frozen=True)
class Proportion(Logistic):
    """What the two have in common: a variance of φ μ (1 − μ), over the row's precision."""

    def supports(self, outcomes: Floats) -> Bools:
        return (outcomes >= 0) & (outcomes <= 1)

    def at_bounds(self, sample: Sample) -> tuple[Bools, Bools]:
        return sample.y == 0, sample.y == 1

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return np.maximum(super().deviances(y, eta) - 2 * (entr(y) + entr(1 - y)), 0)

    def residuals(self, found: Solution, plain: Projection, dispersion: float) -> Residuals:
        """Deviance residuals, which unlike quantile residuals need no more of a distribution than its variance."""
        y, precisions = found.sample.y, found.sample.precisions
        residuals = np.sign(y - found.mean) * np.sqrt(precisions * self.deviances(y, found.eta) / dispersion)
        return Residuals(found.mean, residuals, residuals)

    def chance_range(self, mean: float, variance: float, margins: Floats) -> Floats:
        return super().chance_range(mean, variance, margins * math.sqrt(variance / max(mean * (1 - mean), 1e-300)))


@dataclass(frozen=True)
class Fractional(Proportion):
    """Papke and Wooldridge's fractional logit. It claims only the mean, so its standard errors are a sandwich."""

    name = "fractional"
    variants = ("likelihood", "share", "fractional")
    effect_scale = "points"
    support = "a share from 0 to 1"
    remedy = "For a percentage, divide by 100 with --derive; for a count of events, give its --trials."
    free_dispersion = True
    parameters = 1

    def likelihood_loss(self, found: Solution) -> float:
        """Nelder and Pregibon's extended quasi-likelihood, less what is the same for all models of these rows."""
        rows = found.sample.effective_size
        return rows * math.log(max(found.deviance, 1e-300) / rows)

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> Any:
        from scipy.stats import beta

        mean = mean.clip(1e-12, 1 - 1e-12)
        size = 1 / (1 + excess / self.variance(mean)).clip(1e-12, _MOST_VARIANCE) - 1
        return beta(size * mean, size * (1 - mean))

    def misstates_variance(self, found: Solution, basis: Floats) -> bool:
        return True


class _ShareOfTrials(NamedTuple):
    """As much of SciPy's interface to a distribution as the bootstrap needs."""

    trials: Floats
    chances: Floats

    def rvs(self, random_state: np.random.Generator) -> Floats:
        return random_state.binomial(self.trials.astype(np.int64), self.chances) / self.trials

    def ppf(self, shares: Floats) -> Floats:
        from scipy.stats import binom

        return binom.ppf(shares, self.trials, self.chances) / self.trials


@dataclass(frozen=True)
class Trials(Proportion):
    """The sample holds each row's share of events, and its trials as its precision, as R's glm does."""

    name = Binomial.name
    variants = ("likelihood", "share", "trials")
    symbol = "P"
    effect_scale = "odds_ratio"
    outcome_options = ("trials",)
    support = "a count of events out of its trials"
    remedy = "Name a column on the left of a formula, and make it with --derive if need be."

    def read_outcome(self, table: Table, response: Response, options: Mapping[str, Any]) -> Outcome:
        """A row with no trials says nothing, and is removed as if they were missing."""
        events = read_measurement(table, response).observed
        trials = read_numbers(table, name := weights_column(table, options["trials"]), "number of trials")
        known = np.isfinite(events + trials)
        if (bad := known & (not_counts(events) | not_counts(trials) | (events > trials))).any():
            raise InputError(
                f"'{response.name}' must count events out of '{name}', in whole numbers, and is {events[bad][0]:g} "
                f"out of {trials[bad][0]:g} ({listed_rows(table.row_numbers[bad])}). Correct it or, if it is a share, "
                "make the count with --derive."
            )
        trials = np.where(trials == 0, np.nan, trials)
        shares = events / np.where(known & (trials > 0), trials, 1)
        return Outcome(response, shares, {"trials": Companion(name, trials)})

    def new_outcomes(self, table: Table, response: Response, companions: Mapping[str, str]) -> tuple[Floats, Any]:
        events, strays = table.numbers(table.find(response.name))
        return events / np.nan_to_num(self.read_companion("trials", table, companions["trials"]), nan=1), strays

    def read_companion(self, role: str, table: Table, name: str) -> Floats:
        trials = super().read_companion(role, table, name)
        return np.where(trials > 0, trials, np.nan)

    def prepared(self, sample: Sample) -> Sample:
        if sample.weights_name:
            raise InputError("The trials say how precise each row is. Drop --weights, or pass --sampling-weights.")
        return sample.weighted_by(sample.companions["trials"].values)

    def starting_means(self, sample: Sample) -> Floats:
        return (sample.precisions * sample.y + 0.5) / (sample.precisions + 1)

    def likelihood_loss(self, found: Solution) -> float:
        y, trials = found.sample.y, found.sample.precisions
        ways = gammaln(trials + 1) - gammaln(trials * y + 1) - gammaln(trials * (1 - y) + 1)
        return found.deviance - 2 * found.sample.total(ways - trials * (entr(y) + entr(1 - y)))

    def fitted_law(self, found: Solution) -> Any:
        """Overdispersed trials vary as fewer independent ones would."""
        return _ShareOfTrials((found.sample.precisions / found.dispersion).round().clip(min=1), self.mean(found.eta))

    def dispersion(self, found: Solution) -> float:
        return self.overdispersion(found)

    def overdispersion(self, found: Solution) -> float:
        return max(self.pearson_dispersion(found), 1.0)

    def formula_errors(self, found: Solution, basis: Floats) -> Covariance:
        """Overdispersion multiplies the usual covariance, which few rows estimate better than a sandwich. But one
        factor will not do if the rows with many trials, which decide the fit, have more than their share of it."""
        sample = found.sample
        if not self._overdispersion_check(found).p < LEVEL:
            return Covariance()
        squares = sample.precisions * self.pearson(found) ** 2
        uneven = np.average(squares, weights=sample.weights) > THRESHOLDS["overdispersion"] * sample.average(squares)
        return super().formula_errors(found, basis) if uneven else Covariance("quasi")

    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        return super().prediction_errors(sample, eta, dispersions / sample.precisions)

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        spread = fit.if_usual_errors(self._overdispersion_check(fit.solution))
        return [spread, check_rarer_outcome(fit.solution), *super().checks(fit)]

    def _overdispersion_check(self, found: Solution) -> Diagnostic:
        """Pearson's χ² with Farrington's correction, by which it holds for few trials too. One trial adds nothing."""
        sample, mean = found.sample, self.mean(found.eta).clip(1e-12, 1 - 1e-12)
        squares = (sample.y - mean) * (sample.precisions * (sample.y - mean) - (1 - 2 * mean)) / self.variance(mean)
        statistic = max(sample.total(squares - 1 / sample.precisions), 0.0)
        df = sample.total(1 - 1 / sample.precisions) * (1 - len(found.params) / sample.effective_size)
        if df < FEWEST_DF / 4:
            return skipped("overdispersion", "too_few_rows")
        size = self.pearson_dispersion(found)
        return judged("overdispersion", statistic, (round(df),), chdtrc(df, statistic), size, "use_quasi")

    def record(self) -> dict[str, Any]:
        return super().record() | {"given": self.outcome_options}
