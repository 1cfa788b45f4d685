"""How much each predictor matters over all rows: the loss that a refit without it adds."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from quasireport.arrays import Floats, thinned
from quasireport.families.common.projection import Spanning
from quasireport.models.model import Model
from quasireport.selection.thinning import LARGE

Ties = dict[str, tuple[str, ...]]
"""For each predictor of a model, the others that it moves with, the closest first."""

# Two predictors are tied if one explains this share of the other, as at a correlation of about 0.8.
_TIED_R2 = 0.6
# The χ² of an effect that is just significant. Smaller losses say nothing of which tied predictor matters more.
_CLEAR = 4.0


def find_ties(model: Model) -> Ties:
    """A number counts by its ranks, and a factor by the fit at its levels."""
    rows, factors = thinned(len(model.sample), LARGE), {factor.name: factor for factor in model.design.factors}
    values = pd.DataFrame({name: margin.observed[rows] for name, margin in model.margins.items()})
    scores = values.rank()
    for name, factor in factors.items() if model.design.rowwise else ():
        scores[name] = model.margins[name].at(range(len(factor.levels))).heights[values[name]]
    r2 = scores.corr() ** 2
    for name, factor in factors.items():
        within = ((scores - scores.groupby(values[name]).transform("mean")) ** 2).sum()
        r2[name] = 1 - within / max(len(rows) - len(factor.levels), 1) / scores.var()
    closest = {name: np.fmax(r2[name], r2.loc[name]).drop(name).sort_values(ascending=False) for name in values}
    return {name: tuple(found.index[found >= _TIED_R2]) for name, found in closest.items()}


def measure_importance(model: Model, ties: Ties) -> dict[str, float]:
    """As shares of the loss of a constant, less what a useless predictor of as many coefficients would get.

    Either of two tied predictors makes up for the other, so they are left out together. They share that loss in
    proportion to what each adds alone.
    """
    if not (names := [*ties]):
        return {}
    # Any robustness weights stay as they are, so that every refit counts the same rows.
    family, sample = model.estimator.plain, model.solution.weighted.thinned(2 * LARGE)
    # Random effects would make up for a dropped term, and leave an equation that describes no row.
    sample = replace(sample, dependence=replace(sample.dependence, random=()))
    basis = model.basis()[np.linspace(0, len(model.sample) - 1, len(sample)).astype(np.int64)]

    def refit(dropped: Collection[str]) -> tuple[float, int]:
        columns = _without(model, basis, dropped)
        if len(sample) < len(model.sample) or not model.design.has_intercept:
            columns = columns[:, Spanning.of(columns, intercept=True).kept]
        found = family.solve(sample, columns)
        return float(family.scoring(found).row_losses(sample, found.eta).sum()), columns.shape[1]

    (loss, size), null = refit(()), family.null_deviance(sample) or 1.0
    chance = min(model.fit.variance, loss / max(len(sample) - size, 1)) + 1e-12 * null

    def added(dropped: Collection[str]) -> float:
        other_loss, other_size = refit(dropped)
        return max(other_loss - loss - chance * (size - other_size), 0.0)

    found = np.array([added([name]) for name in names])
    groups = connected_components(np.array([[other in ties[name] for other in names] for name in names]))[1]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        own = found[members := np.flatnonzero(groups == group)] + _CLEAR * chance
        found[members] = added([names[member] for member in members]) * own / own.sum()
    return dict(zip(names, (found / null).tolist(), strict=True))


def _without(model: Model, basis: Floats, dropped: Collection[str]) -> Floats:
    """A constant, and columns that span the terms in which none of these predictors appears."""
    design, first = model.design, int(model.design.has_intercept)
    gone = design.to_terms[[not set(dropped).isdisjoint(c.variables) for c in design.coefficients], first:]
    used, columns = gone.any(axis=0), basis[:, first:]
    others = np.linalg.qr(gone[:, used].T, mode="complete")[0][:, len(gone) :]
    return np.column_stack([np.ones(len(basis)), columns[:, ~used], columns[:, used] @ others])
