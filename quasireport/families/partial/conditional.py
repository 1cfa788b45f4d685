"""Matched sets of cases and controls: the conditional logistic model, by its exact likelihood.

Each set has a risk of its own, which the likelihood conditions away. So the model predicts no probability, only odds
relative to another row of the same set. The intercept makes that other row one with the average of every term.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError
from quasireport.families.common.calibration import Calibration, bins_of, calibration_slope
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import LOG
from quasireport.families.common.projection import Projection
from quasireport.families.family import Residuals, Simulator
from quasireport.families.generalised.binomial import Binomial
from quasireport.families.partial.family import PartialLikelihood
from quasireport.families.partial.matched_sets import Conditional, MatchedSets
from quasireport.sample import Response, Sample, Table
from quasireport.sample.dependence import Dependence
from quasireport.sample.sample import Companion, Outcome

# statsmodels loops over the sets in Python, and beyond this many one step takes longer than a whole search.
_MOST_SETS_FOR_STATSMODELS = 200


@dataclass(frozen=True)
class ConditionalLogistic(PartialLikelihood):
    name = "conditional-logistic"
    variants = ("likelihood", "yes_no", "partial", "matched")
    link = LOG
    effect_scale = "odds_ratio"
    symbol = "OR"
    outcome_options = ("matched", "event")
    row_sandwich = False
    support = "one of two outcomes"
    unidentified = "Leave out what the sets were matched on. It may still stand in an interaction, as in x + x:age."

    # The outcome

    def read_outcome(self, table: Table, response: Response, options: Mapping[str, Any]) -> Outcome:
        if not options["matched"]:
            raise InputError("A conditional logistic model needs the matched sets. Name their column with --matched.")
        name = table.find(options["matched"])
        sets = Companion(name, self.read_companion("matched", table, name))
        return Binomial().read_outcome(table, response, options)._replace(companions={"matched": sets})

    def read_companion(self, role: str, table: Table, name: str) -> Floats:
        codes = table.levels(table.find(name)).codes
        return np.where(codes < 0, np.nan, codes)

    def supports(self, outcomes: Floats) -> Bools:
        return Binomial().supports(outcomes)

    def prepared(self, sample: Sample) -> Sample:
        """The sets become the units that stay together, and whose means least squares takes out."""
        name, codes = sample.companions["matched"]
        if option := next(iter(sample.weight_columns), "time" if sample.dependence.times is not None else None):
            raise InputError(
                f"Matched sets are compared row by row, and take no --{option.replace('_', '-')}. "
                "Drop it, and give each subject a row."
            )
        if not len(self.sets(sample).rows):
            raise InputError(f"No set of '{name}' has both outcomes, so there is nothing to compare. Check --matched.")
        sets, groups = np.unique(codes, return_inverse=True)[1], sample.dependence.groups
        if groups is not None and len(np.unique(sets * (groups.max() + 1) + groups)) > sets.max() + 1:
            raise InputError(
                f"A set of '{name}' has rows in several groups of '{sample.dependence.groups_name}'. "
                "Choose groups that hold whole sets, or drop --groups."
            )
        return replace(sample, dependence=replace(sample.dependence, sets=sets, sets_name=name))

    def outcomes(self, sample: Sample, predictions: Floats) -> tuple[Floats, Floats]:
        """Whether each row is a case, and the probability of that, given how many its set has."""
        known = np.isfinite(eta := np.log(np.clip(predictions, 1e-300, 1e300)))
        return sample.y, np.where(known, self.sets(sample).at(np.where(known, eta, 0)).expected, np.nan)

    # Fitting

    def find_sets(self, sample: Sample) -> MatchedSets:
        return MatchedSets(sample.companions["matched"].values.astype(np.int64), sample.y)

    def observations(self, sample: Sample) -> int:
        """In each set, the rows of its rarer outcome."""
        sets = self.sets(sample)
        return max(int(np.minimum(sets.cases, sets.sizes - sets.cases).sum()), 1)

    def intercept(self, likelihood: Conditional, eta: Floats) -> float:
        return -float(eta.mean())

    def intercept_errors(self, likelihood: Conditional, columns: Floats) -> tuple[Floats, Floats, float]:
        return -columns.mean(axis=0), np.zeros(len(columns)), 0.0

    def working_weights(self, likelihood: Conditional) -> Floats:
        """Each row's variance, raised by what its set's mean takes from it. For pairs that is exact."""
        sets, variances = likelihood.sets, likelihood.expected * (1 - likelihood.expected)
        own = variances[sets.rows]
        variances[sets.rows] = own / (1 - own / (sets.sums(own)[sets.owners] + 1e-300)).clip(min=0.5)
        return variances

    def proportional_hazards(self, sample: Sample, columns: Floats) -> Any:
        """With one case in a set, the likelihood is Cox's for a stratum whose rows all end at one time."""
        from statsmodels.duration.hazard_regression import PHReg

        sets = self.sets(sample)
        if sets.cases.max() > 1 or len(sets.cases) > _MOST_SETS_FOR_STATSMODELS:
            return None
        return PHReg(np.ones(len(sets.rows)), columns[sets.rows], sample.y[sets.rows], strata=sets.owners)

    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        from statsmodels.discrete.conditional_models import ConditionalLogit, ConditionalResults

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the sets that have one outcome
            model = ConditionalLogit(sample.y, basis, groups=sample.companions["matched"].values, hasconst=False)
        result = ConditionalResults(model, fit.params, fit.covariance, 1)
        sizes = self.sets(sample).sizes
        result.method, result.nobs, result.n_groups = "newton", sizes.sum(), len(sizes)
        result._group_stats = [f"{sizes.min()}", f"{sizes.max()}", f"{sizes.mean():.1f}"]
        result._cache = {}
        return result

    # Losses

    def explained(self, gain: float, sample: Sample) -> float:
        return gain / self.null_deviance(sample)

    def row_losses(self, sample: Sample, eta: Floats, baseline: Floats | None = None) -> Floats:
        """The rows of a set share its deviance."""
        sets, losses = self.sets(sample), np.zeros(len(sample))
        losses[sets.rows] = (-2 * sets.at(eta).by_set / sets.sizes)[sets.owners]
        return losses

    def prediction_errors(self, sample: Sample, eta: Floats, dispersions: Floats) -> tuple[Floats, Floats, Floats]:
        """A set's errors add up to zero, whatever the coefficients."""
        expected = self.sets(sample).at(eta).expected
        return sample.y - expected, expected * (1 - expected), np.zeros(len(sample))

    # Evidence

    def simulator(self, found: Solution, plain: Projection, dependence: Dependence) -> Simulator:
        return partial(_redrawn, found.sample, self.sets(found.sample), found.eta)

    def residuals(self, found: Solution, plain: Projection, dispersion: float) -> Residuals:
        """Quantile residuals of whether each row is a case, against the probability of that within its set."""
        chances, jitter = self.likelihood(found).expected, np.random.default_rng(0).random(len(found.eta))
        residuals = ndtri((jitter * np.where(found.sample.y > 0, chances, 1 - chances)).clip(min=1e-300))
        residuals *= 1 - 2 * found.sample.y
        return Residuals(chances, residuals, residuals)

    def calibration(self, sample: Sample, eta: Floats, dispersion: float) -> Calibration | None:
        """Of the sets that have both outcomes."""
        if not len((sets := self.sets(sample)).rows):
            return None
        rows, chances = sample.take(sets.rows), sets.at(eta).expected[sets.rows]
        return Calibration(
            deviance=float(self.row_losses(sample, eta).mean()),
            predicted=float(chances.mean()),
            observed=rows.y_mean,
            slope=calibration_slope(self, sample, eta),
            bins=bins_of(rows, chances.round(12), chances * (1 - chances), Binomial().chance_range),
            auc=_concordance(sets, eta),
        )

    def figures(self, found: Solution) -> dict[str, Any]:
        sets = self.sets(found.sample)
        return {"sets": sets.count, "compared": len(sets.sizes), "concordance": _concordance(sets, found.eta)}


def _redrawn(sample: Sample, sets: MatchedSets, eta: Floats, random: np.random.Generator) -> Sample:
    return replace(sample, y=(cases := sets.draw(eta, random)), observed=cases)


def _concordance(sets: MatchedSets, eta: Floats) -> float:
    """How often a case has a higher η than a control of its own set, from the cases' ranks. Ties count a half."""
    levels = np.unique(eta[sets.rows].round(10), return_inverse=True)[1]
    _, places, counts = np.unique(sets.owners * len(levels) + levels, return_inverse=True, return_counts=True)
    below = (counts.cumsum() - (counts + 1) / 2)[places] - sets.starts[sets.owners]
    won = below @ sets.observed[sets.rows] - sets.cases @ (sets.cases - 1) / 2
    pairs = sets.cases @ (sets.sizes - sets.cases)
    return float(won / pairs) if pairs else math.nan
