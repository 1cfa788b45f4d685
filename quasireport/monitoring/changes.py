"""Why new rows fall short of the review: extrapolation, a shift of level, a changed effect, or more scatter."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from quasireport.evidence.findings import Severity
from quasireport.language import estimates, name, percent, significant, within
from quasireport.models.training import ErrorSummary
from quasireport.monitoring.checks import PerformanceCheck, check_bias, check_error
from quasireport.monitoring.reference import ReferencePerformance
from quasireport.monitoring.refit import SlopeChange, compare_slopes
from quasireport.monitoring.signals import Signal
from quasireport.sample import Sample

if TYPE_CHECKING:
    from quasireport.monitoring.validation import ExternalValidation

FEW_ROWS = 10
"""With fewer rows even a doubled error often goes unseen, so a pass would mean little."""
_WORSE_OUTSIDE = 1.5


class AtNewLevel(NamedTuple):
    """What is still amiss once the signed model is moved to the level of the new rows."""

    slopes: list[SlopeChange]
    scatter: PerformanceCheck
    in_proportion: bool


def at_new_level(reference: ReferencePerformance, sample: Sample, ratio: float) -> AtNewLevel:
    """By adding a constant or, if that explains the rows better, by multiplying every prediction by the `ratio`."""
    signed, power = reference.predictor, sample.response.transform.power
    logarithmic = not signed.family.additive_errors or power == 0
    scalable = not logarithmic and ratio > 0 and sample.observed.min() >= 0
    found = []
    for factor in (1.0, ratio**power) if scalable else (1.0,):
        scaled = replace(signed, params=factor * signed.params, covariance=factor**2 * signed.covariance)
        scaled = replace(scaled, variance=factor**2 * signed.variance)
        trial = _adjusted(replace(reference, predictor=scaled), sample, int(signed.design.has_intercept))
        summary = ErrorSummary.of(trial.predictor, sample, fitted=False)
        slopes = [entry._replace(signed=entry.signed / factor) for entry in compare_slopes(trial, sample)]
        unexplained = sum(entry.changed for entry in slopes), summary.variance_ratio * factor**2
        scatter = check_error(trial, summary, len(sample))
        found.append((unexplained, AtNewLevel(slopes, scatter, logarithmic or factor != 1)))
    return min(found, key=lambda pair: pair[0])[1]


def _adjusted(reference: ReferencePerformance, sample: Sample, count: int) -> ReferencePerformance:
    """With so many of its first coefficients moved to the least squared error on these rows, by Gauss and Newton."""
    moved, roots = replace(reference.predictor, params=reference.predictor.params.copy()), np.sqrt(sample.row_weights)
    linear = moved.family.additive_errors
    for _ in range((2 if linear else 10) * bool(count)):
        errors, _, gradients = moved.errors(sample)
        step = np.linalg.lstsq(gradients[:, :count] * roots[:, None], errors * roots)[0]
        moved.params[:count] += step if linear else step / max(np.abs(step).max(), 1)
    return replace(reference, predictor=moved)


def changes(found: "ExternalValidation") -> Iterator[Signal]:
    """Each cause once. Larger errors and poor intervals follow from the others, and are named only by themselves."""
    checks, sample, moved = found.checks, found.sample, found.new_level
    failed = {check.name for check in checks.values() if check.failed}
    severity: Severity = "serious" if any(check.grave for check in checks.values()) else "caution"
    unit = sample.unit(sample.response.name)
    about = {
        "response": name(sample.label(sample.response.name)),
        "unit": f"\xa0{unit}" if unit and not found.is_rate else "",
    }
    if failed and (outside := _new_ground(found)):
        yield outside._replace(severity=severity, figures={**outside.figures, **about})
        return
    scatter = moved.scatter if moved else checks.get("error")
    if {"error", "slopes"} <= failed and scatter and scatter.failed:
        refit = _adjusted(found.reference, rows := found.on_scale, len(found.reference.predictor.params))
        scatter = check_error(refit, ErrorSummary.of(refit.predictor, rows, fitted=False), len(rows))
    scattered = bool(scatter and scatter.failed and "error" in failed)
    if moved:
        actual, predicted = found.means
        kind = "too_low" if found.bias > 0 else "too_high"
        way = "rate" if found.is_rate else "share" if moved.in_proportion and min(found.means) > 0 else "amount"
        shown = [percent(mean, 1) for mean in found.means] if found.is_rate else estimates(actual, predicted)
        figures = dict(zip(("actual", "predicted"), shown, strict=True)) | {"gap": significant(abs(found.bias))}
        figures |= {"share": percent(abs(found.ratio - 1)), "times": significant(found.ratio)}
        steady = "slopes" in checks and "slopes" not in failed
        remedy = f"level.{way}_remedy" if steady and not scattered else "level.remedy"
        says = [f"{kind}.{way}", *["level.means"] * (way != "rate"), *["level.steady"] * steady, remedy]
        figures |= {"change": significant(found.bias, signed=True)}
        yield Signal(kind, severity, checks["bias"].size, (), says, figures | about)
    if "slopes" in failed:
        changed = [entry for entry in found.slope_changes if entry.changed]
        names, clearest = tuple(dict.fromkeys(e.variable for e in changed)), min(changed, key=lambda entry: entry.p)
        # Matched sets predict no outcome, so their effects stay as the table has them.
        sizes = ["slopes.level" if clearest.level else "slopes.range"] * (sample.dependence.sets is None)
        says = ["slopes.title", *sizes, *["slopes.points"] * found.is_rate, "slopes.body"]
        yield Signal("slopes", severity, len(changed), names, says, _effect(found, clearest) | about)
    if scatter and scattered:
        alone = not (failed & {"bias", "slopes"} or np.isnan(found.error_ratio))
        yield Signal("error", severity, found.error_ratio if alone else scatter.size)
    if failed == {"coverage"}:
        yield Signal("coverage", severity, found.coverage)


def _effect(found: "ExternalValidation", entry: SlopeChange) -> dict[str, object]:
    """The signed effect and the refitted one, as changes in the prediction for an average row."""
    predictor, sample = found.reference.predictor, found.sample
    x, eta = sample.columns[entry.variable], np.median(predictor.eta(sample))
    halves = np.array([entry.signed, entry.refit]) * (1 if entry.level else np.ptp(x)) / 2
    with np.errstate(all="ignore"):
        sizes = predictor.mean(eta + halves) - predictor.mean(eta - halves)
    then, now = (significant(size * (100 if found.is_rate else 1), signed=True) for size in sizes)
    start, end = (within(each, x.min(), x.max()) for each in (x.min(), x.max()))
    label = name(sample.label(entry.variable))
    return {"name": label, "level": entry.level, "start": start, "end": end, "then": then, "now": now}


def _new_ground(found: "ExternalValidation") -> Signal | None:
    """The rows outside the fitted ranges, if the others pass the checks or are too few to say."""
    sample, reference = found.sample, found.reference
    beyond = {c.name: (sample.columns[c.name] < c.low) | (sample.columns[c.name] > c.high) for c in sample.numeric}
    outside = np.any([np.zeros(len(sample), dtype=bool), *beyond.values()], axis=0)
    misses, inside = np.abs(np.subtract(*found.outcomes)), sample.take(np.flatnonzero(~outside & np.isfinite(sample.y)))
    if not outside.any() or sample.dependence.sets is not None:
        return None
    beyond_miss = np.average(misses[outside], weights=sample.row_weights[outside])
    figures, says = {"outside": significant(beyond_miss)}, ["new_ground.title", "new_ground.only"]
    if len(inside) >= FEW_ROWS:
        errors = ErrorSummary.of(reference.predictor, inside, fitted=False)
        miss = np.average(misses[~outside], weights=sample.row_weights[~outside])
        amiss = check_error(reference, errors, len(inside)).failed or check_bias(reference, errors, inside).failed
        if amiss or beyond_miss < _WORSE_OUTSIDE * miss or any(e.changed for e in compare_slopes(reference, inside)):
            return None
        figures, says = figures | {"inside": significant(miss)}, ["new_ground.title", "new_ground.both"]
    elif outside.mean() < 0.5:
        return None
    says = says[:1] if found.is_rate else says  # the miss of a single yes or no tells a reader little
    names = tuple(name for name, rows in beyond.items() if rows.any())
    count = sample.take(np.flatnonzero(outside)).size
    return Signal("new_ground", "caution", count, names, [*says, "new_ground.body"], figures)
