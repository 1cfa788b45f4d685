"""What adjustment can do and what it cannot: a model without some adjusters, overlap, and omitted confounders."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, logit, stdtrit

from quasireport.arrays import Floats, Ints
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.projection import Projection, Spanning
from quasireport.families.generalised.binomial import Binomial
from quasireport.models.margins import Grid
from quasireport.models.model import Model
from quasireport.sample import Response, Sample
from quasireport.sample.dependence import Dependence
from quasireport.selection.thinning import LARGE
from quasireport.terms.design import Basis

# Crump and others (2009) set aside propensities beyond 0.1 and 0.9. Here the two groups first get equal size, as in
# Walker's preference score, or every row of a rare exposure would lie beyond them.
_LOPSIDED = math.log(9)
# A few rows can be told apart by chance alone.
_BEYOND_CHANCE = 0.01


class Overlap(NamedTuple):
    """How far the adjusters determine the subject. `share` is 0 where that may be chance."""

    measure: Literal["propensity", "explained"]
    share: float
    """Of the rows, those whose propensity makes one group 9 times as likely. Or, of a number's variance, the R²."""


class Sensitivity(NamedTuple):
    """How strong an omitted confounder must be to explain the `estimate` away, or to make its `interval` hold none."""

    measure: Literal["robustness_value", "e_value"]
    estimate: float
    interval: float


def _held(sample: Sample, design: Basis, names: Collection[str]) -> tuple[Sample, Floats, Ints]:
    """The rows with these predictors constant, their basis, and those of its columns that then span it."""
    constants = {name: np.full(len(sample), sample.columns[name].max()) for name in names}
    held = replace(sample, columns={**sample.columns, **constants})
    basis = design.basis(held.columns, len(held))
    return held, basis, Spanning.of(basis, intercept=design.has_intercept).kept


def without(model: Model, names: Collection[str]) -> Model:
    """Fitted again without these predictors. They stay in the design as constants, so any formula can do without."""
    held, basis, kept = _held(model.sample, model.design, names)
    for covariance in (model.covariance, Covariance("HC1")):  # HC3 fails if one row alone decides a coefficient
        fit = model.estimator.fit(model.sample, basis[:, kept], covariance, intercept=model.design.has_intercept)
        if not fit.lone_row:
            break
    places = np.eye(basis.shape[1])[:, kept]
    fit = replace(fit, params=places @ fit.params, covariance=places @ fit.covariance @ places.T)
    if fit.sensitivities is not None:
        fit = replace(fit, sensitivities=places @ fit.sensitivities @ places.T)
    return Model(held, model.design, covariance, fit, model.estimator)


def find_overlap(grid: Grid) -> Overlap:
    """From the model's own terms in the adjusters. Of a factor, the grid's two levels are compared."""
    margin, name, model = grid.margin, grid.margin.column.name, grid.margin.model
    if _is_determined(model.sample, name):
        return Overlap("propensity" if margin.levels else "explained", 1.0)
    rows = model.sample.take(np.flatnonzero(np.isin(margin.observed, grid.values))) if margin.levels else model.sample
    rows = rows.thinned(LARGE)
    y = 1.0 * (rows.columns[name] == grid.values[1]) if margin.levels else rows.columns[name]
    _, basis, kept = _held(rows, model.design, [name])
    basis = basis[:, kept] if model.design.has_intercept else np.column_stack([np.ones(len(rows)), basis[:, kept]])
    rows = replace(rows, response=Response(name), y=y, observed=y, weights=rows.multiplicity)
    rows = replace(rows, companions={}, dependence=Dependence())
    if margin.levels:
        found = Binomial().solve(rows, basis)
        lopsided = np.abs(found.eta - logit(rows.y_mean)) > _LOPSIDED
        if found.separation is not None:  # such rows have no counterpart at all, though Firth's fit shrinks their score
            lopsided |= (reach := np.abs(basis @ found.separation)) > 1e-3 * reach.max()
        overlap = Overlap("propensity", rows.average(1.0 * lopsided))
        statistic = found.null_deviance - found.deviance
    else:
        overlap = Overlap("explained", 1 - Projection.on(rows, basis).rss / rows.y_variation)
        statistic = -(rows.effective_size - basis.shape[1] / 2) * math.log(max(1 - overlap.share, 1e-300))
    return overlap if chdtrc(basis.shape[1] - 1, statistic) < _BEYOND_CHANCE else overlap._replace(share=0.0)


def _is_determined(sample: Sample, name: str) -> bool:
    """Whether an adjuster had to give way to the subject, as a clinic does that gave only one treatment.

    A column that the subject determines by itself is taken for another name of it.
    """
    ties = [entry.others for entry in sample.left_out if entry.reason == "redundant" and len(entry.others) > 1]
    return any(name in others for others in (*ties, *(factor.aliased_by for factor in sample.factors)))


def robustness_value(t: float, df: float, *, for_interval: bool = False) -> float:
    """Cinelli and Hazlett's (2020): the partial R² that a confounder needs with both the subject and the response."""
    f = abs(t) / math.sqrt(df)
    f -= stdtrit(df - 1, 0.975) / math.sqrt(df - 1) if for_interval and df > 1 else 0
    return 0.0 if f <= 0 else float(2 / (1 + math.sqrt(1 + 4 / f**2)))


def e_value(ratio: float) -> float:
    """VanderWeele and Ding's (2017): the risk ratio that a confounder needs with both the subject and the outcome."""
    ratio = max(ratio, 1 / ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))
