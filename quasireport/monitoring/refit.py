"""The signed model's terms, fitted to the new rows alone: which slopes would change?"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit
from quasireport.families.common.projection import Spanning
from quasireport.models.margins import average_rows
from quasireport.monitoring.checks import ALPHA, welch
from quasireport.monitoring.reference import ReferencePerformance
from quasireport.sample import Sample
from quasireport.sample.dependence import Dependence

_FEWEST_DF = 5
# Interactions are averaged over this many of the new rows. For any other term, one row would do.
_ROWS_AVERAGED = 500


class SlopeChange(NamedTuple):
    """On the model's scale: a slope over the range of the new rows, or a level's difference from the reference."""

    variable: str
    level: str | None
    signed: float
    refit: float = math.nan
    """NaN where the new rows do not determine it."""
    lower: float = math.nan
    upper: float = math.nan
    p: float = math.nan
    """Of the difference, before allowing for the number of slopes."""
    changed: bool = False


def compare_slopes(reference: ReferencePerformance, sample: Sample) -> list[SlopeChange]:
    predictor = reference.predictor
    basis = predictor.design.basis(sample.columns, len(sample))
    spanning = Spanning.of(basis, intercept=predictor.design.has_intercept)
    fits, found = _refitted(reference, sample, basis[:, spanning.kept]), []
    for name, level, contrast, span in _contrasts(reference, sample):
        if not np.isfinite(contrast).all():  # ln(a − b) is undefined once a is moved by itself
            continue
        signed, reduced = float(contrast @ predictor.params), spanning.contrast(contrast)
        if not fits or np.isnan(reduced).any():
            found.append(SlopeChange(name, level, signed / span))
            continue
        # A sandwich sees almost no error in a level with one or two rows, so the wider interval counts.
        fit = max(fits, key=lambda fit: fit.critical * fit.estimate(reduced).std_error)
        new, variance = fit.estimate(reduced), float(contrast @ predictor.covariance @ contrast)
        parts = (new.std_error**2, fit.df_inference), (variance * reference.optimism, reference.df_inference)
        figures = np.array([signed, new.estimate, new.lower, new.upper]) / span
        found.append(SlopeChange(name, level, *figures.tolist())._replace(p=welch(new.estimate - signed, *parts)))
    tested = sum(not math.isnan(entry.p) for entry in found)
    return [
        entry._replace(changed=entry.p * tested < ALPHA and abs(entry.refit - entry.signed) > 0.05 * abs(entry.signed))
        for entry in found
    ]


def _refitted(reference: ReferencePerformance, sample: Sample, basis: Floats) -> list[Fit]:
    """With the usual standard errors, and with a sandwich, which holds whatever has happened to the variance."""
    if len(sample) < basis.shape[1] + _FEWEST_DF or not basis.size or np.ptp(sample.y) == 0:
        return []
    predictor, clusters = reference.predictor, sample.dependence.clusters
    kinds = ["nonrobust", *(["cluster"] if clusters is not None else ["HC3"] * predictor.family.row_sandwich)]
    sample, intercept = replace(sample, dependence=Dependence(groups=clusters)), predictor.design.has_intercept
    try:
        fits = [predictor.family.fit(sample, basis, Covariance(kind), intercept=intercept) for kind in kinds]
    except InputError:  # most outcomes are equal, which leaves a robust fit nothing to go by
        return []
    return [fit for fit in fits if not fit.lone_row]


def _contrasts(reference: ReferencePerformance, sample: Sample) -> Iterator[tuple[str, str | None, Floats, float]]:
    design = reference.predictor.design
    some = sample.thinned(_ROWS_AVERAGED)
    for column in design.numeric:
        x = sample.columns[column.name]
        start, end = (x.min(), x.max()) if np.ptp(x) else (column.low, column.high)
        low, high = average_rows(design, some, column.name, (start, end))
        yield column.name, None, high - low, float(end - start)
    for factor in design.factors:
        # A group's own effect has one cluster behind it, and so no standard error.
        if factor.name != sample.dependence.groups_name:
            first, *others = average_rows(design, some, factor.name, range(len(factor.levels)))
            for level, row in zip(factor.levels[1:], others, strict=True):
                yield factor.name, level, row - first, 1.0
