"""Predictions for held-out rows, from models that were chosen and fitted without them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.errors import InputError
from quasireport.evidence.resampling.resampler import Resampler, complete_rows, generator
from quasireport.families.common.means import LOG, Link
from quasireport.sample import Response, Sample
from quasireport.selection.paths import Paths
from quasireport.selection.procedure import Effort, Procedure, Selection
from quasireport.selection.rows import Memo, Rows
from quasireport.selection.stages.gaps import usable_rows

Listed = Mapping[str, Procedure]
"""Further ways to a model, by name."""


class Fold(NamedTuple):
    """Positions of the rows that train, and of those held out."""

    trains: Ints
    held: Ints


class Forecast(NamedTuple):
    """For held-out rows. NaN for one with a level or value that the training rows lack."""

    scale: tuple[Response, Link | None]
    values: Floats
    """The linear predictor, which is on that scale."""
    means: Floats
    """In the response's own units."""


class HeldOut(NamedTuple):
    """By role, with 'chosen' first. Empty if the training rows determine no model."""

    forecasts: dict[str, Forecast]
    exact: bool = True
    listed: Mapping[str, Forecast] = {}
    """Those of the further ways to a model, by name. One that these rows do not allow is absent."""


def make_folds(resampler: Resampler) -> list[Fold]:
    wanted, times = resampler.options.folds, resampler.ties.times
    if resampler.unit == "blocks" and times is not None:
        sizes = np.bincount(times)
        first = int(np.searchsorted(np.cumsum(sizes), len(times) / 2)) + 1
        parts = np.array_split(np.arange(first, len(sizes)), max(1, min(wanted, len(sizes) - first)))
        return [Fold(np.flatnonzero(times < p[0]), np.flatnonzero(np.isin(times, p))) for p in parts if len(p)]
    # Dealt largest first, so that groups of unequal size make folds of about equal size.
    sizes = np.bincount(resampler.units)
    shuffled = generator(resampler.seed, "folds").permutation(len(sizes))
    if (rare := resampler.model.estimator.strata(resampler.rows.sample)) is not None:
        totals = np.bincount(resampler.units, rare)
        shuffled = shuffled[np.argsort(totals[shuffled], kind="stable")]
    fold = np.empty(len(sizes), dtype=np.int64)
    fold[shuffled[np.argsort(-sizes[shuffled], kind="stable")]] = np.arange(len(sizes)) % wanted
    fold = fold[resampler.units]
    return [Fold(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(min(wanted, len(sizes)))]


def predict_held_out(
    resampler: Resampler, folds: list[Fold], listed: Listed | None = None, skipped: Collection[str] = ()
) -> list[HeldOut]:
    """Without the procedure's `skipped` rivals."""
    rivals = {role: own for role, own in resampler.procedure.rivals.items() if role not in ("flexible", *skipped)}
    procedure = replace(resampler.procedure, rivals=rivals)
    job = partial(_held_out, procedure, listed or {}, resampler.rows, resampler.fold_effort)
    return resampler.run(job, folds, "folds")


def _held_out(procedure: Procedure, listed: Listed, rows: Rows, effort: Effort, fold: Fold) -> HeldOut:
    training, new = rows.take(fold.trains).borrowing(), rows.sample.take(fold.held)
    paths = Paths(Selection(training, effort, procedure.family))
    try:
        chosen = paths.through(procedure.stages)
        rivals = {role: procedure.rival(chosen, role) for role in procedure.rivals}
        forecasts = {"chosen": _forecast(chosen, training, new, floored=procedure.floored)}
        forecasts |= {role: _forecast(rival, training, new) for role, rival in rivals.items()}
    except InputError:
        return HeldOut({})
    further, made = {}, Memo()
    # Under a log link the linear model is exp(a + bx), which is a poor stand-in for a straight line.
    if "linear" in rivals and procedure.family.link == LOG and not (new.response.outcomes or new.exposure_name):
        further["straight"] = _forecast(Selection(training, effort, design=rivals["linear"].design), training, new)
    if new.dependence.random:
        further["known_group"] = _forecast(chosen, training, new, floored=procedure.floored, own_group=True)
    for name, other in listed.items():
        with suppress(InputError):
            found, floored = paths.through(other.stages), other.floored
            key = found.design, found.rows.sample.response, floored
            further[name] = made.get_or_make(key, partial(_forecast, found, training, new, floored=floored))
    return HeldOut(forecasts, all(selection.exact for selection in (chosen, *rivals.values())), further)


def _forecast(
    selection: Selection, training: Rows, new: Sample, *, floored: bool = False, own_group: bool = False
) -> Forecast:
    """With `own_group`, each new row also gets its group's effect, as the group's other rows show it."""
    response, design = selection.rows.sample.response, selection.design
    rows, basis = complete_rows(training.on_scale(response), design), design.basis(new.columns, len(new))
    weights = selection.rows.robustness  # from which a robust fit may start
    weighed = Rows(rows.sample, weights) if weights is not None and len(weights) == len(rows) else rows
    fit, seen = selection.family.estimate(weighed, design), rows.projection(design).columns
    mean = fit.family.mean_function(fit, floored=floored)
    with np.errstate(all="ignore"):
        values = mean.floored(basis @ fit.params + new.offset)
        values = np.where(seen.determines(basis) & usable_rows(new, design), values, np.nan)
        known = own_group and fit.family.given_own_group(fit, new.on_scale(response), values, floored=floored)
        return Forecast((response, mean.link), *(known or (values, mean(values))))
