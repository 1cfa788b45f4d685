"""From every part of the evidence to one short ranked list of findings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast, get_args

import numpy as np

from quasireport.contest.front import Front
from quasireport.evidence.checks.diagnostics import Diagnostics
from quasireport.evidence.checks.influence import Decides, DecisiveRows, Influence
from quasireport.evidence.checks.trends import SharedTrend
from quasireport.evidence.effects.associations import Association
from quasireport.evidence.effects.groups import WithinBetween
from quasireport.evidence.effects.shapes import SecondTerm
from quasireport.evidence.effects.subject import SubjectEffect
from quasireport.evidence.findings import Finding, Kind, Severity, variants_for
from quasireport.evidence.resampling.cross_validation import Validation, leave_one_out
from quasireport.evidence.resampling.stability import Stability
from quasireport.evidence.shortlist import ScoredShortlist
from quasireport.evidence.thresholds import (
    DOWN_WEIGHTED_SHARE,
    ENOUGH_GROUPS,
    FEWEST_DF_TO_VALIDATE,
    HONEST_R2,
    IDENTITY_R2,
    LEAST_R2,
    POOR_OVERLAP,
    REMOVED_SHARE,
    SERIOUS_SHARE,
    SERIOUS_SIZE,
    SHAPE_AGREEMENT,
)
from quasireport.families.common.checks import LEVEL, Diagnostic
from quasireport.families.mixed.slopes import best_random_slope
from quasireport.models.model import Model
from quasireport.sample import Sample

if TYPE_CHECKING:
    from quasireport.evidence.assessment import Evidence

# A study of one effect is not judged by its predictions, nor by what its adjusters' own effects are.
_BESIDE_AN_EFFECT = (
    "no_predictive_value", "wild_predictions", "curvature_does_not_pay", "curvature_left_out", "challenger_wins",
    "collinearity",
)  # fmt: skip
_OF_ONE_CURVE = ("steep_curve", "sign_uncertain", "unstable_shape")

_DECISIVE: dict[Decides, tuple[Kind, Severity]] = {
    "direction": ("rows_decide_direction", "serious"),
    "curvature": ("rows_carry_curvature", "caution"),
    "choice": ("rows_decide_choice", "caution"),
    "coefficients": ("rows_move_coefficients", "caution"),
}
_TURNS_LISTED = 3


def rank_findings(evidence: "Evidence") -> tuple[Finding, ...]:
    model, contest = evidence.model, evidence.contest
    front = evidence.shortlist.front if evidence.shortlist else None
    found = [*_of_sample(model.sample), *_of_fit(model, front), *_of_diagnostics(evidence.diagnostics)]
    found += [*kind_findings(model), *_of_groups(model, evidence.within_between)]
    found += dependence_findings(model, evidence.diagnostics.shared_trend)
    found += _of_second_terms(evidence.second_terms)
    # Several predictors may restate the response together, as in a difference or a ratio. Whoever names them knows.
    unnamed = contest and contest.procedures.request.predictors is None and len(model.margins) > 1
    if unnamed and model.r2 > IDENTITY_R2 and not {"restates_response", "perfect_fit"} & {f.kind for f in found}:
        names = tuple(entry.variable for entry in evidence.associations if entry.importance > LEAST_R2)
        found.append(Finding("restates_response", "caution", names, value=model.r2))
    if evidence.parts:
        steepest = max(model.effects[name].nonlinearity for name in evidence.parts)
        found.append(Finding("steep_curve", "note", tuple(evidence.parts), value=steepest))
    if isinstance(evidence.influence, Influence):
        found += _of_influence(evidence.influence, model)
    if isinstance(evidence.stability, Stability):
        found += _of_stability(evidence.stability, evidence.associations)
    if isinstance(evidence.validation, Validation):
        found += _of_validation(evidence.validation, evidence.shortlist)
    elif not model.fit.perfect and model.fit.df_resid >= FEWEST_DF_TO_VALIDATE:
        found += _of_leave_one_out(model, contest.challengers if contest else ())
    # Folds that choose other terms can predict well, but that is no merit of a constant.
    if not model.margins and all(entry.kind != "no_predictive_value" for entry in found):
        found.append(Finding("no_predictive_value", "serious", value=0.0))
    # Effects within groups can be clear, and the variances of interest, though a new group's level is unpredictable.
    if model.estimator.levels and (not model.margins or any(own.p < LEVEL for own in model.estimates[1:])):
        found = [entry for entry in found if entry.kind != "no_predictive_value"]
    found = [*_about_effect(found, evidence.effect)] if evidence.effect else found
    severities, kinds = get_args(Severity), get_args(Kind)
    found.sort(key=lambda finding: (severities.index(finding.severity), kinds.index(finding.kind)))
    return tuple(replace(finding, variants=variants_for(model, contest)) for finding in found)


def _graded(share: float, limits: Mapping[str, float]) -> Severity | None:
    return next((grade for grade in get_args(Severity) if share >= limits.get(grade, math.inf)), None)


def _about_effect(found: Sequence[Finding], effect: SubjectEffect) -> Iterator[Finding]:
    """The findings as they bear on the effect, and those that only such a study has."""
    subject, (measure, share) = (effect.variable,), effect.overlap
    for finding in (finding for finding in found if finding.kind not in _BESIDE_AN_EFFECT):
        if finding.kind not in _OF_ONE_CURVE:
            yield replace(finding, severity="note") if _spares(finding, effect) else finding
        elif effect.variable in finding.variables and not effect.margin.levels:
            yield replace(finding, variables=subject)
    if severity := _graded(share, POOR_OVERLAP[measure]):
        yield Finding("poor_overlap" if effect.margin.levels else "subject_determined", severity, subject, value=share)
    if dissenting := effect.dissenting:
        yield Finding("effect_depends_on_model", "caution", subject, value=dissenting[0])


def _spares(finding: Finding, effect: SubjectEffect) -> bool:
    """Whether it concerns rows that hardly move the effect, or only the intervals for single cases."""
    if isinstance(source := finding.source, DecisiveRows):
        return not effect.is_far(effect.change(source.without))
    if isinstance(source, Diagnostic):
        return source.remedy == "distrust_prediction_intervals"
    return finding.kind in ("looks_amount", "looks_proportion")


def kind_findings(model: Model) -> Iterator[Finding]:
    """Where only the response's range is ignored, least squares still estimates its mean."""
    for kind in model.kinds:
        if not kind.adopted:
            severity: Severity = "serious" if kind.column and kind.kind != "series" else "caution"
            variables = (kind.column,) if kind.column else ()
            yield Finding(cast(Kind, f"looks_{kind.kind}"), severity, variables, source=kind)


def _of_sample(sample: Sample) -> Iterator[Finding]:
    for kind in ("restates_response", "missing_code"):
        if notices := [notice for notice in sample.notices if notice.kind == kind]:
            variables = tuple(notice.column for notice in notices)
            doubtful = kind == "restates_response" and all(notice.value < HONEST_R2 for notice in notices)
            grade: Severity = "caution" if doubtful else "serious"
            yield Finding(notices[0].kind, grade, variables, value=notices[0].value, source=notices[0])
    # A sampling weight of zero says that a row is no part of the sample, so it is no loss.
    preparation = sample.table.preparation
    design = (preparation.sampling_weights_name, "zero_weight")
    unsampled = [entry for entry in sample.removed if (entry.column, entry.reason) == design]
    share = 1 - sample.size / (sample.rows_read - preparation.rows_removed - sum(entry.count for entry in unsampled))
    if severity := _graded(share, REMOVED_SHARE):
        costliest = sorted((e for e in sample.removed if e not in unsampled), key=lambda entry: -entry.count)
        variables = tuple(dict.fromkeys(entry.column for entry in costliest if 2 * entry.count >= costliest[0].count))
        yield Finding("rows_removed", severity, variables[:3], value=share)


def _of_fit(model: Model, front: Front | None) -> Iterator[Finding]:
    if model.least_squares.fit.perfect:
        yield Finding("perfect_fit", "caution")
    if model.choice and any(step.stage == "outliers" for step in model.choice.trace):
        yield Finding("gross_counts", "serious", rows=model.sample.lines(model.estimator.gross_outliers(model.sample)))
    if model.separation:
        yield Finding("separation", "caution", tuple(dict.fromkeys(entry.variable for entry in model.separation)))
    if (spare := model.fit.df_resid) < 2 * FEWEST_DF_TO_VALIDATE:
        yield Finding("few_rows", "caution" if spare < FEWEST_DF_TO_VALIDATE else "note", value=spare)
    if len(aside := model.solution.down_weighted):
        rows, share = model.sample.lines(aside), len(aside) / len(model.sample)
        yield Finding("down_weighted", "caution" if share > DOWN_WEIGHTED_SHARE else "note", rows=rows, value=share)
    # A search of working rows has no bound to give, and the document says where it was made.
    if model.estimator.searched_directly:
        yield from unproven_searches(model, front)


def unproven_searches(model: Model, front: Front | None) -> Iterator[Finding]:
    if model.choice and not model.choice.exact:
        gap = model.choice.r2_gap
        yield Finding("unproven_search", "caution" if gap >= LEAST_R2 else "note", value=gap)
    if front and not front.exact:
        yield Finding("unproven_front", "note", value=front.r2_gap)


def dependence_findings(model: Model, trend: SharedTrend | None) -> Iterator[Finding]:
    if trend:
        severity: Severity = "serious" if trend.unsupported else "caution"
        yield Finding("spurious_trend", severity, trend.variables, value=trend.changes)
    groups = model.sample.dependence.groups
    if groups is None or model.covariance.kind not in ("cluster", "survey"):
        return
    if (count := int(groups.max()) + 1) < ENOUGH_GROUPS:
        yield Finding("few_groups", "caution", value=count)
    cells = {f.name: np.unique(model.sample.columns[f.name] * count + groups) for f in model.design.factors}
    if names := tuple(name for name, found in cells.items() if (np.bincount(found // count) == 1).any()):
        yield Finding("level_in_one_group", "note", names)


def _of_groups(model: Model, tests: Sequence[WithinBetween]) -> Iterator[Finding]:
    if differing := dict.fromkeys(entry.variable for entry in tests if entry.differs):
        yield Finding("within_between", "caution", tuple(differing))
    if model.estimator.levels and (name := best_random_slope(model.sample)) and name in model.margins:
        yield Finding("slope_varies", "caution", (name,))


def _of_diagnostics(diagnostics: Diagnostics) -> Iterator[Finding]:
    for entry in diagnostics.checks:
        if entry.verdict == "failed":
            large = abs(entry.size) >= SERIOUS_SIZE.get(entry.check, np.inf)
            severity: Severity = "serious" if large else "caution"
            # The order of a file's rows may mean nothing, and prediction intervals are not the model's main claim.
            unordered = entry.check == "autocorrelation" and diagnostics.time is None
            if unordered or entry.remedy == "distrust_prediction_intervals":
                severity = "caution" if large else "note"
            yield Finding(entry.check, severity, entry.variables, value=entry.size, source=entry)


def _of_second_terms(seconds: Sequence[SecondTerm]) -> Iterator[Finding]:
    seconds = sorted(seconds, key=lambda second: -second.share)
    turns = [second for second in seconds if second.grade == "strong" and _clearly_turns(second)][:_TURNS_LISTED]
    for second in turns:
        severity: Severity = "serious" if second.share >= SERIOUS_SHARE else "caution"
        yield Finding("turning_point", severity, (second.variable,), value=second.turning_points[0], source=second)
    if others := [second for second in seconds if second not in turns]:
        severity = "caution" if any(second.grade == "strong" for second in others) else "note"
        yield Finding("second_term", severity, tuple(second.variable for second in others), value=others[0].share)


def _clearly_turns(second: SecondTerm) -> bool:
    """A curve that only levels off is often fitted with a slight turn at its end."""
    return bool(second.turning_points) and not any(abs(side.slope.t) <= 2 for side in second.sides)


def _of_influence(influence: Influence, model: Model) -> Iterator[Finding]:
    for entry in influence.decisive:
        yield Finding(*_DECISIVE[entry.decides], entry.variables, entry.rows, entry.distance, source=entry)
    named = {row for entry in influence.decisive for row in entry.rows}
    named |= set(model.sample.lines(model.solution.down_weighted))
    # Either outcome of a yes/no response is possible in any row, so the unlikely one is no outlier.
    if not (model.sample.response.outcomes or named.issuperset(influence.outliers)):
        worst = float(np.nanmax(np.abs(influence.points.studentised)))
        yield Finding("outliers", "note", rows=influence.outliers, value=worst)


def _of_stability(stability: Stability, associations: Sequence[Association]) -> Iterator[Finding]:
    if unsure := [entry.variable for entry in associations if entry.sign_uncertain]:
        yield Finding("sign_uncertain", "caution", tuple(unsure))
    agreement = {e.variable: e.bends[e.bend] for e in stability.predictors if e.bend in ("levels_off", "accelerates")}
    if shaky := sorted((name for name in agreement if agreement[name] < SHAPE_AGREEMENT), key=agreement.__getitem__):
        yield Finding("unstable_shape", "note", tuple(shaky), value=agreement[shaky[0]])


def _of_validation(validation: Validation, shortlist: ScoredShortlist | None) -> Iterator[Finding]:
    if not validation.predictive:
        yield Finding("no_predictive_value", "serious", value=validation.chosen.r2, source=validation.chosen)
        return
    if validation.tame:
        yield Finding("wild_predictions", "caution", rows=validation.wild_rows, value=validation.tame.r2)
    if validation.curved == "chosen" and validation.curvature != "pays":
        severity: Severity = "caution" if validation.curvature == "does_not_pay" else "note"
        yield Finding("curvature_does_not_pay", severity, value=validation.curvature_gain)
    top = shortlist.with_role("most_accurate") if shortlist else None
    score = shortlist.score(top) if shortlist and top and "challenger" not in top.roles else None
    if score and _worthwhile(score.gain, score.gain_std_error):
        yield Finding("curvature_left_out", "note", value=score.gain, source=score)
    challengers = (score for score in validation.scores if score.strategy == "challenger")
    if better := [score for score in challengers if _worthwhile(score.gain, score.gain_std_error)]:
        best = max(better, key=lambda score: score.gain)
        yield Finding("challenger_wins", "caution", value=best.gain, formula=best.formula, source=best)


def _worthwhile(gain: float, std_error: float) -> bool:
    return gain > max(LEAST_R2, 2 * std_error)


def _of_leave_one_out(model: Model, rivals: Sequence[Model]) -> Iterator[Finding]:
    """In place of cross-validation. It flatters a model that was searched for, so it errs towards silence."""
    own, challengers = leave_one_out(model, rivals)
    if not own.gain > own.std_error + 1e-9:  # the mean alone gives 0 ± 0, to rounding
        yield Finding("no_predictive_value", "serious", value=own.gain)
    if better := [entry for entry in challengers if _worthwhile(entry.gain, entry.std_error)]:
        best = max(better, key=lambda entry: entry.gain)
        yield Finding("challenger_wins", "caution", value=best.gain, formula=best.formula)
