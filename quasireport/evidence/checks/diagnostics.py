"""Tests of the model's assumptions. A test fails only if its effect is both clear and large."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import qr
from scipy.special import fdtrc, ndtr
from statsmodels.stats.stattools import jarque_bera

from quasireport.arrays import Floats, Ints, r_factor
from quasireport.evidence.checks.trends import SharedTrend, find_shared_trend
from quasireport.evidence.thresholds import MANY_DF
from quasireport.families.common.checks import (
    FEWEST_DF,
    THRESHOLDS,
    Check,
    Diagnostic,
    Remedy,
    allowed_for,
    breusch_pagan,
    judged,
    skipped,
)
from quasireport.families.common.correlation import Correlation
from quasireport.families.common.projection import Projection, root_weights
from quasireport.families.family import CheckedFit
from quasireport.models.model import Model
from quasireport.sample.dependence import Dependence
from quasireport.terms.specification import Specification
from quasireport.unavailable import Reason, Unavailable


class Inflation(NamedTuple):
    """A predictor's variance inflation. With several columns it is GVIF^(1/columns), which reads as a VIF does."""

    variable: str
    columns: int
    vif: float


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    checks: tuple[Diagnostic, ...]
    """Those that suit the family."""
    inflation: tuple[Inflation, ...]
    rows: int
    """Rows tested: all, but for those that a robust fit down-weighted."""
    time: str | None
    """The column that ordered the rows for autocorrelation. None means their order in the table."""
    skewness: float = math.nan
    excess_kurtosis: float = math.nan
    durbin_watson: float = math.nan
    shared_trend: SharedTrend | None = None

    def __getitem__(self, check: Check) -> Diagnostic:
        return {entry.check: entry for entry in self.checks}[check]

    @property
    def table(self) -> pd.DataFrame:
        columns = ["check", "statistic", "p", "size", "threshold", "verdict", "remedy"]
        rows = [(*(getattr(entry, name) for name in columns), entry.describe()) for entry in self.checks]
        return pd.DataFrame(rows, columns=[*columns, "description"]).set_index("check")

    @property
    def vif(self) -> pd.DataFrame:
        return pd.DataFrame(self.inflation, columns=list(Inflation._fields)).set_index("variable")


def diagnose(model: Model, plain: Projection, dependence: Dependence) -> Diagnostics:
    """The family's own checks, and then those of its residuals. `plain` is the design on its working rows."""
    family, found = model.estimator, model.solution
    tested = np.arange(len(model.sample)) if dependence.order is None else dependence.order
    tested = tested[~np.isin(tested, found.down_weighted)]
    own = family.checks(CheckedFit(found, model.design, plain.columns.basis, model.covariance, dependence))
    inflation = _inflation(model, plain)
    listed = () if isinstance(inflation, Unavailable) else inflation
    summary = Diagnostics(checks=(), inflation=listed, rows=len(tested), time=dependence.time_name)
    obstacles: dict[Reason, bool] = {
        "separation": found.separated,
        "perfect_fit": model.fit.perfect or not plain.residuals.any(),
        "too_few_rows": min(len(tested), model.sample.effective_size) - len(plain.columns.triangle) < FEWEST_DF,
    }
    if reason := next((reason for reason, holds in obstacles.items() if holds), None):
        untested = (skipped(check, reason) for check in family.residual_checks)
        return replace(summary, checks=(*own, *untested, _collinearity(inflation)))
    tests = _Tests(model, plain, tested, dependence.take(tested))
    judgements = (getattr(tests, check)() for check in family.residual_checks)
    suited = (replace(each, remedy=family.remedies.get(each.remedy, each.remedy)) for each in judgements)
    checks = (*own, *suited, _collinearity(inflation))
    summary = replace(
        summary, checks=checks, shared_trend=find_shared_trend(model, dependence) if family.residual_checks else None
    )
    if "normality" not in family.residual_checks:
        return summary
    skewness, kurtosis = map(float, jarque_bera(tests.errors)[2:])
    watson = math.nan if summary["autocorrelation"].verdict == "not_applicable" else tests.durbin_watson()
    return replace(summary, skewness=skewness, excess_kurtosis=kurtosis - 3, durbin_watson=watson)


class _Tests:
    """Tests of the weighted residuals, which are in units of their own spread so that no power of them overflows.

    With groups or times, `basis` and `residuals` are those of generalised least squares, whose rows are independent.
    """

    def __init__(self, model: Model, plain: Projection, tested: Ints, dependence: Dependence) -> None:
        self.model, self.tested, self.dependence = model, tested, dependence
        self.root = root_weights(model.sample)[tested]
        basis = plain.columns.vectors[tested]
        if len(tested) < len(model.sample):  # the down-weighted rows may have been all that a level had
            basis = _new_directions(basis)
        self.unweighted, unit = plain.columns.basis[tested], math.sqrt(plain.rss / len(plain.residuals))
        self.df = min(len(tested), model.sample.effective_size) - basis.shape[1]
        self.plain_basis = self.basis = basis
        self.plain_residuals = self.residuals = self._apart(plain.residuals[tested] / unit)
        self.fitted = model.sample.y[tested] - self.residuals * unit / self.root
        self.lift = (model.mean.floored(self.fitted) - self.fitted) * self.root / unit
        self.correlation = Correlation.of(self.residuals, dependence, basis.shape[1])
        if dependence:
            self.basis = _new_directions(self.correlation.whiten(basis, dependence))
            self.residuals = self._apart(self.correlation.whiten(self.residuals[:, None], dependence)[:, 0])
        # A sampling weight says how much a row counts, and nothing about the size of its error.
        counts = model.sample.multiplicity
        self.errors = self.residuals if counts is None else self.residuals / np.sqrt(counts[tested])

    def _apart(self, columns: Floats) -> Floats:
        """What the model's own columns leave of these."""
        return columns - self.basis @ (self.basis.T @ columns)

    def unequal_variance(self) -> Diagnostic:
        if (test := breusch_pagan(self.unweighted, self.errors)) is None:
            return skipped("unequal_variance", "no_predictor")
        sample, (quiet, loud, ratio) = self.model.sample, test.thirds()
        grows = self.fitted[loud].mean() > self.fitted[quiet].mean()
        loggable = grows and not sample.response.transformed and 0 < 3 * sample.y.min() < sample.y.max()
        remedy: Remedy = "transform_response" if loggable else "use_hc3"
        found = judged("unequal_variance", test.statistic, (test.df,), test.p, ratio, remedy)
        if self.model.covariance.kind == "nonrobust":
            return found
        return allowed_for(found, "distrust_prediction_intervals")

    def normality(self) -> Diagnostic:
        count, (statistic, p) = len(self.errors), jarque_bera(self.errors)[:2]
        normal = ndtr(np.sort(self.errors - self.errors.mean()) / self.errors.std())
        size = float(np.abs(normal - (np.arange(count) + 0.5) / count).max()) + 0.5 / count
        remedy: Remedy = "distrust_prediction_intervals" if self.df >= MANY_DF else "use_robust_fit"
        return judged("normality", statistic, (2,), p, size, remedy)

    def functional_form(self) -> Diagnostic:
        # statsmodels' own RESET drops weights and cubes the fitted values unscaled, so the terms are added here.
        fitted = self.fitted - (self.fitted.mean() if self.model.fit.centred else 0.0)
        if not np.abs(fitted).max() > 1e-10 * np.ptp(self.model.sample.y):
            return skipped("functional_form", "no_predictor")
        fitted /= np.abs(fitted).max()
        powers = np.column_stack([fitted**2, fitted**2 * fitted]) * self.root[:, None]
        powers = self._apart(self.correlation.whiten(powers, self.dependence))
        added = _new_directions(powers / math.sqrt(self.root @ self.root))
        if added.shape[1] == 0:
            return skipped("functional_form", "few_fitted_values")
        # What a floor at zero mends is no pattern in the errors of the equation.
        lift = self._apart(self.correlation.whiten(self.lift[:, None], self.dependence)[:, 0])
        statistic, share = _added_to(self.residuals - lift, added, self.df)
        groups, spare = self.dependence.groups, self.df - added.shape[1]
        df = added.shape[1], spare if groups is None else min(spare, int(groups.max()))
        return judged("functional_form", statistic, df, fdtrc(*df, statistic), share, "add_terms")

    @cached_property
    def _series(self) -> tuple[Floats, Floats, Ints]:
        """Residuals, their basis, and the position before each in its series. Rows of one time count as their mean."""
        residuals, basis, dependence = self.plain_residuals, self.plain_basis, self.dependence
        if dependence.times is None:
            return residuals, basis, np.arange(len(residuals)) - 1
        if dependence.previous is not None:
            return residuals, basis, dependence.previous
        groups = np.zeros_like(dependence.times) if dependence.groups is None else dependence.groups
        starts = np.flatnonzero(np.diff(dependence.times, prepend=-1) | np.diff(groups, prepend=-1))
        means = np.add.reduceat(residuals, starts) / np.diff(starts, append=len(residuals))
        previous = np.where(np.diff(groups[starts], prepend=-1), -1, np.arange(len(starts)) - 1)
        return means - means.mean(), np.full((len(means), 1), len(means) ** -0.5), previous

    def durbin_watson(self) -> float:
        residuals, _, previous = self._series
        return float(((residuals - residuals[previous])[previous >= 0] ** 2).sum() / (residuals @ residuals))

    def autocorrelation(self) -> Diagnostic:
        """Breusch and Godfrey's regression, written out so that no lag crosses from one group into the next."""
        dependence = self.dependence
        if dependence.groups is not None and dependence.times is None:
            return skipped("autocorrelation", "grouped")
        steps = np.diff(self.model.sample.y[self.tested])
        if not dependence and ((steps >= 0).all() or (steps <= 0).all()):
            return skipped("autocorrelation", "sorted_by_response")
        if not dependence and self.model.sample.multiplicity is not None:
            return skipped("autocorrelation", "weighted_rows")
        copies = np.mean(np.abs(np.diff(self.plain_residuals)) < 1e-9)
        # The rows that a line stands for follow each other, which alone would correlate them by about their share.
        if not dependence and copies > THRESHOLDS["autocorrelation"] / 2:
            return skipped("autocorrelation", "repeated_rows")
        residuals, basis, previous = self._series
        follows, df = previous >= 0, len(residuals) - basis.shape[1] - 1
        if follows.sum() < FEWEST_DF - 1 or residuals @ residuals < 1e-12:
            return skipped("autocorrelation", "too_few_rows")
        lagged = np.where(follows, residuals[previous], 0.0)
        if dependence.groups is not None:
            # A coefficient for each group makes its residuals sum to zero, which alone would correlate them.
            lagged += residuals * np.vdot(basis[follows], basis[previous[follows]]) / (df + 1)
        apart = lagged - basis @ (lagged @ basis)
        statistic = _added_to(residuals, apart[:, None] / (np.linalg.norm(apart) or 1.0), df + 1)[0]
        size = float(lagged @ residuals / (residuals @ residuals))
        remedy: Remedy = "use_hac" if dependence else "check_row_order"
        found = judged("autocorrelation", statistic, (1, df), fdtrc(1, df, statistic), size, remedy)
        return (
            allowed_for(found, "none")
            if self.model.covariance.kind in ("HAC", "AR1", "cluster", "survey") and self.model.sample.dependence
            else found
        )


def _added_to(residuals: Floats, directions: Floats, df_resid: float) -> tuple[float, float]:
    """The F statistic of further orthonormal columns, and the share of the residuals that they explain."""
    share = min(float(np.sum((residuals @ directions) ** 2) / (residuals @ residuals)), 1 - 1e-15)
    return share / (1 - share) * (df_resid / directions.shape[1] - 1), share


def _new_directions(columns: Floats) -> Floats:
    """Orthonormal columns that span these, which are of size 1."""
    directions, triangle, _ = qr(columns, mode="economic", pivoting=True, check_finite=False)
    return directions[:, np.abs(np.diag(triangle)) > 1e-9]


def _inflation(model: Model, plain: Projection) -> tuple[Inflation, ...] | Unavailable:
    """Fox and Monette's generalised VIF, which treats a factor's levels, or a predictor's terms, as one.

    Products are left out. They are collinear with their own parts by construction, and no more so once centred.
    """
    design = model.design
    if not design.has_intercept:
        return Unavailable("no_intercept")
    alone = {name for entry in design.coefficients if len(entry.variables) == 1 for name in entry.variables}
    kept = [
        index
        for index, entry in enumerate(design.coefficients)
        if len(entry.variables) == 1 or not alone.issuperset(entry.variables)
    ]
    owners = np.array([":".join(design.coefficients[index].variables) for index in kept])
    if len(set(owners)) < 2:
        return Unavailable("one_predictor" if len(owners) else "no_predictor")
    # Below its first row, a triangular factor holds the columns less their means.
    centred = plain.columns.triangle[1:, 1:]
    if not isinstance(design, Specification):
        centred = centred @ np.linalg.inv(design.to_terms[1:, 1:])
    centred = centred[:, np.array(kept) - 1]
    # With each predictor's columns made orthonormal, its GVIF is the determinant of its block of the inverse.
    places = {name: owners == name for name in dict.fromkeys(owners.tolist())}
    for own in places.values():
        centred[:, own] = np.linalg.qr(centred[:, own] / np.abs(centred[:, own]).max(axis=0))[0]
    inverse = np.linalg.inv(r_factor(centred))
    sizes = {name: np.abs(np.diag(r_factor(inverse[own].T))) for name, own in places.items()}
    return tuple(Inflation(name, len(each), float(np.exp(2 * np.log(each).mean()))) for name, each in sizes.items())


def _collinearity(inflation: tuple[Inflation, ...] | Unavailable) -> Diagnostic:
    if isinstance(inflation, Unavailable):
        return skipped("collinearity", inflation.reason)
    ranked, threshold = sorted(inflation, key=lambda entry: -entry.vif), THRESHOLDS["collinearity"]
    inflated = tuple(entry.variable for entry in ranked if entry.vif >= threshold)
    return Diagnostic(
        check="collinearity",
        verdict="failed" if inflated else "passed",
        remedy="drop_or_combine" if inflated else "none",
        size=ranked[0].vif,
        threshold=threshold,
        variables=inflated,
    )
