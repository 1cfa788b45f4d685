"""The evidence on a Cox model: its checks, its risk groups, and new censored times for the bootstrap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, log_ndtr

from quasireport.arrays import Floats, Ints
from quasireport.families.common.calibration import Bin, SurvivalCurve
from quasireport.families.common.checks import LEVEL, Diagnostic, judged, skipped
from quasireport.families.common.correlation import intraclass_correlation
from quasireport.families.common.fit import Solution
from quasireport.families.common.simulation import correlated_scores
from quasireport.families.partial.risk_sets import Hazards, RiskSets
from quasireport.sample import Sample
from quasireport.sample.dependence import Dependence
from quasireport.terms.design import Design

_FEWEST_TIMES = 3
_MOST_BINS, _EVENTS_PER_BIN = 10, 15
_RISK_GROUPS, _MOST_CORNERS = 3, 80
_HIGHEST_CORRELATION = 0.9


def check_proportional_hazards(found: Solution, hazards: Hazards, design: Design, dependence: Dependence) -> Diagnostic:
    """Grambsch and Therneau's score test, as in R's `cox.zph`: whether the coefficients move with Kaplan and Meier's
    estimate. The size is the root of χ² − df for each event, about the Schoenfeld residuals' correlation with time."""
    sets, terms = hazards.sets, [coefficient.variables for coefficient in design.coefficients[1:]]
    if not terms:
        return skipped("proportional_hazards", "no_predictor")
    if found.separated or len(sets.times) < _FEWEST_TIMES:
        return skipped("proportional_hazards", "separation" if found.separated else "too_few_rows")
    columns = design.term_values(found.sample.columns, len(found.sample))[:, 1:]
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    trend = np.average(sets.survival[:-1], weights=sets.events) - sets.survival[:-1]
    plain, mixed, squared = (hazards.information(columns, trend**power) for power in range(3))
    variance = squared - mixed @ np.linalg.pinv(plain, hermitian=True) @ mixed
    scores = hazards.scores(columns, trend)
    gradient, design_effect = scores.sum(axis=0), dependence.design_effect(scores)

    def test(own: np.ndarray) -> tuple[float, int, float]:
        block = variance[np.ix_(own, own)]
        statistic = gradient[own] @ np.linalg.pinv(block, rtol=1e-10, hermitian=True) @ gradient[own] / design_effect
        return float(statistic), int(own.sum()), float(chdtrc(own.sum(), statistic))

    statistic, df, p = test(np.ones(len(terms), dtype=bool))
    size = math.sqrt(max(statistic - df, 0) * design_effect / sets.events.sum())
    chances = {name: test(np.array([name in term for term in terms]))[2] for term in terms for name in term}
    first, *others = sorted(chances, key=chances.__getitem__)
    named = first, *(name for name in others if chances[name] < LEVEL)
    entry = judged("proportional_hazards", statistic, (df,), p, size, "read_as_averages")
    return replace(entry, variables=named) if p < LEVEL else entry


def _groups(sample: Sample, risks: Floats, count: int) -> Iterator[tuple[Sample, RiskSets, float]]:
    """Of about equal size, by rising risk, each with its mean risk. Equal risks stay together."""
    risks = risks.round(12)
    edges = np.unique(sample.quantiles(risks, (np.arange(1, count) / count).tolist()))
    codes = np.searchsorted(edges, risks) + (risks == risks.max()) * (edges[-1] == risks.max())
    for own in (np.flatnonzero(codes == code) for code in np.unique(codes)):
        rows = sample.take(own)
        sets = RiskSets(rows.y, rows.companions["status"].values, rows.row_weights)
        yield rows, sets, float(np.average(risks[own], weights=rows.weights))


def _binned(sample: Sample, risks: Floats, horizon: float) -> Iterator[tuple[int, float, float, float]]:
    """For each group that was followed to the horizon: its rows, its predicted and observed risk, and the variance
    that the observed one has if the prediction is right."""
    events = int(np.count_nonzero(sample.companions["status"].values[sample.y <= horizon]))
    for rows, sets, predicted in _groups(sample, risks, max(min(events // _EVENTS_PER_BIN, _MOST_BINS), 2)):
        observed, variance = sets.risk_by(horizon)
        if rows.y.max() >= horizon or observed > 1 - 1e-9:
            # Censoring leaves a group worth fewer rows, by as much as it raises Greenwood's variance.
            worth = observed * (1 - observed) / variance if 0 < observed < 1 - 1e-9 else rows.row_weights.sum()
            yield rows.size, predicted, observed, max(predicted * (1 - predicted), 1e-12) / worth


def bins_at(sample: Sample, risks: Floats, horizon: float) -> tuple[Bin, ...]:
    """The observed risk is Kaplan and Meier's."""
    return tuple(
        Bin(rows, predicted, observed, *(predicted + np.array([-1.96, 1.96]) * variance**0.5).clip(0, 1).tolist())
        for rows, predicted, observed, variance in _binned(sample, risks, horizon)
    )


def check_calibration(sample: Sample, risks: Floats, horizon: float, dependence: Dependence) -> Diagnostic:
    """Nam and D'Agostino's test, with Greenwood's allowance for censoring. The size is the mean gap in risk."""
    groups = [*_binned(sample, risks, horizon)]
    if len(groups) < 2:
        return skipped("calibration", "few_fitted_values")
    rows, predicted, observed, variance = np.transpose(groups)
    whole = RiskSets(sample.y, sample.companions["status"].values, sample.row_weights)
    errors = sample.row_weights * (whole.pseudo_values(horizon) - risks)
    statistic, df = (
        float(((observed - predicted) ** 2 / variance).sum()) / dependence.design_effect(errors),
        len(groups) - 1,
    )
    size = float(np.average(np.abs(observed - predicted), weights=rows))
    return judged("calibration", statistic, (df,), float(chdtrc(df, statistic)), size, "distrust_risks")


def curves_by_risk(sample: Sample, risks: Floats) -> tuple[SurvivalCurve, ...]:
    """Kaplan and Meier's curve for each third of the rows, up to the end of its follow-up."""
    curves = []
    for rows, sets, _ in _groups(sample, risks, _RISK_GROUPS):
        times = np.r_[0, sets.times, rows.y.max()]
        kept = np.unique(np.linspace(0, len(times) - 1, _MOST_CORNERS).round().astype(np.int64))
        shares = np.append(sets.survival, sets.survival[-1])
        curves.append(SurvivalCurve(rows.size, tuple(times[kept].tolist()), tuple(shares[kept].tolist())))
    return tuple(curves)


@dataclass(frozen=True, eq=False)
class CensoredBootstrap:
    """Davison and Hinkley's conditional bootstrap. An event time comes from the row's fitted survival curve. A censored
    row keeps its time of censoring, and another gets one from those that came later than its event."""

    sample: Sample
    eta: Floats
    event_times: Floats
    baseline: Floats
    """The logarithm of the cumulative hazard at each of those."""
    censoring: RiskSets
    clusters: Ints
    correlation: float
    """Of the normal scores behind the event times of a cluster."""

    @classmethod
    def of(cls, fit: Solution, hazards: Hazards, dependence: Dependence) -> "CensoredBootstrap":
        sample, sets, clusters, correlation = fit.sample, hazards.sets, np.arange(len(fit.eta)), 0.0
        if dependence.clusters is not None:
            seen = intraclass_correlation(sets.observed - hazards.expected, clusters := dependence.clusters)
            # Martingale residuals keep about this share of the scores' correlation: the less, the fewer the events.
            correlation = min(seen / (0.85 * math.sqrt(sets.observed.mean())), _HIGHEST_CORRELATION)
        censoring = RiskSets(sample.y, 1 - sets.observed, sample.row_weights)
        return cls(sample, fit.eta, sets.times, hazards.baseline, censoring, clusters, correlation)

    def __call__(self, random: np.random.Generator) -> Sample:
        sample, censoring = self.sample, self.censoring
        scores = correlated_scores(self.clusters, self.correlation, random)
        lasts = np.append(self.event_times, np.inf)[self.baseline.searchsorted(np.log(-log_ndtr(scores)) - self.eta)]
        stayed = censoring.survival[censoring.times.searchsorted(sample.y)] * random.random(len(sample))
        later = np.append(censoring.times, sample.y.max())[np.searchsorted(-censoring.survival[1:], -stayed)]
        leaves = np.where(censoring.observed > 0, sample.y, later)
        times, status = np.minimum(lasts, leaves), sample.companions["status"]._replace(values=1.0 * (lasts <= leaves))
        return replace(sample, y=times, observed=times, companions={"status": status})
