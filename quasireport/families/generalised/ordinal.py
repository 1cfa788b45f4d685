"""Ordered levels, such as ratings: the proportional-odds model, as in R's polr."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, expit

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError, quoted
from quasireport.families.common.checks import Diagnostic, judged, skipped
from quasireport.families.common.covariance import Covariance, at_least
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import Link
from quasireport.families.common.solving import ROUGH, fine, leverages, projected
from quasireport.families.family import CheckedFit, Family, LinearPrediction
from quasireport.families.generalised import cumulative
from quasireport.families.generalised.family import Generalised
from quasireport.sample import Response, Sample, Table
from quasireport.sample.dependence import Dependence
from quasireport.sample.sample import Outcome
from quasireport.sample.table import level_name, loosely

_MOST_LEVELS = 30
# A threshold is tested only with this many rows on each side of it. Otherwise its two levels are merged.
_ROWS_BESIDE_A_THRESHOLD = 10


class _Scale(NamedTuple):
    """The expected score as a function of η, and its inverse."""

    scores: tuple[float, ...]
    thresholds: tuple[float, ...]

    def expected(self, eta: Floats) -> Floats:
        steps = zip(np.diff(self.scores).tolist(), self.thresholds, strict=True)
        return sum((step * expit(eta - threshold) for step, threshold in steps), self.scores[0])  # type: ignore[arg-type]

    @lru_cache(maxsize=32)  # noqa: B019 (a tuple of numbers, which may as well stay)
    def tabulated(self) -> tuple[Floats, Floats, Floats]:
        """On a fine grid: the expected score, η, and the slope of the one in the other."""
        eta = np.arange(self.thresholds[0] - 25, self.thresholds[-1] + 25, 0.02)
        above = expit(eta - np.array(self.thresholds)[:, None])
        return self.expected(eta), eta, np.diff(self.scores) @ (above * (1 - above))

    def slope(self, mean: Floats) -> Floats:
        return np.interp(mean, *self.tabulated()[::2])

    def eta(self, mean: Floats) -> Floats:
        eta = np.interp(mean, *self.tabulated()[:2])
        return eta + (mean - self.expected(eta)) / self.slope(mean).clip(min=1e-6)


class _LevelDistribution(NamedTuple):
    """As much of SciPy's interface to a distribution as the residuals and the bootstrap need."""

    scores: Floats
    thresholds: Floats
    eta: Floats

    def _edge(self, y: Floats) -> Floats:
        return np.concatenate([[-np.inf], self.thresholds, [np.inf]])[self.scores.searchsorted(y, "right")]

    def cdf(self, y: Floats) -> Floats:
        return expit(self._edge(y) - self.eta)

    def sf(self, y: Floats) -> Floats:
        return expit(self.eta - self._edge(y))

    def ppf(self, shares: Floats) -> Floats:
        return self.scores[self.thresholds.searchsorted(self.eta + np.log(shares / (1 - shares)))]

    def rvs(self, random_state: np.random.Generator) -> Floats:
        return self.ppf(random_state.uniform(1e-16, 1, len(self.eta)))


@dataclass(frozen=True)
class Ordinal(Generalised):
    """The odds of a level above the k-th are exp(η − thresholds[k]). The middle threshold is 0, for the intercept."""

    labels: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    """What the sample holds for each level: its own number or, for words, its place on the scale."""
    thresholds: tuple[float, ...] = ()

    name = "ordinal"
    effect_scale = "odds_ratio"
    support = "one of the levels of its scale"
    shown_loss = ("log_loss", 0.5)

    @property
    def link(self) -> Link:  # type: ignore[override]
        scale = _Scale(self.scores, self.thresholds)
        return Link("logit", scale.eta, scale.expected, scale.slope)

    @property
    def parameters(self) -> int:  # type: ignore[override]
        return len(self.thresholds) - 1

    @property
    def variants(self) -> tuple[str, ...]:  # type: ignore[override]
        return "likelihood", "ordinal", *["worded"] * self._worded

    @property
    def _worded(self) -> bool:
        return self.labels != tuple(map(level_name, self.scores))

    # The outcome

    def read_outcome(self, table: Table, response: Response, options: Mapping[str, Any]) -> Outcome:
        levels, (numbers, words) = table.levels(response.name), table.numbers(response.name)
        places = np.where(levels.codes < 0, np.nan, levels.codes + 1.0)
        known = np.isfinite(numbers)
        if words is None and (np.diff(numbers[known][np.argsort(places[known])]) >= 0).all():
            return Outcome(response, numbers)
        if not levels.ordered:
            raise InputError(
                f"The order of the levels of '{response.name}' is not known: {quoted(levels.names[:8])}. Give it from "
                "low to high with --order COL=A,B,C or, if a word means a missing value, pass that to --na."
            )
        return Outcome(response, places)

    def new_outcomes(self, table: Table, response: Response, companions: Mapping[str, str]) -> tuple[Floats, Any]:
        if not self._worded:
            return table.numbers(table.find(response.name))
        found = table.levels(table.find(response.name))
        known = dict(zip(map(loosely, self.labels), self.scores, strict=True))
        values = np.array([*(known.get(loosely(name), np.nan) for name in found.names), np.nan])[found.codes]
        return values, np.isnan(values) & (found.codes >= 0)

    def supports(self, outcomes: Floats) -> Bools:
        return np.isin(outcomes, self.scores) if self.scores else np.isfinite(outcomes)

    def configured(self, sample: Sample, options: Mapping[str, Any]) -> Self:
        scores, first = np.unique(sample.y, return_index=True)
        if len(scores) > _MOST_LEVELS:
            raise InputError(
                f"The response '{sample.response.name}' has {len(scores):,} levels, and the limit for an ordinal one "
                f"is {_MOST_LEVELS}. Merge levels with --derive, or pass --family gaussian."
            )
        names = [*map(level_name, scores.tolist())]
        if not sample.response.derived:
            levels = sample.table.levels(sample.response.name)
            names = [levels.names[code] for code in levels.codes[sample.rows[first] - 1]]
        return replace(self, labels=tuple(names), scores=tuple(scores.tolist()))._for_rows(sample)[0]

    def _for_rows(self, sample: Sample) -> tuple[Self, Ints]:
        """The family for rows that may lack some of its levels, and their codes."""
        codes = np.searchsorted(self.scores, sample.y)
        present = np.bincount(codes, minlength=len(self.scores)) > 0
        if present.all() and self.thresholds:
            return self, codes
        if present.sum() < 2:
            raise InputError(f"The response '{sample.response.name}' has one level in these rows. Add rows.")
        codes, kept = (present.cumsum() - 1)[codes], np.flatnonzero(present)
        null = cumulative.null_thresholds(codes, sample.row_weights)
        labels, scores = (tuple(each[place] for place in kept) for each in (self.labels, self.scores))
        return type(self)(labels, scores, tuple((null - null[np.abs(null).argmin()]).tolist())), codes  # type: ignore[arg-type]

    def strata(self, sample: Sample) -> Any:
        return sample.y - self.scores[0]

    def at_bounds(self, sample: Sample) -> tuple[Bools, Bools]:
        return sample.y == self.scores[0], sample.y == self.scores[-1]

    # The distribution

    def level_shares(self, eta: Floats) -> dict[str, Floats]:
        below: list[Any] = [0.0, *(expit(threshold - eta) for threshold in self.thresholds), 1.0]
        return {level: upper - lower for level, (lower, upper) in zip(self.labels, pairwise(below), strict=True)}

    def variance(self, mean: Floats) -> Floats:
        chances = cumulative.chances(np.array(self.thresholds), self.link.of(mean))
        return ((np.array(self.scores)[:, None] - mean) ** 2 * chances).sum(axis=0)

    def _scoring_step(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        below = cumulative.below(np.array(self.thresholds), eta)
        chances, codes, rows = np.diff(below, axis=0), np.searchsorted(self.scores, y), np.arange(len(y))
        return below[codes, rows] + below[codes + 1, rows] - 1, (1 - (chances * chances * chances).sum(axis=0)) / 3

    def derivatives(self, y: Floats, mean: Floats) -> tuple[Floats, Floats]:
        eta, edges = self.link.of(mean), cumulative.bounds(np.array(self.thresholds), np.searchsorted(self.scores, y))
        lower, upper = (expit(edge - eta) for edge in edges)
        return lower + upper - 1, lower * (1 - lower) + upper * (1 - upper)

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return -2 * cumulative.log_chances(np.array(self.thresholds), np.searchsorted(self.scores, y), eta)

    def law(self, mean: Floats, excess: Floats | float = 0.0) -> _LevelDistribution:
        return _LevelDistribution(np.array(self.scores), np.array(self.thresholds), self.link.of(mean))

    # Fitting

    def solve(self, sample: Sample, basis: Floats, near: Solution | None = None) -> Solution:
        return self._maximised(sample, basis, near, ROUGH)[0]

    def _maximised(
        self, sample: Sample, basis: Floats, near: Solution | None, tolerance: float
    ) -> tuple[Solution, cumulative.RatedRows, Ints]:
        """The fit, the rows whose likelihood it maximises, and which of their parameters are free."""
        family, codes = self._for_rows(sample)
        rows, width = cumulative.RatedRows(codes, sample.row_weights, basis), basis.shape[1]
        middle, null = family.thresholds.index(0), cumulative.null_thresholds(codes, rows.weights)
        free = np.delete(np.arange(width + len(family.thresholds)), width + middle)
        start = np.append(projected(basis, rows.weights, np.full(len(codes), -null[middle])), null - null[middle])
        with np.errstate(all="ignore"):
            first = start
            if near and not near.separated and isinstance(near.family, Ordinal) and near.family.scores == family.scores:
                thresholds = np.subtract(near.family.thresholds, shift := near.family.thresholds[middle])
                first = np.append(projected(basis, rows.weights, near.eta - shift), thresholds)
            params, separation = rows.maximise(first, free, tolerance)
            if separation is not None and first is not start:
                params, separation = rows.maximise(start, free, tolerance)
            if separation is not None:
                params, separation = (rows := rows.penalised()).maximise(start, free, tolerance)[0], separation[:width]
        family = replace(family, thresholds=tuple(params[width:].tolist()))
        return Solution(sample, family, params[:width], basis @ params[:width], separation), rows, free

    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        """statsmodels' OrderedModel takes no weights and differentiates numerically, so these figures are our own."""
        if not np.allclose(basis @ projected(basis, ones := np.ones(len(basis)), ones), 1):
            raise InputError("The intercept of an ordinal model is one of its thresholds. Keep it in the formula.")
        found, rows, free = self._maximised(sample, basis, near, fine(sample))
        matrix, lone_row = _covariance(found, rows, free, covariance)
        return self._fit_of(found, matrix[: basis.shape[1], : basis.shape[1]], covariance, lone_row, intercept=True)

    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        """In its terms, the lowest threshold and the logarithms of the gaps follow the coefficients."""
        from scipy.linalg import block_diag
        from statsmodels.base.model import LikelihoodModelResults
        from statsmodels.miscmodels.ordinal_model import OrderedModel, OrderedResults, OrderedResultsWrapper

        found, rows, free = self._maximised(sample, basis, None, fine(sample))
        model = OrderedModel(self._for_rows(sample)[1], basis, distr="logit", hasconst=False)
        gaps, steps = np.diff(self.thresholds), np.eye(len(self.thresholds))
        of_thresholds = np.vstack([steps[0], np.diff(steps, axis=0) / gaps[:, None]])
        gradient = block_diag(np.eye(basis.shape[1]), of_thresholds)[:, free]
        params = np.concatenate([fit.params, self.thresholds[:1], np.log(gaps)])
        matrix = gradient @ _covariance(found, rows, free, covariance)[0] @ gradient.T
        plain = LikelihoodModelResults(model, params, matrix)
        plain.mle_retvals, plain.mle_settings = {"converged": True}, {"optimizer": "newton"}
        model.df_model, model.df_resid = basis.shape[1], len(basis) - len(params)
        result = OrderedResults(model, plain)
        result._cache = {"llf": -found.loss / 2}
        return OrderedResultsWrapper(result)

    # Losses, prediction and evidence

    def baseline(self, sample: Sample) -> float:
        return float(self.link.of(np.array([sample.y_mean]))[0])

    def scoring(self, found: Solution) -> Family:
        return found.family

    def null_losses(self, sample: Sample, baseline: Floats) -> Floats:
        """With no predictor the thresholds lie closer together, and give each level its share of the rows."""
        codes, weights = np.searchsorted(self.scores, sample.y), sample.row_weights
        return -2 * weights * np.log(np.bincount(codes, weights)[codes] / weights.sum())

    def null_deviance(self, sample: Sample) -> float:
        return float(self.null_losses(sample, sample.y).sum())

    def linear_predictor(self, sample: Sample, means: Floats) -> Floats:
        return self.link.of(means)

    def predict(self, rows: LinearPrediction, level: float) -> dict[str, Floats]:
        """The expected score, the scores between which a new row falls, and each level's share."""
        mean, margin = rows.mean(rows.eta), math.log((1 + level) / (1 - level))
        steps = [*zip(np.diff(self.scores).tolist(), self.thresholds, strict=True)]
        lower, upper = (
            self.scores[0] + sum(np.where(end > threshold, step, 0.0) for step, threshold in steps)
            for end in (rows.eta - margin, rows.eta + margin)
        )
        shares = {f"P({name})": share for name, share in self.level_shares(rows.eta).items()}
        return {"prediction": mean, "lower": np.minimum(lower, mean), "upper": np.maximum(upper, mean), **shares}

    def calibration_figures(self, sample: Sample, eta: Floats, dispersion: float) -> dict[str, float]:
        return {"log_loss": float(np.average(self.deviances(sample.y, eta), weights=sample.weights)) / 2}

    def chance_range(self, mean: float, variance: float, margins: Floats) -> Floats:
        return (mean + margins * math.sqrt(variance)).clip(self.scores[0], self.scores[-1])

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        return [self._proportional_odds(fit.solution, fit.basis, fit.dependence), *super().checks(fit)]

    def figures(self, found: Solution) -> dict[str, Any]:
        least, greatest = (level_name(self.scores[end]) for end in (0, -1))
        ends = {"lowest": self.labels[0], "highest": self.labels[-1], "least": least, "greatest": greatest}
        return super().figures(found) | ends

    def _proportional_odds(self, found: Solution, basis: Floats, dependence: Dependence) -> Diagnostic:
        """Merging levels leaves the model true if it was, so rare levels at the ends are merged for the test."""
        sample, codes = found.sample, np.searchsorted(self.scores, found.sample.y)
        below = np.bincount(codes, sample.multiplicity).cumsum()
        cuts = np.flatnonzero(np.minimum(below, below[-1] - below) >= _ROWS_BESIDE_A_THRESHOLD)
        if len(cuts) < 2 or basis.shape[1] < 2:
            return skipped("proportional_odds", "too_few_rows" if len(cuts) < 2 else "no_predictor")
        sample = replace(sample, y=sample.y.clip(self.scores[cuts[0]], self.scores[cuts[-1] + 1]))
        merged, rows, _ = self._maximised(sample, basis, None, fine(sample))
        if merged.separated:
            return skipped("proportional_odds", "separation")
        statistic, df, scores = rows.test_of_parallel_lines(np.array(vars(merged.family)["thresholds"]), merged.eta)
        adjusted, gain = statistic / dependence.design_effect(scores), max(statistic - df, 0.0)
        size = gain / max(gain + merged.null_deviance - merged.deviance, 1e-9)
        return judged("proportional_odds", adjusted, (df,), chdtrc(df, adjusted), size, "model_thresholds_apart")


def _covariance(found: Solution, rows: cumulative.RatedRows, free: Ints, kind: Covariance) -> tuple[Floats, int | None]:
    """Of the free parameters, and the row that leaves HC3 undefined, if one does."""
    sample, thresholds = found.sample, vars(found.family)["thresholds"]
    of_eta, of_thresholds, information = rows.derivatives(np.append(found.params, thresholds))
    bread: Any = np.linalg.pinv(information[np.ix_(free, free)], rtol=1e-14, hermitian=True)
    if kind.kind == "nonrobust":
        return bread, None
    scores = np.hstack([rows.basis * of_eta[:, None], of_thresholds.T])[: len(sample), free]
    leverage = leverages(rows.basis[: len(sample)], found.working().row_weights)
    if kind.kind == "HC3" and leverage.max() > 1 - 1e-9:
        return bread * math.nan, int(sample.rows[leverage.argmax()])
    matrix = kind.sandwich(sample, scores, bread, leverage)
    return (at_least(matrix, bread) if found.separated else matrix), None
